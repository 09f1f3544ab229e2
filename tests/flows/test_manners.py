import base64
import json

import pytest
import trustme

from tests.support.prose import BIRDS, prose
from tests.support.running import configure, crawl, outcomes, sql, stored, thresher, until
from tests.support.web import page, redirect, reply, tls_for, trickle
from thresher.models.errors import ThresherError


def fan(site, count):
    site.routes["/"] = page("Index", "", [f"/p{n}" for n in range(count)])
    site.otherwise = lambda seen: page(seen.path, prose("birds", f"{site.host}{seen.path}"))


def test_the_delay_holds_across_rounds_and_restarts_and_is_not_saved(folder, site):
    fan(site, 9)
    crawl(folder, topic=BIRDS, seeds=[site.origin], delay=0.3, max_pages=6, contact="me@example.org")
    crawl(folder, delay=4, max_pages=1)
    crawl(folder, delay=4, max_pages=1)
    assert len(site.paths) == 8
    assert min(site.gaps()) >= 0.3
    assert site.gaps()[-1] >= 4
    assert "delay" not in (folder / "crawl.toml").read_text()
    assert all(
        seen.headers["user-agent"].startswith("Thresher/") and "me@example.org" in seen.headers["user-agent"]
        for seen in site.log
    )


def test_a_host_has_one_request_in_flight_and_a_slow_one_holds_up_no_other(folder, new_site):
    slow, quick = new_site(), new_site()
    fan(slow, 2)
    slow.otherwise = lambda seen: until(lambda: "/4" in quick.paths, 25) and page(seen.path)
    quick.routes = {f"/{n}": page(f"Step {n}", "", [f"/{n + 1}"]) for n in range(4)}
    crawl(folder, seeds=[slow.origin, f"{quick.origin}/0"])
    assert all(later.started >= earlier.ended for earlier, later in zip(slow.log, slow.log[1:], strict=False))
    assert slow.paths.count("/p0") == slow.paths.count("/p1") == 1  # Neither timed out, waiting for the other host.
    assert {f"{slow.origin}/p0", f"{slow.origin}/p1"} <= stored(folder).keys()


def test_hosts_on_one_address_share_a_cap(folder, new_site):
    server = new_site("127.0.0.1")
    server.routes["/"] = page("Home")
    crawl(folder, seeds=[server.origin, f"http://localhost:{server.port}"], delay=6, allow_network=[])
    assert {seen.headers["host"].partition(":")[0] for seen in server.log} == {"127.0.0.1", "localhost"}
    assert min(server.gaps()) >= 0.45  # Six seconds over eight, less the jitter of the server's clock.


def test_crawl_delay_slows_but_never_speeds_and_a_long_one_is_reported(folder, new_site):
    slower, quicker, glacial = sites = [new_site() for _ in range(3)]
    for site, seconds in zip(sites, (0.8, 0.01, 301), strict=True):
        fan(site, 2)
        site.routes["/robots.txt"] = f"User-agent: *\nCrawl-delay: {seconds}"
    crawl(folder, seeds=[site.origin for site in sites], delay=0.2)
    assert (min(slower.gaps()) >= 0.8, min(quicker.gaps()) >= 0.2, glacial.paths) == (True, True, [])
    assert "301 s between requests" in sql(folder, "select stop_reason from runs")[0][0]


def test_a_failing_robots_txt_postpones_a_host_and_throttling_pauses_it(folder, new_site):
    unsure, throttling, forever = sites = [new_site() for _ in range(3)]
    answers = iter([reply("<html>down", "503 Busy"), reply("", "429 Slow")])
    unsure.routes = {
        "/robots.txt": lambda _: next(answers, redirect("/rules")),
        "/rules": "\ufeffUser-agent: *\nDisallow: /no",
        "/": page("Up", "", ["/no"]),
    }
    first = iter([reply("", "429 Slow", Retry_After=3)])
    throttling.routes["/"] = lambda _: next(first, page("Welcome"))
    forever.routes["/"] = reply("", "503 Busy", Retry_After=9_999_999_999)
    crawl(folder, seeds=[site.origin for site in sites])
    assert [seen.path for seen in unsure.log] == ["/robots.txt"] * 3 + ["/rules", "/"]
    assert (throttling.paths, forever.paths) == (["/", "/"], ["/"])
    assert throttling.gaps()[-1] >= 3


