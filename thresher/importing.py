"""Import WARC files and folders of documents into a crawl."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thresher.actions import for_one_run, scorer_argument
from thresher.creation import plain_flags, prepare_crawl
from thresher.models.outcomes import Outcome
from thresher.models.pages.captures import Damage, Skip
from thresher.models.relevance.own_scorer import ScoreFunction
from thresher.storage.crawl import open_snapshot

if TYPE_CHECKING:
    from thresher.tasks.import_service import Tally

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportSummary:
    """What one import did. Each record or document that it read was added, skipped or damaged."""

    files: int
    added: int  # Responses that were stored.
    outcomes: dict[Outcome, int]  # What responses turned out to be, with any that an earlier run left unread.
    pages: int  # New ones, without copies.
    skipped: dict[Skip, int]
    damaged: int
    damage: list[Damage]  # The first thousand.
    failed_rounds: list[tuple[int, str]]  # The crawl's, each with its cause.
    stop_reason: str
    was_interrupted: bool


def import_files(
    folder: AnyPath,
    paths: AnyPath | Iterable[AnyPath],
    *,
    scorer: ScoreFunction | str | None = None,
    on_progress: Callable[["Tally"], None] = lambda _: None,
    **settings: Any,
) -> ImportSummary:
    """Read WARC files, documents and folders into a crawl, which is created if need be. Nothing is fetched.

    `scorer` and the settings are as for `thresher.crawl`. Other threads call `on_progress`.
    """
    from thresher.running import run_supervised
    from thresher.storage.importing.files import check_paths
    from thresher.tasks.import_service import Source

    path, flags, own = Path(folder), plain_flags(settings), scorer_argument(scorer)
    source = Source([Path(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)], on_progress)
    check_paths(source.paths, path)
    prepare_crawl(path, flags, needs_seed=False)

    def load() -> Callable[[], object]:
        from thresher.flows.importing import import_flow

        return lambda: import_flow(str(path.resolve()), source)

    with for_one_run(path, flags, own) as for_run:
        was_interrupted = run_supervised(path, for_run, load)
        return _summary(path, source.tally, was_interrupted=was_interrupted)


def _summary(folder: Path, tally: "Tally", *, was_interrupted: bool) -> ImportSummary:
    from thresher.storage.crawling import imports, rounds
    from thresher.tasks.run import INTERRUPTED

    with open_snapshot(folder) as (_, connection):
        outcomes = imports.outcome_counts(connection, tally.run)
        failed = rounds.rounds_in(connection, rounds.RoundState.FAILED)
    return ImportSummary(
        files=tally.files,
        added=tally.added,
        outcomes=outcomes,
        pages=tally.pages,
        skipped=dict(tally.skipped.most_common()),
        damaged=tally.damaged,
        damage=tally.damage,
        failed_rounds=[(stored.number, stored.error or "") for stored in failed],
        stop_reason=tally.stop_reason or INTERRUPTED,
        was_interrupted=was_interrupted,
    )
