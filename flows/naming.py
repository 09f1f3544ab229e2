"""The names of flow runs and deployments, and their parameters."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect.runtime import flow_run

from thresher.models.settings import RunLimits
from thresher.storage.crawl import Crawl


def run_name(what: str) -> Callable[[], str]:
    """Name a flow run by its crawl, as in "birds round 12". `what` may refer to the run's parameters."""
    return lambda: f"{crawl_label(flow_run.parameters['folder'])} {what.format(**flow_run.parameters)}"


def crawl_label(folder: Path | str) -> str:
    """A crawl's name without the characters that Prefect refuses."""
    return Path(folder).name.translate(dict.fromkeys(map(ord, "/%&><{}"), "-"))


def deployment_name(crawl: Crawl, flow: str) -> str:
    """Such as "birds-nightly-1f3a9c20". The UI lists deployments by name alone."""
    return f"{crawl_label(crawl.folder)}-{flow}-{crawl.settings.id}"


def flags_of(limits: RunLimits | None) -> dict[str, Any]:
    """The limits that a run was given."""
    return limits.model_dump(exclude_none=True) if limits else {}
