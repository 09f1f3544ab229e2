"""Score promoted phrases by cohesion and spread, and find those that are fragments of others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from thresher.models.arrays import Floats, Integers, count_distinct, floats
from thresher.models.phrases.filler import is_filler
from thresher.models.phrases.matching import word_code
from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.names import Capitals
from thresher.models.phrases.spread import Spread
from thresher.models.phrases.usage import Usage
from thresher.models.phrases.word_counts import WordCounts

# Raised with any change to the scores, so that stored ones are renewed.
SCORE_VERSION = 2
# A phrase gives way to a longer one that has this share of its pages.
_WHOLE_SHARE = 0.6
# An ordinary date reaches the bar for promotion now and then, but never this many times over.
_HOLIDAY = 5
# "I really want" and "was pretty sure" are the commonest filler, and a name next to never follows a pronoun.
_VERB_COST = 3
# How far each sum of `Usage` flags is that of a name or a noun.
_WORTH = {Usage.NAME: 1, Usage.NOUN: 1, Usage.OPENS: -1, Usage.VERB: -_VERB_COST}
_NOUN_WEIGHTS = np.array(
    [sum(worth for flag, worth in _WORTH.items() if flag & flags) for flags in range(sum(Usage) + 1)]
)


class PhraseCounts(NamedTuple):
    """Promoted phrases over the shown pages, column by column."""

    id: Integers
    sites: Integers
    pages: Integers
    contexts: Integers
    noun_uses: Integers  # Summed over its pages.


def count_phrases(ids: Integers, mentions: Mentions) -> PhraseCounts:
    """Count phrases over mentions whose owners are sites."""
    found, size = mentions.phrases, int(ids.max(initial=0)) + 1
    return PhraseCounts(
        ids,
        sites=count_distinct(found, mentions.owners, size)[ids],
        pages=np.bincount(found, minlength=size)[ids],
        contexts=count_distinct(found, mentions.contexts, size)[ids],
        noun_uses=np.bincount(found, _NOUN_WEIGHTS[mentions.usage], size)[ids].astype(np.int64),
    )


def phrase_scores(
    counts: PhraseCounts, capitals: Integers, texts: Sequence[str], word_counts: WordCounts, spread: Spread
) -> Floats:
    """A score for each phrase; zero keeps it off the lists.

    score    = sqrt(cohesion x sources) x exp(how far its uses are those of a name or a noun)
    cohesion = its sources / the geometric mean of the pages with its first word and with its last
    """
    words = [text.split() for text in texts]
    _, sites, pages, contexts, noun_uses = counts
    first, last = (word_counts.of(np.array([word_code(parts[edge]) for parts in words], np.uint32)) for edge in (0, -1))
    sources = np.minimum(pages if spread.counts_pages else sites, contexts)
    pages = np.maximum(pages, 1)
    cohesion = sources / np.sqrt(np.maximum(first, pages) * np.maximum(last, pages))
    usage = noun_uses / (pages + 1)
    scores: Floats = np.sqrt(cohesion * sources) * np.exp(usage)
    is_vague = [
        is_filler(parts, Capitals(*written), may_be_holiday=count >= _HOLIDAY * spread.needed)
        for parts, written, count in zip(words, capitals.tolist(), sources, strict=True)
    ]
    return floats(scores * (sources >= spread.needed) * ~np.array(is_vague))


def fragments(pages_by_words: Mapping[str, int]) -> set[str]:
    """The phrases that mostly occur inside a longer one: "osama bin", but not "new york"."""
    found: set[str] = set()
    for whole, pages in pages_by_words.items():
        if whole.count(" ") > 1:
            words = whole.split()
            parts = {
                " ".join(words[start:end])
                for start in range(len(words) - 1)
                for end in range(start + 2, len(words) + 1)
            }
            found.update(part for part in parts - {whole} if pages >= _WHOLE_SHARE * pages_by_words.get(part, np.inf))
    return found
