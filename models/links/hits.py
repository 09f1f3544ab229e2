"""HITS hubs and authorities, weighted by relevance, over a bounded neighbourhood of the relevant pages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from thresher.models.arrays import Floats, Integers, find

HUB = 0.5
# The order of the best hubs settles within these.
_ITERATIONS = 5
# What a page outside the neighbourhood, most often one not fetched yet, is taken to be worth.
_UNKNOWN_RELEVANCE = 0.03
# A link on more than this share of a site's pages, of which there are enough to tell, is navigation.
_REPEATED_SHARE, _PAGES_TO_TELL = 0.6, 8
# A hub score is one half for a page that links to this many of the best authorities.
_HALF_HUB = 2.0


@dataclass(frozen=True, slots=True)
class LinkAnalysis:
    """Scores from 0 to 1."""

    hubs: Floats  # For each page that was given.
    targets: Integers  # Sorted ids,
    authorities: Floats  # and their scores.


def analyse_links(ids: Integers, outlinks: Sequence[Integers], relevance: Floats, sites: Sequence[str]) -> LinkAnalysis:
    """Run HITS on pages and the ids that they link to.

    authority(q) = sum of hub(p) over the pages p that link to q
    hub(p)       = sum of relevance(q) authority(q) over the pages q that p links to
    """
    sources = np.repeat(np.arange(len(ids)), [len(links) for links in outlinks])
    targets, columns = np.unique(np.concatenate(outlinks), return_inverse=True)
    _, site_of, site_sizes = np.unique(sites, return_inverse=True, return_counts=True)
    _, pair_of, repeats = np.unique(site_of[sources] * len(targets) + columns, return_inverse=True, return_counts=True)
    sizes = site_sizes[site_of[sources]]
    chosen = (sizes < _PAGES_TO_TELL) | (repeats[pair_of] <= _REPEATED_SHARE * sizes)
    graph = csr_array((chosen.astype(float), (sources, columns)), shape=(len(ids), len(targets)))
    worth = np.full(len(targets), _UNKNOWN_RELEVANCE)
    places, is_target = find(targets, ids)
    worth[places[is_target]] = relevance[is_target] ** 2
    # Without this, a page would become a hub by linking to everything.
    dilution = np.sqrt(1 + graph.sum(axis=1) / 50)
    hubs, authorities = relevance + 0.01, np.zeros(len(targets))
    for _ in range(_ITERATIONS):
        authorities = graph.T @ (hubs * (relevance + 0.1))
        authorities = np.sqrt(authorities / max(authorities.max(initial=0), 1e-9))
        hubs = graph @ (worth * authorities) / dilution
    return LinkAnalysis(hubs / (hubs + _HALF_HUB), targets, authorities)
