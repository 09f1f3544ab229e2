"""What a site allows in its robots.txt (RFC 9309)."""

import re
from typing import Self

from protego import Protego
from w3lib.encoding import html_to_unicode

from thresher.models import limits
from thresher.models.web.urls import resolve

ROBOT_NAME = "thresher"
# RFC 9309 section 2.4.
ROBOTS_LIFETIME = 24 * 3_600
_AGENT_LINE = re.compile(
    r"(?:^|(?<=\r))[ \t]*user[- ]?agent[ \t]*:[ \t]*(\*(?![^\s#])|[a-z_-]*)[^\r\n]*", re.IGNORECASE | re.MULTILINE
)


class Robots:
    """The rules of one robots.txt, as they apply to one crawler."""

    def __init__(self, text: str, *, agent: str = ROBOT_NAME) -> None:
        self.text = text
        self._rules = Protego.parse(_AGENT_LINE.sub(lambda line: _group_name(line[1], agent), text))

    @classmethod
    def from_bytes(cls, body: bytes, *, agent: str = ROBOT_NAME) -> Self:
        """Read a response's body. A line cut by the size limit is dropped, as it could allow too much."""
        if len(body) > limits.ROBOTS_BYTES:
            body = body[: limits.ROBOTS_BYTES].rpartition(b"\n")[0]
        return cls(html_to_unicode("text/plain; charset=utf-8", body)[1].lstrip("\ufffd"), agent=agent)

    def allows(self, url: str) -> bool:
        """Whether the URL may be fetched."""
        return self._rules.can_fetch(url, ROBOT_NAME)

    @property
    def crawl_delay(self) -> float:
        """The seconds that the site wants between requests."""
        return self._rules.crawl_delay(ROBOT_NAME) or 0.0

    def sitemaps(self, origin: str) -> list[str]:
        """The sitemaps that the file announces."""
        return [url for line in self._rules.sitemaps if (url := resolve(line, origin))]


def _group_name(product: str, agent: str) -> str:
    """Section 2.2.1 matches whole product tokens, so "Thresher/2.0" names us and "thresh" does not. Protego differs."""
    return f"User-agent: {'*' if product == '*' else ROBOT_NAME if product.lower() == agent.lower() else 'other'}"
