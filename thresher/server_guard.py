"""Keep web pages away from a Prefect server.

Listening on loopback is not enough, since the user's browser is on loopback too and any page can make it send requests.
Whoever can write to the API can run code, because a run executes its deployment's steps.
"""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Nobody can point these at a server of their own, as DNS rebinding needs. The port is free, for SSH tunnels.
_LOOPBACK_NAMES = {"127.0.0.1", "localhost", "[::1]"}
_NO_EMBEDDING = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """ASGI middleware that admits programs and the server's own UI. Programs may also call it by one of `names`."""

    def __init__(self, app: ASGIApp, names: Iterable[str] = ()) -> None:
        self._app, self._names = app, _LOOPBACK_NAMES | set(names)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request with 403, or pass it on."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_NO_EMBEDDING)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            app = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host)
        if name not in self._names:
            return "This server answers only as 127.0.0.1 or localhost. From another machine, use an SSH tunnel."
        # Browsers send Origin with every WebSocket, and with every method but GET and HEAD.
        has_foreign_origin = "origin" in headers and not (
            name in _LOOPBACK_NAMES and headers["origin"] == f"http://{host}"
        )
        # An image or a script is fetched with no Origin, but with Sec-Fetch-Site. "none" is the address bar.
        is_from_another_page = headers.get("sec-fetch-site", "none") not in {"none", "same-origin"}
        is_link_to_ui = headers.get("sec-fetch-dest") == "document" and not scope["path"].startswith("/api")
        if has_foreign_origin or (is_from_another_page and not is_link_to_ui):
            return "This server takes no requests from other web pages."
        return None
