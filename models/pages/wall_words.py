"""What walls say and speak of, in lower case. First visits and revisits are judged by the same words."""

import re
from functools import cache

CHALLENGE, CONSENT, LOGIN = "a bot challenge", "a consent form", "a login form"
PARKED, CLOSED = "a parked, suspended or unused domain", "a notice of maintenance"
GATE, FAULT = "a check of age, region or browser", "a server's error"
# In characters. A consent form that lists its purposes is the longest wall.
LONGEST_WALL = 4_000
_PROOF = (
    r"(?:verif|confirm|prov|sure|check)\w* (?:that |if )?you(?: are|'re) (?:not )?(?:a )?(?:human|(?:ro)?bot|real)"
    r"|are you (?:a )?(?:human|(?:ro)?bot)|(?:i'm|i am|you're|you are) not a (?:ro)?bot|(?:human|bot) verification"
    r"|(?:checking|verifying) (?:your (?:browser|connection)|if the site)|just a moment|one moment, please"
    r"|while (?:we (?:verify|check) your|your request is being verified)|you(?: are|'re) a real person"
    r"|one more step|attention required|pardon our interruption|press (?:&|and) hold|security check(?:point)?"
    r"|(?:unusual|automated|suspicious) (?:traffic|activity|requests) from your|think you were a bot|client challenge"
    r"|enable (?:js|javascript) and (?:cookies|disable)|(?:complete|solve) the (?:captcha|challenge)|robot check"
    r"|(?:enter|type) the characters|(?:slide|drag) the (?:puzzle|slider)[\w ]{0,12} to (?:continue|verify|complete)"
    r"|ddos.(?:guard|protection by)|(?:sie|du) (?:ein mensch|kein (?:ro)?bot(?:er)?)|einen moment"
    r"|sicherheits(?:über)?prüfung|browser wird (?:über|ge)prüft|(?:vous êtes"
    r"|êtes-vous) (?:bien )?(?:un )?(?:humain|robot)"
    r"|(?:êtes|suis) pas un robot|un instant|vérification de (?:votre navigateur|sécurité)"
    r"|(?:eres|es|é|sei|essere) (?:u[nm] )?(?:ser |essere )?h?umano|(?:no|não|non) \w+ u[nm] rob[oô]t?|u[nm] momento"
    r"|(?:een mens|geen robot) bent|even geduld|jesteś (?:człowiekiem|robotem)"
    r"|cierpliwości|insan olduğunuzu|robot olmadığınızı|(?:вы|я|ви) не робот|вы человек|проверка браузера"
    r"|один момент|(?:人机|安全|人機)[验驗][证證]|您是真人|请稍候|滑动验证"
    r"|ロボットでは(?:ない|ありません)|人間であること|しばらくお待ちください|로봇이 아닙|사람인지 확인|잠시만 기다리"
)
_REFUSAL = (
    r"access (?:to this \w+ )?(?:has been |is )?denied|403 forbidden|^forbidden$"
    r"|(?:you have|you've|request (?:has|was)) (?:been )?blocked|request (?:unsuccessful|rejected|blocked)"
    r"|url was rejected|you don't have permission to access|too many requests|(?:ray|incident"
    r"|support) id|reference(?= #)"
    r"|rate.limit (?:exceeded|reached)|(?:being|been|are) rate.limited|exceeded (?:the|your) (?:rate|request) limit"
    r"|zugriff verweigert|zu viele anfragen|accès refusé|trop de requêtes|ace?c?ess?o (?:denegado|negado|negato)"
    r"|demasiadas solicitudes|доступ (?:запрещ[её]н|ограничен)|слишком много запросов|访问被拒绝|(?:请求|访问)过于频繁"
)
# What each kind says to its reader.
_DEMANDS = {
    CHALLENGE: f"{_PROOF}|{_REFUSAL}",
    PARKED: r"(?:domain|\w\.\w+)(?: name)? (?:is|may be|might be) (?:available )?for sale|buy this domain"
    r"|(?:domain|web ?page)(?: name)? (?:is|has been) parked|parked (?:free|domain)"
    r"|domain(?: name)? (?:has |is )?expired"
    r"|domain (?:was|has been) (?:recently |just )?registered"
    r"|(?:account|(?:web)?site|domain) (?:has been |is )?suspended"
    r"|contact your hosting provider|welcome to (?:nginx|openresty)|web server is successfully installed"
    r"|apache2? \w+ default page|default web ?site page|future home of something|domain (?:steht zum verkauf|kaufen)"
    r"|domain (?:ist|wurde) (?:\w+ )?(?:geparkt|registriert|reserviert)|hier entsteht eine neue"
    r"|domaine est (?:à vendre|en vente)|dom[ií]nio (?:está|è) (?:en|à|a la|in) ven\w+"
    r"|cuenta (?:ha sido )?suspendida"
    r"|domein(?:naam)? is (?:te koop|gereserveerd|geregistreerd)|домен (?:прода[её]тся|припаркован)"
    r"|срок регистрации домена|域名.{0,4}(?:出售|转让|过期|到期)|ドメインは.{0,8}(?:販売|売り)",
    CONSENT: r"(?:we|our partners|this (?:web)?site) (?:also )?(?:uses?|stores?) cookies|(?:accept|reject|allow) all"
    r"|before you continue|we (?:value|care about|respect) your privacy|your privacy choices"
    r"|(?:need|ask for) your consent"
    r"|we and our (?:\w+ )?partners (?:use|store|process)"
    r"|(?:accept|agree to) (?:our |the use of )?cookies|cookie consent|bevor sie (?:zu \w+ weitergehen|fortfahren)"
    r"|wir (?:verwenden|nutzen) cookies|alle akzeptieren|(?:ihre|deine) (?:zustimmung|einwilligung)|mit werbung"
    r"|(?:zustimmen|akzeptieren) und weiter|nous utilisons des cookies|tout accepter|accepter et continuer"
    r"|avant (?:de continuer|d'accéder)|(?:usamos|utilizamos) cookies|ace[pi]tar t[ou]d[oa]s?"
    r"|antes de (?:continuar|ir a)"
    r"|(?:usiamo|utilizziamo) i? ?cookie|accetta tutt[io]|prima di continuare"
    r"|(?:we|wij) gebruiken cookies|alles accepteren"
    r"|voordat je (?:verdergaat|doorgaat)|używamy plików cookie|vi (?:använder|bruger|bruker) (?:cookies|kakor)"
    r"|käytämme evästeitä|мы используем (?:файлы )?(?:cookie|куки)|我[们們]使用 ?cookie|cookie ?を使用",
    LOGIN: r"(?:log|sign)(?:ged|ed)?[ -]?in (?:or \w+(?: up)? )?to (?:continue|view|see|read|access)"
    r"|(?:login|authentication|authorization|subscription) (?:is )?required|subscribe to (?:continue|read)"
    r"|(?:is|are) (?:only )?(?:for|available to|restricted to) (?:\w+ )?(?:members|subscribers)|is password.protected"
    r"|(?:müssen|musst) (?:\w+ )?(?:angemeldet|eingeloggt|anmelden)|bitte melden sie sich an|anmeldung erforderlich"
    r"|connectez-vous pour|devez (?:être connecté|vous connecter)|réservé aux abonnés|inici[ae] sesión para"
    r"|debes? iniciar sesión|faça login para|accedi per|войдите, чтобы|требуется авторизация|请先?登录"
    r"|session (?:has )?(?:expired|timed out)|(?:log|sign) ?in again|sitzung (?:ist )?abgelaufen"
    r"|session (?:a )?expirée?"
    r"|sesión (?:ha )?(?:caducado|expirado)|ログインしてください|ログインが必要|로그인이 필요",
    CLOSED: r"(?:down|closed|offline|unavailable) for (?:scheduled )?maintenance"
    r"|(?:under|undergoing) (?:\w+ )?maintenance"
    r"|(?:site|service) (?:is )?(?:temporarily )?unavailable|we'll be (?:right )?back|maintenance mode"
    r"|error establishing a database connection|wegen wartungsarbeiten|wartungsmodus|site (?:est )?en maintenance"
    r"|(?:sitio|web) (?:está )?en mantenimiento|site em manutenção|sito in manutenzione|техническ\w+ работы"
    r"|(?:网站|系统)维护中|メンテナンス中",
    GATE: r"age (?:verification|check|gate)|(?:verify|confirm) your age|of legal (?:drinking )?age|altersprüfung"
    r"|are you (?:over |at least )?(?:1[689]|21)|you (?:must be|are) [\w ]{0,12}(?:1[689]"
    r"|21)\b[\w+ ]{0,30} this (?:web)?site"
    r"|(?:not |isn't |un)available (?:in|from) (?:your (?:country|region|location|area)|(?:\w+ )?european countries)"
    r"|unavailable for legal reasons|in ihre[mr] (?:land|region) nicht verfügbar"
    r"|pas disponible dans votre (?:pays|région)"
    r"|no está disponible en [st]u (?:país|región)|недоступ\w+ в ваше[йм] (?:стране|регионе)"
    r"|(?:unsupported|outdated) browser|browser (?:is )?(?:not supported|no longer supported|out of date)"
    r"|up(?:date|grade) your browser|cookies (?:are |must be )?(?:required|disabled|enabled)|enable cookies"
    r"|aktivieren sie cookies|activer les cookies|ad.?block(?:er)? detected|(?:disable|turn off) your ad.?block(?:er)?",
    FAULT: r"internal server error|bad gateway|gateway time.?out|something went wrong|database (?:connection )?error"
    r"|(?:unexpected|internal|critical) error|an error (?:has )?occurred|interner serverfehler"
    r"|ein fehler (?:ist )?aufgetreten|erreur interne|une erreur (?:est survenue|s'est produite)|error interno"
    r"|внутренняя ошибка|服务器(?:内部)?错误|エラーが発生しました",
}
# What walls speak of, by subject.
_SUBJECTS = {
    "browser": r"javascript|your browser|ihre[nm]? browser|votre navigateur|[st]u navegador|браузер|浏览器|ブラウザ",
    "cookies": r"cookie|eväste|kakor|ciasteczk|çerez|куки|クッキー",
    "consent": r"consent|accept all|your privacy|privacy choices|before you continue|zustimm|einwillig|akzeptier"
    r"|tout accepter|accepter et|aceptar|accetta|aceitar|toestemming|согласи|同意",
    "challenge": rf"{_PROOF}|captcha|are (?:a )?human|not a (?:ro)?bot|(?:unusual|automated) (?:traffic|requests)"
    r"|checking (?:your|if)|验证|驗證",
    "refusal": rf"{_REFUSAL}|(?:been|was) blocked",
    "login": r"\b(?:log|sign) ?in\b|password|subscri(?:be|ber|ption)|anmelden|passwort|abonn|connectez-vous"
    r"|inici[ae]r? sesión|suscr[ií]b|войдите|登录|ログイン",
    "maintenance": r"(?:under|for|scheduled) maintenance|temporarily unavailable|try again later|wartungsarbeiten"
    r"|en maintenance|en mantenimiento|维护|メンテナンス",
}


@cache
def demands() -> dict[str, re.Pattern[str]]:
    """For each kind of wall, what it says. Latin words match whole."""
    return {kind: re.compile(f"(?<![a-z])(?:{wordings})(?![a-z])") for kind, wordings in _DEMANDS.items()}


def subjects_in(text: str) -> list[str | None]:
    """The subject of each mention, in a text, of something that walls speak of."""
    return [match.lastgroup for match in _subjects().finditer(plain(text))]


def plain(text: str) -> str:
    """A text as these patterns expect it."""
    return text.lower().replace("’", "'")


@cache
def _subjects() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{subject}>{cues})" for subject, cues in _SUBJECTS.items()))
