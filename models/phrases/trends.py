"""Find the phrases that more sites use this week than used to, and group the variants of one story."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from thresher.models.arrays import Integers, count_distinct
from thresher.models.phrases.filler import is_filler
from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.names import Capitals, count_capitals, is_numbered_name

WEEK = 7 * 86_400
# The present week, and the past that it is compared with.
WEEKS = 9
FEWEST_SOURCES = 3
# A trend needs a past: this many earlier weeks in which enough sources were active.
FEWEST_PAST_WEEKS = 2
# In sources a week: what a phrase that was never seen is taken to have had.
_UNSEEN = 0.35
# A rise by chance alone seldom scores this much.
_LEAST_SCORE = 2.0
# Stories are about names, so a score is scaled by this plus the share of pages that write the phrase as one.
_PLAIN_WEIGHT = 0.4
_SHARED_PAGES = 0.2
# Phrases for each story that is wanted: a story has many variants, and some phrases are filler.
_LOOKED_AT = 25


@dataclass(frozen=True, slots=True)
class Week:
    """The posts of seven days."""

    numbers: Sequence[int]
    sources: Integers  # Of each post: its site's code, or its own number where there are too few sites.
    mentions: Mentions  # Their owners are places among the posts.

    @property
    def active(self) -> int:
        """How many sources published."""
        return len(set(self.sources.tolist()))

    def sources_using(self, size: int) -> Integers:
        """How many sources used each of the phrases with ids below `size`."""
        return count_distinct(self.mentions.phrases, self.sources[self.mentions.owners], size)[:size]


@dataclass(slots=True)
class Trend:
    """A story, under the phrase that names it best."""

    phrase: str
    words: list[str]
    score: float
    sources: set[int]
    pages: set[int]
    weekly: list[float]  # The share of active sources that used it, oldest week first.
    variants: list[str] = field(default_factory=list)


def find_trends(
    weeks: Sequence[Week], look_up: Callable[[list[int]], Mapping[int, tuple[str, str]]], *, most: int
) -> list[Trend]:
    """The strongest trends of the first week against the others, which go back from it.

    `look_up` gives the spelling and the folded words of phrases.
    """
    now, size = weeks[0].mentions, int(weeks[0].mentions.phrases.max(initial=0)) + 1
    used, active = np.array([week.sources_using(size) for week in weeks]), np.array([week.active for week in weeks])
    count = np.minimum(used[0], count_distinct(now.phrases, now.contexts, size))
    expected = active[0] * used[1:].sum(axis=0) / active[1:].sum() + _UNSEEN
    capitals = count_capitals(np.arange(size), now)
    names = capitals[:, 1] / np.maximum(capitals[:, 0], 1)
    surprise = count * np.log(np.maximum(count, 1) / expected) - count + expected  # A Poisson log-likelihood ratio.
    could_score = surprise * (_PLAIN_WEIGHT + 1) >= _LEAST_SCORE
    risen = np.flatnonzero((count >= FEWEST_SOURCES) & (count > 1.5 * expected) & could_score)
    risen = risen[np.argsort(-(surprise * (_PLAIN_WEIGHT + names))[risen], kind="stable")[: _LOOKED_AT * most]]
    now, trends = now.where(np.isin(now.phrases, risen)), []
    for phrase, (spelling, words) in look_up(risen.tolist()).items():
        score = float(surprise[phrase] * (_PLAIN_WEIGHT + (1 if is_numbered_name(spelling) else names[phrase])))
        may_be_holiday = count[phrase] >= 5 * FEWEST_SOURCES
        if score >= _LEAST_SCORE and not is_filler(
            words.split(), Capitals(*capitals[phrase]), may_be_holiday=may_be_holiday
        ):
            posts = now.owners[now.phrases == phrase]
            sources, pages = set(weeks[0].sources[posts].tolist()), {weeks[0].numbers[post] for post in posts}
            weekly = (used[:, phrase] / np.maximum(active, 1))[::-1].tolist()
            trends.append(Trend(spelling, words.split(), score, sources, pages, weekly))
    return _group(sorted(trends, key=lambda trend: (-trend.score, trend.phrase)), most)


def _group(trends: list[Trend], most: int) -> list[Trend]:
    stories: list[list[Trend]] = []
    for trend in trends:
        story = next((story for story in stories if _belongs(trend, story)), None)
        if story:
            story.append(trend)
        elif len(stories) < most:
            stories.append([trend])
    return [_merge(story) for story in stories]


def _belongs(trend: Trend, story: list[Trend]) -> bool:
    return _are_variants(trend, story[0]) or any(set(trend.words) <= set(other.words) for other in story)


def _are_variants(one: Trend, other: Trend) -> bool:
    words, others = set(one.words), set(other.words)
    overlap = len(one.pages & other.pages) / min(len(one.pages), len(other.pages))
    # A shared first name is no sign of one story; a shared surname or head word is, on shared pages.
    return (
        words <= others
        or others <= words
        or (one.words[-1] == other.words[-1] and overlap >= _SHARED_PAGES)
        or (bool(words & others) and overlap == 1)
    )


def _merge(story: list[Trend]) -> Trend:
    lead = story[0]
    # The fullest form in common use names the story: not "National Convention", but all three words.
    fuller = [
        trend for trend in story if set(lead.words) <= set(trend.words) and 2 * len(trend.sources) >= len(lead.sources)
    ]
    name = max(fuller, key=lambda trend: (len(trend.words), trend.score))
    return Trend(
        name.phrase,
        name.words,
        lead.score,
        {source for trend in story for source in trend.sources},
        {page for trend in story for page in trend.pages},
        lead.weekly,
        [trend.phrase for trend in story if trend is not name],
    )
