"""The user's own scorer: a function from a batch of pages to their relevance."""

import inspect
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self, SupportsFloat, TypeAlias

from thresher.models.errors import ThresherError
from thresher.models.pages.kinds import PageKind

# Given in place of a function, this takes a crawl back to its topic.
BUILT_IN = "built-in"


@dataclass(frozen=True, slots=True, kw_only=True)
class FetchedPage:
    """A page to be scored. The fields are as in an export."""

    url: str
    title: str
    text: str
    keywords: list[str]
    language: str
    published: datetime | None
    fetched_at: datetime
    site: str
    kind: PageKind = "document"
    author: str = ""
    markdown: str = ""


ScoreFunction: TypeAlias = Callable[[list[FetchedPage]], Iterable[SupportsFloat]]


@dataclass(frozen=True, slots=True, kw_only=True)
class OwnScorer:
    """A crawl stores only the name, as a label. The function is there only if this run's caller gave it."""

    name: str
    function: ScoreFunction | None = None
    rescores: bool = False  # It is to score the stored pages again, although its name is the same.

    @classmethod
    def of(cls, function: object, *, rescores: bool = False) -> Self:
        """Name a function, a partial or an object that can be called."""
        if not callable(function):
            raise ThresherError(f"The scorer must be a function, and {reprlib.repr(function)} is not one.")
        if inspect.iscoroutinefunction(function):
            raise ThresherError("The scorer must be a plain function. It can call asyncio.run on an async one.")
        named = getattr(function, "func", function)
        named = named if hasattr(named, "__qualname__") else type(named)
        return cls(name=f"{named.__module__}:{named.__qualname__}", function=function, rescores=rescores)

    def require_function(self) -> ScoreFunction:
        """The function. Without it nothing may be scored, since the built-in scores are on another scale."""
        if self.function is None:
            raise ThresherError(
                f"This crawl has its own scorer ({self.name}), and this run was not given it. "
                f"Pass it with --scorer or scorer=, or pass {BUILT_IN!r} to score all pages by the topic again."
            )
        return self.function

    def predict(self, pages: Sequence[FetchedPage]) -> list[float]:
        """The relevance of each page, from 0 to 1."""
        function = self.require_function()
        if not pages:
            return []
        try:
            result = _plain(function(list(pages)))
            is_ordered = isinstance(result, Iterable) and not isinstance(result, str | bytes | Mapping | Set)
            values = list(map(_plain, result)) if is_ordered else None
        except (Exception, SystemExit) as error:
            raise ThresherError(f"The scorer {self.name} raised {type(error).__name__}: {error}") from error
        if values is None or len(values) != len(pages):
            got = reprlib.repr(result) if values is None else f"a list of {len(values):,}"
            raise ThresherError(
                f"The scorer {self.name} returned {got} for a batch of {len(pages):,}. "
                "It must return one number for each page, in order."
            )
        for page, value in zip(pages, values, strict=True):
            if not (isinstance(value, SupportsFloat) and 0 <= float(value) <= 1):
                raise ThresherError(
                    f"The scorer {self.name} returned {reprlib.repr(value)} for {page.url}. "
                    "A relevance is a number from 0 to 1."
                )
        return [float(value) for value in values]


def _plain(value: Any) -> Any:
    """Python's own form of an array, a series, a tensor or one of their scalars."""
    return value.tolist() if hasattr(value, "tolist") else value
