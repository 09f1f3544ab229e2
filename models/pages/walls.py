"""Tell a wall from a page: a bot challenge, a demand for consent or a login, or a host's notice, with status 200."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from thresher.models.pages.address import Obstacle
from thresher.models.pages.sentences import explains, is_prose, sentences
from thresher.models.parsing.document import Signs
from thresher.models.text.tokens import split_words

# What walls speak of, by subject.
_SUBJECTS = {
    "browser": r"javascript|your browser|ihre[nm]? browser|votre navigateur|[st]u navegador|браузер|浏览器|ブラウザ",
    "cookies": r"cookie|eväste|kakor|ciasteczk|çerez|куки|クッキー",
    "consent": r"consent|accept all|your privacy|privacy choices|before you continue|zustimm|einwillig|akzeptier"
    r"|tout accepter|accepter et|aceptar|accetta|aceitar|toestemming|согласи|同意",
    "challenge": r"captcha|are (?:a )?human|not a (?:ro)?bot|just a moment|(?:unusual|automated) (?:traffic|requests)"
    r"|security check|checking (?:your|if)|ein mensch|kein roboter|êtes (?:un )?humain|pas un robot|eres (?:un )?humano"
    r"|не робот|验证|驗證|ロボットではない",
    "refusal": r"access denied|(?:been|was) blocked|request unsuccessful|too many requests|ray id|zugriff verweigert"
    r"|accès refusé|acceso denegado|доступ запрещ",
    "login": r"\b(?:log|sign) ?in\b|password|subscri(?:be|ber|ption)|anmelden|passwort|abonn|connectez-vous"
    r"|inici[ae]r? sesión|suscr[ií]b|войдите|登录|ログイン",
    "maintenance": r"(?:under|for|scheduled) maintenance|temporarily unavailable|try again later|wartungsarbeiten"
    r"|en maintenance|en mantenimiento|维护|メンテナンス",
}
_CUES = re.compile("|".join(f"(?P<{subject}>{cues})" for subject, cues in _SUBJECTS.items()))
_CHALLENGE, _CONSENT, _LOGIN = "a bot challenge", "a consent form", "a login form"
PARKED, _CLOSED = "a parked, suspended or unused domain", "a notice of maintenance"
# What each kind says to its reader.
_DEMANDS = {
    _CHALLENGE: r"(?:verif|confirm|prov|sure|check)\w* (?:that |if )?you(?: are|'re) (?:not )?(?:a )?(?:human"
    r"|(?:ro)?bot|real)"
    r"|are you (?:a )?(?:human|(?:ro)?bot)|(?:i'm|i am|you're|you are) not a (?:ro)?bot|(?:human|bot) verification"
    r"|(?:checking|verifying) (?:your (?:browser|connection)|if the site)|just a moment|one moment, please"
    r"|while (?:we (?:verify|check) your|your request is being verified)|you(?: are|'re) a real person"
    r"|one more step|attention required|pardon our interruption|press (?:&|and) hold|security check(?:point)?"
    r"|(?:unusual|automated|suspicious) (?:traffic|activity|requests) from your|think you were a bot|client challenge"
    r"|enable (?:js|javascript) and (?:cookies|disable)|(?:complete|solve) the (?:captcha|challenge)|robot check"
    r"|(?:enter|type) the characters|access (?:to this \w+ )?(?:has been |is )?denied|403 forbidden|^forbidden$"
    r"|(?:you have|you've|request (?:has|was)) (?:been )?blocked|request (?:unsuccessful|rejected|blocked)"
    r"|url was rejected|you don't have permission to access|too many requests|(?:ray|incident|support) id|reference #"
    r"|ddos.(?:guard|protection by)|(?:sie|du) (?:ein mensch|kein (?:ro)?bot)|einen moment|sicherheits(?:über)?prüfung"
    r"|browser wird (?:über|ge)prüft|zugriff verweigert|(?:vous êtes|êtes-vous) (?:bien )?(?:un )?(?:humain|robot)"
    r"|(?:êtes|suis) pas un robot|un instant|vérification de (?:votre navigateur|sécurité)|accès refusé"
    r"|(?:eres|es|é|sei|essere) (?:u[nm] )?(?:ser |essere )?h?umano|(?:no|não|non) \w+ u[nm] rob[oô]|u[nm] momento"
    r"|ace?c?ess?o (?:denegado|negado|negato)|(?:een mens|geen robot) bent|even geduld|jesteś (?:człowiekiem|robotem)"
    r"|cierpliwości|insan olduğunuzu|robot olmadığınızı|(?:вы|я|ви) не робот|вы человек|проверка браузера"
    r"|доступ (?:запрещ[её]н|ограничен)|один момент|(?:人机|安全|人機)[验驗][证證]|您是真人|请稍候|访问被拒绝|滑动验证"
    r"|ロボットでは(?:ない|ありません)|人間であること|しばらくお待ちください|로봇이 아닙|사람인지 확인|잠시만 기다리",
    PARKED: r"(?:domain|\w\.\w+)(?: name)? (?:is|may be|might be) (?:available )?for sale|buy this domain"
    r"|(?:domain|web ?page)(?: name)? (?:is|has been) parked|parked (?:free|domain)"
    r"|domain(?: name)? (?:has |is )?expired"
    r"|domain (?:was|has been) (?:recently |just )?registered"
    r"|(?:account|(?:web)?site|domain) (?:has been |is )?suspended"
    r"|contact your hosting provider|welcome to (?:nginx|openresty)|web server is successfully installed"
    r"|apache2? \w+ default page|default web ?site page|future home of something|domain (?:steht zum verkauf|kaufen)"
    r"|domain (?:ist|wurde) (?:\w+ )?(?:geparkt|registriert|reserviert)|hier entsteht eine neue"
    r"|domaine est (?:à vendre|en vente)|dom[ií]nio (?:está|è) (?:en|à|a la|in) ven|cuenta (?:ha sido )?suspendida"
    r"|domein(?:naam)? is (?:te koop|gereserveerd|geregistreerd)|домен (?:прода[её]тся|припаркован)"
    r"|срок регистрации домена|域名.{0,4}(?:出售|转让|过期|到期)|ドメインは.{0,8}(?:販売|売り)",
    _CONSENT: r"(?:we|our partners|this (?:web)?site) (?:also )?(?:uses?|stores?) cookies|(?:accept|reject|allow) all"
    r"|before you continue|we (?:value|care about|respect) your privacy|your privacy choices"
    r"|(?:need|ask for) your consent"
    r"|we and our (?:\w+ )?partners (?:use|store|process)"
    r"|(?:accept|agree to) (?:our |the use of )?cookies|cookie consent|bevor sie (?:zu \w+ weitergehen|fortfahren)"
    r"|wir (?:verwenden|nutzen) cookies|alle akzeptieren|(?:ihre|deine) (?:zustimmung|einwilligung)|mit werbung"
    r"|(?:zustimmen|akzeptieren) und weiter|nous utilisons des cookies|tout accepter|accepter et continuer"
    r"|avant (?:de continuer|d'accéder)|(?:usamos|utilizamos) cookies|ace[pi]tar t[ou]do|antes de (?:continuar|ir a)"
    r"|(?:usiamo|utilizziamo) i? ?cookie|accetta tutt|prima di continuare|(?:we|wij) gebruiken cookies|alles accepteren"
    r"|voordat je (?:verdergaat|doorgaat)|używamy plików cookie|vi (?:använder|bruger|bruker) (?:cookies|kakor)"
    r"|käytämme evästeitä|мы используем (?:файлы )?(?:cookie|куки)|我[们們]使用 ?cookie|cookie ?を使用",
    _LOGIN: r"(?:log|sign)(?:ged|ed)?[ -]?in (?:or \w+(?: up)? )?to (?:continue|view|see|read|access)"
    r"|(?:login|authentication|authorization|subscription) (?:is )?required|subscribe to (?:continue|read)"
    r"|(?:is|are) (?:only )?(?:for|available to|restricted to) (?:\w+ )?(?:members|subscribers)|is password.protected"
    r"|(?:müssen|musst) (?:\w+ )?(?:angemeldet|eingeloggt|anmelden)|bitte melden sie sich an|anmeldung erforderlich"
    r"|connectez-vous pour|devez (?:être connecté|vous connecter)|réservé aux abonnés|inici[ae] sesión para"
    r"|debes? iniciar sesión|faça login para|accedi per|войдите, чтобы|требуется авторизация|请先?登录"
    r"|ログインしてください|ログインが必要|로그인이 필요",
    _CLOSED: r"(?:down|closed|offline|unavailable) for (?:scheduled )?maintenance"
    r"|(?:under|undergoing) (?:\w+ )?maintenance"
    r"|(?:site|service) (?:is )?(?:temporarily )?unavailable|we'll be (?:right )?back|maintenance mode"
    r"|error establishing a database connection|wegen wartungsarbeiten|wartungsmodus|site (?:est )?en maintenance"
    r"|(?:sitio|web) (?:está )?en mantenimiento|site em manutenção|sito in manutenzione|техническ\w+ работы"
    r"|(?:网站|系统)维护中|メンテナンス中",
}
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
    r"|datenschutz|werbung|tracking|données|publicit|datos|publicidad"
)
# A page that states a site's rules on cookies is a page.
_POLICY = re.compile(r"polic(?:y|ies)|statement|about|richtlinie|erklärung|politi[qck]|política|beleid", re.IGNORECASE)
_TITLE_SEPARATOR = re.compile(r"\s[|—–·»‹:-]+\s")
# A wall may have a sentence or two, in characters, that none of these words are in.
_ASIDE = 150
# Beside its demand, a wall's headline has up to this many words.
_SPARE_WORDS = 3
# A wall links to its terms and its help. On a site's own template, it may have a menu that is not marked as one.
_FEW_LINKS, _MANY_LINKS = 6, 40
# Headers with which Cloudflare and AWS WAF mark their own challenges.
CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
# In characters: a sentence or two, a notice of a hundred words, and a consent form that lists its purposes.
_NOTICE, _SHORT, _LONGEST = 300, 700, 4_000
# A wall comes back to its subject in every other sentence. An article that touches on it does not.
_CHARACTERS_PER_MENTION = 250


class Wording(NamedTuple):
    """What a reader sees of a page."""

    title: str
    text: str


def wall_in(title: str, signs: Signs) -> str | None:
    """The kind of wall that a page plainly is, if any.

    Words alone never make one. A wall makes a demand of its reader, and says next to nothing on any other subject,
    whereas a page about walls, or one that has a banner or a login box, has sentences of its own.
    """
    said = [one for one in sentences("\n".join(signs.lines)) if one not in {title, signs.heading}]
    headlines = {part for one in (title, signs.heading) for part in _TITLE_SEPARATOR.split(_plain(one))}
    named = [kind for kind, demand in _demands().items() if any(_is_mostly(demand, one) for one in headlines)]
    is_login = (signs.has_password or signs.has_field) and any(map(_LOGIN_HEADLINE.fullmatch, headlines))
    is_marked = signs.is_challenge or signs.is_parked
    own = _own_text(said, _SHORT if named or is_login or is_marked else _ASIDE)
    if own is None:
        return None
    if is_marked and signs.links <= _MANY_LINKS:
        return _CHALLENGE if signs.is_challenge else PARKED
    if any(explains(one) or _POLICY.search(one) for one in (title, signs.heading)):
        return None
    is_bare = not own and not signs.has_media and signs.links <= _FEW_LINKS
    if (is_login and own <= _NOTICE * signs.has_password) or (signs.has_password and is_bare):
        return _LOGIN
    text = _plain("\n".join([*(one for one in said if not explains(one)), signs.banner]))
    borrowed = sum(map(len, said)) - own
    for kind, demand in _demands().items():
        demands = len(set(demand.findall(text))) + (kind == _CHALLENGE and signs.has_captcha and not signs.has_field)
        if kind in named:
            is_wall = (own <= max(borrowed, _ASIDE) and signs.links <= _MANY_LINKS) if demands else is_bare
        elif kind == _CONSENT:  # Any page may have a banner, as may a shell.
            is_wall = demands > 0 and is_bare and not signs.has_bare_mount and not (signs.banner and said)
            is_wall = is_wall and _own_text(sentences(signs.banner), _NOTICE) is not None
        else:
            is_wall = (demands > 0 and is_bare) or (demands > 1 and 2 * own <= borrowed)
        if is_wall:
            return kind
    return None


def obstacle_in(seen: Wording, stored: Wording, *, is_noindex: bool) -> Obstacle | None:
    """What a revisit met in place of the stored text, or None if it met an edit of that.

    For a wall, most of the stored text must be missing, and what stands there instead is empty or dwells on what walls
    do. A text that only touches on that is suspect, as is a far shorter one in any language. With noindex, to believe
    it would delete the page, so that makes it a wall.
    """
    before, after = (split_words(wording.text) for wording in (stored, seen))
    if not after:
        return Obstacle.REFUSAL if before else None
    pairs = set(pairwise(before))
    if 2 * len(pairs.intersection(pairwise(after))) >= len(pairs):
        return None
    mentions = _mentions(seen)
    cues, has_shrunk = len(set(mentions) - set(_mentions(stored))), 2 * len(after) < len(before)
    if cues + has_shrunk > 1 and len(mentions) * _CHARACTERS_PER_MENTION >= min(len(seen.text), _LONGEST):
        return Obstacle.REFUSAL
    if (cues > 1 and len(seen.text) <= _LONGEST) or ((cues or has_shrunk) and len(seen.text) <= _SHORT):
        return Obstacle.REFUSAL if is_noindex else Obstacle.SUSPECT
    return None


def _mentions(wording: Wording) -> list[str | None]:
    return [match.lastgroup for match in _CUES.finditer(f"{wording.title}\n{wording.text[:_LONGEST]}".lower())]


def _own_text(said: list[str], most: int) -> int | None:
    """The length of the sentences that no wall would have, or None if it is more than `most`."""
    length = 0
    for sentence in filter(is_prose, said):
        plain = _plain(sentence)
        if explains(sentence) or not any(words.search(plain) for words in (_SMALL_PRINT, _CUES, *_demands().values())):
            length += len(sentence)
            if length > most:
                return None
    return length


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _is_mostly(demand: re.Pattern[str], headline: str) -> bool:
    """Whether a headline makes the demand, and has little else but a host's name."""
    rest, count = demand.subn("", headline)
    return count > 0 and len(re.findall(r"\w+", re.sub(r"\S+\.\w\S*", "", rest))) <= _SPARE_WORDS


@cache
def _demands() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(wordings) for kind, wordings in _DEMANDS.items()}
