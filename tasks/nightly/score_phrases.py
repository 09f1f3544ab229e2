"""Keep the counts and scores of promoted phrases true."""

import numpy as np

from thresher.models.arrays import Integers
from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.names import Capitals, count_capitals
from thresher.models.phrases.quality import SCORE_VERSION, PhraseCounts, count_phrases, fragments, phrase_scores
from thresher.models.phrases.word_counts import WordCounts
from thresher.storage import Connection, facts
from thresher.storage.corpus import mentions, phrases, trends
from thresher.storage.crawl import Crawl
from thresher.storage.facts import Fact
from thresher.storage.views.phrase_lists import TRENDS_KEPT
from thresher.tasks.step import step

# Phrases are counted in as many passes as it takes to keep each within this many pages' worth: about 400 MB.
_PAGES_PER_PASS = 250_000
_BATCH = 20_000
# Scores depend on the words' counts, so all are renewed once the crawl has grown by this factor.
_GROWTH_TO_RESCORE = 1.25


def rescore_phrases(crawl: Crawl) -> None:
    """Count the phrases over the shown pages, score those whose counts have moved, and find the trends."""
    with crawl.database.reading() as connection:
        spread, words = phrases.spread(connection), WordCounts.unpack(facts.read_bytes(connection, Fact.WORD_COUNTS))
        pages, *last_rules = facts.read(connection, Fact.SCORED_AT, [0])
        before = phrases.counts(connection)
        now, capitals = _count(connection, before.id)
    rules = [spread.counts_pages, spread.needed, SCORE_VERSION]
    renews_all = words.last_page > _GROWTH_TO_RESCORE * pages or last_rules != rules
    moved = np.flatnonzero(renews_all | (np.array(now) != np.array(before)).any(axis=0))
    for start in range(0, len(moved), _BATCH):
        chosen = moved[start : start + _BATCH]
        batch = PhraseCounts(*(column[chosen] for column in now))
        with crawl.database.writing() as connection:
            scores = phrase_scores(batch, capitals[chosen], phrases.words_of(connection, batch.id), words, spread)
            phrases.set_scores(connection, batch, scores.tolist())
    with crawl.database.reading() as connection:
        rows, latest = phrases.page_counts(connection), trends.trends_up_to(connection, TRENDS_KEPT)
    found = fragments({text: pages for _, text, pages, _ in rows})
    with crawl.database.writing() as connection:
        phrases.set_fragments(connection, {one: not was for one, text, _, was in rows if was != (text in found)})
        trends.save_latest(connection, latest)
        if renews_all:
            facts.write(connection, Fact.SCORED_AT, [words.last_page, *rules])


score_promoted = step("score phrases")(rescore_phrases)


def _count(connection: Connection, ids: Integers) -> tuple[PhraseCounts, Integers]:
    passes = -(-mentions.count(connection) // _PAGES_PER_PASS)
    totals = np.zeros((len(PhraseCounts._fields) - 1, len(ids)), np.int64)
    capitals = np.zeros((len(ids), len(Capitals._fields)), np.int64)
    for part in range(passes):
        found = Mentions.join(
            [batch.where(batch.phrases % passes == part) for batch in mentions.of_shown_pages(connection)]
        )
        totals += count_phrases(ids, found)[1:]
        capitals += count_capitals(ids, found)
    return PhraseCounts(ids, *totals), capitals
