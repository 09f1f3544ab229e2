"""The deployments that `thresher serve` runs for each crawl."""

import asyncio
from collections.abc import Callable
from typing import Any

from prefect import Flow
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from thresher.flows.crawl import crawl_flow
from thresher.flows.naming import deployment_name
from thresher.flows.nightly import archive_flow, nightly_flow, phrases_flow, retrain_flow
from thresher.flows.round import round_flow
from thresher.flows.schedules import schedules_of
from thresher.storage.crawl import Crawl

_POLL_SECONDS = 3


def deployments_of(crawl: Crawl) -> list[RunnerDeployment]:
    """One for each flow. A scheduled crawl that would overlap the last is dropped; a nightly run never is."""

    def deploy(
        flow: Flow[..., Any], schedule_setting: str | None = None, overlap: ConcurrencyLimitStrategy | None = None
    ) -> RunnerDeployment:
        return RunnerDeployment.from_flow(
            flow,
            name=deployment_name(crawl),
            parameters={"folder": str(crawl.folder)},
            schedules=schedules_of(crawl, schedule_setting) if schedule_setting else [],
            concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=overlap) if overlap else None,
            entrypoint_type=EntrypointType.MODULE_PATH,
            paused=False,
        )

    return [
        deploy(crawl_flow, "crawl_schedule", ConcurrencyLimitStrategy.CANCEL_NEW),
        deploy(nightly_flow, "nightly_schedule", ConcurrencyLimitStrategy.ENQUEUE),
        deploy(round_flow),
        deploy(retrain_flow),
        deploy(phrases_flow),
        deploy(archive_flow),
    ]


def serve_deployments(deployments: list[RunnerDeployment], *, on_ready: Callable[[], None]) -> None:
    """Run the deployments' flow runs as they fall due, each in a process of its own, until interrupted."""
    runner = Runner(name="thresher", query_seconds=_POLL_SECONDS, pause_on_shutdown=True, limit=None)
    for deployment in deployments:
        runner.add_deployment(deployment)
    on_ready()
    asyncio.run(runner.start())
