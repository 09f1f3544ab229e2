"""A crawl that is scored by a function of the user's."""

import pytest

import thresher
from tests.support import running
from tests.support.earlier_reader import read_as_earlier
from tests.support.prose import BIRDS, mixed_web
from thresher import ThresherError

QUICKLY = {"delay": 0, "allow_network": "127.0.0.0/8", "processes": 1}


def relevance(folder):
    return {page.url: page.relevance for page in thresher.pages(folder, everything=True)}


def test_it_steers_a_crawl_without_a_topic_and_only_a_mark_or_a_switch_changes_its_scores(folder, site):
    seed, urls = mixed_web([site], 40)
    seen = []

    def engines(pages):
        seen.extend(pages)
        return [0.57 if page.url in urls["engines"] else 0.029 for page in pages]

    summary = thresher.crawl(folder, seeds=seed, scorer=engines, max_pages=42, **QUICKLY)
    own = relevance(folder)
    assert own == {page.url: 0.57 if page.url in urls["engines"] else 0.029 for page in seen}
    assert summary.relevant >= 25  # Unsteered, a third of the requests would find one.
    first = next(thresher.pages(folder))
    (shown,) = (page for page in seen if page.url == first.url)
    assert all(getattr(shown, name) == getattr(first, name) for name in shown.__slots__)
    assert "engines" not in (folder / "crawl.toml").read_text()

    assert thresher.mark(folder, first.url, relevant=False)
    thresher.nightly(folder)
    thresher.crawl(folder, topic=BIRDS, scorer=engines, max_pages=0, **QUICKLY)
    assert (relevance(folder), len(seen)) == (own | {first.url: 0}, len(own))

    from thresher.flows.crawl import crawl_flow

    for without_it in thresher.crawl, crawl_flow:  # A schedule calls the flow.
        with pytest.raises(ThresherError, match=r"its own scorer \(.*engines\), and this run was not given it"):
            without_it(str(folder))
    assert len(site.paths) == 42

    with pytest.raises(ThresherError, match="raised ZeroDivisionError"):
        thresher.crawl(folder, scorer=lambda _: 1 / 0, max_pages=0, **QUICKLY)
    assert relevance(folder) == own | {first.url: 0}

    urls["engines"].append(seed)
    thresher.crawl(folder, scorer=engines, rescore=True, max_pages=0, **QUICKLY)
    assert relevance(folder) == own | {first.url: 0, seed: 0.57}

    read_as_earlier(folder, lambda _: "Menus")
    assert "needs this crawl's own scorer" in thresher.nightly(folder)
    with pytest.raises(ThresherError, match="needs this crawl's own scorer"):
        thresher.reread(folder)
    urls["engines"].remove(seed)
    assert thresher.reread(folder, scorer=engines).read == len(own)
    assert relevance(folder) == own | {first.url: 0}

    thresher.crawl(folder, scorer="built-in", max_pages=0, **QUICKLY)
    assert {page.url for page in thresher.pages(folder)} == own.keys() & set(urls["birds"]) != set()


def test_a_round_fails_with_its_message_and_a_rerun_with_a_scorer_finishes_it(folder, site, tmp_path):
    seed, urls = mixed_web([site], 2)

    def fragile(pages):
        if any(page.url == urls["birds"][0] for page in pages):
            raise RuntimeError("the model is away")
        return [0.75] * len(pages)

    summary = thresher.crawl(folder, seeds=seed, topic=BIRDS, scorer=fragile, max_pages=4, **QUICKLY)
    ((number, cause),) = summary.failed_rounds
    assert "fragile raised RuntimeError: the model is away" in cause
    assert "--scorer" in summary.advice[0]
    for scorer, message in (None, "was not given it"), ("built-in", "pages were scored by .*fragile"):
        with pytest.raises(ThresherError, match=message):
            thresher.rerun(folder, scorer=scorer)

    (tmp_path / "tasks.py").write_text("def mended(pages):\n    return [0.75 for page in pages]")
    said = running.thresher("rerun", folder, "--scorer", "tasks:mended", cwd=tmp_path).stderr
    assert f"Round {number} is done" in said
    assert (list(relevance(folder).values()), len(site.paths)) == ([0.75] * 4, 4)


def test_a_crawls_folder_cannot_name_code_to_run(tmp_path, monkeypatch):
    running.configure(tmp_path, seeds=["http://127.0.0.1/"], scorer="planted:score")
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()")
    monkeypatch.chdir(tmp_path)
    for call in thresher.crawl, thresher.pages, thresher.rerun:
        with pytest.raises(ThresherError, match="no setting 'scorer'"):
            call(".")
    assert not (tmp_path / "ran").exists()
