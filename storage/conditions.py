"""Parts that many queries share. Constants are spelt out, so that the databases use their partial indexes."""

import time

from sqlalchemy import ColumnElement, bindparam, literal_column, select

from thresher.models.outcomes import State
from thresher.models.web.revisits import AT_ONCE
from thresher.storage.schema import features, pages, phrases, urls

WITH_FEATURES = pages.join(features, features.c.page == pages.c.number)
# A page that names a date to be unavailable after goes then, with no need of a run.
IS_SHOWN = pages.c.hidden.is_(None) & (
    pages.c.expires_at.is_(None) | (pages.c.expires_at > bindparam("now", callable_=time.time))
)
IS_LISTED = (phrases.c.score > 0) & ~phrases.c.is_fragment
IS_HUB_ENOUGH = pages.c.hub > literal_column("0.1")


def is_in(state: State) -> ColumnElement[bool]:
    """A test of a URL's state."""
    return urls.c.state == literal_column(f"'{state}'")


IS_TAKEN = is_in(State.QUEUED) | is_in(State.SELECTED)
IS_REVISIT = urls.c.due_at != AT_ONCE  # Of those that count toward the share.
HAS_WORKED = urls.c.revisit_every.is_not(None) | select(pages.c.number).where(pages.c.url_id == urls.c.id).exists()
