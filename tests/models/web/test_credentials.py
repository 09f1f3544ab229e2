import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.web.credentials import Credentials
from thresher.models.web.logout import is_logout
from thresher.models.web.masking import mask_response, mask_text

HOME = "https://www.example.org"


def receive(credentials, url, *cookies):
    credentials.receive(Response(url=url, status=200, headers=tuple(("Set-Cookie", one) for one in cookies)))


def sent(credentials, url):
    return credentials.headers(url).get("Cookie", "")


def test_cookies_follow_their_domain_path_scheme_and_expiry():
    jars = Credentials({})
    refused = "foreign=1; Domain=example.com", "old=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "nul=\0", "bare"
    kept = "here=1", "host=1; Path=/", "wide=1; Domain=.Example.org; Path=/; Secure", "suffix=1; Domain=org; Path=/"
    receive(jars, f"{HOME}/dir/page", *refused, *kept)
    assert sent(jars, f"{HOME}/dir/other") == "here=1; host=1; wide=1; suffix=1"
    assert sent(jars, "http://www.example.org/directory") == "host=1; suffix=1"
    assert sent(jars, "https://a.www.example.org/") == "wide=1; suffix=1"
    assert sent(jars, "https://other.org/") == sent(jars, "https://example.com/") == ""


def test_jars_are_bounded_and_keep_a_renewed_login():
    jars = Credentials({HOME: {"Cookie": "id=old"}})
    receive(jars, f"{HOME}/", "id=new")
    for number in range(limits.COOKIE_JARS + 1):
        receive(jars, f"https://site{number}.org/", "a=b")
    for number in range(200):
        receive(jars, f"{HOME}/", f"junk{number}={'z' * number * 3}")
    assert (sent(jars, "https://site0.org/"), sent(jars, "https://site1.org/")) == ("", "a=b")
    assert sent(jars, f"{HOME}/").startswith("id=new; ")
    assert len(sent(jars, f"{HOME}/")) < 8_000


@given(
    st.lists(
        st.text(st.characters(max_codepoint=255)) | st.sampled_from(["a=b", "Expires=1 Jan 99999 0:0", "Max-Age=9"])
    )
)
def test_any_set_cookie_header_leaves_a_cookie_header_that_can_be_sent(parts):
    jars = Credentials({HOME: {"Cookie": "id=0123456789"}})
    receive(jars, f"{HOME}/", ";".join(parts))
    assert not set(sent(jars, f"{HOME}/").encode("latin-1")) & set(b"\0\r\n")


def test_secrets_are_masked_and_preferences_are_not():
    own = {"Cookie": "sid=ab12x; lang=en; tz=Europe/Berlin; u=s3cr3t/v4lue", "X-Stage": "production"}
    credentials = Credentials(
        {HOME: own | {"Accept-Language": "de-DE,en;q=0.9"}}, "http://me:p%40ssw0rd-1@proxy.test:1"
    )
    issued = "t=9f86d081884c7d65", "r=123e4567-e89b-12d3-a456-426614174000", "session=plain-words"
    receive(credentials, f"{HOME}/", *issued, "seen=top-10-owls-of-2024", "login_next=/account/2fa", "auth=anonymous")
    secrets = credentials.secrets(f"{HOME}/")
    echoes = ["sid=ab12x", "s3cr3t\\/v4lue", "s3cr3t%2fv4lue", "p@ssw0rd-1", *(one.partition("=")[2] for one in issued)]
    assert [echo for echo in echoes if set(mask_text(echo, secrets)) != {"x"}] == []
    harmless = "?lang=en Europe/Berlin production de-DE,en;q=0.9 top-10-owls-of-2024 /account/2fa anonymous"
    assert mask_text(harmless, secrets) == harmless


def test_a_body_that_cannot_be_searched_is_not_kept():
    def masked(**fields):
        return mask_response(Response(url=f"{HOME}/", **fields), {b"hush-hush"}, 100)

    large = {"headers": (("Content-Encoding", "gzip"),), "body": gzip.compress(bytes(200) + b"hush-hush")}
    assert masked(status=404, **large).body == masked(status=200, body=b"hush-hu", truncated=True).body == b""
    with pytest.raises(PageError, match="too-large"):
        masked(status=200, **large)


def test_logout_links_are_told_from_pages_about_logging_out():
    links = """/logout /Log-Out/ /users/sign_out /a/signoff.aspx /logout;jsessionid=1 /logout/3f9a /%6Cogout /?logout
        /ucp.php?mode=logout&sid=1 /index.php?title=Special:UserLogout /index.php?route=account%2Flogout
        /index.php?/logout/ /my-account/customer-logout/ /connect/endsession /session/destroy /doLogout.do /abmelden
        /d%C3%A9connexion /?wa=wsignout1.0 /logout_all /?task=user.logout
        /j_spring_security_logout /perform_logout /site-logout /?q=logout"""
    pages = """/blog/how-to-logout /logout-best-practices /help/logging-out /search?q=logout /tag/logout/ /catalogout
        /blog-outline /design-office /login /sessions/ending /?s=sign+out"""
    assert [link for link in links.split() if not is_logout(HOME + link)] == []
    assert [link for link in pages.split() if is_logout(HOME + link)] == []
