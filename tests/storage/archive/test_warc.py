import gzip
import json
import random

from hypothesis import given
from hypothesis import strategies as st

from thresher.models.fetching import Response
from thresher.storage.archive import cdxj, warc

HEADERS = st.lists(st.tuples(st.just("X-Any"), st.text(st.characters(min_codepoint=32, max_codepoint=255))), max_size=3)


@given(st.binary(), HEADERS)
def test_a_response_reads_back_as_it_was_written(body, headers):
    response = Response(url="http://a.test/", status=200, reason="Não", headers=tuple(headers), body=body)
    assert warc.read_record(warc.response_record(response, 0)) == response


def test_reading_stops_before_a_torn_record(tmp_path):
    writer = warc.WarcWriter(tmp_path)
    places = [writer.append(warc.response_record(Response(url=f"http://a.test/{n}", status=200), 0)) for n in range(3)]
    path = tmp_path / writer.close()[0].name
    path.write_bytes(path.read_bytes()[:-3])
    assert [offset for offset, _ in warc.members(path)] == [0, places[0].offset, places[1].offset]


def test_any_flipped_byte_costs_only_its_own_record(tmp_path):
    writer = warc.WarcWriter(tmp_path)
    body = gzip.compress(random.Random(1).randbytes(300))
    responses = [Response(url=f"http://a.test/{n}", status=200, body=body) for n in range(3)]
    places = [writer.append(warc.response_record(response, 0)) for response in responses]
    path = tmp_path / writer.close()[0].name
    content = path.read_bytes()
    for flipped in range(places[2].offset):
        path.write_bytes(content[:flipped] + bytes([content[flipped] ^ 0xFF]) + content[flipped + 1 :])
        indexed = {int(json.loads(line.split(b" ", 2)[2])["offset"]) for line in cdxj.index_of(path).splitlines()}
        whole = {place.offset for place in places if not 0 <= flipped - place.offset < place.length}
        assert whole <= indexed <= {place.offset for place in places}


def test_a_gzip_body_inside_a_damaged_record_is_no_record(tmp_path):
    record = warc.response_record(Response(url="http://a.test/", status=200), 0)
    damaged = gzip.compress(b"WARC/1.1\r\n\r\n" + gzip.compress(b"<html>"), compresslevel=0)[:-1] + b"!"
    (tmp_path / "file").write_bytes(damaged + record)
    assert list(warc.members(tmp_path / "file")) == [(len(damaged), record)]
