"""Walls, soft 404s and shells on a first visit, and the real pages that look most like them."""

import pytest

from tests.support.pdf import pdf_with
from tests.support.prose import prose
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.parsing.document import Kind
from thresher.models.reading import ReadingRules, read_response
from thresher.models.web.scope import Scope

RULES = ReadingRules(scope=Scope(), topic=None, classic=True, most_bytes=10**6)
SCRIPT = '<script src="/app.js"></script>'
LOGIN = '<form><label>Name</label><input name="u"><input type="password"><button>Go</button></form>'
BANNER = '<div class="cookie-bar"><p>We use cookies to improve this site.</p><button>Accept all</button></div>'
NOTICE = "<noscript>Please enable JavaScript to view the comments.</noscript>"
FINCH = "<p>The zebra finch laid four eggs in the box.</p>"
LINKS = "".join(f'<li><a href="/{n}">Report {n}</a>' for n in range(12))


def bare(title, body):
    return f"<!doctype html><title>{title}</title><body>{body}"


def themed(title, body):
    main = f"<main><h1>{title}</h1>{body}</main>"
    return bare(f"{title} | Club", f'<nav><a href="/">Home</a></nav>{main}<footer>Printed by the club</footer>{SCRIPT}')


def read(markup, kind="text/html; charset=utf-8"):
    response = Response(url="http://a.test/x", status=200, headers=(("Content-Type", kind),), body=markup.encode())
    return read_response(1, response, RULES, expected=Kind.PAGE, is_seed=False)


WALLS = {
    "a bot challenge": [
        bare("Just a moment...", "<noscript>Enable JavaScript and cookies to continue</noscript>" + SCRIPT),
        bare("Hetkinen", '<p id="challenge-running">Tarkistamme yhteytesi ennen kuin voit jatkaa.</p>'),
        bare("Access Denied", "<h1>Access Denied</h1>You don't have permission to access it.<p>Reference #18.2f"),
        bare("", '<iframe src="/_Incapsula_Resource?x=1">Request unsuccessful.</iframe>'),
        bare("a.test", '<p>Please enable JS</p><script src="https://ct.captcha-delivery.com/c.js"></script>'),
        bare("Club", '<div id="px-captcha"></div>' + SCRIPT),
        bare("Oh noes!", f'<img src="/pensive.webp"><script id="anubis_challenge">1</script>{FINCH}'),
        bare("Making sure you're not a bot!", '<meta name="robots" content="noindex"><p>Calculating...'),
        bare("Club", "<p>Our systems saw unusual traffic from your network. Please confirm that you are not a robot."),
        bare("Club", '<form><div class="g-recaptcha"></div><button>Weiter</button></form>'),
        bare("Проверка браузера", "<p>Подтвердите, что вы не робот."),
        themed("Easy there", "<p>You are being rate limited."),
        bare("安全验证", "<p>请完成滑动验证后继续访问。"),
    ],
    "a consent form": [
        bare("Club", BANNER),
        bare("Before you continue", "<p>We use cookies and data to keep the service running. " * 30 + FINCH),
        bare("Zeitung", "<h1>Wir brauchen Ihre Zustimmung</h1><p>Wir verwenden Cookies für Werbung und Analyse."),
    ],
    "a login form": [
        themed("Sign in", f"<p>Welcome back to the club, it is good to see you.</p>{LOGIN}"),
        themed("Innskráning", LOGIN),
        themed("Staff area", f"<p>Username</p>{LOGIN}<p>Remember me"),
        themed("Log in to Club", '<form><input type="email"><button>Next</button></form>'),
        themed("Session timed out", "<p>Please sign in again."),
        themed("Minutes", "<p>You must be logged in to view this page."),
        themed("Protected: Minutes", f"<form><p>This content is password protected.</p>{LOGIN}</form>"),
    ],
    "a parked, suspended or unused domain": [
        bare("a.test is for sale", f"<h1>a.test</h1><p>Buy this domain.</p>{LINKS}"),
        themed("a.test", "<p>This domain is for sale.</p><p>Make an offer"),
        bare("Account Suspended", "<p>This account has been suspended. Contact your hosting provider."),
        bare(
            "Welcome to nginx!", "<p>If you see this, the web server is successfully installed. More is to be set up."
        ),
    ],
    "a notice of maintenance": [themed("Down for maintenance", "<p>We'll be back soon.")],
    "a check of age, region or browser": [
        themed("Age check", "<p>Are you over 21? You must be of legal drinking age to go on.</p><button>Yes</button>"),
        themed("Sorry", "<p>This content is not available in your country."),
        themed("Cookies are disabled", "<p>Please enable cookies, and load the page once more."),
        themed("Club", "<p>Please turn off your ad blocker."),
    ],
    "a server's error": [
        bare("502 Bad Gateway", "<h1>502 Bad Gateway</h1><hr>nginx"),
        themed("Oops", "<p>Something went wrong. Please try again."),
    ],
    "an empty reply": ["", "<html><body> </body></html>"],
}


