"""Tell a wall from an edit on a revisit, when there is a stored text to compare with."""

from itertools import pairwise
from typing import NamedTuple

from thresher.models.pages.address import Obstacle
from thresher.models.pages.wall_words import LONGEST_WALL, subjects_in
from thresher.models.text.tokens import split_words

# In characters: a notice of a hundred words.
_SHORT = 700
# A wall comes back to its subject in every other sentence. An article that touches on it does not.
_CHARACTERS_PER_MENTION = 250


class Wording(NamedTuple):
    """What a reader sees of a page."""

    title: str
    text: str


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
    dwells = len(mentions) * _CHARACTERS_PER_MENTION >= min(len(seen.text), LONGEST_WALL)
    if dwells and (cues > 1 or (cues and has_shrunk)):
        return Obstacle.REFUSAL
    if (cues > 1 and len(seen.text) <= LONGEST_WALL) or ((cues or has_shrunk) and len(seen.text) <= _SHORT):
        return Obstacle.REFUSAL if is_noindex else Obstacle.SUSPECT
    return None


def _mentions(wording: Wording) -> list[str | None]:
    return subjects_in(f"{wording.title}\n{wording.text[:LONGEST_WALL]}")
