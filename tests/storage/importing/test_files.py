import gzip
import hashlib
import io
import os
import random
import zipfile
from functools import partial
from pathlib import Path

import pytest
from backports import zstd
from fastwarc.stream_io import BrotliWriter
from hypothesis import given
from hypothesis import strategies as st

from tests.support.archives import record
from tests.support.pdf import pdf_with
from tests.support.web import redirect, reply
from thresher.models.pages.captures import Capture, Damage, Skip
from thresher.models.parsing.content import decoded_body
from thresher.storage.archive import warc
from thresher.storage.importing.files import files_under, read_file

URL, HTML, LIMIT = "http://a.test/", b"<html><p>Owls nest in barns.</p>", 300_000


def read(content, name="a.warc"):
    return list(read_file(Path(name), io.BytesIO(content), LIMIT))


def bodies(count, size):
    return [random.Random(number).randbytes(size).hex().encode() for number in range(count)]


def records_of(texts):
    blocks = [reply(text) for text in texts]
    return [
        record(f"{URL}{number}", block, WARC_Block_Digest=f"sha256:{hashlib.sha256(block).hexdigest()}")
        for number, block in enumerate(blocks)
    ]


frame = partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: 1})


def packed(form, records):
    """What comes before the first record, and each one as it is stored."""
    if form != "dictionary.warc.zst":
        return b"", list(map({"warc": bytes, "warc.gz": gzip.compress, "warc.zst": frame}[form], records))
    trained = zstd.train_dict(records_of(bodies(100, 50)), 2_000)
    content = zstd.compress(trained.dict_content)
    frames = [frame(one, zstd_dict=trained) for one in records]
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content, frames


def brotli(content):
    class Kept(io.BytesIO):
        def close(self):
            pass

    with BrotliWriter(output := Kept()) as writer:
        writer.write(content)
    return output.getvalue()


def chunked(body):
    return b"5;note=1\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])


FORMS = ["warc", "warc.gz", "warc.zst", "dictionary.warc.zst"]


@pytest.mark.parametrize("size", [300, 100_000])
@pytest.mark.parametrize("form", FORMS)
def test_damage_costs_only_its_own_record_and_never_gives_other_text(form, size):
    texts, rng = bodies(4, size), random.Random(1)
    opening, parts = packed(form, records_of(texts))
    assert [one.body for one in read(opening + b"".join(parts), f"a.{form}")] == texts
    for _ in range(25):
        hit = rng.randrange(4)
        part = parts[hit]
        at = rng.choice([rng.randrange(20), rng.randrange(len(part))])
        is_cut = at > 100 and at < len(part) - 20 and rng.random() < 0.5
        broken = part[:at] if is_cut else part[:at] + bytes([part[at] ^ 0xFF]) + part[at + 1 :]
        items = read(opening + b"".join([*parts[:hit], broken, *parts[hit + 1 :]]), f"a.{form}")
        found = [one.body for one in items if isinstance(one, Capture)]
        assert found in (texts, texts[:hit] + texts[hit + 1 :]), (hit, at, is_cut)
        assert len(items) == 4, (hit, at, [one for one in items if isinstance(one, Damage)])
        if is_cut:
            assert items[hit].offset == len(opening) + sum(map(len, parts[:hit]))


def test_a_record_without_a_digest_is_checked_by_its_compression():
    texts = bodies(3, 100_000)
    parts = [gzip.compress(record(URL, reply(text))) for text in texts]
    for at in range(1_000, len(parts[1]), 5_000):
        items = read(parts[0] + parts[1][:at] + bytes([parts[1][at] ^ 0xFF]) + parts[1][at + 1 :] + parts[2])
        assert [items[0].body, items[1].offset, items[2].body] == [texts[0], len(parts[0]), texts[2]]


def test_a_whole_gzip_file_and_a_wacz_package_are_read_whatever_damage_follows():
    texts = bodies(3, 100_000)
    whole = gzip.compress(b"".join(records_of(texts)))
    assert [one.body for one in read(whole, "download")] == texts
    *good, damage = read(whole[:-1_000], "a.warc.gz")
    assert ([one.body for one in good], type(damage)) == (texts[:2], Damage)
    with zipfile.ZipFile(package := io.BytesIO(), "w") as archive:
        archive.writestr("pages/pages.jsonl", "{}")
        archive.writestr("archive/1.warc.gz", b"junk" + whole)
        archive.writestr("archive/2.warc.gz", whole)
    damage, *good = read(package.getvalue(), "a.wacz")
    assert (damage[:2], [one.body for one in good]) == (("a.wacz/archive/1.warc.gz", 0), texts * 2)


