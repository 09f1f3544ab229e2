"""The deployments that `thresher serve` runs for each crawl."""

import asyncio
import re
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.types.entrypoint import EntrypointType

from thresher.flows.crawl import crawl_flow
from thresher.flows.naming import deployment_name
from thresher.flows.nightly import archive_flow, nightly_flow, phrases_flow, reread_flow, retrain_flow
from thresher.flows.registry import own_deployment, upgrade_deployments
from thresher.flows.round import round_flow
from thresher.flows.schedules import schedules_of
from thresher.models.errors import ThresherError
from thresher.storage.crawl import Crawl

_FLOWS: list[Flow[..., Any]] = [
    crawl_flow,
    nightly_flow,
    round_flow,
    retrain_flow,
    phrases_flow,
    archive_flow,
    reread_flow,
]
_SCHEDULE_SETTINGS = {crawl_flow.name: "crawl_schedule", nightly_flow.name: "nightly_schedule"}
# A nightly run waits for the last. A crawl that overlaps another finds its lock taken, and is cancelled.
_LIMITS = {nightly_flow.name: ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.ENQUEUE)}
_POLL_SECONDS = 3
_FAILURES_AT_ONCE = 20
_PREFECTS_PREFIX = re.compile(r"^Flow run encountered an exception: (ThresherError: )?")


def check_servable(crawls: Sequence[Crawl]) -> None:
    """Refuse bad schedules, and crawls that would get the same deployments. This needs no server."""
    first: dict[str, Crawl] = {}
    for crawl in crawls:
        for setting in _SCHEDULE_SETTINGS.values():
            schedules_of(crawl, setting)
        if (other := first.setdefault(deployment_name(crawl, crawl_flow.name), crawl)) is not crawl:
            raise ThresherError(
                f"{other.folder} and {crawl.folder} have the same name and id, so Prefect cannot tell them apart. "
                "If one is a copy, delete the `id` line in its crawl.toml, and it gets an id of its own."
            )


def serve_deployments(
    crawls: Sequence[Crawl], *, on_ready: Callable[[], None], on_failure: Callable[[str], None]
) -> None:
    """Run the crawls' flow runs as they fall due, each in a process of its own, until Ctrl-C or SIGTERM."""
    runner = Runner(name="thresher", query_seconds=_POLL_SECONDS, pause_on_shutdown=True, limit=None)
    with get_client(sync_client=True) as client:
        upgrade_deployments(client)
        deployments = [_deployment(client, flow, crawl) for crawl in crawls for flow in _FLOWS]
    ids: list[Any] = [runner.add_deployment(deployment) for deployment in deployments]

    async def serve() -> None:
        reporting = asyncio.create_task(_report_failures(ids, on_failure))
        await runner.start()
        reporting.cancel()

    # As on SIGTERM, the runner then stops its runs and waits for them. KeyboardInterrupt would abandon them.
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    on_ready()
    asyncio.run(serve())


def _deployment(client: SyncPrefectClient, flow: Flow[..., Any], crawl: Crawl) -> RunnerDeployment:
    stored = own_deployment(client, flow, crawl)
    schedules: list[Schedule] = []
    if setting := _SCHEDULE_SETTINGS.get(flow.name):
        is_paused = stored and stored.schedules and not any(schedule.active for schedule in stored.schedules)
        schedules = schedules_of(crawl, setting, is_active=not is_paused)
    return RunnerDeployment.from_flow(
        flow,
        name=stored.name if stored else deployment_name(crawl, flow.name),
        parameters={"folder": str(crawl.folder)},
        schedules=schedules,
        concurrency_limit=_LIMITS.get(flow.name),
        entrypoint_type=EntrypointType.MODULE_PATH,
        paused=False,
    )


async def _report_failures(deployments: list[UUID], on_failure: Callable[[str], None]) -> None:
    since = datetime.now(UTC)
    failed = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": deployments}, "state": {"type": {"any_": ["FAILED", "CRASHED"]}}}
    )
    async with get_client() as client:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(httpx.HTTPError):  # The runner waits for the server too.
                latest = await client.read_flow_runs(
                    flow_run_filter=failed, sort=FlowRunSort.END_TIME_DESC, limit=_FAILURES_AT_ONCE
                )
                new = [(run.name, run.state) for run in reversed(latest) if run.state and run.state.timestamp > since]
                for name, state in new:
                    since = max(since, state.timestamp)
                    on_failure(f"{name} failed: {_PREFECTS_PREFIX.sub('', state.message or '')}")
