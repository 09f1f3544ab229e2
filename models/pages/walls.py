"""Tell a wall from a page: a bot challenge, a demand for consent or a login, or a host's notice, with status 200."""

import re

from thresher.models.pages.sentences import explains, is_prose, sentences
from thresher.models.pages.wall_words import CHALLENGE, CONSENT, LOGIN, PARKED, demands, plain, subjects_in
from thresher.models.parsing.document import Signs

_LOGIN_HEADLINE = re.compile(
    r"\W*(?:(?:please|user|members?|customer|account) )?(?:(?:log|sign)[ -]?[io]n(?: (?:to|or|with|required|page)\b.*)?"
    r"|anmeld(?:en|ung)|einloggen|inloggen|aanmelden|connexion|se connecter|identifi\w+"
    r"|inici\w+ (?:de )?sess?(?:ión|ão|ió)"
    r"|acceder|acceso|entrar|accedi|logga in|logg? (?:inn|ind)|kirjaudu(?: sisään)?|logowanie|zaloguj(?: się)?"
    r"|přihlá[sš]\w+"
    r"|welcome back"
    r"|bejelentkezés|autentificare|giriş(?: yap)?|masuk|đăng nhập|вход|войти|авторизация|вхід|увійти|σύνδεση"
    r"|تسجيل الدخول|ورود|התחברות|เข้าสู่ระบบ|(?:用户)?登[录入錄]|ログイン|로그인)\W*"
)
# The rest of what walls say: why they are there, what to do, and whom to ask.
_SMALL_PRINT = re.compile(
    r"©|copyright|rights reserved|privacy|personal|partners|\bads\b|advertis"
    r"|your (?:data|choices?|device|ip|request|account)"
    r"|\b(?:bots?|robots?|domain|verif\w+|security|firewall|redirected|forgot\w*|sign up|an account|inconvenience)\b"
    r"|cloudflare|(?:site|website) owner|administrator|try again|check back|please wait|few seconds|more options"
    r"|\b(?:sorry|thank you|error|code|agree|by clicking|e-?mail|user ?name|remember me)\b"
    r"|datenschutz|werbung|tracking|données|publicit|datos|publicidad"
)
# A wall speaks to its reader, or about the page that it stands for. A real page tells of other things.
_TO_READER = re.compile(
    r"\b(?:you|your|please|sorry|we|to continue|before (?:continuing|proceeding)"
    r"|(?:web)?site|page|server|domain|account|this (?:content"
    r"|article|post|story|resource)"
    r"|sie|ihre?[mnr]?|du|deine?|bitte|wir|\w*seite|dieser (?:artikel|inhalt)|vous|votre|nous"
    r"|veuillez|domaine|cet article"
    r"|usted|[st]us?|eres|debes?|favor|sitio|página|dom[ií]nio|você|sito|sei|je|uw?|wij|domein\w*"
    r"|jesteś|vi|\w+n[ıu]z[ıu]"
    r"|[вм]ы|ви|я|ваш\w*|пожалуйста|сайт\w*|домен\w*|cloudflare)\b|©|[请請您]|我[们們]|网站|域名|ください|サイト|ページ|니다|세요"
)
# What a headline may have beside its demand: a host's name, a code, or an exclamation.
_TRIMMINGS = re.compile(r"\S+\.\w\S*|\b(?:\d+|error|http|oops|the|is|currently|temporarily|scheduled)\b")
# Neither a host's name, nor a report of progress such as "Calculating...".
_NO_ITEM = re.compile(r"\S+\.\w\S*|.*(?:\.\.\.|…)")
_CHOICE = re.compile(r"acc?e[pit]|agree|allow|reject|cons?ent|akzept|zustimm|einwillig|соглас|同意")
# A page that states a site's rules on cookies is a page.
_POLICY = re.compile(r"polic(?:y|ies)|statement|about|richtlinie|erklärung|politi[qck]|política|beleid", re.IGNORECASE)
# In characters, the most text of its own on any wall, on a login form, and on a wall that its headline or markup names.
_ASIDE, _NOTICE, _SHORT = 150, 300, 700
# "Subscribe to continue" may go on with "reading this".
_SPARE_WORDS = 2
# A real sentence may have two of a wall's words by chance.
_MANY_CUES = 3
# A wall links to its terms and its help. On a site's own template, it may have a menu that is not marked as one.
_FEW_LINKS, _MANY_LINKS = 6, 40
# Headers with which Cloudflare and AWS WAF mark their own challenges.
CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")


def wall_in(title: str, signs: Signs) -> str | None:
    """The kind of wall that a page plainly is, if any.

    Words alone never make one. A wall makes a demand of its reader, and says next to nothing on any other subject,
    whereas a page about walls, or one that has a banner or a login box, has sentences, items or cells of its own.
    """
    headlines = [plain(one) for one in (title, signs.heading) if one]
    said = [one for one in sentences("\n".join(signs.lines)) if one not in {title, signs.heading}]
    if (signs.is_challenge or signs.is_parked) and signs.links <= _MANY_LINKS and _own_prose(said) <= _SHORT:
        return CHALLENGE if signs.is_challenge else PARKED
    if any(explains(one) or _POLICY.search(one) for one in headlines):
        return None
    if any(map(_LOGIN_HEADLINE.fullmatch, headlines)) and _is_login_form(said, signs):
        return LOGIN
    named = [kind for kind in demands() if any(_is_named_by(kind, one) for one in headlines)]
    for kind in named:
        if _bears_out(kind, said, signs):
            return kind
    return _unnamed_wall(said, signs)


