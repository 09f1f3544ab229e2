"""Read the head of a response as browsers do.

http.client takes any 1xx but 100 for the answer, refuses more than 100 fields, and drops every field that follows a
malformed one.
"""

import re
from http.client import HTTPException, HTTPMessage, HTTPResponse, UnknownProtocol

from thresher.models import limits

_FIELD_NAME = re.compile(r"[!-9;-~]+")


class HeadTooLargeError(HTTPException):
    """The head of a response is past a limit."""


class LenientResponse(HTTPResponse):
    """http.client's response, with its own reading of the body."""

    _bytes_left = limits.HEAD_BYTES

    def begin(self) -> None:
        """Read the final status and its fields, and find how the body is framed (RFC 9112 section 6.3)."""
        version, self.status, reason = self._read_status()
        if not version.startswith("HTTP/1."):
            raise UnknownProtocol(version)
        self.version, self.reason = 10 if version == "HTTP/1.0" else 11, reason.strip().replace("\r", " ")
        self.headers = self.msg = HTTPMessage()
        for name, value in self._read_fields():
            self.headers.set_raw(name, value)
        has_body = self.status not in {204, 304}
        self.chunked = has_body and self.headers.get("transfer-encoding", "").lower() == "chunked"
        self.chunk_left = None
        length = self.headers.get("content-length", "")
        self.length = 0 if not has_body else int(length) if length.isdecimal() and not self.chunked else None
        self.will_close = self._check_close() or (self.length is None and not self.chunked)  # type: ignore[attr-defined]

    def _read_status(self) -> tuple[str, int, str]:
        """The first status that is not interim (RFC 9110 section 15.2). The answer to CONNECT is read by this too."""
        for _ in range(limits.INTERIM_RESPONSES + 1):
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= 200:
                return version, status, reason
            self._read_fields()
        raise HeadTooLargeError(f"more than {limits.INTERIM_RESPONSES} interim responses")

    def _read_fields(self) -> list[tuple[str, str]]:
        """The fields up to the empty line. A line that is no field is left out."""
        lines: list[list[str]] = []
        while (raw := self.fp.readline(self._bytes_left + 1)) not in {b"\r\n", b"\n", b""}:
            self._bytes_left -= len(raw)
            if self._bytes_left < 0:
                raise HeadTooLargeError(f"more than {limits.HEAD_BYTES:,} bytes of headers")
            line = raw.replace(b"\r", b" ").strip().decode("latin-1")
            if lines and raw[0] in b" \t":  # A folded value (RFC 9112 section 5.2).
                lines[-1].append(line)
            else:
                lines.append([line])
        fields = []
        for parts in lines:
            name, colon, value = " ".join(parts).partition(":")
            if colon and _FIELD_NAME.fullmatch(name := name.rstrip(" \t")):
                fields.append((name, value.strip(" \t")))
        return fields