def test_only_a_typed_seed_or_an_allowed_range_opens_a_private_address(folder, new_site, tmp_path):
    typed, linked, listed = new_site(), new_site(), new_site()
    other_port = new_site(typed.host)
    typed.routes = {
        "/": page("Door", "", [linked.origin, other_port.origin, "/hop", "/robots-hop"]),
        "/hop": redirect(f"{linked.origin}/inside"),
    }
    (tmp_path / "seeds.txt").write_text(listed.origin)
    thresher("crawl", folder, "--seed", typed.origin, "--seeds", tmp_path / "seeds.txt", "--scope", "web", "--delay", 0)
    thresher("crawl", folder, "--delay", 0)
    assert linked.log == listed.log == other_port.log == []
    assert outcomes(folder)[f"{linked.origin}/inside"] == "private-address"

    thresher("crawl", folder, "--delay", 0, "--allow-network", linked.host)
    assert (sorted(linked.paths), listed.log) == (["/", "/inside"], [])
    assert "allow_network" not in (folder / "crawl.toml").read_text()


def test_robots_txt_cannot_redirect_to_a_private_address(folder, new_site):
    typed, inner = new_site(), new_site()
    typed.routes["/robots.txt"] = redirect(f"{inner.origin}/robots.txt")
    with pytest.raises(ThresherError, match="private-address"):
        crawl(folder, seeds=[typed.origin], allow_network=[], max_time="6s")
    assert (typed.paths, inner.log) == ([], [])


def test_no_credential_or_cookie_crosses_hosts_or_is_stored(folder, new_site, monkeypatch, tmp_path):
    mine, other = new_site(), new_site()
    (tmp_path / "netrc").write_text(f"machine {other.host} login a password b")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("THRESHER_HEADERS", json.dumps({mine.origin: {"Authorization": "Bearer hush-hush"}}))
    mine.routes["/"] = reply(
        page("Mine", "", ["/away", other.origin.replace("//", "//user:pass@") + "/b"]), Set_Cookie="a=b"
    )
    mine.routes["/away"] = redirect(f"{other.origin}/a")
    crawl(folder, seeds=[mine.origin], scope="web")
    assert {seen.headers["authorization"] for seen in mine.log} == {"Bearer hush-hush"}
    assert sorted(other.paths) == ["/a", "/b"]
    assert not any({"authorization", "cookie"} & set(seen.headers) for seen in other.log)
    assert not any(b"hush-hush" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert "hush" not in thresher("settings", folder).stdout


def test_a_proxy_carries_requests_but_the_target_is_checked_first(folder, new_site, monkeypatch):
    proxy, target, private = new_site(), new_site(), new_site()
    proxy.routes[f"{target.origin}/"] = page("Through", "By way of the proxy.", [private.origin])
    monkeypatch.setenv("THRESHER_PROXY", proxy.origin.replace("//", "//user:word@"))
    crawl(folder, seeds=[target.origin], scope="web", allow_network=[])
    assert [seen.path for seen in proxy.log] == [f"{target.origin}/robots.txt", f"{target.origin}/"]
    assert proxy.log[0].headers["proxy-authorization"] == f"Basic {base64.b64encode(b'user:word').decode()}"
    assert target.log == private.log == []


def test_certificates_are_verified_and_the_deadline_holds_over_tls(folder, new_site, monkeypatch, tmp_path):
    authority = trustme.CA()
    good = new_site("127.0.77.50", tls=tls_for(authority, "127.0.77.50"))
    wrong = new_site("127.0.77.51", tls=tls_for(authority, "127.0.77.99"))
    good.routes = {"/": page("Secure", "", ["/slow"]), "/slow": trickle(reply(Content_Length=None))}
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    configure(folder, timeout=0.6)
    crawl(folder, seeds=[good.origin, wrong.origin])
    assert (list(stored(folder)), wrong.log) == ([f"{good.origin}/"], [])
    assert outcomes(folder)[f"{good.origin}/slow"] == "timeout"


def test_noindex_and_nofollow_in_tags_headers_and_links(folder, site):
    site.routes = {
        "/": page("Top", '<a href="/no1" rel="ugc NOFOLLOW">x</a>', ["/meta", "/header", "/others", "/closed"]),
        "/meta": page("Meta", "", ["/yes"], '<meta name="ROBOTS" content="noindex">'),
        "/header": reply(page("Header", "", ["/no2"]), X_Robots_Tag="none"),
        "/others": reply(page("Others"), X_Robots_Tag="otherbot: noindex, nofollow"),
        "/closed": page("Closed", "", ["/no3"], '<meta name="thresher" content="nofollow">'),
    }
    crawl(folder, seeds=[site.origin])
    assert set(site.paths) == {*site.routes, "/yes"}
    assert {url.removeprefix(site.origin) for url in stored(folder)} == {"/", "/others", "/closed"}
