"""The nightly flows. Each can run beside a crawl, and each can be run again at no cost."""

from prefect import flow, get_run_logger

from thresher.flows.launch import run_here
from thresher.flows.naming import run_name
from thresher.models.errors import ThresherError
from thresher.models.text.counting import counted
from thresher.storage.crawl import PHRASES_LOCK, RETRAIN_LOCK, open_crawl
from thresher.tasks.artifacts import report_night, report_phrases
from thresher.tasks.nightly.archive import archive
from thresher.tasks.nightly.back_index import back_index
from thresher.tasks.nightly.promote import clean, promote
from thresher.tasks.nightly.retrain import rescore_pages, retrain
from thresher.tasks.nightly.score_phrases import score_promoted


@flow(name="phrases", flow_run_name=run_name("phrases"), persist_result=False)
def phrases_flow(folder: str) -> str:
    """Promote the candidates that have spread, back-index them, and clean out the old ones."""
    with open_crawl(folder) as crawl, crawl.database.lock(PHRASES_LOCK):
        promoted = promote(crawl)
        checked = back_index(crawl)
        score_promoted(crawl)
        removed = clean(crawl)
    return _logged(
        f"Promoted {counted(promoted, 'phrase')}, checked {counted(checked, 'page')} "
        f"and removed {counted(removed, 'old candidate')}."
    )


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
    """Run all three. Phrases go first, so that tonight's vectors know them; one failing does not stop the others."""
    results, has_failed = {}, False
    with open_crawl(folder) as crawl:
        for part in phrases_flow, retrain_flow, archive_flow:
            try:
                results[part.name] = run_here(part, crawl) or "It was cancelled."
            except Exception as error:  # noqa: BLE001 - It is raised below, after the other steps.
                results[part.name], has_failed = f"failed: {error}", True
        report_night(crawl, results)
        report_phrases(crawl)
    summary = "\n".join(f"{name}: {result}" for name, result in results.items())
    if has_failed:
        raise ThresherError(f"A nightly step failed.\n{summary}")
    return summary


def _logged(summary: str) -> str:
    get_run_logger().info(summary)
    return summary
