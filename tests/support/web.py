"""Real HTTP servers on loopback, whose routes write raw bytes and so can misbehave in any way."""

import itertools
import select
import socket
import socketserver
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass


@dataclass
class Seen:
    path: str
    headers: dict
    started: float
    ended: float = 0.0
    cut_off: bool = False
    place: int = 0  # How many requests its connection had carried before.


def reply(body=b"", status="200 OK", kind="text/html; charset=utf-8", **headers):
    body = body.encode() if isinstance(body, str) else body
    fields = {"Content-Type": kind, "Content-Length": len(body)} | {
        name.replace("_", "-"): value for name, value in headers.items()
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"HTTP/1.1 {status}\r\n{head}\r\n".encode("latin-1") + body


def redirect(location, status="302 Found", body=b""):
    return reply(body, status, Location=location)


def page(title, text="", links=(), head=""):
    items = "".join(
        f'<li><a href="{href}">{anchor}</a></li>'
        for href, anchor in (link if isinstance(link, tuple) else (link, "more") for link in links)
    )
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>{head}</head>'
        f"<body><main><p>{text}</p><ul>{items}</ul></main>"
    )


def tls_for(authority, name):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


def trickle(start, pause=0.2):
    def route(_):
        yield start
        for _ in range(150):
            time.sleep(pause)
            yield b"x"

    return route


@dataclass
class Tunnel:
    """A proxy's route for CONNECT, to another site. With a pause, what that site sends comes a byte at a time."""

    site: "Site"
    pause: float = 0.0

    def carry(self, client):
        with socket.create_connection((self.site.host, self.site.port)) as server:
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            while True:
                source = select.select([client, server], [], [])[0][0]
                is_slow = self.pause and source is server
                if not (data := source.recv(1 if is_slow else 65_536)):
                    return
                time.sleep(self.pause if is_slow else 0)
                (client if source is server else server).sendall(data)


class Site(socketserver.ThreadingTCPServer):
    """A route is HTML, raw bytes, or a function of the request that returns either or yields chunks of bytes."""

    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, host, port=0, tls=None):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host, self.port = self.server_address[:2]
        self.origin = f"http{'s' * bool(tls)}://{f'[{host}]' if ':' in host else host}:{self.port}"
        self.routes, self.log = {}, []
        self.otherwise = reply("gone", "404 Not Found")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        return [seen.path for seen in self.log if seen.path != "/robots.txt"]

    def gaps(self):
        """The seconds between the starts of successive requests."""
        return [later - earlier for earlier, later in itertools.pairwise(sorted(seen.started for seen in self.log))]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        places = itertools.count()
        with suppress(OSError):
            while line := self.rfile.readline():
                pairs = (header.decode("latin-1").partition(":") for header in iter(self.rfile.readline, b"\r\n"))
                headers = {
                    name.lower(): value.strip() for name, _, value in itertools.takewhile(lambda pair: pair[0], pairs)
                }
                seen = Seen(line.decode("latin-1").split()[1], headers, time.time(), place=next(places))
                self.server.log.append(seen)
                if not self._answer(seen):
                    return

    def _answer(self, seen):
        missing = reply("", "404 Not Found") if seen.path == "/robots.txt" else self.server.otherwise
        route = self.server.routes.get(seen.path, missing)
        if isinstance(route, Tunnel):
            return route.carry(self.connection)
        answer = route(seen) if callable(route) else route
        answer = reply(answer) if isinstance(answer, str) else answer
        seen.ended, seen.cut_off = time.time(), True
        for chunk in [answer] if isinstance(answer, bytes) else answer:
            self.wfile.write(chunk)
        seen.cut_off = False
        return isinstance(answer, bytes)
