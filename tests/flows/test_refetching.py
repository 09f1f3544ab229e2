"""What makes a crawl request a URL again, and what a revisit costs."""

import json

import pytest

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import configure, crawl, let_days_pass, outcomes, records, sql, stored, thresher, until
from tests.support.web import page, redirect, reply


def test_refetch_goes_first_whatever_the_share_and_asks_for_the_whole_text(folder, site, database):
    seed, urls = mixed_web([site], 30)
    site.routes = {path: reply(body, ETag='"same"') for path, body in site.routes.items()}
    site.routes["/sdrib/1"] = reply("", "403 Forbidden")
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=25)
    wanted = sorted(path for path in site.paths if path.startswith("/sdrib/2") or path in {"/", "/sdrib/1"})
    assert "Made 1 URL due" in thresher("refetch", folder, "--outcome", "http-error").stderr
    thresher("refetch", folder, seed, "/sdrib/2*")
    assert "first in the next run" in thresher("explain", folder, seed).stdout
    site.routes["/sdrib/1"] = page("Mended", prose("birds", "mended"))
    crawl(folder, max_pages=len(wanted) + 1)
    assert sorted(site.paths[25:-1]) == wanted
    assert site.paths[-1] not in site.paths[:-1]
    assert not any("if-none-match" in seen.headers for seen in site.log)
    assert urls["birds"][1] in stored(folder)


def test_refetch_refuses_what_it_cannot_do_and_changes_nothing(folder, site):
    site.routes["/"] = page("Index", "", ["/private"])
    crawl(folder, seeds=[site.origin], skip=["private"])
    for arguments, message in {
        (f"{site.origin}/unheard-of",): "has not met",
        (f"{site.origin}/private",): "matched by --skip",
        ("/nowhere/*",): "No URL that the crawl has tried contains",
        ("--outcome", "broken"): "not-found",
    }.items():
        assert message in thresher("refetch", folder, site.origin, *arguments, ok=False).stderr
    assert "nothing was made due" in thresher("refetch", folder, "--outcome", "out-of-scope").stderr
    crawl(folder)
    assert site.paths == ["/"]


def test_a_change_of_setting_retries_what_it_refused_and_nothing_else(folder, new_site, monkeypatch):
    site, other = new_site(), new_site()

    def for_members(otherwise):
        return lambda seen: page(seen.path, prose("birds", seen.path)) if "cookie" in seen.headers else otherwise

    form = page("Log in", '<input type="password">')
    site.routes = {
        "/": page("Index", "", ["/big", "/refused", "/form", "/sent-away", f"{other.origin}/refused"]),
        "/big": page("Big", prose("birds", 1, 3_000)),
        "/refused": for_members(reply("", "401 Who")),
        "/form": for_members(form),
        "/sent-away": for_members(redirect("/form")),
    }
    other.otherwise = reply("", "401 Who")
    configure(folder, max_body_mb=0.01)
    crawl(folder, seeds=[site.origin], scope="web")
    crawl(folder)
    assert (len(stored(folder)), len(site.paths)) == (1, 5)
    monkeypatch.setenv("THRESHER_MAX_BODY_MB", "50")
    crawl(folder)
    assert site.paths[5:] == ["/big"]
    monkeypatch.setenv("THRESHER_HEADERS", json.dumps({site.origin: {"Cookie": "member=0123456789"}}))
    for _ in range(2):
        crawl(folder)
    assert (len(stored(folder)), len(site.paths), len(other.paths)) == (5, 9, 1)


def test_a_redirect_that_sets_a_cookie_may_come_back_on_every_visit(folder, new_site):
    direct, roundabout, endless = sites = [new_site() for _ in range(3)]

    def gate(otherwise):
        return lambda seen: page("Inside", f"Seen at {seen.started}") if "cookie" in seen.headers else otherwise

    direct.routes["/"] = gate(reply("", "302 Found", Location="/", Set_Cookie="seen=1"))
    roundabout.routes = {
        "/": gate(redirect("/one")),
        "/one": redirect("/two"),
        "/two": reply("", "302 Found", Location="/three", Set_Cookie="seen=1"),
        "/three": redirect("/"),
    }
    endless.routes["/"] = reply("", "302 Found", Location="/", Set_Cookie="seen=1")
    crawl(folder, seeds=[site.origin for site in sites])
    first = stored(folder)
    assert first.keys() == {f"{direct.origin}/", f"{roundabout.origin}/"}
    assert (outcomes(folder)[f"{endless.origin}/"], len(endless.paths)) == ("bad-redirect", 11)
    let_days_pass(folder, 2)
    crawl(folder)
    assert [found.text != first[url].text for url, found in stored(folder).items()] == [True, True]


def test_a_page_that_robots_txt_once_refused_is_revisited_for_good(folder, site):
    site.routes = {"/": page("Index", "", ["/a"]), "/a": page("A", prose("birds", 1))}
    for rules in "", "Disallow: /a", "", "":
        site.routes["/robots.txt"] = f"User-agent: *\n{rules}"
        crawl(folder, seeds=[site.origin])
        let_days_pass(folder, 100)
    assert site.paths.count("/a") == 3


def test_revisits_use_up_neither_a_sites_cap_nor_the_harvest(folder, site):
    posts = [f"/{n}" for n in range(3)]
    site.routes["/"] = lambda _: page("Birds", prose("birds", 0), posts)
    site.otherwise = lambda seen: page(seen.path, prose("birds", seen.path))
    for _ in range(3):
        crawl(folder, topic=BIRDS, seeds=[site.origin], max_per_site=6)
        let_days_pass(folder, 100)
    posts += ["/3", "/4", "/5"]
    crawl(folder)
    (status,) = records("status", folder)
    assert (status["requests"], status["urls"], status["pages"], status["harvest"]) == (18, 6, 6, 1)


def test_an_outage_uses_up_nothing(folder, new_site):
    site = new_site()
    crawl(folder, topic=BIRDS, seeds=[mixed_web([site], 8)[0]], max_pages=4)
    frontier = "select id, state, priority, attempts from urls order by id"
    before = sql(folder, frontier)
    site.close()

    def has_met_the_outage():  # On a busy machine, a run's time can be up before its first request.
        crawl(folder, max_time="3s")
        return sql(folder, "select trouble != '' from hosts") == [(True,)]

    until(has_met_the_outage)
    # A round ranks the frontier again, which may move a priority a little. A retry would halve it.
    same = [(url, state, pytest.approx(priority, rel=0.1), attempts) for url, state, priority, attempts in before]
    assert (sql(folder, frontier), records("status", folder)[0]["requests"]) == (same, 4)
    new_site(site.host, port=site.port).routes = site.routes
    crawl(folder)
    assert len(stored(folder)) == 25


def test_a_port_that_is_closed_holds_up_no_other_on_its_host(folder, new_site):
    site = new_site()
    closed = new_site(site.host)
    closed.close()
    dead = [(f"{closed.origin}/{n}", "bird nests and plumage") for n in range(30)]
    site.routes = {"/": page("Birds", prose("birds", 0), [*dead, ("/bank", "loans")]), "/bank": page("Banks")}
    crawl(folder, topic=BIRDS, seeds=[site.origin], max_pages=9, max_time="6s")
    assert site.paths == ["/", "/bank"]
    assert outcomes(folder)[dead[0][0]] == "waiting"
