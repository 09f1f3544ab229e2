"""Tell a wall from a page: a bot challenge, or a demand for consent, a login or JavaScript, sent with status 200."""

import re
from itertools import pairwise
from typing import NamedTuple

from thresher.models.pages.address import Obstacle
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


class Wording(NamedTuple):
    """What a reader sees of a page."""

    title: str
    text: str


def is_wall(seen: Wording, *, asks_for_password: bool, has_links: bool) -> bool:
    """Whether a page is plainly a wall, with no earlier text to compare it with."""
    if len(seen.text) > _NOTICE:
        return False
    subjects = set(_mentions(seen))
    return (
        not (seen.title or seen.text or has_links)
        or ("login" in subjects and asks_for_password)
        or ("challenge" in subjects and len(subjects) > 1)
        or {"cookies", "consent"} <= subjects
    )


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
