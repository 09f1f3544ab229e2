"""Back-index promoted phrases against all pages, and keep their counts and scores true."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Booleans, Integers
from models.phrases.matching import find_phrases
from models.phrases.quality import fragments, score_phrases
from models.phrases.word_counts import WordCounts
from models.text.search_terms import search_terms
from storage import Connection, facts
from storage.corpus import phrases, search, texts
from storage.crawl import Crawl
from storage.facts import Fact
from storage.views import documents
from tasks.step import step

# About a million words: a few tens of MB at a time, and a commit often enough for a running crawl.
_PAGES = 2_000
_PHRASES = 20_000
# One look-up in the full-text index costs about as much as scanning this many pages.
_PAGES_PER_LOOKUP = 10
# Scores depend on the words' counts, so all are renewed once the crawl has grown by this factor.
_GROWTH_TO_RESCORE = 1.25


@dataclass(frozen=True, slots=True)
class _Phrases:
    keys: Integers  # Sorted.
    ids: Integers
    checked_to: Integers


@step("back-index")
def back_index(crawl: Crawl) -> int:
    """Search each page once for each phrase. Returns how many pages were read.

    New pages are scanned for all phrases. For a few new phrases, the full-text index names the old pages
    worth reading.
    """
    with crawl.database.reading() as connection:
        rows = phrases.watermarks(connection)
        counts = WordCounts.unpack(facts.read_bytes(connection, Fact.WORD_COUNTS))
    wanted = _Phrases(*np.array([row[:3] for row in rows], np.int64).reshape(-1, 3).T)
    behind = {phrase: words for _, phrase, checked_to, words in rows if checked_to < counts.last_page}
    read, after = 0, counts.last_page
    if len(behind) * _PAGES_PER_LOOKUP < counts.last_page:
        read = _catch_up(crawl, wanted, behind, counts.last_page)
    elif behind:
        after = int(wanted.checked_to.min())
    while True:
        with crawl.database.reading() as connection:
            batch = texts.words_after(connection, after, _PAGES)
        if not batch:
            return read
        after, read = batch[-1][0], read + len(batch)
        uncounted = [np.frombuffer(words, "<u4") for number, words in batch if number > counts.last_page]
        counts = counts.with_pages(uncounted, after) if uncounted else counts
        found = _search(wanted, batch)
        with crawl.database.writing() as connection:
            phrases.add_pages(connection, *found)
            phrases.raise_watermarks(connection, after)
            facts.write_bytes(connection, Fact.WORD_COUNTS, counts.pack())


def rescore_phrases(crawl: Crawl, changed: list[int]) -> None:
    """Count and score the phrases that new pages, or these changed ones, have touched."""
    with crawl.database.writing() as connection:
        phrases.take_in_changes(connection, changed)
        spread, counts = phrases.spread(connection), WordCounts.unpack(facts.read_bytes(connection, Fact.WORD_COUNTS))
        pages, *bar = facts.read(connection, Fact.COUNTED_AT, [0])
        if counts.last_page > _GROWTH_TO_RESCORE * pages or bar != [spread.counts_pages, spread.needed]:
            phrases.mark_stale(connection, None)
            facts.write(connection, Fact.COUNTED_AT, [counts.last_page, spread.counts_pages, spread.needed])
    while True:
        with crawl.database.reading() as connection:
            counted = phrases.count(connection, phrases.stale(connection, _PHRASES))
        with crawl.database.writing() as connection:
            if counted:
                phrases.set_scores(connection, counted, score_phrases(counted, counts, spread).tolist())
            if len(counted) < _PHRASES:
                _flag_fragments(connection)
                return


score_promoted = step("score phrases")(rescore_phrases)


def _catch_up(crawl: Crawl, wanted: _Phrases, behind: dict[int, str], last_page: int) -> int:
    if not behind:
        return 0
    with crawl.database.reading() as connection:
        languages = documents.languages(connection)
        readings = [
            sorted({search_terms(words.replace(" 's", "'s"), language) for language in languages})
            for words in behind.values()
        ]
        likely = sorted(
            {
                page
                for reading in readings
                if reading
                for page in search.may_contain(connection, reading)
                if page <= last_page
            }
        )
    is_behind: Booleans = wanted.checked_to < last_page
    late = _Phrases(wanted.keys[is_behind], wanted.ids[is_behind], wanted.checked_to[is_behind])
    for start in range(0, len(likely), _PAGES):
        with crawl.database.writing() as connection:
            if batch := texts.words_of(connection, likely[start : start + _PAGES]):
                phrases.add_pages(connection, *_search(late, batch))
    with crawl.database.writing() as connection:
        phrases.raise_watermarks(connection, last_page)
    return len(likely)


def _search(wanted: _Phrases, batch: list[tuple[int, bytes]]) -> tuple[Integers, Integers, Integers, Integers]:
    found = find_phrases([np.frombuffer(words, "<u4") for _, words in batch], wanted.keys)
    rows, numbers = np.searchsorted(wanted.keys, found.keys), np.array([number for number, _ in batch])[found.pages]
    new = np.flatnonzero(numbers > wanted.checked_to[rows])
    new = new[np.argsort(wanted.ids[rows[new]], kind="stable")]  # In the order of the table's key.
    return wanted.ids[rows[new]], numbers[new], found.contexts[new], found.usage[new]


def _flag_fragments(connection: Connection) -> None:
    rows = phrases.page_counts(connection)
    found = fragments({words: pages for _, words, pages, _ in rows})
    phrases.set_fragments(connection, {phrase: not was for phrase, words, _, was in rows if was != (words in found)})
