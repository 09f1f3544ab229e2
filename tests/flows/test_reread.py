"""Crawls of an earlier reader. `test_released_crawls.py` has a real one, and `test_archive.py` one in S3."""

from operator import attrgetter

import pytest

import thresher
from tests.support.earlier_reader import read_as_earlier
from tests.support.prose import BIRDS, prose
from tests.support.running import crawl, let_days_pass, outcomes, sql, stored
from tests.support.web import page, reply
from thresher.flows.nightly import reread_flow
from thresher.tasks.artifacts import reread_listener

MENUS = prose("money", "menus", 1_200)


def story(name, more=""):
    return page(f"Story {name}", f"{prose('birds', name, 72)}{more}")


def with_menus(one):
    return f"{MENUS} Fleamarket. {one.text}"


def history(folder):
    rows = sql(folder, "select url, edits, obstacle, hidden from pages")
    return {url.rpartition("/")[2]: tuple(state) for url, *state in rows}


def test_revisits_and_new_copies_are_compared_with_a_new_reading(folder, site):
    names = "same", "stamped", "edited", "twin", "twin-too", "original", "unvisited"
    site.routes |= {f"/{name}": story(name.removesuffix("-too")) for name in names}
    crawl(folder, seeds=[f"{site.origin}/{name}" for name in names])
    read_as_earlier(folder, with_menus)
    let_days_pass(folder, 2)
    before = stored(folder)
    site.routes |= {
        "/stamped": story("stamped", "<!-- 12:01 -->"),
        "/edited": story("edited", ' One <a href="/original-again">more</a> word.'),
        "/original-again": story("original", "<!-- Other bytes. -->"),
    }
    sql(folder, "update urls set due_at = null where url like '%/original' or url like '%-too' or url like '%/unv%'")
    site.log.clear()

    crawl(folder)

    assert sorted(site.paths) == ["/edited", "/original-again", "/same", "/stamped", "/twin"]
    plain, copy = (0, None, None), (0, None, "duplicate")
    expected = dict.fromkeys(names, plain) | {"edited": (1, None, None), "twin-too": copy, "original-again": copy}
    assert history(folder) == expected
    after = stored(folder)
    assert [url for url in after if after[url].changed_at != before[url].changed_at] == [f"{site.origin}/edited"]
    assert [hit.url for hit in thresher.search(folder, "fleamarket")] == [f"{site.origin}/unvisited"]


def test_a_pass_resumes_and_keeps_what_it_cannot_read(folder, site, monkeypatch):
    monkeypatch.setattr("thresher.tasks.nightly.reread.LARGEST_ROUND", 2)
    names = "lost", "a", "b", "b-copy", "c", "not-c"
    site.routes |= {f"/{name}": story(name.removesuffix("-copy")) for name in names}
    item = f"<item><link>{site.origin}/a</link><pubDate>1 Mar 2024 00:00 GMT</pubDate></item>"
    item += f"<item><title>Wrens</title><link>{site.origin}/c</link><pubDate>2 Mar 2023 00:00 GMT</pubDate></item>"
    site.routes["/c"] = reply(f"<title>Bird Club</title><p>{prose('birds', 'c', 72)}</p>")
    site.routes["/feed"] = reply(f"<rss><channel>{item}</channel></rss>", kind="application/rss+xml")
    crawl(folder, topic=BIRDS, seeds=[f"{site.origin}/lost"])
    (lost,) = folder.glob("warc/*.gz")
    crawl(folder, seeds=[f"{site.origin}/{name}" for name in ("feed", *names[2:])])
    fresh, schedule = stored(folder), sql(folder, "select url, due_at, revisit_every from urls order by 1")
    read_as_earlier(folder, lambda one: MENUS if one.url.endswith("c") else with_menus(one))
    sql(
        folder,
        "update pages set hidden = 'duplicate', "
        "duplicate_of = (select url_id from pages where url like '%/c') where url like '%/not-c'",
    )
    sql(folder, "update pages set relevance = 0, published = 1700000000")  # The date of an update.
    sql(folder, "update urls set feed_title = null")
    lost.rename(folder / "elsewhere")
    requests = len(site.log)

    def fail_midway(done, _total, _line):
        assert not done, "the end"

    token = reread_listener.set(fail_midway)
    with pytest.raises(AssertionError, match="the end"):
        reread_flow(str(folder))
    reread_listener.reset(token)
    assert (thresher.status(folder).outdated, len(stored(folder))) == (4, 4)

    summary = thresher.reread(folder)
    assert (summary.read, summary.kept) == (4, {f"unreadable, {lost.name} is missing": 1})
    assert [hit.url for hit in thresher.search(folder, "fleamarket")] == [f"{site.origin}/lost"]
    assert not any("reread" in line for line in thresher.status(folder).advice)

    (folder / "elsewhere").rename(lost)
    assert str(thresher.reread(folder)) == "Read 1 page again."
    same = attrgetter("title", "text", "markdown", "keywords", "relevant", "published", "changed_at", "fetched_at")
    assert {url: same(one) for url, one in stored(folder).items()} == {url: same(one) for url, one in fresh.items()}
    assert fresh[f"{site.origin}/a"].published.year == 2024
    assert (fresh[f"{site.origin}/c"].title, fresh[f"{site.origin}/c"].published.year) == ("Wrens", 2023)
    assert sql(folder, "select url, due_at, revisit_every from urls order by 1") == schedule
    assert (len(site.log), outcomes(folder)[f"{site.origin}/b-copy"]) == (requests, "duplicate")
