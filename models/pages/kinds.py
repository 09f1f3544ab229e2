"""The kinds of page that are exported."""

from typing import Literal, TypeAlias

PageKind: TypeAlias = Literal["document", "listing"]


def kind_of(*, is_listing: bool) -> PageKind:
    """A listing is mostly links to other pages, or teasers of them. A document is something to read."""
    return "listing" if is_listing else "document"
