from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresher.models.web.directives import Directives, read_directives

JUNE = datetime(2030, 6, 25, 15, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("googlebot: nofollow, thresher: noindex", Directives(noindex=True)),
        ("Thresher: nofollow, otherbot: noindex, nosnippet", Directives(nofollow=True)),
        ("otherbot: noindex, nofollow", Directives()),
        ("NOINDEX, otherbot: nofollow", Directives(noindex=True)),
        ("max-image-preview: none, max-snippet:-1 nofollow", Directives(nofollow=True)),
        ("none", Directives(noindex=True, nofollow=True)),
        ("unavailable_after: 2030-06-25T17:00:00+02:00", Directives(expires_at=JUNE)),
        ("unavailable_after: Tuesday, 25-Jun-30 15:00:00 GMT, nofollow", Directives(nofollow=True, expires_at=JUNE)),
        ("thresher: unavailable_after: June 25, 2030 15:00 UTC", Directives(expires_at=JUNE)),
        ("otherbot: unavailable_after: 25 Jun 2030 15:00:00 GMT", Directives()),
        ("unavailable_after: never, noindex", Directives(noindex=True)),
    ],
)
def test_directives_bind_those_that_they_name(value, expected):
    assert read_directives([value]) == expected


@given(st.text(), st.text("0123456789:-+ TZ"))
def test_no_other_tag_lifts_a_noindex(other, date):
    assert read_directives([other, "noindex", f"unavailable_after: {date}"]).noindex