@pytest.mark.parametrize(("kind", "markup"), [(kind, markup) for kind, walls in WALLS.items() for markup in walls])
def test_a_wall_is_named(kind, markup):
    reading = read(markup)
    assert (reading.outcome, reading.detail, reading.page) == (Outcome.WALL, kind, None)


@pytest.mark.parametrize(
    "markup",
    [
        bare(
            "App", f'<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>{SCRIPT}'
        ),
        bare("App", f"<noscript>Bez JavaScriptu to nejde. Zapněte jej prosím.</noscript><div></div>{SCRIPT}"),
        bare("App", f'<app-root><img src="/spinner.gif">Loading...</app-root>{SCRIPT}'),
        bare("Docs", f'<div id="app">加载中</div>{SCRIPT}'),
        bare("App", f'<div id="app"><p>{{{{ message }}}}</p></div>{SCRIPT}'),
        bare("App", f'<div id="__next"></div>{BANNER}{SCRIPT}'),
        bare("App", f"<p>This site requires JavaScript.</p>{SCRIPT}"),
        bare("App", f'<div id="app"></div><div id="blazor-error-ui">It broke, so load it again.</div>{SCRIPT}'),
        bare("", SCRIPT),
        bare("Shop", f'<bird-shop></bird-shop><a href="/about">About</a>{SCRIPT}'),
        bare("Shop", f"<h1>Our birds</h1><p>Loading, please wait…</p><p>© 2024 The shop</p>{SCRIPT}"),
        themed("Reports", "<p>Wczytywanie danych…</p>"),
    ],
)
def test_a_shell_is_no_page(markup):
    assert read(markup).outcome is Outcome.EMPTY_SHELL


def test_links_are_followed_from_shells_and_the_sites_own_walls_only():
    link = '<a href="/next">Next</a>'
    for markup in themed("App", f'<div id="app"></div>{link}'), themed("Sign in", LOGIN + link):
        assert "http://a.test/next" in read(markup).links.urls
    assert read('<frameset><frame src="/next"></frameset>').links.urls == ["http://a.test/next"]
    for markup in themed("404", link), themed("Buy this domain", link), themed("Wait", f'<p id="px-captcha">{link}'):
        assert read(markup).links.urls == []


@pytest.mark.parametrize(
    "headline",
    [
        *("404", "Error 404 (Not Found)!!1", "Oops! That page can’t be found.", "This page doesn't exist"),
        *("Profile not found", "Video unavailable", "Produkt nicht gefunden", "記事が見つかりませんでした"),
        *("Nothing found", "Die Seite wurde nicht gefunden", "Page introuvable", "Pagina no encontrada"),
        *("Strona nie istnieje", "Sayfa bulunamadı", "Страница не найдена", "Η σελίδα δεν βρέθηκε", "找不到網頁"),
        *("الصفحة غير موجودة", "पृष्ठ नहीं मिला", "ไม่พบหน้า", "ページが見つかりません", "페이지를 찾을 수 없습니다"),
    ],
)
def test_a_headline_makes_a_soft_404(headline):
    assert read(themed(headline, f"<p>Try a search, or start from the top.</p>{LINKS}")).outcome is Outcome.SOFT_404


@pytest.mark.parametrize(
    "sentence",
    [
        "Sorry, we couldn't find what you were looking for.",
        "The article that you requested is no longer available.",
        "Die von Ihnen gewünschte Seite existiert leider nicht mehr.",
        "Etsimääsi sivua ei valitettavasti löytynyt.",
        "抱歉，您访问的页面不存在。",
    ],
)
def test_a_sentence_under_any_headline_makes_a_soft_404(sentence):
    assert read(themed("Hmm", f"<p>{sentence}")).outcome is Outcome.SOFT_404


