"""Gather what the report shows, and render it. Every list is bounded, so its size does not follow the crawl's."""

import secrets
import shlex
import time
from collections import Counter
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from thresher.advice import advice
from thresher.models.charts import harvest_chart, sparkline
from thresher.models.text.stems import stemmer
from thresher.models.text.tokens import split_words
from thresher.report import crawl_map
from thresher.storage.crawl import open_snapshot
from thresher.storage.views import documents, overview, paths, phrase_lists
from thresher.terminal import local_time

_BEST_PAGES, _MAPPED_PAGES, _ROWS = 1_000, 300, 12
# The pages that extend the topic, and the words shown from them.
_TEACHING_PAGES, _LEARNED_WORDS = 40, 30


def render_report(folder: Path) -> str:
    """The report as one HTML document."""
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "score": "{:.2f}".format,
        "sparkline": sparkline,
    }
    with open_snapshot(folder) as (crawl, connection):
        status, steps = overview.status(connection), paths.crawl_map(connection, _MAPPED_PAGES)
        return templates.get_template("report.html").render(
            name=crawl.name,
            settings=crawl.settings,
            written=local_time(time.time()),
            nonce=secrets.token_urlsafe(16),
            status=status,
            advice=advice(crawl.settings, status, overview.languages(connection), shlex.quote(crawl.name)),
            chart=harvest_chart(overview.curve(connection)),
            best=overview.best_pages(connection, _BEST_PAGES),
            sites=overview.sites(connection, _ROWS),
            clusters=overview.clusters(connection, _ROWS),
            hubs=overview.hubs(connection, _ROWS),
            dots=crawl_map.lay_out(steps),
            tunnels=crawl_map.tunnels(steps, _ROWS // 2),
            learned=[]
            if crawl.settings.watches_sites
            else _learned_words(documents.keywords_of_best(connection, _TEACHING_PAGES), crawl.settings.topic or ""),
            phrases=phrase_lists.top(connection, 2 * _ROWS),
            trending=phrase_lists.latest_trends(connection),
            rows=_ROWS,
            problems=overview.problems(connection),
        )


def _learned_words(keywords: list[list[str]], topic: str) -> list[str]:
    """The keywords that the best pages share, other than the user's own words."""
    stem = stemmer("en")
    seen, learned = set(map(stem, split_words(topic))), []
    for word, pages in Counter(word for page in keywords for word in page).most_common():
        if pages > 1 and stem(word) not in seen:
            seen.add(stem(word))
            learned.append(word)
    return learned[:_LEARNED_WORDS]
