"""Find the phrases that more sites use this week than used to, and group the variants of one story."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from models.phrases.filler import is_filler
from models.phrases.usage import Usage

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
_SHARED_PAGES = 0.2


class Mention(NamedTuple):
    """A phrase on a page of the present week."""

    phrase: int
    page: int
    source: str
    context: int
    usage: int


@dataclass(slots=True)
class Trend:
    """A story, under the phrase that names it best."""

    id: int
    phrase: str
    words: list[str]
    score: float
    sources: set[str]
    pages: set[int]
    weekly: list[float]  # The share of active sources that used it, oldest week first.
    variants: list[str] = field(default_factory=list)


def find_trends(
    mentions: Iterable[Mention],
    past: Mapping[tuple[int, int], int],
    active: Mapping[int, int],
    phrases: Mapping[int, tuple[str, str]],
    *,
    most: int,
) -> list[Trend]:
    """The strongest trends.

    `past` maps a phrase and a number of weeks ago to the sources that used it then, and `active` maps the
    weeks to all sources that published. `phrases` gives each phrase's spelling and its folded words.
    """
    by_phrase = defaultdict(list)
    for mention in mentions:
        by_phrase[mention.phrase].append(mention)
    trends = []
    for phrase, found in by_phrase.items():
        spelling, words = phrases[phrase][0], phrases[phrase][1].split()
        sources = {mention.source for mention in found}
        count = min(len(sources), len({mention.context for mention in found}))
        before = [past.get((phrase, week), 0) for week in range(1, WEEKS)]
        expected = active[0] * sum(before) / sum(active.get(week, 0) for week in range(1, WEEKS)) + _UNSEEN
        if (
            count < FEWEST_SOURCES
            or count <= 1.5 * expected
            or is_filler(words, may_be_holiday=count >= 5 * FEWEST_SOURCES)
        ):
            continue
        # The log-likelihood ratio of a Poisson count. Stories are about names, so those count for more.
        names = sum(bool(mention.usage & Usage.NAME) for mention in found) / len(found)
        score = (count * math.log(count / expected) - count + expected) * (0.4 + names)
        weekly = [used / max(active.get(week, 0), 1) for week, used in enumerate([len(sources), *before])][::-1]
        if score >= _LEAST_SCORE:
            trends.append(Trend(phrase, spelling, words, score, sources, {mention.page for mention in found}, weekly))
    return _group(sorted(trends, key=lambda trend: (-trend.score, trend.phrase)), most)


def _group(trends: list[Trend], most: int) -> list[Trend]:
    stories: list[list[Trend]] = []
    for trend in trends[: 20 * most]:
        story = next(
            (
                story
                for story in stories
                if _are_variants(trend, story[0]) or any(set(trend.words) <= set(other.words) for other in story)
            ),
            None,
        )
        if story:
            story.append(trend)
        else:
            stories.append([trend])
    return [_merge(story) for story in stories[:most]]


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
        name.id,
        name.phrase,
        name.words,
        lead.score,
        {source for trend in story for source in trend.sources},
        {page for trend in story for page in trend.pages},
        lead.weekly,
        [trend.phrase for trend in story if trend is not name],
    )
