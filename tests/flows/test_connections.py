"""Proxies, kept-alive connections and the choice of an address."""

import socket
import time
from contextlib import ExitStack

import pytest
import trustme

from tests.support.running import crawl, outcomes, sql, stored, thresher
from tests.support.web import Tunnel, page, reply, tls_for, trickle
from thresher.models.errors import PageError
from thresher.models.settings import Settings
from thresher.tasks.fetching.client import Client, UnreachableError

ODD_TARGETS = ["/50%-off/caf%C3%A9", "//a[1]|b?x[]={y}%&z=%2f", "/empty?"]
LOGIN_WANTED = reply("", "407 Proxy Authentication Required")


def client(**settings):
    return Client(Settings(allow_network=["127.0.0.0/8", "::1/128"], **settings))


def get(client, url):
    return client.get(url, {}, most_bytes=10_000, is_wanted=lambda _: True)


@pytest.fixture
def secure_site(new_site, monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    return lambda host, name=None: new_site(host, tls=tls_for(authority, name or host))


def tunnel(proxy, site, route=None):
    proxy.routes[f"{site.host}:{site.port}"] = route or Tunnel(site)


def test_a_407_is_no_verdict_and_names_the_proxy(folder, new_site, secure_site, monkeypatch):
    proxy, early, late, secure = new_site(), new_site(), new_site(), secure_site("127.0.77.50")
    proxy.otherwise, proxy.routes[f"{late.origin}/robots.txt"] = LOGIN_WANTED, ""
    monkeypatch.setenv("THRESHER_PROXY", proxy.origin.replace("//", "//user:hush@"))
    seeds = [f"{site.origin}/" for site in (early, late, secure)]
    done = thresher("crawl", folder, *(f"--seed={seed}" for seed in seeds), "--delay", 0, "--max-time", "6s", ok=False)
    troubles = [trouble for (trouble,) in sql(folder, "select trouble from hosts")]
    assert [f"proxy {proxy.host}:{proxy.port}" in trouble and "407" in trouble for trouble in troubles] == [True] * 3
    assert "407" in done.stderr
    assert "hush" not in done.stderr + "".join(troubles)
    assert outcomes(folder) == dict.fromkeys(seeds, "waiting")
    assert f"{early.origin}/" not in proxy.paths

    proxy.otherwise, secure.routes["/"] = lambda seen: page(seen.path, seen.path), page("Secure")
    tunnel(proxy, secure)
    crawl(folder)
    assert stored(folder).keys() == set(seeds)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_gets_targets_as_they_are_and_every_stage_has_the_deadline(scheme, new_site, secure_site):
    proxy = secure_site("127.0.77.50") if scheme == "https" else new_site()
    plain, secure, slow_connect, slow_handshake = new_site(), *(secure_site(f"127.0.77.{n}") for n in (51, 52, 53))
    tunnel(proxy, secure)
    tunnel(proxy, slow_connect, trickle(b"HTTP/1.1 200 Connected\r\nX-Slow: "))
    tunnel(proxy, slow_handshake, Tunnel(slow_handshake, pause=0.1))
    proxy.routes[f"{plain.origin}/slow"] = secure.routes["/slow"] = trickle(reply(Content_Length=None))
    through, started = client(proxy=proxy.origin, timeout=1), time.monotonic()
    for site in (secure, plain):
        assert [get(through, site.origin + target).status for target in ODD_TARGETS] == [404] * 3
        with pytest.raises(PageError, match="no whole answer in 1 s"):
            get(through, f"{site.origin}/slow")
    for site in (slow_connect, slow_handshake):
        with pytest.raises(UnreachableError, match=f"(in 1 s|timed out), through the proxy {proxy.host}"):
            get(through, f"{site.origin}/")
    assert time.monotonic() - started < 25  # Any one trickle lasts 30 s.
    assert secure.paths[:3] == ODD_TARGETS
    assert proxy.paths[1:4] == [plain.origin + target for target in ODD_TARGETS]


def test_a_proxy_with_a_wrong_certificate_is_told_nothing(new_site, secure_site):
    proxy = secure_site("127.0.77.50", "127.0.77.99")
    for site in (new_site(), secure_site("127.0.77.51")):
        with pytest.raises(UnreachableError, match=r"certificate.*through the proxy"):
            get(client(proxy=proxy.origin), f"{site.origin}/")
    assert proxy.log == []


@pytest.mark.parametrize("last_words", [b"", reply("", "408 Request Timeout", Connection="close")])
def test_a_request_is_sent_again_when_a_kept_connection_closes(last_words, new_site, secure_site):
    for site in (new_site(), secure_site("127.0.77.50")):
        site.otherwise = lambda seen: iter([last_words]) if seen.place else "answered"
        direct = client()
        assert [get(direct, f"{site.origin}/{n}").body for n in range(3)] == [b"answered"] * 3
        assert site.paths == ["/0", "/1", "/1", "/2", "/2"]


def test_a_request_is_not_sent_again_on_a_new_connection_or_once_its_answer_began(site):
    site.routes = {"/": "", "/mute": lambda _: iter([]), "/begun": lambda _: iter([b"HTTP/1.1 103 Hints\r\n\r\n"])}
    direct = client()
    for path in ("/begun", "/mute"):
        get(direct, f"{site.origin}/")
        with pytest.raises(PageError, match="network-error"):
            get(direct, site.origin + path)
    assert site.paths == ["/", "/begun", "/", "/mute", "/mute"]


def test_ipv6_is_tried_however_many_ipv4_addresses_fail(new_site, monkeypatch):
    try:
        site = new_site("::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    site.routes["/"] = "reached"
    refusing, look_up = [f"127.0.77.{n}" for n in range(60, 68)], socket.getaddrinfo

    def with_test_name(host, *arguments, **options):
        hosts = [*refusing, "::1"] if host == "many.test" else [host]
        return [entry for one in hosts for entry in look_up(one, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", with_test_name)
    with ExitStack() as stack:
        for address in refusing:
            stack.enter_context(socket.socket()).bind((address, site.port))  # Bound, but not listening.
        response = get(client(), f"http://many.test:{site.port}/")
    assert (response.body, response.address) == (b"reached", "::1")
