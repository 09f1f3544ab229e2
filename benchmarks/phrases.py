"""Phrases extracted while crawling, beside gensim's Phrases run centrally over the stored text.

    python -m benchmarks.phrases

Needs Debian's wordnet-base. A phrase is known if it is a WordNet noun or a title in the encyclopedia.
"""

import re
import shutil
import subprocess
import tempfile
import time
from array import array
from collections import defaultdict
from pathlib import Path

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from sqlalchemy import text

from benchmarks.measure import LOOPBACK, THRESHER
from benchmarks.webs import print_table, testweb
from thresher.models.text.stems import fold
from thresher.models.text.tokens import bare, split_chunk, split_chunks
from thresher.running import flows_ready
from thresher.storage.crawl import open_crawl
from thresher.storage.views import documents, phrase_lists

FIRST_CRAWL = 17_810  # Of 17,992 requests, which leaves 1% for the second run.
TRENDS = ("2004-06-11", "2004-07-09", "2004-07-31")


def plain(phrase):
    return " ".join(re.findall(r"[^\W_]+", phrase.lower()))


def known_shares(phrases):
    nouns = Path("/usr/share/wordnet/index.noun").read_text().splitlines()
    known = {plain(line.split()[0]) for line in nouns if not line.startswith(" ")}
    known |= {
        plain(path.removeprefix("/wiki/"))
        for (path,) in testweb.open_web("encyclopedia").execute("select path from page")
    }
    return [sum(plain(phrase) in known for phrase in phrases[:top]) / top for top in (100, 500)]


def central(texts):
    """gensim at the best of a few settings for each column, timed to learn the posts and apply itself to them."""
    posts = [re.findall(r"[\w']+", page.lower()) for page in texts]
    results = []
    for count in 5, 20, 50:
        started = time.perf_counter()
        model = Phrases(posts, min_count=count, threshold=0.3, scoring="npmi", connector_words=ENGLISH_CONNECTOR_WORDS)
        frozen = model.freeze()
        applied = sum(len(frozen[post]) for post in posts)
        seconds = time.perf_counter() - started
        ranked = sorted(frozen.phrasegrams, key=frozen.phrasegrams.get, reverse=True)
        results.append((known_shares(ranked), len(ranked), seconds, len(model.vocab), applied))
    _, found, seconds, entries, _ = max(results)
    return [max(result[0][top] for result in results) for top in (0, 1)], found, seconds, entries


def mismatches(connection, pages):
    """The promoted phrases whose pages differ from those that a brute-force scan finds."""
    words_of = {
        phrase: tuple(words.split()) for phrase, words in connection.execute(text("select id, words from phrases"))
    }
    indexed = {words: set() for words in words_of.values()}
    for url, ids in connection.execute(
        text("select url, phrases from pages join mentions on page = number where hidden is null")
    ):
        for phrase in array("I", ids):
            indexed[words_of[phrase]].add(url)
    scanned = defaultdict(set)
    for page in pages:
        words = [fold(bare(token)) for chunk in split_chunks(page.text) for token in split_chunk(chunk)]
        for length in range(2, 6):
            for run in indexed.keys() & set(zip(*(words[start:] for start in range(length)), strict=False)):
                scanned[run].add(page.url)
    return sum(urls != scanned[words] for words, urls in indexed.items()), len(indexed)


def size_of(connection, *tables):
    names = f"select name from sqlite_master where tbl_name in ({', '.join(map(repr, tables))})"
    return connection.scalar(text(f"select sum(pgsize) from dbstat where name in ({names})")) / 2**20


def main():
    with testweb.serving("blogs") as (port, _), tempfile.TemporaryDirectory() as scratch, flows_ready():
        from thresher.flows.nightly import phrases_flow
        from thresher.tasks.nightly.promote import clean

        def crawl_and_time(budget):
            command = [THRESHER, "crawl", folder, "--seed", f"127.15.0.1:{port}/", "--scope", "web", "--delay", "0"]
            subprocess.run([*command, *LOOPBACK, "--max-pages", str(budget)], check=True, capture_output=True)
            if budget == FIRST_CRAWL:  # Start-up aside: one run on a crawl's copy loads the code.
                phrases_flow(str(shutil.copytree(folder, f"{scratch}/copy")))
            time.sleep(2)
            started = time.perf_counter()
            print(phrases_flow(folder))
            return time.perf_counter() - started

        folder = f"{scratch}/blogs"
        first, second = crawl_and_time(FIRST_CRAWL), crawl_and_time(1_000)
        for day in TRENDS:
            subprocess.run([THRESHER, "phrases", folder, "--trending", "--as-of", day], check=True)
        with open_crawl(folder) as crawl:
            with crawl.database.reading() as connection:
                pages = list(documents.export(connection, everything=True, since=None))
                ours = [line.phrase for line in phrase_lists.top(connection, 10**6)]
                print("{} of {} promoted phrases differ from a brute-force scan".format(*mismatches(connection, pages)))
                live = sum(packed[0] for packed in connection.scalars(text("select packed from candidates")))
                sizes = size_of(connection, "candidates"), size_of(connection, "phrases", "mentions")
            removed = clean.__wrapped__(crawl, time.time() + 31 * 86_400)
            print(f"After 31 days, cleaning removes {removed / live:.0%} of {live:,} candidates")
            with crawl.database.reading() as connection:
                print(
                    f"{connection.scalar(text('pragma freelist_count')) * 16_384 / 2**20:.0f} "
                    "MB are then free for reuse"
                )
    print(", ".join(ours[:100]))
    shares, found, seconds, entries = central([page.text for page in pages])
    print(f"The run after 1% more pages took {second:.2f} s, which is {second / first:.0%} of the first")
    print_table(
        ["Method", "Phrases", "Known, top 100", "Known, top 500", "Central time (s)", "Index"],
        [
            [
                "Thresher",
                len(ours),
                *known_shares(ours),
                first,
                "{:.0f} MB of candidates, {:.0f} MB of phrases".format(*sizes),
            ],
            ["gensim Phrases", found, *shares, seconds, f"{entries:,} counts in memory"],
        ],
    )


if __name__ == "__main__":
    main()
