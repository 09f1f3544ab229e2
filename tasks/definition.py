"""Make the stored crawl follow its settings: new seeds, another scope, topic or scorer. Nothing is fetched again."""

from collections.abc import Collection, Iterator

from thresher.models.errors import ThresherError
from thresher.models.hashing import hash63
from thresher.models.links import shark
from thresher.models.links.evidence import pack_evidence, path_only
from thresher.models.links.frontier import KnownUrl, UrlBatch
from thresher.models.relevance.examples import example_profile
from thresher.models.relevance.own_scorer import OwnScorer
from thresher.models.web.urls import url_id
from thresher.storage import definition, facts
from thresher.storage.corpus import graph, scores
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import dry_topic, frontier, hosts, journal, redirects, rounds, seeds, yields
from thresher.storage.transaction import one_transaction
from thresher.tasks.own_scoring import rescore_batch, stored_batches
from thresher.tasks.page_changes import readmit
from thresher.tasks.retrying import retry_after_changes
from thresher.tasks.round.commit import save_hubs_and_dates, save_links
from thresher.tasks.round.parse import parse
from thresher.tasks.round.rank import rank
from thresher.tasks.rules import admission_of, languages_to_steer_by, scope_of, seeds_of
from thresher.tasks.run import Run
from thresher.tasks.scoring import refit, rescore
from thresher.tasks.steering import steer_again
from thresher.tasks.step import step
from thresher.tasks.workers.local import Workers

_BATCH = 10_000
_REPLAY_BATCH = 1_000


def apply_definition(run: Run) -> None:
    """Apply whatever has changed since the last run, wholly or not at all."""
    with one_transaction(run.crawl) as crawl, crawl.database.writing() as connection:
        changed, has_rounds = definition.changes(connection, crawl.settings), rounds.last_round(connection) > 0
        own, marks = crawl.scorer, scores.verdicts(connection)
        if own:
            own.require_function()
        has_new_scorer = crawl.scorer_name != definition.scorer_name(connection) or bool(own and own.rescores)
        definition.record(connection, crawl.settings)
        definition.record_scorer(connection, crawl.scorer_name)
        has_new_seeds = bool(changed & definition.SEEDS)
        plant_seeds(crawl, have_changed=has_new_seeds, retry_private=has_new_seeds or "allow_network" in changed)
        seeds_set_scope = crawl.settings.stays_on_seed_sites or crawl.settings.include
        if has_rounds and (changed & definition.SCOPE or (has_new_seeds and seeds_set_scope)):
            apply_scope(crawl)
        _apply_languages(crawl)
        has_retries = retry_after_changes(crawl, connection)
        if changed - {"contact"} or has_new_scorer or has_retries:
            dry_topic.start_afresh(connection)
        elif crawl.settings.max_pages and not crawl.settings.stops_when_dry:
            dry_topic.resume(connection)
        if own and (has_new_scorer or "examples" in changed):
            remarked = {url_id for url_id, _ in marks.items() ^ scores.verdicts(connection).items()}
            apply_own_scorer(crawl, run.workers, own, None if has_new_scorer else remarked)
        if changed & definition.TOPIC or has_new_scorer:
            refit(crawl)
            if has_rounds:
                _change_topic(run.workers, crawl)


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
                for target in redirects.targets(connection, url_id(url)):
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
    with crawl.database.writing() as connection:
        admission = admission_of(crawl, connection)
        for batch in _batches(crawl):
            refusals = {row.id: admission.scope.refusal(row.url, is_seed=row.is_seed) for row in batch}
            frontier.regate(connection, batch, refusals)
            readmit(connection, refusals.keys(), admission)


@step("apply scorer")
def apply_own_scorer(crawl: Crawl, workers: Workers, scorer: OwnScorer, url_ids: Collection[int] | None) -> None:
    """Have the user's own scorer score some stored pages, or all."""
    with crawl.database.writing() as connection:
        for batch in stored_batches(connection, url_ids):
            workers.check_open()
            rescore_batch(connection, scorer, batch)


@step("rescore")
def rescore_for_topic(crawl: Crawl) -> None:
    """Score every page against a new topic. The first pass finds the best pages, which the second learns from."""
    rescore(crawl, None)
    refit(crawl)
    rescore(crawl, None)


def _apply_languages(crawl: Crawl) -> None:
    wanted = languages_to_steer_by(crawl.settings)
    with crawl.database.writing() as connection:
        if wanted != frozenset(facts.read(connection, facts.Fact.STEERED_TO, [])):
            facts.write(connection, facts.Fact.STEERED_TO, sorted(wanted))
            for batch in _batches(crawl):
                steer_again(connection, batch, wanted)


def _change_topic(workers: Workers, crawl: Crawl) -> None:
    rescore_for_topic(crawl)
    try:
        _replay_links(workers, crawl)
    except (ThresherError, FileNotFoundError) as error:
        cause = f"{error.filename} is missing." if isinstance(error, FileNotFoundError) else error
        raise ThresherError(
            f"A new topic needs the stored responses, and one cannot be read: {cause}\n"
            "The pages and links are as they were. Mend that, or go back to the earlier topic."
        ) from error


def _replay_links(workers: Workers, crawl: Crawl) -> None:
    """Work out the evidence for every link again, from the stored responses in the order that they came."""
    with crawl.database.writing() as connection:
        for batch in map(UrlBatch, _batches(crawl)):
            evidence = pack_evidence(path_only(batch.evidence, depth=shark.DEPTH))
            frontier.set_evidence(connection, batch.ids.tolist(), evidence)
        yields.clear(connection)
        graph.clear_hubs(connection)
        facts.write_bytes(connection, facts.Fact.LEARNER, None)
        for fetched in journal.latest_documents(connection, _REPLAY_BATCH):
            _, evaluation, changes = rank(crawl, parse(crawl, workers, fetched))
            save_links(connection, evaluation, changes)
            save_hubs_and_dates(connection, evaluation)


def _batches(crawl: Crawl) -> Iterator[list[KnownUrl]]:
    after = -1
    while True:
        with crawl.database.reading() as connection:
            batch = frontier.in_order(connection, after=after, most=_BATCH)
        if not batch:
            return
        yield batch
        after = batch[-1].id
