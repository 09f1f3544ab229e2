"""What a site allows: robots.txt (RFC 9309), and the directives of single pages."""

import re
from typing import Self

from protego import Protego
from w3lib.encoding import html_to_unicode

from models import limits
from models.web.urls import resolve

PRODUCT_TOKEN = "thresher"
# RFC 9309 section 2.4.
ROBOTS_LIFETIME = 24 * 3_600
_ADDRESSED = re.compile(r"\s*(?!unavailable_after|max-)([\w-]+)\s*:(.*)", re.DOTALL)


class Robots:
    """The rules of one robots.txt, as they apply to one crawler."""

    def __init__(self, text: str, *, agent: str = PRODUCT_TOKEN) -> None:
        self.text = text
        self._agent = agent
        self._rules = Protego.parse(text)

    @classmethod
    def from_bytes(cls, body: bytes, *, agent: str = PRODUCT_TOKEN) -> Self:
        """Read a response's body. A line cut by the size limit is dropped, as it could allow too much."""
        if len(body) > limits.ROBOTS_BYTES:
            body = body[: limits.ROBOTS_BYTES].rpartition(b"\n")[0]
        return cls(html_to_unicode("text/plain; charset=utf-8", body)[1], agent=agent)

    def allows(self, url: str) -> bool:
        """Whether the URL may be fetched."""
        return self._rules.can_fetch(url, self._agent)

    @property
    def crawl_delay(self) -> float:
        """The seconds that the site wants between requests."""
        return self._rules.crawl_delay(self._agent) or 0.0

    def sitemaps(self, origin: str) -> list[str]:
        """The sitemaps that the file announces."""
        return [url for line in self._rules.sitemaps if (url := resolve(line, origin))]


def page_directives(value: str) -> set[str]:
    """The directives for this crawler in one robots meta tag or X-Robots-Tag header."""
    value = value.lower()
    if addressed := _ADDRESSED.match(value):
        value = addressed[2] if addressed[1] == PRODUCT_TOKEN else ""
    directives = set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", value)))
    return directives | {"noindex", "nofollow"} if "none" in directives else directives
