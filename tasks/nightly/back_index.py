"""Back-index promoted phrases against all pages."""

from collections.abc import Sequence

import numpy as np

from thresher.models.arrays import Integers
from thresher.models.phrases.matching import find_phrases
from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.word_counts import WordCounts
from thresher.models.text.search_terms import search_terms
from thresher.storage import Connection, facts
from thresher.storage.corpus import mentions, phrases, search, texts
from thresher.storage.corpus.phrases import Promoted
from thresher.storage.crawl import Crawl
from thresher.storage.facts import Fact
from thresher.storage.views import documents
from thresher.tasks.step import step

# About a million words: a few tens of MB at a time, and a commit often enough for a running crawl.
_PAGES = 2_000
# One look-up in the full-text index costs about as much as scanning this many pages.
_PAGES_PER_LOOKUP = 10


@step("back-index")
def back_index(crawl: Crawl) -> int:
    """Search each page once for each phrase. Returns how many pages were read.

    Two watermarks say how far that has come: every phrase up to one was sought on every page up to the other.
    """
    with crawl.database.reading() as connection:
        promoted, last_phrase = phrases.promoted(connection), facts.read(connection, Fact.INDEXED_PHRASE, 0)
        counts = WordCounts.unpack(facts.read_bytes(connection, Fact.WORD_COUNTS))
    read = _search_old_pages(crawl, promoted, last_phrase, counts.last_page)
    return read + _search_new_pages(crawl, promoted, counts)


def _search_old_pages(crawl: Crawl, promoted: Promoted, last_phrase: int, last_page: int) -> int:
    new = Promoted(*(column[promoted.ids > last_phrase] for column in promoted))
    if not len(new.ids):
        return 0
    with crawl.database.reading() as connection:
        numbers, read = _pages_worth_reading(connection, new, last_page), 0
    for start in range(0, len(numbers), _PAGES):
        with crawl.database.reading() as connection:
            batch = texts.words_of(connection, numbers[start : start + _PAGES])
        if batch:
            found, read = _search(new, batch), read + len(batch)
            with crawl.database.writing() as connection:
                mentions.add(connection, list(batch), found, after_phrase=last_phrase)
    with crawl.database.writing() as connection:
        facts.write(connection, Fact.INDEXED_PHRASE, int(new.ids.max()))
    return read


def _pages_worth_reading(connection: Connection, new: Promoted, last_page: int) -> Sequence[int]:
    """For a few phrases, the full-text index names the pages that may have them."""
    if len(new.ids) * _PAGES_PER_LOOKUP >= last_page:
        return range(1, last_page + 1)
    languages, likely = documents.languages(connection), set()
    for words in phrases.words_of(connection, new.ids):
        stemmings = {search_terms(words.replace(" 's", "'s"), language) for language in languages}
        likely.update(search.may_contain(connection, sorted(stemmings)))
    return sorted(page for page in likely if page <= last_page)


def _search_new_pages(crawl: Crawl, promoted: Promoted, counts: WordCounts) -> int:
    read = 0
    while True:
        with crawl.database.reading() as connection:
            batch = texts.words_after(connection, counts.last_page, _PAGES)
        if not batch:
            return read
        found, read = _search(promoted, batch), read + len(batch)
        counts = counts.with_pages(list(batch.values()), max(batch))
        with crawl.database.writing() as connection:
            mentions.add(connection, list(batch), found, after_phrase=0)
            facts.write_bytes(connection, Fact.WORD_COUNTS, counts.pack())


def _search(wanted: Promoted, batch: dict[int, Integers]) -> Mentions:
    found = find_phrases(list(batch.values()), wanted.keys)
    return Mentions.of(found.pages, wanted.ids[np.searchsorted(wanted.keys, found.keys)], found.contexts, found.usage)
