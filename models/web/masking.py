"""Take credentials out of a response before it is stored."""

import gzip
import io
import re
import zlib
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.parsing.content import decoded_body

_CREDENTIAL_HEADER = re.compile(
    r"cookie|authorization|authentication-info|x-auth|token|api-?key|secret|session|passw|jwt|[cx]srf", re.IGNORECASE
)
_MASKED_HEADER = "masked"
# A letter, since it means nothing in a URL, in markup or in robots.txt.
_MASK = b"x"
MASKED = re.compile("x{8,}")


@lru_cache(maxsize=1_024)
def carries_credential(header: str) -> bool:
    """Whether a response header, by its name, is never to be stored with its value."""
    return bool(_CREDENTIAL_HEADER.search(header))


def mask_text(text: str, secrets: Collection[bytes]) -> str:
    """Text with each secret overwritten."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret.decode("latin-1"), _MASK.decode() * len(secret))
    return text


def mask_response(response: Response, secrets: Collection[bytes], most_bytes: int) -> Response:
    """A response without credential headers' values, and with each secret overwritten wherever it is echoed.

    A body that cannot be searched in full, once inflated to `most_bytes`, is not kept. It could not be parsed either.
    """
    headers = tuple((name, _MASKED_HEADER if carries_credential(name) else value) for name, value in response.headers)
    if not secrets:
        return replace(response, headers=headers)
    ordered = sorted(secrets, key=len, reverse=True)
    head = "\n".join(f"{name}: {value}" for name, value in headers).encode("latin-1")
    if echoed := [secret for secret in ordered if secret in head]:
        headers = tuple((mask_text(name, echoed), mask_text(value, echoed)) for name, value in headers)
    response = replace(response, headers=headers, reason=mask_text(response.reason, ordered))
    if not response.truncated:
        try:
            return _mask_body(response, ordered, most_bytes)
        except PageError:
            if outcome_of_status(response.status) is Outcome.PAGE:
                raise
    return replace(response, body=b"", truncated=True)


def _mask_body(response: Response, secrets: list[bytes], most_bytes: int) -> Response:
    if not response.body:
        return response
    body = decoded_body(response, most_bytes)
    if body == response.body and "br" in response.header("content-encoding").lower():
        raise PageError(Outcome.BAD_RESPONSE, "the body is in Brotli, which was not asked for")
    if is_gzip_file := (len(body) <= most_bytes and body.startswith(b"\x1f\x8b")):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most_bytes + 1)
        except (OSError, EOFError, zlib.error):
            raise PageError(Outcome.BAD_RESPONSE, "the file is not valid gzip") from None
    if len(body) > most_bytes:
        raise PageError(Outcome.TOO_LARGE, f"more than {most_bytes:,} bytes once inflated")
    if not (echoed := [secret for secret in secrets if secret in body]):
        return response
    for secret in echoed:
        body = body.replace(secret, _MASK * len(secret))  # The same length, so the offsets in a PDF hold.
    body = gzip.compress(body, 1, mtime=0) if is_gzip_file else body
    headers = tuple(
        (name, str(len(body)) if name.lower() == "content-length" else value)
        for name, value in response.headers
        if name.lower() != "content-encoding"
    )
    return replace(response, headers=headers, body=body)
