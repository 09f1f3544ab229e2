"""What counts as one site."""

import re
from functools import lru_cache

from tldextract import TLDExtract

from thresher.models.web.urls import host_of, path_of

# The bundled list, so that nothing is downloaded. Its private section tells a hosting service's blogs apart.
_split_host = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
_FEED_SEGMENT = re.compile(r"(?:feeds?|rss2?|atom|data|posts|default|index)(?:\.\w+)?|.*\.(?:xml|rss|rdf|atom)")
# Feeds of a section, a date or one post's comments.
_SECTION_SEGMENT = re.compile(r"\d+|tags?|categor(?:y|ies)|topics?|comments?|search|sections?")


@lru_cache(maxsize=100_000)
def site_of_host(host: str) -> str:
    """The registered domain, or the host itself if it is an IP address."""
    parts = _split_host(host)
    if parts.ipv4 or parts.ipv6:
        return host
    return parts.top_domain_under_public_suffix or ".".join(host.split(".")[-2:])


def site_of_page(url: str, feed: str | None) -> str:
    """The page's site. A blog with its own feed under a shared host, such as host/alice, is one."""
    site = site_of_host(host_of(url))
    if not feed or host_of(feed) != host_of(url):
        return site
    owner = [segment for segment in path_of(feed).split("/") if segment and not _FEED_SEGMENT.fullmatch(segment)]
    if not 1 <= len(owner) <= 2 or any(map(_SECTION_SEGMENT.fullmatch, owner)):
        return site
    return "/".join([site, *owner]) if path_of(url).split("/")[1 : len(owner) + 1] == owner else site


def belongs_to(url: str, site: str) -> bool:
    """Whether a URL is under a site, given as a domain or a host, with or without a path."""
    domain, _, folder = site.partition("/")
    if not f".{host_of(url)}".endswith(f".{domain}"):
        return False
    return not folder or f"{path_of(url)}/".startswith(f"/{folder}/")
