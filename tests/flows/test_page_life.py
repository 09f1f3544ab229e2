"""What edits, moves, copies, walls and changes of scope do to the export."""

import random
import time
from email.utils import formatdate

import pytest

from tests.support.histories import History
from tests.support.prose import BIRDS, prose
from tests.support.running import crawl, let_days_pass, outcomes, records, sql, stored, thresher, until
from tests.support.web import page, redirect, reply
from thresher.storage.crawl import open_crawl
from thresher.tasks.marking import mark


def texts(folder, site):
    return {url.removeprefix(site.origin): found.text for url, found in stored(folder).items()}


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def visit_again(folder, **flags):
    let_days_pass(folder, 200)
    crawl(folder, **flags)


def check_histories(folder, site, seed, *, stories, steps):
    rng = random.Random(seed)
    histories = {f"s{number}": History(f"s{number}").start(rng) for number in range(stories)}
    site.routes["/"] = lambda _: page("Index", "", [path for one in histories.values() for path in one.paths])
    site.otherwise = lambda seen: histories[seen.path.split("/")[1]].answer(seen.path)
    crawl(folder, seeds=[site.origin])
    rejected = None
    for _ in range(steps):
        restored, rejected = rejected, rng.choice([history for history in histories.values() if history.in_scope])
        for history in [*histories.values(), *rng.sample(list(histories.values()), stories // 2)]:
            if history is not rejected:  # A page that is not relevant is not revisited.
                history.change(rng)
        with open_crawl(folder) as opened:
            for history in filter(None, [restored, rejected]):
                mark(opened, site.origin + rng.choice(list(history.served)), is_relevant=history is not rejected)
        visit_again(folder, skip=[path for one in histories.values() for path in one.skipped] or [""], max_pages=10_000)
        pages, due = stored(folder), {url for (url,) in sql(folder, "select url from urls where due_at is not null")}
        for name, history in histories.items():
            found = [record for record in pages.values() if record.title == f"Story {name}"]
            if history.has_dead_end:
                found = [record for record in found if not record.gone_at]
                cannot_tell = history.fault or history.came_back_unseen
                assert len(found) == history.is_live or (cannot_tell and len(found) <= 1), history
            else:
                assert len(found) == bool(history.in_scope), history
            for record in found:
                assert record.text == history.newest_text, history
                assert record.url.removeprefix(site.origin) in history.in_scope, history
                assert record.relevant == (history is not rejected), history
                assert record.url in due or not record.relevant, history
                if not history.fault and record.relevant:
                    assert (record.gone_at is None) == history.is_live, history


def test_after_any_history_a_page_is_exported_once_with_its_newest_text_and_is_due(folder, site, database):
    check_histories(folder, site, database, stories=40, steps=6)


def test_a_wall_never_replaces_text_and_an_edit_always_does(folder, site):
    noindex = '<meta name="robots" content="noindex">'
    walls = {
        "/empty": "",
        "/shell": '<title>Notes</title><noscript>Turn on JavaScript.</noscript><div id="app"></div>',
        "/consent": page(
            "Notes", "We and our partners use cookies to store data. Accept all, or set your privacy choices."
        ),
        "/challenge": page("One moment", "Verify that you are human.", head=noindex),
        "/marked": reply(page("Notes", prose("money", 1)), cf_mitigated="challenge"),
        "/finnish": page("Hetkinen", "Varmistamme, ettet ole kone."),
        "/terse": page("Notes", "Incident 12.", head=noindex),
        "/teaser": page("Notes", f"{prose('birds', '/teaser')[:80]} Subscribe or log in to read on."),
        "/loading": page("Notes", "Ładowanie..."),
        "/long": page("Your privacy choices", "We and our partners store cookies. You may consent, or object. " * 80),
        "/detour": redirect("/login"),
    }
    edits = {
        "/rewritten": page("Other notes", prose("money", 2)),
        "/on-topic": page("Notes", f"{prose('birds', '/on-topic')} Our site now needs cookies and JavaScript."),
        "/sign": page("Notes", prose("birds", "/sign").replace(".", "!", 1)),
    }
    paths = [*walls, *edits, "/withdrawn"]
    site.routes = {path: page("Notes", prose("birds", path)) for path in paths} | {"/": page("Index", "", paths)}
    crawl(folder, seeds=[site.origin])
    first, before = texts(folder, site), dict(site.routes)
    site.routes |= walls | edits | {"/withdrawn": page("Notes", prose("birds", "/withdrawn"), head=noindex)}
    site.routes["/login"] = page("Sign in", '<input name="u"><input type="password">')
    visit_again(folder)
    second = texts(folder, site)
    assert {path for path in first if second.get(path) != first[path]} == {*edits, "/withdrawn"}
    assert second.keys() == first.keys() - {"/withdrawn"}
    assert not any(found.gone_at for found in stored(folder).values())
    assert "wall (a consent form). A challenge" in thresher("explain", folder, f"{site.origin}/consent").stdout

    site.routes |= {path: before[path].replace("<p>", "<p>Back. ") for path in walls}
    let_days_pass(folder, 1.1)
    crawl(folder)
    assert {path for path, text in texts(folder, site).items() if text.startswith("Back.")} == set(walls) - {"/detour"}


def test_what_lasts_is_believed_by_time_and_what_never_worked_is_tried_again(folder, site):
    noindex, short = '<meta name="robots" content="noindex">', "The finch has left."
    names = "/short", "/withheld", "/blocked", "/detour", "/deleted", "/section"
    site.routes = {path: page("Acme", prose("birds", path)) for path in names}
    site.routes["/blocked-print"] = site.routes["/blocked"]
    at_first = {
        "/empty": "",
        "/challenged": reply(page("Wait"), cf_mitigated="challenge"),
        "/consent": page("Before you continue", "We use cookies. Accept all cookies, or manage your options."),
    }
    site.routes |= at_first
    site.routes["/"] = page("Index", "", list(site.routes))
    crawl(folder, seeds=[site.origin])
    first = texts(folder, site)
    assert first.keys() == {"/", *names}

    site.routes |= {path: page(path, prose("birds", path)) for path in at_first} | {
        "/short": page("Acme", short),
        "/withheld": page("Chwileczkę", "Trwa weryfikacja połączenia.", head=noindex),
        "/blocked": reply("", "403 Forbidden"),
        "/blocked-print": page("Acme", f"{prose('birds', '/blocked')} An edit."),
        "/detour": redirect("/elsewhere"),
        "/elsewhere": page("Acme", prose("birds", "rewritten")),
        "/deleted": redirect("/section", "301 Moved"),
    }
    visit_again(folder)
    for _ in range(4):  # However many visits, they come too soon to tell.
        sql(folder, "update urls set due_at = 1 where url like '%/short'")
        crawl(folder)
    assert (texts(folder, site)["/short"], site.paths.count("/short")) == (first["/short"], 6)

    visit_again(folder)
    now = texts(folder, site)
    assert now.keys() == {"/", *at_first, *names, "/blocked-print", "/elsewhere"} - {"/blocked", "/detour"}
    assert (now["/short"], now["/withheld"], now["/deleted"]) == (short, first["/withheld"], first["/deleted"])
    assert now["/blocked-print"].endswith("An edit.")
    assert [url for url, found in stored(folder).items() if found.gone_at] == [f"{site.origin}/deleted"]


def test_the_live_canonical_address_stands_for_a_page(folder, site):
    story, moved, deleted = (prose("birds", name) for name in ("story", "moved", "deleted"))
    shared = {f"/own/{n}": page("Club", prose("birds", n), head=canonical("/")) for n in range(3)}
    site.routes = shared | {
        "/": page("Club", prose("birds", "home"), ["/s?ref=rail", "/old", "/deleted", "/gone", "/a.txt", *shared]),
        "/s?ref=rail": page("Story", f"{story} {prose('money', 1, 36)}", head=canonical("/the-story")),
        "/the-story": page("Story", story),
        "/old": page("Moved", moved),
        "/deleted": page("Club", deleted),
        "/gone": page("Gone", prose("birds", "gone")),
        "/a.txt": reply(prose("money", 2), kind="text/plain", Link='</notes.txt>; rel="canonical"'),
        "/notes.txt": reply(prose("money", 2), kind="text/plain"),
    }
    crawl(folder, seeds=[site.origin])
    lasting = {"/", "/the-story", "/deleted", "/gone", "/notes.txt", *shared}
    assert texts(folder, site).keys() == {"/old", *lasting}

    site.routes |= {
        "/old": redirect("/hop", "301 Moved"),
        "/hop": redirect("/a/new/home", "308 Moved"),
        "/a/new/home": page("Moved", prose("birds", "moved and rewritten")),
        "/deleted": redirect("/", "301 Moved"),
        "/gone": reply("", "410 Gone"),
    }
    visit_again(folder)
    assert texts(folder, site).keys() == {"/a/new/home", *lasting}
    assert texts(folder, site)["/deleted"] == deleted
    gone = {found["url"].removeprefix(site.origin) for found in records("export", folder) if found["gone_at"]}
    assert gone == {"/deleted", "/gone"}

    site.routes["/gone"], asked = page("Gone", prose("birds", "gone")), len(site.paths)
    visit_again(folder)
    assert stored(folder)[f"{site.origin}/gone"].gone_at is None
    assert set(site.paths[asked:]) - {"/"} == {"/a/new/home", *lasting} - {"/"}


def test_a_copy_that_stops_following_becomes_a_page_of_its_own(folder, site):
    first, second = page("First", prose("birds", 1)), page("Second", prose("birds", 2))
    site.routes = {"/": page("Index", "", ["/latest", "/posts/first"]), "/latest": first, "/posts/first": first}
    crawl(folder, seeds=[site.origin])
    assert texts(folder, site).keys() == {"/", "/latest"}
    site.routes["/latest"] = second
    visit_again(folder)
    assert [texts(folder, site)[path] for path in ("/posts/first", "/latest")] == [prose("birds", n) for n in (1, 2)]


def test_an_edit_is_exported_though_a_plainer_mirror_lags(folder, site):
    text = prose("birds", 1)
    site.routes = {"/": page("Index", "", ["/original", "/m"]), "/original": page("A", text), "/m": page("A", text)}
    crawl(folder, seeds=[site.origin])
    site.routes["/original"] = page("A", f"{text} Corrected.")
    thresher("refetch", folder, f"{site.origin}/original")
    crawl(folder)
    assert {path: text[-10:] for path, text in texts(folder, site).items() if path != "/"} == {
        "/original": "Corrected."
    }


@pytest.mark.parametrize("how", ["header", "tag"])
def test_a_page_goes_when_it_says_that_it_is_unavailable(folder, site, how):
    def until_then(moment):
        rule = f"unavailable_after: {formatdate(moment, usegmt=True)}"
        if how == "tag":
            return page("Offer", f"Until {moment}", head=f'<meta name="robots" content="{rule}">')
        return reply(page("Offer", f"Until {moment}"), X_Robots_Tag=f"googlebot: nofollow, thresher: {rule}")

    site.routes = {
        "/": page("Index", "", ["/past", "/soon", "/later"]),
        "/past": until_then(time.time() - 60),
        "/soon": lambda seen: until_then(seen.started + 4),
        "/later": until_then(time.time() + 3_600),
    }
    crawl(folder, seeds=[site.origin])
    assert [outcomes(folder)[site.origin + path] for path in ("/past", "/soon")] == ["noindex", "page"]
    until(lambda: texts(folder, site).keys() == {"/", "/later"})
    assert [hit["url"] for hit in records("search", folder, "offer")] == [f"{site.origin}/later"]


def test_a_page_that_a_mark_makes_relevant_is_revisited(folder, site):
    site.routes = {"/": page("Birds", prose("birds", 1), ["/bank"]), "/bank": page("Banks", prose("money", 1))}
    crawl(folder, topic=BIRDS, seeds=[site.origin])
    visit_again(folder)
    thresher("mark", folder, f"{site.origin}/bank", "--relevant")
    visit_again(folder)
    assert sorted(site.paths) == ["/", "/", "/", "/bank", "/bank"]
