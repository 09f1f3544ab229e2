"""Serve the demo's web on loopback."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from thresher.demo.web import DemoPage, render


@contextmanager
def serving(pages: list[DemoPage]) -> Iterator[list[str]]:
    """Give each site a server, and yield their origins."""
    by_address = {(page.site, page.path): page for page in pages}
    by_title = {(page.site, page.title): page for page in pages}
    origins: list[str] = []

    def handler_of(site: int) -> type[BaseHTTPRequestHandler]:
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                page = by_address.get((site, self.path))
                body = render(page, origins, by_title) if page else b""
                self.send_response(HTTPStatus.OK if page else HTTPStatus.NOT_FOUND)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                """Stay quiet."""

        return Handler

    with ExitStack() as stack:
        for site in range(1 + max(page.site for page in pages)):
            server = stack.enter_context(ThreadingHTTPServer((_address(site), 0), handler_of(site)))
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
            origins.append(f"http://{server.server_address[0]!s}:{server.server_port}")
        yield origins


def _address(site: int) -> str:
    """An address of the site's own. macOS has only the first, and there the sites differ by port alone."""
    try:
        socket.create_server((f"127.0.0.{site + 1}", 0)).close()
    except OSError:
        return "127.0.0.1"
    return f"127.0.0.{site + 1}"
