"""Tell a wall from a page: a bot challenge, or a demand for consent, a login or JavaScript, sent with status 200."""

import re
from itertools import pairwise
from typing import NamedTuple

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
# Headers with which Cloudflare and AWS WAF mark their own challenges.
CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
# In characters: a sentence or two, a notice of a hundred words, and a consent form that lists its purposes.
_NOTICE, _SHORT, _LONGEST = 300, 700, 4_000
# A wall comes back to its subject in every other sentence. An article that touches on it does not.
_CHARACTERS_PER_MENTION = 250
# Visits are a day apart and then twice as far each time, so a short text that lasts through this many is two weeks old.
_VISITS_TO_BELIEVE = 4


class Wording(NamedTuple):
    """What a reader sees of a page."""

    title: str
    text: str


def is_wall(seen: Wording, *, asks_for_password: bool) -> bool:
    """Whether a page is plainly a wall, with no earlier text to compare it with."""
    if len(seen.text) > _NOTICE:
        return False
    subjects = set(_mentions(seen))
    return ("login" in subjects and asks_for_password) or ("challenge" in subjects and len(subjects) > 1)


def hides(seen: Wording, stored: Wording, is_noindex: bool, failures: int) -> bool:
    """Whether a revisit met a wall in place of the stored text, and not an edit of it.

    Most of the stored text must be missing, and what stands there instead is empty or dwells on what walls do. A text
    that only touches on that is suspect, as is a far shorter one with another title or noindex, in any language. A
    suspect text is believed once it has lasted.
    """
    if len(seen.text) > _LONGEST:
        return False
    before, after = (split_words(wording.text) for wording in (stored, seen))
    if not after:
        return bool(before)
    pairs = set(pairwise(before))
    if 2 * len(pairs.intersection(pairwise(after))) >= len(pairs):
        return False
    mentions = _mentions(seen)
    cues, has_shrunk = len(set(mentions) - set(_mentions(stored))), 2 * len(after) < len(before)
    if cues + has_shrunk > 1 and len(mentions) * _CHARACTERS_PER_MENTION >= len(seen.text):
        return True
    is_odd = cues or (has_shrunk and (is_noindex or seen.title != stored.title))
    return (cues > 1 or (bool(is_odd) and len(seen.text) <= _SHORT)) and failures < _VISITS_TO_BELIEVE


def _mentions(wording: Wording) -> list[str | None]:
    return [match.lastgroup for match in _CUES.finditer(f"{wording.title}\n{wording.text[:_LONGEST]}".lower())]
