import pytest

from tests.support.running import SHARED, needs_shared
from thresher.models.errors import ThresherError
from thresher.models.web.seeds import read_seeds

BOTH = ["https://a.test/x,y", "https://b.test/"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "# mine\r\n https://a.test/x,y \r\n\r\nb.test  # no scheme\r\n",
        "- https://a.test/x,y\r- <https://b.test>\r",
        'name,url\nA,"https://a.test/x,y"\nnode.js,b.test\n',
        "sep=;\nMy sites;\n;\nURL;Notes\nhttps://a.test/x,y;see c.test\nb.test;\n",
        "A\thttps://a.test/x,y\nB\thttps://b.test\n",
        '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="https://a.test/x,y">A</A><DT><A HREF="place:x">P</A><DT><A HREF="https://b.test/">B</A>',
        '<opml><outline text="say "hi" <b>" xmlUrl="https://a.test/x,y" htmlUrl="https://c.test"/><outline htmlUrl="https://b.test"/></opml>',
    ],
)
def test_a_seed_file_is_read_however_it_was_saved(text, encoding):
    assert read_seeds(text.encode(encoding), "seeds") == BOTH


def test_all_bad_lines_are_reported_by_number():
    with pytest.raises(ThresherError, match=r"(?s)line 2: 'not a url'.*line 4: 'ftp://c.test'"):
        read_seeds(b"a.test\nnot a url\nb.test\nftp://c.test\n", "seeds")


@needs_shared
def test_real_feed_lists_lose_no_feed():
    paths = list((SHARED / "formats/opml").rglob("*.opml"))
    listed = [{part.split('"')[0] for part in path.read_text().split('xmlUrl="')[1:]} for path in paths]
    print(f"{sum(map(len, listed))} feeds in {len(paths)} OPML files")
    assert [len(read_seeds(path.read_bytes(), path.name)) for path in paths] == list(map(len, listed))
