"""What a listing says about its entries, its further pages and its feed."""

import numpy as np

from thresher.models.arrays import Booleans, Floats
from thresher.models.links.clusters import listing_of
from thresher.models.links.evidence import NAVIGATION_WEIGHT
from thresher.models.links.visits import Visits
from thresher.models.parsing.document import Kind

# On a listing with teasers, any other link is this much a part of the list.
_ASIDE = 0.25


def continuations(visits: Visits) -> Booleans:
    """Which links lead from a listing to another of its pages, or to its feed."""
    continues = np.zeros(len(visits.links), bool)
    for page in np.flatnonzero(visits.is_listing).tolist():
        own, start = listing_of(visits.urls.rows[page].url), np.searchsorted(visits.sources, page)
        urls = visits.outlinks[page].urls
        continues[start : start + len(urls)] = [url.startswith(own) and listing_of(url) == own for url in urls]
    return continues


def listing_evidence(visits: Visits, continues: Booleans) -> dict[str, Floats]:
    """What each link inherits from a listing. A further page keeps the name of the page that it continues."""
    links, sources, own = visits.links, visits.sources, visits.urls.field
    is_aside = (visits.count_links(links["is_entry"]) > 0)[sources] & ~links["is_entry"]
    weight = np.where(links["navigation"], NAVIGATION_WEIGHT, 1) * np.where(is_aside, _ASIDE, 1)
    share = np.where(continues, 1, weight) * visits.is_listing[sources]
    return {
        "is_entry": links["is_entry"],
        "continues": continues * 1.0,
        "more_pages": continues * np.sign(visits.count_links(continues & (links["kind"] == Kind.PAGE)))[sources],
        **{
            name: share * np.maximum(value, own("continues") * own(name))[sources]
            for name, value in zip(("listed_terms", "listed_cosine"), visits.naming, strict=True)
        },
    }
