"""Read the headers that bear on a body: Content-Type, Link and Refresh."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_QUOTED = r'"(?:[^"\\]|\\.)*+"?'
_LIST_ITEM = re.compile(rf'(?:[^",]|{_QUOTED})++')
_TOKEN = r"[\w!#$%&'*+.^`|~-]++"  # noqa: S105 - The name is RFC 9110's.
_MEDIA_TYPE = re.compile(rf"\s*({_TOKEN}/{_TOKEN})(?:[\s;]|$)")
_PARAMETER = re.compile(rf";\s*+({_TOKEN})\s*+=\s*+({_QUOTED}|[^;,\s]*)")
_LINK = re.compile(rf'<([^<>]*+)>((?:[^",<]|{_QUOTED})*+)')
_REFRESH = re.compile(
    r"""\s*+(?=[\d.])(\d*+)[\d.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:'([^']*)|"([^"]*)|(.*))""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


class Refresh(NamedTuple):
    """An instruction to load another address."""

    seconds: float
    address: str  # As written.


def content_type_of(values: str) -> str:
    """One type with its charset, from all of a response's Content-Type values, joined by commas.

    As in the Fetch standard's "extract a MIME type", the last valid one wins, and keeps the charset of an earlier one
    of the same type. With no valid one the result is empty, and the body is left to say what it is.
    """
    essence = charset = ""
    for value in _LIST_ITEM.findall(values.lower()):
        if (match := _MEDIA_TYPE.match(value)) and match[1] != "*/*":
            charset = _parameter(value, "charset") or (charset if match[1] == essence else "")
            essence = match[1]
    return f"{essence}; charset={charset}" if charset else essence


def linked(values: str, relation: str) -> Iterator[str]:
    """The addresses that a Link header gives for a relation (RFC 8288 section 3)."""
    for address, parameters in _LINK.findall(values):
        # With an anchor, the link is said of another resource.
        if relation in _parameter(parameters, "rel").lower().split() and not _parameter(parameters, "anchor"):
            yield address


def read_refresh(content: str) -> Refresh | None:
    """A Refresh header or meta tag, by HTML's "shared declarative refresh steps". None unless it names an address."""
    match = _REFRESH.match(content)
    address = match and (match[2] or match[3] or match[4] or "").strip()
    return Refresh(float(match[1] or 0), address) if match and address else None


def _parameter(parameters: str, name: str) -> str:
    return next((value.strip("\"'") for key, value in _PARAMETER.findall(parameters) if key.lower() == name), "")
