"""Thresher, a focused web crawler.

    summary = thresher.crawl("owls", topic="owls", seeds=["https://example.org/"], max_pages=200)
    for page in thresher.pages("owls"):
        print(page.url, page.relevance)

Each name is imported when it is first used. No submodule may have one of these names: importing it would replace it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thresher.actions import crawl, mark, nightly, reread, rerun
    from thresher.importing import ImportSummary, import_files
    from thresher.models.errors import ThresherError
    from thresher.models.reader import RereadSummary
    from thresher.models.relevance.own_scorer import FetchedPage
    from thresher.queries import Hit, Summary, pages, phrases, search, status, trends
    from thresher.storage.views.documents import ExportedPage
    from thresher.storage.views.phrase_lists import PhraseLine, Trending, TrendLine

__all__ = [
    "ExportedPage",
    "FetchedPage",
    "Hit",
    "ImportSummary",
    "PhraseLine",
    "RereadSummary",
    "Summary",
    "ThresherError",
    "TrendLine",
    "Trending",
    "crawl",
    "import_files",
    "mark",
    "nightly",
    "pages",
    "phrases",
    "reread",
    "rerun",
    "search",
    "status",
    "trends",
]
_NAMES_BY_MODULE = {
    "actions": ("crawl", "mark", "nightly", "reread", "rerun"),
    "importing": ("ImportSummary", "import_files"),
    "models.errors": ("ThresherError",),
    "models.reader": ("RereadSummary",),
    "models.relevance.own_scorer": ("FetchedPage",),
    "queries": ("Hit", "Summary", "pages", "phrases", "search", "status", "trends"),
    "storage.views.documents": ("ExportedPage",),
    "storage.views.phrase_lists": ("PhraseLine", "Trending", "TrendLine"),
}

if not TYPE_CHECKING:  # A type checker would take this to mean that any name exists.

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"thresher.{module}"), name)
        raise AttributeError(f"module 'thresher' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
