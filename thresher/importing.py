"""Import WARC files and folders of documents into a crawl."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thresher.models.outcomes import Outcome
from thresher.models.pages.captures import Damage, Skip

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
    on_progress: Callable[["Tally"], None] = lambda _: None,
    **settings: Any,
) -> ImportSummary:
    """Read WARC files, documents and folders into a crawl, which is created if need be. Nothing is fetched.

    `settings` are those that define a crawl, such as `topic`, and are saved. Other threads call `on_progress`.
    """
    from thresher.creation import prepare_crawl
    from thresher.models.settings import Definition, validate
    from thresher.running import _quick_imports, _stopping_on_signals
    from thresher.server import prefect_server
    from thresher.storage.crawling import imports, rounds, runs
    from thresher.storage.importing.files import check_paths
    from thresher.tasks.run import INTERRUPTED, open_run

    listed = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    check_paths(listed, Path(folder))
    settings = {name: value for name, value in settings.items() if value is not None}
    validate(Definition, settings, "Options")
    prepare_crawl(Path(folder), settings, needs_seed=False)
    with prefect_server() as server, open_run(Path(folder), {}) as run:
        with _quick_imports():
            from thresher.flows.importing import import_flow
            from thresher.tasks.import_service import Source

        source = Source(listed, on_progress)
        server.wait()
        with _stopping_on_signals(run.stop.interrupt):
            ended = ThreadPoolExecutor(1).submit(copy_context().run, import_flow, str(run.crawl.folder), source)
            server.watch_over(ended)
        with run.crawl.database.reading() as connection:
            return ImportSummary(
                files=source.tally.files,
                added=source.tally.added,
                outcomes=imports.outcome_counts(connection, source.tally.run),
                pages=runs.progress(connection, source.tally.run).pages,
                skipped=dict(source.tally.skipped.most_common()),
                damaged=source.tally.damaged,
                damage=source.tally.damage,
                failed_rounds=[
                    (one.number, one.error or "") for one in rounds.rounds_in(connection, rounds.RoundState.FAILED)
                ],
                stop_reason=INTERRUPTED if run.stop.is_hurried else run.stop.reason or INTERRUPTED,
                was_interrupted=run.stop.is_hurried,
            )