def test_a_soft_404_may_be_plain_text_or_have_teasers():
    assert read("404 page not found", "text/plain").outcome is Outcome.SOFT_404
    assert read(themed("Not found", f"<p>We cannot find that page.</p>{FINCH * 20}")).outcome is Outcome.SOFT_404


@pytest.mark.parametrize(
    "markup",
    [
        themed("Finch", FINCH + BANNER + LOGIN + NOTICE + '<div id="app"></div>'),
        themed("Finch", f"{FINCH}<div><p>We use cookies. Accept all cookies to go on.</p></div>"),
        themed("Finch", f'{FINCH}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
        themed("Finch", f"<p>Gone south.</p>{BANNER}"),
        themed("Finch", f"<noscript>{FINCH}</noscript><div id='app'></div>"),
        themed("Finch", f"{FINCH}<p>The page of the log was not found.</p><p>Loading..."),
        themed("Gallery", f'<div id="root"><img src="/uploads/1.jpg" loading="lazy"></div>{BANNER}{NOTICE}'),
        bare("", '<img src="/1.jpg">'),
        bare("Finch", f"<aside>{FINCH}</aside>{BANNER}"),
        bare("Finch", f"<header><p>{prose('birds', 1)}</p>{BANNER}{LOGIN}"),
        bare("Finch", f'<div class="no-cookies"><p>{prose("birds", 1)}</p>{BANNER}</div>'),
        themed("Reports", LINKS + NOTICE + LOGIN),
        themed("Contact", '<form><input><textarea></textarea><div class="g-recaptcha"></div></form>'),
        themed("Peugeot 404", "<p>A saloon, built from 1960."),
        themed("Kestrel not found", "<p>The bird was not found at the mill this year."),
        themed("404 Not Found", "<p>This status means that the server cannot find the page."),
        themed("Page not found", f"<p>{prose('birds', 1)} {prose('birds', 2)}"),
        themed("How to fix a page not found error", "<p>The page was not found? Check the link."),
        themed("EmptyPage", "<p>Raised when the page does not exist."),
        themed("Cookie policy", "<p>We use cookies to keep your settings. You may accept all or none."),
        themed("Oat cookies", "<p>Bake the cookies for ten minutes, with the consent of an adult."),
        themed("CAPTCHAs", "<p>A CAPTCHA says “verify that you are human” and shows some letters."),
        themed("Logging in", f"<p>Members get their name from the warden of the reserve.</p>{LOGIN}"),
        themed("Just a moment", "<p>The heron stood still in the grey water, and then it was gone."),
        themed("Security checks", "<ul><li>Doors<li>Windows</ul>"),
        themed("Human verification SDK", "<pre>pip install it</pre>"),
        themed("Pool closed for maintenance", "<p>The small pool is closed for maintenance this week."),
        themed("Version 3", "<p>You can now sign in to see old reports."),
        themed("Changes", "<ul><li>Gave the importer a maintenance mode.</ul>"),
        themed("Outing", "<p>The boat trip is only for members this year."),
        themed("Fees", f"<table><tr><td>Adults<td>4<tr><td>Children<td>2</table>{LOGIN}"),
        themed("Seen in May", "<ul><li>Swift<li>Hobby</ul><p>We use cookies.</p><button>Fine</button>"),
        themed("Lost property", f"<p>A card with a password was left in the hide.</p>{LOGIN}"),
        themed("Baking", "<p>Something went wrong with the rye loaf."),
        themed("Your data", "<p>We use cookies to remember your county."),
        themed("User not found", "<p>Raised for a name that has no account."),
        themed("Red scarf", "<p>This product is not available in blue."),
        themed("JavaScript", "<p>JavaScript is a language."),
    ],
)
def test_a_real_page_is_never_lost(markup):
    reading = read(markup)
    assert reading.outcome is Outcome.PAGE, reading.detail


def test_a_pdf_is_never_a_stub():
    assert read(pdf_with("This site is down for maintenance.").decode(), "application/pdf").outcome is Outcome.PAGE
