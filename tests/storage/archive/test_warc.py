from hypothesis import given
from hypothesis import strategies as st

from models.fetching import Response
from storage.archive import warc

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
