"""Make the stored crawl follow its settings: new seeds, another scope, or another topic. Nothing is fetched again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from models.hashing import hash63
from models.links import shark
from models.links.evidence import pack_evidence, path_only
from models.links.frontier import KnownUrl, UrlBatch
from models.ranking.strategies import strategy_of
from models.relevance.examples import example_profile
from models.settings import Definition
from models.web.urls import url_id
from storage import facts
from storage.corpus import graph, pages, scores
from storage.crawl import RANKING_LOCK, Crawl
from storage.crawling import fetches, frontier, hosts, rounds, seeds, yields
from tasks.round.commit import save_links
from tasks.round.evaluate import evaluate_links
from tasks.round.parse import parse_fetched
from tasks.round.prune import prune_tunnels
from tasks.round.score import Judged, Scored, with_scores
from tasks.rules import scope_of, seeds_of
from tasks.scoring import load_scorer, refit, rescore
from tasks.session import Session
from tasks.step import step

_TOPIC = ("topic", "examples", "exclude", "strategy")
_SCOPE = ("scope", "include", "skip", "languages")
_SEEDS = ("seeds", "listed_seeds", "examples")
_BATCH = 10_000
_REPLAY_BATCH = 1_000


def apply_definition(session: Session) -> None:
    """Apply whatever has changed since the last run. It is recorded last, so an interrupted change is made again."""
    crawl = session.crawl
    now = crawl.settings.model_dump(include=set(Definition.model_fields)) | {
        "scope": crawl.settings.stays_on_seed_sites
    }
    now["allow_network"] = crawl.settings.allow_network
    now = {name: hash63(repr(value)) for name, value in now.items()}
    with crawl.database.reading() as connection:
        before: dict[str, Any] = facts.read(connection, facts.Fact.DEFINITION, {})
        has_rounds = rounds.last_round(connection) > 0
    changed = {name for name in now if now[name] != before.get(name)}
    plant_seeds(
        crawl, have_changed=bool(changed.intersection(_SEEDS)), retry_private=bool(changed & {"allow_network", *_SEEDS})
    )
    if has_rounds and (
        changed.intersection(_SCOPE) or (crawl.settings.stays_on_seed_sites and changed.intersection(_SEEDS))
    ):
        apply_scope(crawl)
    if changed.intersection(_TOPIC):
        refit(crawl)
        if has_rounds:
            rescore_for_topic(crawl)
            _replay_links(session)
    with crawl.database.writing() as connection:
        facts.write(connection, facts.Fact.DEFINITION, now)


@step("plant seeds")
def plant_seeds(crawl: Crawl, *, have_changed: bool, retry_private: bool) -> None:
    """Put the seeds and examples into the frontier, and give another try to seeds that have never worked."""
    settings = crawl.settings
    with crawl.database.writing() as connection:
        if have_changed:
            scope = scope_of(crawl, connection)
            listed = {url_id(seed): seed for seed in seeds_of(settings) if not scope.refusal(seed, is_seed=True)}
            seeds.plant(connection, listed)
            scores.clear_examples(connection)
            kept = seeds.with_redirect_targets(connection, {*listed, *scores.verdicts(connection)})
            seeds.uproot(connection, keeping=kept)
            hosts.drop_adopted(connection, keeping=kept)
            for url in settings.example_urls:
                scores.mark(connection, url_id(url), is_relevant=True, is_example=True)
                for target in frontier.redirect_targets(connection, url_id(url)):
                    scores.pass_on_mark(connection, url_id(url), target)
            for name in settings.example_files:
                profile = example_profile((crawl.folder / name).read_bytes(), name)
                scores.mark(connection, hash63(name), is_relevant=True, is_example=True, profile=profile.pack())
        if retry_private:
            frontier.retry_private(connection)
        if not facts.read(connection, facts.Fact.LAST_PAGE, 0):
            seeds.retry_failed(connection)


@step("apply scope")
def apply_scope(crawl: Crawl) -> None:
    """Pass the frontier and the stored pages through the gate again. A page that is hidden can come back."""
    with crawl.database.reading() as connection:
        scope = scope_of(crawl, connection)
    for batch in _batches(crawl):
        verdicts = {row.id: scope.refusal(row.url, is_seed=row.is_seed) for row in batch}
        with crawl.database.writing() as connection:
            frontier.regate(connection, batch, verdicts)
            pages.regate(connection, verdicts, crawl.settings.languages)


@step("rescore")
def rescore_for_topic(crawl: Crawl) -> None:
    """Score every page against a new topic. The first pass finds the best pages, which the second learns from."""
    rescore(crawl, None)
    refit(crawl)
    rescore(crawl, None)


def _replay_links(session: Session) -> None:
    """Work out the evidence for every link again, from the stored responses in the order that they came."""
    crawl, strategy = session.crawl, strategy_of(session.crawl.settings)
    for rows in _batches(crawl):
        batch = UrlBatch(rows)
        with crawl.database.writing() as connection:
            frontier.set_evidence(
                connection, batch.ids.tolist(), pack_evidence(path_only(batch.evidence, depth=shark.DEPTH))
            )
    with crawl.database.writing() as connection:
        yields.clear(connection)
        graph.clear_hubs(connection)
        facts.write_bytes(connection, facts.Fact.LEARNER, None)
        last = rounds.last_round(connection)
    fetched: list[fetches.Fetched] = []
    for number in range(1, last + 1):
        with crawl.database.reading() as connection:
            fetched += fetches.responses_of_round(connection, number)
        if fetched and (len(fetched) >= _REPLAY_BATCH or number == last):
            parsed = parse_fetched(session, fetched)
            judged = [Judged(replace(one.fetched, revisit_every=None), one.reading) for one in parsed]
            fetched = []
            with crawl.database.lock(RANKING_LOCK):
                with crawl.database.reading() as connection:
                    scorer, version = load_scorer(crawl, connection)
                    profiles, marks = (
                        scores.profiles(connection, [one.reading.url_id for one in judged]),
                        scores.verdicts(connection),
                    )
                evaluation = evaluate_links(
                    crawl, strategy, Scored(with_scores(judged, profiles, scorer, marks), scorer, version)
                )
                changes = prune_tunnels(strategy, evaluation)
                with crawl.database.writing() as connection:
                    save_links(connection, evaluation, changes)


def _batches(crawl: Crawl) -> Iterator[list[KnownUrl]]:
    after = -1
    while True:
        with crawl.database.reading() as connection:
            batch = frontier.in_order(connection, after=after, most=_BATCH)
        if not batch:
            return
        yield batch
        after = batch[-1].id
