"""Serve the deployments of some crawls until the process is stopped."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from thresher.creation import prepare_crawl
from thresher.models.setting_values import without_password
from thresher.server import home, prefect_server
from thresher.storage.crawl import open_crawl
from thresher.storage.folder import read_settings
from thresher.terminal import say


def serve_crawls(folders: list[Path], port: int) -> None:
    """Register each crawl's deployments, and run what is scheduled or retried."""
    crawls = []
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        if not read_settings(folder).id:  # A crawl.toml that was written by hand.
            prepare_crawl(folder, {})
        with open_crawl(folder) as crawl:
            crawls.append(crawl)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
    with suppress(KeyboardInterrupt), prefect_server(ui_port=port) as server:
        from thresher.flows.deployments import check_servable, serve_deployments

        check_servable(crawls)
        server.wait()
        # Each run is a new Python that imports from its working folder first, so that must hold no tasks.py.
        (neutral := home() / "runs").mkdir(parents=True, exist_ok=True)
        os.chdir(neutral)
        for crawl in crawls:
            say(f"{crawl.name}: crawl {crawl.settings.crawl_schedule!r}, nightly {crawl.settings.nightly_schedule!r}")
        ready = f"The Prefect UI is at {without_password(server.url).removesuffix('/api')}. Ctrl-C stops the schedules."
        serve_deployments(crawls, on_ready=lambda: say(ready), on_failure=say)
