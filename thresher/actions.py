"""The library's functions that change a crawl. Each imports what it needs when it is called."""

import pkgutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from thresher.creation import plain_flags, prepare_crawl
from thresher.models.errors import ThresherError
from thresher.models.reader import RereadSummary
from thresher.models.relevance.own_scorer import BUILT_IN, OwnScorer, ScoreFunction
from thresher.models.settings import Definition
from thresher.models.web.urls import file_url, typed_url
from thresher.queries import Folder, Summary, status
from thresher.storage.crawl import Arguments, open_crawl, open_snapshot, passing
from thresher.storage.folder import saved_values


def crawl(
    folder: Folder,
    *,
    scorer: ScoreFunction | str | None = None,
    rescore: bool = False,
    show_progress: bool = False,
    **settings: Any,
) -> Summary:
    """Create or continue a crawl, and return how it stands. Any setting can be given by name.

    `scorer` takes a list of pages, and returns the relevance of each from 0 to 1. It may also be "module:function",
    or "built-in" to go back to the topic. With `rescore`, it scores the stored pages again.
    """
    path, flags, own = Path(folder), plain_flags(settings), scorer_argument(scorer, rescores=rescore)
    prepare_crawl(path, flags)
    with for_one_run(path, flags, own) as for_run:
        from thresher.running import run_crawl

        was_interrupted = run_crawl(path, for_run, show_progress=show_progress)
        return replace(status(folder), was_interrupted=was_interrupted)


def rerun(
    folder: Folder, number: int | None = None, *, scorer: ScoreFunction | str | None = None, **settings: Any
) -> list[int]:
    """Redo one failed round, or all, and return the numbers of those redone. It waits for a running crawl to end."""
    from thresher.running import flows_ready
    from thresher.storage.crawling import rounds, runs
    from thresher.tasks.own_scoring import check_scorer

    with _for_this_call(folder, settings, scorer_argument(scorer)):
        with open_snapshot(folder) as (opened, connection):
            if number is not None and not rounds.get_round(connection, number):
                raise ThresherError(f"{folder} has no round {number}.")
            failed = [
                (stored, runs.limits_of(connection, stored.run))
                for stored in rounds.rounds_in(connection, rounds.RoundState.FAILED)
                if number in {None, stored.number}
            ]
            if not failed:
                return []
            check_scorer(opened, connection)
        with flows_ready():
            from thresher.flows.launch import rerun_round

            errors = {stored.number: rerun_round(opened.folder, stored, limits) for stored, limits in failed}
    if any(errors.values()):
        raise ThresherError(
            "\n".join(f"Round {one} {f'failed again: {why}' if why else 'is done.'}" for one, why in errors.items())
        )
    return list(errors)


def nightly(folder: Folder, *, show_progress: bool = False, **settings: Any) -> str:
    """Read outdated pages again, promote and clean phrases, retrain, and archive. Returns a line on each step."""
    from thresher.running import flows_ready, reread_display

    with _for_this_call(folder, settings), open_crawl(folder) as opened, flows_ready():
        from thresher.flows.nightly import nightly_flow

        with reread_display() if show_progress else nullcontext():
            return nightly_flow(str(opened.folder))


def reread(
    folder: Folder, *, scorer: ScoreFunction | str | None = None, show_progress: bool = False, **settings: Any
) -> RereadSummary:
    """Give the pages that an earlier Thresher stored today's reading, from their WARC files. Nothing is fetched.

    Unlike a nightly run, it tries again those that kept their earlier text last time.
    """
    from thresher.running import flows_ready, reread_display
    from thresher.storage.corpus import outdated

    with _for_this_call(folder, settings, scorer_argument(scorer)), open_crawl(folder) as opened:
        with opened.database.writing() as connection:
            outdated.try_again(connection)
            if not outdated.exist(connection):
                return RereadSummary()
        with flows_ready():
            from thresher.flows.nightly import reread_flow

            with reread_display() if show_progress else nullcontext():
                return reread_flow(str(opened.folder))


def mark(folder: Folder, url: str, *, relevant: bool, **settings: Any) -> bool:
    """Say whether a page is on topic, and return whether it is stored. If not, it is queued first, or dropped."""
    from thresher.storage.crawling import dry_topic
    from thresher.tasks import marking

    with _for_this_call(folder, settings), open_crawl(folder) as opened:
        is_stored = marking.mark(opened, known_address(url), is_relevant=bool(relevant))
        with opened.database.writing() as connection:
            dry_topic.start_afresh(connection)
    return is_stored


def known_address(text: str) -> str:
    """A URL argument that may also be that of an imported file."""
    return file_url(text) or address(text)


def address(text: str) -> str:
    """A URL argument."""
    if not (url := typed_url(text)):
        raise ThresherError(f"{text!r} is not a web address.")
    return url


@contextmanager
def for_one_run(folder: Path, flags: Mapping[str, Any], scorer: OwnScorer | str | None) -> Iterator[dict[str, Any]]:
    """Put the scorer and the settings that are not saved in force, and yield those settings."""
    for_run = {name: value for name, value in flags.items() if name not in Definition.model_fields}
    with passing(folder, Arguments(flags=for_run, scorer=scorer, saved=saved_values(folder))):
        with open_crawl(folder) as opened:
            if opened.scorer:
                opened.scorer.require_function()
        yield for_run


@contextmanager
def _for_this_call(
    folder: Folder, settings: Mapping[str, Any], scorer: OwnScorer | str | None = None
) -> Iterator[None]:
    flags = plain_flags(settings)
    if defining := sorted(flags.keys() & Definition.model_fields):
        raise ThresherError(f"Only thresher.crawl can change {' and '.join(defining)}.")
    with passing(folder, Arguments(flags=flags, scorer=scorer)):
        yield


def scorer_argument(scorer: ScoreFunction | str | None, *, rescores: bool = False) -> OwnScorer | str | None:
    """What a caller gave as the scorer, for `Arguments`."""
    if scorer is None or scorer == BUILT_IN:
        if rescores:
            raise ThresherError("--rescore goes with a --scorer of your own.")
        return None if scorer is None else BUILT_IN
    return OwnScorer.of(_imported(scorer) if isinstance(scorer, str) else scorer, rescores=rescores)


def _imported(name: str) -> object:
    """The object that `module:function` names. The working folder is searched first, for this one import."""
    module, _, function = name.partition(":")
    if not function or module.endswith(".py") or not all(map(str.isidentifier, f"{module}.{function}".split("."))):
        raise ThresherError(f"Give the scorer {name!r} as MODULE:FUNCTION, such as judge:score for judge.py.")
    sys.path.insert(0, here := str(Path.cwd()))
    invalidate_caches()
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise ThresherError(f"The scorer {name} cannot be loaded. {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(here)
