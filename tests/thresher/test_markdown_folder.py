import re
import unicodedata
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from thresher.markdown_folder import FolderChanges, file_name, write_folder
from thresher.models.errors import ThresherError
from thresher.models.web.urls import resolve


def record(name, **fields):
    return {"url": f"https://a.test/{name}", "text": "Plain", "markdown": f"# {name}"} | fields


def path_of(folder, name):
    return folder / file_name(record(name)["url"])


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://www.example.org/wiki/Barn_Owl.html?page=2", "example-org-wiki-barn-owl-html-page-2"),
        ("https://xn--e1afmkfd.test/%D0%A1%D0%BE%D0%B2%D0%B0/", "пример-test-сова"),
        ("https://a.test/उल्लू/นกฮูก/フクロウ", "a-test-उल्लू-นกฮูก-フクロウ"),
        ("http://con.test/..%2F..%5Cnul%00:*%E2%80%AE%ff", "con-test-nul"),
        (f"file:///{'deep/' * 60}report.pdf", f"{'deep-' * 19}report-pdf"),
        ("file:///-", "page"),
    ],
)
def test_a_name_has_the_words_of_its_url(url, words):
    assert re.fullmatch(rf"{words}-[0-9a-f]{{12}}\.md", file_name(url))


def test_names_are_stable_and_differ_in_more_than_case():
    assert file_name("https://a.test/owl") == "a-test-owl-ef0cbb16726d.md"
    paths = "owl", "Owl", "owl/", "owl?", "caf%C3%A9", "cafe%CC%81", "x" * 300, "x" * 301
    assert len({file_name(f"https://a.test/{path}").casefold() for path in paths}) == len(paths)


@given(st.text(st.characters(codec="utf-8")), st.integers(1, 40))
def test_any_url_gets_a_short_name_with_no_special_character(path, repeats):
    name = file_name(resolve(f"https://a.test/{path * repeats}") or "https://a.test/")
    assert len(unicodedata.normalize("NFD", name).encode()) <= 130
    assert re.fullmatch(r"a-test-(?:[a-z0-9-]|[^\x00-\xa9])+\.md", name)


@given(
    st.text(st.characters(codec="utf-8")) | st.sampled_from(["no", "1e3", "a\n---\nb: 1", "!!set {}", "\x7f", "\ufffe"])
)
def test_text_stays_text_in_front_matter(tmp_path_factory, title):
    folder = tmp_path_factory.getbasetemp() / "front-matter"
    fields = {"title": title, "keywords": [title], "relevance": 0.0001, "relevant": False, "gone_at": None}
    fields["published"] = datetime(2024, 3, 1, tzinfo=UTC)
    write_folder([record("a", markdown="One\n\n---\n\nTwo", **fields)], folder, "id", removes_others=True)
    before, front, body = re.split("(?m)^---\n", path_of(folder, "a").read_bytes().decode(), maxsplit=2)
    assert (before, body) == ("", "\nOne\n\n---\n\nTwo\n")
    assert yaml.safe_load(front) == {"url": "https://a.test/a"} | fields


def test_a_second_export_replaces_and_removes_only_what_the_crawl_wrote(tmp_path):
    names = "same", "new text", "dropped", "edited", "edited and dropped", "copied"
    write_folder(map(record, names), tmp_path, "own", removes_others=True)
    write_folder([record("of another crawl")], tmp_path, "other", removes_others=True)
    for name in "edited", "edited and dropped":
        path_of(tmp_path, name).write_text(path_of(tmp_path, name).read_text() + "My note.")
    path_of(tmp_path, "copied").rename(tmp_path / "mine.md")
    path_of(tmp_path, "taken").write_text("Mine.")
    path_of(tmp_path, "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "folder.md").mkdir()
    before = {path: path.lstat().st_ino for path in tmp_path.iterdir()}
    again = [record("same"), record("new text", markdown="New"), *map(record, ["edited", "taken", "linked"])]
    spared = [path_of(tmp_path, name).name for name in ("edited", "taken", "linked")]

    assert write_folder(again, tmp_path, "own", removes_others=False) == FolderChanges(0, spared)
    assert write_folder(again, tmp_path, "own", removes_others=True) == FolderChanges(1, spared)

    after = {path: path.lstat().st_ino for path in tmp_path.iterdir()}
    assert {path for path, _ in before.items() ^ after.items()} == {path_of(tmp_path, name) for name in names[1:3]}
    assert path_of(tmp_path, "new text").read_text().endswith("---\n\nNew\n")
    with pytest.raises(ThresherError, match="is a file"):
        write_folder(again, tmp_path / "mine.md", "own", removes_others=True)
