"""Find a crawl's deployments on the server, and bring those that release 0.1.0 stored up to date."""

from contextlib import suppress
from itertools import count
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound

from thresher.flows.naming import crawl_label, deployment_name
from thresher.storage.crawl import Crawl

# The name in deployments/prefect.yaml.
_SHARED = "thresher"
_OLD_ENTRYPOINTS = {
    "crawl": "flows.crawl.crawl_flow",
    "round": "flows.round.round_flow",
    **{name: f"flows.nightly.{name}_flow" for name in ("nightly", "retrain", "phrases", "archive")},
}
_PAGE = 100


def own_deployment(client: SyncPrefectClient, flow: Flow[..., Any], crawl: Crawl) -> DeploymentResponse | None:
    """A crawl's deployment of a flow. Prefect cannot rename one, so that of 0.1.0 keeps its name and its runs."""
    old_name = f"{crawl_label(crawl.folder)}-{crawl.settings.id}"
    return _named(client, flow, deployment_name(crawl, flow.name)) or _named(client, flow, old_name)


def deployment_for(flow: Flow[..., Any], crawl: Crawl) -> UUID:
    """The deployment for a flow run in this process, made if need be."""
    with get_client(sync_client=True) as client:
        upgrade_deployments(client)
        if own := own_deployment(client, flow, crawl):
            return own.id
        if (shared := _named(client, flow, _SHARED)) and not shared.global_concurrency_limit:
            return shared.id
        # `thresher serve` takes this deployment over, and can then retry runs from before it started.
        return client.create_deployment(
            client.create_flow(flow),
            deployment_name(crawl, flow.name),
            entrypoint=f"{flow.fn.__module__}.{flow.fn.__name__}",
            enforce_parameter_schema=False,
        )


def upgrade_deployments(client: SyncPrefectClient) -> None:
    """Give the deployments of 0.1.0, for any crawl, today's entrypoints and parameters."""
    of_our_flows = FlowFilter(name=FlowFilterName(any_=list(_OLD_ENTRYPOINTS)))
    for offset in count(0, _PAGE):
        page = client.read_deployments(flow_filter=of_our_flows, limit=_PAGE, offset=offset)
        for old in filter(_is_old, page):
            flow = resolve_name(entrypoint := f"thresher.{old.entrypoint}")
            changes = {"entrypoint": entrypoint, "parameter_openapi_schema": flow.parameters.model_dump_for_openapi()}
            if flow.name == "crawl":  # The crawl's lock does this job, and a killed run does not keep it.
                changes["concurrency_limit"] = None
            client.update_deployment(old.id, DeploymentUpdate(**changes))
        if len(page) < _PAGE:
            return


def _is_old(deployment: DeploymentResponse) -> bool:
    # Another program on the server may have a flows/crawl.py too. A plain crawl stored its round with no parameters.
    has_our_shape = "folder" in deployment.parameters or (
        deployment.entrypoint == _OLD_ENTRYPOINTS["round"] and not deployment.enforce_parameter_schema
    )
    return has_our_shape and deployment.entrypoint in _OLD_ENTRYPOINTS.values()


def _named(client: SyncPrefectClient, flow: Flow[..., Any], name: str) -> DeploymentResponse | None:
    with suppress(ObjectNotFound):
        return client.read_deployment_by_name(f"{flow.name}/{name}")
    return None
