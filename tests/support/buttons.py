"""What the buttons of the Prefect UI send, and a site that keeps a crawl going until one is pressed."""

import os

import requests
from requests.adapters import HTTPAdapter, Retry

from tests.support.prose import prose, title_of
from tests.support.web import page

CANCEL = {"state": {"type": "CANCELLING", "name": "Cancelling"}, "force": True}
PAUSE = {
    "state": {
        "type": "PAUSED",
        "name": "Suspended",
        "state_details": {"pause_timeout": "2100-01-01T00:00:00Z", "pause_reschedule": True},
    },
    "force": True,
}
RETRY = {"state": {"type": "SCHEDULED", "name": "AwaitingRetry", "message": "Retry from the UI"}, "force": True}


def send(method, url, **options):
    """A request to a Prefect server. It answers 503 while its database is busy, and its own client tries again too."""
    again = Retry(status=10, connect=0, read=0, status_forcelist=[503], allowed_methods=None, backoff_factor=0.1)
    with requests.Session() as session:
        session.headers["Connection"] = "close"  # It drops the connection after a 503, without saying so.
        session.mount("http://", HTTPAdapter(max_retries=again))
        return session.request(method, url, timeout=60, **options)


def call(path, body=None, method="POST"):
    """A request to the tests' own server."""
    login = tuple(os.environ["PREFECT_API_AUTH_STRING"].split(":"))
    response = send(method, f"{os.environ['PREFECT_API_URL']}/{path}", json=body, auth=login)
    assert response.ok, response.text
    return response.json() if response.content else None


def press(button, flow_run):
    call(f"flow_runs/{flow_run}/set_state", button)


def state_of(flow_run):
    return call(f"flow_runs/{flow_run}", method="GET")["state"]


def rounds_of(flow_run):
    return call("flow_runs/filter", {"flow_runs": {"parent_flow_run_id": {"any_": [flow_run]}}})


def endless(site):
    """Returns the seed."""

    def route(seen):
        number = int(seen.path.strip("/") or 0)
        links = [(f"/{target}", title_of("birds", target)) for target in (2 * number + 1, 2 * number + 2)]
        return page(title_of("birds", number), prose("birds", number), links)

    site.otherwise = route
    return f"{site.origin}/"
