from hypothesis import given
from hypothesis import strategies as st

from tests.support.prose import prose
from thresher.models.compression import compress, decompress


@given(st.binary(), st.binary() | st.just(b"\x37\xa4\x30\xec starts as a trained dictionary does"))
def test_any_prefix_gives_the_data_back(data, prefix):
    assert decompress(compress(prefix + data, prefix=prefix), prefix=prefix) == prefix + data


def test_markdown_takes_little_room_beside_its_text():
    paragraphs = [prose("birds", number) for number in range(200)]
    text, markdown = "\n".join(paragraphs).encode(), "\n\n- ".join(paragraphs).encode()
    assert len(compress(markdown, prefix=text)) < len(compress(markdown)) / 5
