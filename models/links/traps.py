"""Hold back series of pages that may have no end, however relevant they look.

A calendar or a generated site shows as a chain: page after page on one host, each leading to more of
the same pattern or to nothing but new URLs. Real sites lead back to pages that are already known.
"""

import numpy as np

from thresher.models.arrays import Booleans, Floats

# Index, section, page is an ordinary site. A chain this long is suspect.
SUSPECT_CHAIN = 2
# A page leads only to new URLs if this share of its links on the same host were unknown.
NEW_SHARE = 0.7
# What the suspect chains of one host may take of the crawl before they make way, and the fewest pages for that.
_SHARE, _FEWEST_PAGES = 0.04, 5
# A held link still ranks above hopeless ones, so a real series is crawled to its end when nothing good waits.
_HELD_PRIORITY = 0.02
# A listing's further pages mostly do end, and each brings entries that are not held.
_HELD_PAGINATION = 0.2


def hold_back(
    priority: Floats, chain: Floats, fetched_in_series: Floats, *, continues: Floats, crawl_size: int
) -> Floats:
    """Lower the priority of suspect links, keeping their order, on hosts whose chains have had their share."""
    is_held: Booleans = (chain >= SUSPECT_CHAIN) & (fetched_in_series >= max(_SHARE * crawl_size, _FEWEST_PAGES))
    highest = np.where(continues, _HELD_PAGINATION, _HELD_PRIORITY)
    return np.where(is_held, np.minimum(priority, highest * (0.9 + 0.1 * priority)), priority)
