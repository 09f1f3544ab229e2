"""The nightly flows. Each can run beside a crawl, and each can be run again at no cost."""

from typing import Any

from prefect import Flow, flow, get_run_logger

from thresher.flows.launch import run_here
from thresher.flows.naming import run_name
from thresher.models.errors import ThresherError
from thresher.models.reader import RereadSummary
from thresher.models.text.counting import counted
from thresher.storage.corpus import outdated
from thresher.storage.crawl import PHRASES_LOCK, RETRAIN_LOCK, Crawl, open_crawl
from thresher.tasks.artifacts import report_night, report_phrases, reread_progress
from thresher.tasks.definition import rescore_for_topic
from thresher.tasks.nightly.archive import archive
from thresher.tasks.nightly.back_index import back_index
from thresher.tasks.nightly.promote import clean, promote
from thresher.tasks.nightly.reread import drop_earlier_readings, obstacle_to_rereading, reread_outdated
from thresher.tasks.nightly.retrain import rescore_pages, retrain
from thresher.tasks.nightly.score_phrases import score_promoted


@flow(name="reread", flow_run_name=run_name("reread"), persist_result=False)
def reread_flow(folder: str) -> RereadSummary:
    """Read the pages of an earlier reader again from their WARC files, and let scores and phrases follow."""
    with open_crawl(folder) as crawl:
        summary = reread_outdated(crawl, reread_progress(crawl))
        if summary.read or summary.rejected:
            if not crawl.settings.watches_sites:
                rescore_for_topic(crawl)
            if drop_earlier_readings(crawl):
                _index_phrases(crawl)
    _logged(str(summary))
    return summary


@flow(name="phrases", flow_run_name=run_name("phrases"), persist_result=False)
def phrases_flow(folder: str) -> str:
    """Promote the candidates that have spread, back-index them, and clean out the old ones."""
    with open_crawl(folder) as crawl:
        return _logged(_index_phrases(crawl))


@flow(name="retrain", flow_run_name=run_name("retrain"), persist_result=False)
def retrain_flow(folder: str) -> str:
    """Train the topical vectors again, swap them in if they are no worse, and rescore the pages."""
    with open_crawl(folder) as crawl, crawl.database.lock(RETRAIN_LOCK):
        return _logged(f"{retrain(crawl)} {rescore_pages(crawl)}".strip())


@flow(name="archive", flow_run_name=run_name("archive"), persist_result=False)
def archive_flow(folder: str, to: str | None = None) -> str:
    """Index the finished WARC files, and move them to S3 if there is a bucket."""
    with open_crawl(folder, {"archive_to": to} if to else {}) as crawl:
        return _logged(archive(crawl))


@flow(name="nightly", flow_run_name=run_name("nightly"), persist_result=False)
def nightly_flow(folder: str) -> str:
    """Run the others, each on the results of the last: tonight's vectors know tonight's phrases. One may fail alone."""
    results, has_failed = {}, False
    with open_crawl(folder) as crawl:
        parts: list[Flow[..., Any]] = [phrases_flow, retrain_flow, archive_flow]
        with crawl.database.reading() as connection:
            has_outdated = outdated.exist(connection)
        if has_outdated and (obstacle := obstacle_to_rereading(crawl)):
            results[reread_flow.name] = obstacle
        elif has_outdated:
            parts.insert(0, reread_flow)
        for part in parts:
            try:
                results[part.name] = str(run_here(part, crawl) or "It was cancelled.")
            except Exception as error:  # noqa: BLE001 - It is raised below, after the other steps.
                results[part.name], has_failed = f"failed: {error}", True
        report_night(crawl, results)
        report_phrases(crawl)
    summary = "\n".join(f"{name}: {result}" for name, result in results.items())
    if has_failed:
        raise ThresherError(f"A nightly step failed.\n{summary}")
    return summary


def _index_phrases(crawl: Crawl) -> str:
    with crawl.database.lock(PHRASES_LOCK):
        promoted = promote(crawl)
        checked = back_index(crawl)
        score_promoted(crawl)
        removed = clean(crawl)
    return (
        f"Promoted {counted(promoted, 'phrase')}, checked {counted(checked, 'page')} "
        f"and removed {counted(removed, 'old candidate')}."
    )


def _logged(summary: str) -> str:
    get_run_logger().info(summary)
    return summary
