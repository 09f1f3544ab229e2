"""Promote the candidates that have spread, and clean out those that have grown old without promise."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from thresher.models.arrays import Integers, contains, distinct, find
from thresher.models.phrases.candidates import Candidates
from thresher.models.phrases.promotion import Sightings
from thresher.models.phrases.spread import Spread, site_codes
from thresher.models.text.tokens import phrase_words
from thresher.storage import Connection, facts
from thresher.storage.corpus import candidates, phrases, texts
from thresher.storage.crawl import Crawl
from thresher.storage.facts import Fact
from thresher.tasks.step import step

# Keys are counted in as many passes as it takes to keep each within this many pages' worth: about 400 MB.
_PAGES_PER_PASS = 100_000
_BATCH = 5_000


@step("promote")
def promote(crawl: Crawl) -> int:
    """Count the candidates of new pages over all live candidates. Returns how many were promoted."""
    with crawl.database.reading() as connection:
        last_page, watermark = facts.read(connection, Fact.LAST_PAGE, 0), facts.read(connection, Fact.PROMOTED_TO, 0)
        spread, promoted = phrases.spread(connection), phrases.promoted(connection).keys
        shown_again = candidates.uncounted(connection)
        spellings: dict[int, tuple[str, str]] = {}
        for sightings in _sightings_of_keys(connection, spread, candidates.is_new(watermark) if watermark else None):
            keys = sightings.spread_to(spread.needed)
            spellings |= _usual_spellings(connection, sightings.examples(keys[~contains(promoted, keys)]))
    with crawl.database.writing() as connection:
        phrases.promote(
            connection,
            list(spellings),
            [phrase for phrase, _ in spellings.values()],
            [phrase_words(*spelling) for spelling in spellings.values()],
        )
        facts.write(connection, Fact.PROMOTED_TO, last_page)
        candidates.mark_counted(connection, shown_again)
    return len(spellings)


@step("clean")
def clean(crawl: Crawl, now: float | None = None) -> int:
    """Remove old candidates. Returns how many.

    A candidate stays while a crawl has lately seen it anywhere. One that is a single source short of
    promotion has promise, and stays for as long again. Promoted ones need no candidates any more.
    """
    age = crawl.settings.candidate_days * 86_400
    cutoff = (now or time.time()) - age
    with crawl.database.reading() as connection:
        counted = ~candidates.is_new(facts.read(connection, Fact.PROMOTED_TO, 0))
        is_old = candidates.seen_between(0, cutoff) & counted
        if not (old_pages := candidates.pages_where(connection, is_old)):
            return 0
        spread, promoted = phrases.spread(connection), phrases.promoted(connection).keys
        fresh, lately = (
            candidates.pages_where(connection, candidates.seen_between(start, np.inf))
            for start in (cutoff, cutoff - age)
        )
        worthy: list[Integers] = [np.zeros(0, np.int64)]
        for sightings in _sightings_of_keys(connection, spread, is_old):
            promising = sightings.spread_to(spread.needed - 1)
            is_kept = np.isin(sightings.pages, fresh) | (
                np.isin(sightings.pages, lately) & contains(promising, sightings.keys)
            )
            worthy.append(distinct(sightings.keys[is_kept & ~contains(promoted, sightings.keys)]))
    kept, removed = distinct(np.concatenate(worthy)), 0
    for start in range(0, len(old_pages), _BATCH):
        with crawl.database.writing() as connection:
            before = {
                page: Candidates.unpack(packed)
                for page, packed in candidates.of_pages(connection, old_pages[start : start + _BATCH]).items()
            }
            after = {page: own.where(find(kept, own.keys)[1]) for page, own in before.items()}
            candidates.replace(
                connection,
                {page: own.pack() for page, own in after.items() if len(own.keys) < max(len(before[page].keys), 1)},
            )
        removed += sum(len(before[page].keys) - len(own.keys) for page, own in after.items())
    return removed


def _sightings_of_keys(connection: Connection, spread: Spread, rows: Any) -> Iterator[Sightings]:
    """All the sightings of the keys that some rows have, or that any has, in passes over disjoint sets of keys."""
    passes = -(-candidates.count(connection, *([] if rows is None else [rows])) // _PAGES_PER_PASS)
    for part in range(passes):
        wanted: Integers | None = None
        if rows is not None:
            wanted = distinct(
                Sightings.join(
                    [batch.where(batch.keys % passes == part) for batch in _read(connection, spread, rows)]
                ).keys
            )
        yield Sightings.join(
            [
                batch.where(batch.keys % passes == part if wanted is None else contains(wanted, batch.keys))
                for batch in _read(connection, spread)
            ]
        )


def _read(connection: Connection, spread: Spread, *conditions: Any) -> Iterator[Sightings]:
    for numbers, sites, packed in candidates.sightings(connection, *conditions):
        yield Sightings.of(numbers, numbers if spread.counts_pages else site_codes(sites), packed)


def _usual_spellings(connection: Connection, examples: Sightings) -> dict[int, tuple[str, str]]:
    """How each phrase is most often written, and in what language."""
    seen: defaultdict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    numbers = distinct(examples.pages).tolist()
    for start in range(0, len(numbers), _BATCH):
        written = {
            page: Candidates.unpack(packed).spellings
            for page, packed in candidates.of_pages(connection, numbers[start : start + _BATCH]).items()
        }
        languages = texts.languages_of(connection, written)
        batch = examples.where(np.isin(examples.pages, list(written)))
        for key, page, place in zip(batch.keys.tolist(), batch.pages.tolist(), batch.places.tolist(), strict=True):
            seen[key][written[page][place], languages[page]] += 1
    return {key: spellings.most_common(1)[0][0] for key, spellings in seen.items()}
