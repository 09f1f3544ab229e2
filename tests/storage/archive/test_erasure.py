import gzip
import io
import random

import pytest
from warcio.archiveiterator import ArchiveIterator

from thresher.models.fetching import Response
from thresher.storage.archive import cdxj, warc
from thresher.storage.archive.erasure import Eraser


def write(folder, bodies):
    """Records that are in turn wanted and unwanted."""
    writer = warc.WarcWriter(folder)
    responses = [Response(url=f"http://{'ab'[n % 2]}.test/", status=200, body=body) for n, body in enumerate(bodies)]
    places = [writer.append(warc.response_record(response, 0)) for response in responses]
    return folder / writer.close()[0].name, places


def erase(path, wanted=()):
    eraser = Eraser(lambda url: url == "http://b.test/", lambda _: {place.offset: place.length for place in wanted})
    eraser.erase_folder(path.parent)
    assert eraser.left == []
    return path.read_bytes()


def part(content, place):
    return content[place.offset : place.offset + place.length]


def test_a_record_of_any_length_leaves_a_valid_file_with_the_others_in_place(tmp_path):
    rng = random.Random(1)
    sizes = [0, 1, 200_000, *range(64_950, 65_250)]  # Around the length of one uncompressed block.
    path, places = write(tmp_path, [body for size in sizes for body in (b"kept", rng.randbytes(size))])
    before, after = path.read_bytes(), erase(path)
    assert [part(after, place) for place in places[::2]] == [part(before, place) for place in places[::2]]
    assert b"b.test" not in gzip.decompress(after)
    kinds = [record.rec_type for record in ArchiveIterator(io.BytesIO(after), check_digests="raise")]
    assert kinds == ["warcinfo", *["response", "metadata"] * len(sizes)]
    assert erase(path) == after


@pytest.mark.parametrize("are_recorded", [True, False])
def test_damage_costs_no_wanted_record_and_hides_no_unwanted_one(tmp_path, are_recorded):
    rng = random.Random(1)
    path, places = write(tmp_path, [rng.randbytes(200) for _ in range(6)])
    content = path.read_bytes()
    for flipped in range(0, len(content), 23):
        damaged = content[:flipped] + bytes([content[flipped] ^ 0xFF]) + content[flipped + 1 : -rng.randrange(1, 600)]
        path.write_bytes(damaged)
        after = erase(path, places[::2] if are_recorded else ())
        for place in places[::2]:
            if are_recorded or part(damaged, place) == part(content, place):
                assert part(after, place) == part(damaged, place)
        assert not any(part(damaged, place)[-200:] in after for place in places[1::2] if part(damaged, place)[200:])
        assert erase(path, places[::2] if are_recorded else ()) == after


def test_an_index_vouches_for_a_file_only_while_it_has_every_line(tmp_path):
    path, _ = write(tmp_path, [b""] * 3)
    lines, size = cdxj.index_of(path).splitlines(keepends=True), path.stat().st_size
    assert cdxj.covers(b"".join(lines), size)
    for place, line in enumerate(lines):
        others = b"".join(lines[:place] + lines[place + 1 :])
        assert not cdxj.covers(others, size)
        assert cdxj.without(others + line[:-9], lambda _: False) == others
