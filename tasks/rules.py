"""The scope and reading rules of a crawl, from its settings and what it has on record."""

import time
from collections.abc import Collection
from functools import lru_cache

from thresher.models.pages.address import Admission
from thresher.models.ranking.strategies import strategy_of
from thresher.models.reading import ReadingRules
from thresher.models.settings import Definition
from thresher.models.web.scope import Scope
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of
from thresher.storage import Connection
from thresher.storage.corpus import scores
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import hosts, imports
from thresher.tasks.scoring import topic_of


def seeds_of(definition: Definition) -> list[str]:
    """Every URL that the crawl starts from, example pages included."""
    return list(dict.fromkeys([*definition.seeds, *definition.listed_seeds, *definition.example_urls]))


def scope_of(crawl: Crawl, connection: Connection, *, imported_among: Collection[str] | None = None) -> Scope:
    """Where the crawl may go. The sites of imported pages count as seed sites: all, or those among some."""
    settings, sites = crawl.settings, None
    if settings.stays_on_seed_sites:
        sites = _sites(tuple(seeds_of(settings))).union(
            hosts.sites_with(connection, hosts.Standing.SEED), imports.imported_sites(connection, imported_among)
        )
    forgotten = hosts.sites_with(connection, hosts.Standing.FORGOTTEN)
    return Scope(sites=sites, include=tuple(settings.include), skip=tuple(settings.skip), forgotten=tuple(forgotten))


def admission_of(crawl: Crawl, connection: Connection) -> Admission:
    """Which pages may be exported."""
    return Admission(scope=scope_of(crawl, connection), languages=tuple(crawl.settings.languages), now=time.time())


def reading_rules(
    crawl: Crawl, connection: Connection, *, imported_among: Collection[str] | None = None
) -> ReadingRules:
    """What the parse step must know."""
    return ReadingRules(
        scope=scope_of(crawl, connection, imported_among=imported_among),
        topic=topic_of(crawl, scores.version(connection)),
        classic=strategy_of(crawl.settings).classic,
        most_bytes=crawl.settings.most_bytes,
        languages=languages_to_steer_by(crawl.settings),
    )


def languages_to_steer_by(definition: Definition) -> frozenset[str]:
    """The wanted languages. The classic strategies stay as they are defined, and only drop the other pages."""
    return frozenset(() if strategy_of(definition).classic else definition.languages)


@lru_cache(maxsize=1)
def _sites(seeds: tuple[str, ...]) -> frozenset[str]:
    return frozenset(site_of_host(host_of(seed)) for seed in seeds)