def _is_login_form(said: list[str], signs: Signs) -> bool:
    """Under its headline, a form that asks for a name first has nothing else to say."""
    return _own_prose(said) <= _NOTICE if signs.has_password else signs.has_field and not _own_prose(said)


def _is_named_by(kind: str, headline: str) -> bool:
    """Whether a headline is the demand, and has no subject of its own as "Pool closed for maintenance" does."""
    rest, count = demands()[kind].subn("", headline)
    return count > 0 and bool(_TO_READER.search(headline) or not re.search(r"\w", _TRIMMINGS.sub("", rest)))


def _bears_out(kind: str, said: list[str], signs: Signs) -> bool:
    """Whether a page with a wall's headline repeats the demand and keeps to it, or else says nothing."""
    own = _own_prose(said)
    if _count_demands(kind, said, signs):
        return own <= min(max(sum(map(len, said)) - own, _ASIDE), _SHORT) and signs.links <= _MANY_LINKS
    return not own and len(_own_items(said)) <= 1 and _has_nothing_to_see(signs)


def _unnamed_wall(said: list[str], signs: Signs) -> str | None:
    """Under any other headline, a wall has nothing of its own, or makes several demands and has next to nothing."""
    own = sum(len(one) for one in said if is_prose(one) and not _is_plainly_a_walls(one))
    items = _own_items(said)
    has_subject = bool(signs.heading) and not _NO_ITEM.fullmatch(signs.heading)
    if own > _ASIDE or len(items) > (0 if has_subject else 1):
        return None
    is_bare = not own and _has_nothing_to_see(signs)
    if signs.has_password and is_bare:
        return LOGIN
    for kind in demands():
        count = _count_demands(kind, said, signs)
        if kind == CONSENT:
            is_wall = count > 0 and is_bare and _is_more_than_a_banner(said, signs)
        else:
            is_wall = (count > 0 and is_bare) or (count > 1 and 3 * own <= sum(map(len, said)))
        if is_wall:
            return kind
    return None


def _is_more_than_a_banner(said: list[str], signs: Signs) -> bool:
    """Any page may have a banner, as may a shell. Under a heading, a notice that offers no choice is the content."""
    if signs.has_bare_mount:
        return False
    if signs.banner:
        return not said and _own_prose(sentences(signs.banner)) <= _NOTICE
    return not signs.heading or signs.has_button or any(_CHOICE.search(plain(one)) for one in said)


def _has_nothing_to_see(signs: Signs) -> bool:
    return not signs.has_media and signs.links <= _FEW_LINKS


def _count_demands(kind: str, said: list[str], signs: Signs) -> int:
    """How many different demands of a kind a page makes of its reader. A CAPTCHA that guards no form is one."""
    addressed = [one for one in said if _is_to_reader(one) and not explains(one)]
    found = {demand for one in (*addressed, signs.banner) for demand in demands()[kind].findall(plain(one))}
    if kind == CHALLENGE and signs.has_captcha and not signs.has_field:
        found.add("captcha")
    return len(found)


def _own_prose(said: list[str]) -> int:
    """The length of the sentences that no wall would have."""
    return sum(len(one) for one in said if is_prose(one) and not _is_small_print(one))


def _own_items(said: list[str]) -> list[str]:
    """The items, cells and other short lines that no wall would have."""
    return [one for one in said if not (is_prose(one) or _is_small_print(one) or _NO_ITEM.fullmatch(one))]


def _is_small_print(sentence: str) -> bool:
    """Whether a wall might say it. A demand that is only told of, as in a changelog, is a page's own text."""
    if explains(sentence):
        return False
    words = plain(sentence)
    if any(demand.search(words) for demand in demands().values()):
        return _is_to_reader(sentence)
    return bool(_SMALL_PRINT.search(words) or subjects_in(words))


def _is_to_reader(sentence: str) -> bool:
    """Whether it names the reader or the site, or is an order: a demand, and a word or two after it."""
    words = plain(sentence)
    openings = filter(None, (demand.match(words) for demand in demands().values()))
    return bool(_TO_READER.search(words)) or any(len(words[one.end() :].split()) <= _SPARE_WORDS for one in openings)


def _is_plainly_a_walls(sentence: str) -> bool:
    """Under a headline that is not a wall's, one of a wall's words in a sentence is not enough."""
    words = plain(sentence)
    cues = len(_SMALL_PRINT.findall(words)) + len(subjects_in(words))
    return _is_small_print(sentence) and (cues >= _MANY_CUES or _is_to_reader(sentence))