@pytest.mark.parametrize(
    "block",
    [
        reply(chunked(HTML), Transfer_Encoding="chunked", Content_Length=None),
        reply(chunked(gzip.compress(HTML)), Transfer_Encoding="chunked", Content_Encoding="gzip"),
        reply(brotli(HTML), Content_Encoding="br"),
        reply(zstd.compress(HTML), Content_Encoding="zstd"),
        reply(HTML, Transfer_Encoding="chunked", Content_Encoding="gzip", Content_Length=9),
        reply(HTML, Content_Encoding="br"),
        reply(HTML, X_Crawler_Content_Encoding="gzip", X_Crawler_Transfer_Encoding="chunked"),
        b"HTTP/2 200\nContent-Type: text/html\n\n" + HTML,
    ],
)
def test_a_body_comes_out_the_same_however_it_was_sent_and_recorded(block):
    [capture] = read(record(f"<{URL}>", block))
    stored = warc.read_record(warc.response_record(capture, capture.captured_at))
    assert (stored.recorded_url, stored.captured_at, decoded_body(stored, LIMIT)) == (URL, 1_577_836_800, HTML)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (record(None, b"software: any", "warcinfo"), Skip.NO_RESPONSE),
        (record(URL, b"GET / HTTP/1.1\r\n\r\n", "request"), Skip.NO_RESPONSE),
        (record(URL, reply(), "revisit"), Skip.REVISIT),
        (record("dns:a.test", b"a.test. 60 IN A 192.0.2.1", Content_Type="text/dns"), Skip.NOT_WEB),
        (record(f"urn:text:{URL}", b"Owls", "resource", Content_Type="text/plain"), Skip.NOT_WEB),
        (record(f"{URL}robots.txt", reply("User-agent: *", kind="text/plain")), Skip.ROBOTS),
        (record(URL, reply("let a", kind="text/javascript")), Skip.TYPE),
        (record(URL, reply(HTML, "503 Busy")), Skip.STATUS),
        (record(URL, reply("", "304 Not Modified")), Skip.STATUS),
        (record(URL, reply(HTML), WARC_Truncated="length"), Skip.TRUNCATED),
        (record(URL, reply(HTML, Content_Length=999)), Skip.TRUNCATED),
        (record(URL, reply(chunked(HTML)[:-12], Transfer_Encoding="chunked")), Skip.TRUNCATED),
        (record(URL, reply(b"a" * (LIMIT + 1))), Skip.TOO_LARGE),
        (record(URL, reply(brotli(b"a" * 10 * LIMIT), Content_Encoding="br")), Skip.TOO_LARGE),
    ],
    ids=lambda value: value.name if isinstance(value, Skip) else "",
)
def test_what_is_no_page_is_counted_under_its_reason(content, reason):
    assert read(content) == [reason]


def test_a_huge_record_is_stepped_over():
    huge = gzip.compress(record(URL, reply(bytes(60 * 2**20))), 1)
    skipped, capture = read(huge + gzip.compress(record(URL, reply(HTML))))
    assert (skipped, capture.body) == (Skip.TOO_LARGE, HTML)


@pytest.mark.parametrize("request_first", [True, False])
def test_credentials_are_left_out_of_headers_bodies_and_urls(request_first):
    url, session, token = "http://me:hunter2pass@a.test/", "9f8e7d6c5b4a39281706", "tok3n-of-the-bearer"
    sent = f"GET / HTTP/1.1\r\nCookie: sid={session}; bird=barn-owls\r\nAuthorization: Bearer {token}\r\n\r\n"
    pair = [
        record(url, sent.encode(), "request"),
        record(url, reply(f"<p>barn-owls {session} {token}", Set_Cookie="sid=renewed-secret")),
    ]
    [capture] = [one for one in read(b"".join(pair if request_first else pair[::-1])) if isinstance(one, Capture)]
    stored = gzip.decompress(warc.response_record(capture, 0)).decode()
    assert "barn-owls" in stored
    assert not [secret for secret in (session, token, "hunter2pass", "renewed-secret") if secret in stored]


@given(st.data())
def test_any_edit_of_a_record_gives_items_that_can_be_stored(data):
    content = record(URL, reply(chunked(HTML), Transfer_Encoding="chunked")) + record(URL, redirect("/b"))
    at = data.draw(st.integers(0, len(content)))
    edit = data.draw(st.binary(max_size=4) | st.sampled_from([b"\r\n", b"\n", b"\r\n\r\n", b"9" * 30, b" "]))
    items = read(content[:at] + edit + content[at + data.draw(st.integers(0, 30)) :])
    assert items
    for one in (one for one in items if isinstance(one, Capture)):
        stored = warc.read_record(warc.response_record(one, one.captured_at))
        assert (stored.url, stored.status, stored.body) == (one.url, one.status, one.body)


def test_a_folder_is_walked_once_and_its_files_are_told_apart(tmp_path):
    files = {
        "a/index.php?p=1": b"<!-- mirrored -->\n<!DOCTYPE html><p>Owls",
        "a/paper": pdf_with("Owls"),
        "a/" + os.fsdecode(b"caf\xe9 #1%.TXT"): b"Owls",
        "a/saved.html.gz": gzip.compress(HTML),
        "a/key": b"no page",
        "a/none.txt": b"\n",
        "a/long.txt": b"a" * (LIMIT + 1),
        ".git/notes.txt": b"Hidden",
        "own/notes.txt": b"The crawl's own",
        "other/crawl.toml": b"",
        "other/report.html": HTML,
        "other/warc/1.warc.gz": gzip.compress(record(URL, reply(HTML))),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for name, target in {"a/up": "..", "b": "a", "dangling": "nowhere", "loop": "loop"}.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe.txt")
    found = list(files_under([tmp_path], tmp_path / "own"))
    assert [Path(one.file).name for one in found if isinstance(one, Damage)] == ["dangling", "loop"]
    items = [item for path in found if isinstance(path, Path) for item in read(path.read_bytes(), path)]
    assert [one if isinstance(one, Skip) else one.recorded_url.removeprefix(tmp_path.as_uri()) for one in items] == [
        "/a/caf%E9%20%231%25.TXT",
        "/a/index.php%3Fp%3D1",
        Skip.TYPE,
        Skip.TOO_LARGE,
        Skip.EMPTY,
        "/a/paper",
        "/a/saved.html.gz",
        URL,
    ]
