"""The one gate that every URL passes: links, redirects, and the entries of feeds and sitemaps."""

import re
from collections import Counter
from dataclasses import dataclass

from thresher.models import limits
from thresher.models.outcomes import Outcome
from thresher.models.web.sites import belongs_to, site_of_host
from thresher.models.web.urls import host_of, is_file, path_of

_OTHER_FILE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|xbm|mp[34g]|mpeg|m4[av]|avi|mov|mkv|webm|wmv|ogg|wav|flac|au|zip|tar"
    r"|tgz|(?<!\.xml\.)(?<!\.txt\.)gz|z|bz2|xz|zst|7z|rar|exe|msi|dmg|iso|deb|rpm|apk|jar|whl|css|woff2?|ttf|otf|eot|e?ps"
    r"|dvi|docx?|xlsx?|pptx?|od[tsp]|epub|ipynb|swf)$",
    re.IGNORECASE,
)
# Real paths stay well inside these; relative links on a catch-all error page do not.
_MOST_SEGMENTS = 20
_MOST_REPEATS = 3
_MOST_PARAMETERS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """Where a crawl may go."""

    sites: frozenset[str] | None = None  # None for the whole web.
    include: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    forgotten: tuple[str, ...] = ()

    def refusal(self, url: str, *, is_seed: bool = False) -> Outcome | None:
        """Why a resolved URL may not be fetched, or None if it may."""
        if exclusion := self.exclusion(url, is_seed=is_seed):
            return exclusion
        if is_file(url):
            return Outcome.OUT_OF_SCOPE
        if is_seed:
            return None
        path = path_of(url)
        if _OTHER_FILE.search(path[-12:]) and "sitemap" not in path:
            return Outcome.UNSUPPORTED_TYPE
        return Outcome.TRAP if _repeats_itself(path) or url.count("&") > _MOST_PARAMETERS else None

    def exclusion(self, url: str, *, is_seed: bool = False) -> Outcome | None:
        """Why a URL's page may not be kept. Guesses from the look of a URL save requests, and have no say in this."""
        if len(url) > limits.URL_LENGTH:
            return Outcome.URL_TOO_LONG
        if any(belongs_to(url, site) for site in self.forgotten):
            return Outcome.FORGOTTEN
        if any(matches(pattern, url) for pattern in self.skip):
            return Outcome.OUT_OF_SCOPE
        if is_seed:
            return None
        if self.sites is not None and not is_file(url) and site_of_host(host_of(url)) not in self.sites:
            return Outcome.OUT_OF_SCOPE
        if self.include and not any(matches(pattern, url) for pattern in self.include):
            return Outcome.OUT_OF_SCOPE
        return None


def matches(pattern: str, url: str) -> bool:
    """Whether the URL contains the pattern, in which * stands for any text."""
    position = 0
    for part in pattern.split("*"):
        position = url.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


def _repeats_itself(path: str) -> bool:
    if path.count("/") < _MOST_REPEATS:
        return False
    segments = path.split("/")
    names = Counter(segment for segment in segments if segment and not segment.isdigit())
    return len(segments) > _MOST_SEGMENTS or max(names.values(), default=0) > _MOST_REPEATS
