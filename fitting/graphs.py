"""What links were really worth, from a test web's whole link graph and a task's labels."""

from collections import Counter, defaultdict
from functools import cache as remember

import numpy as np
from scipy.sparse import csr_array

from benchmarks.webs import address_of, url_of
from fitting import cache
from fitting.tasks import wanted
from thresher.models.arrays import unit
from thresher.models.links.clusters import url_shape
from thresher.models.relevance.prior import load_prior
from thresher.models.relevance.topic import Topic

# What a page opens up through another page counts this much, for up to this many steps.
_DISCOUNT, _STEPS = 0.8, 2
# A link's own words point it out from the first cosine with the topic, and surely from the second. Luck does the rest.
_PLAIN, _TELLING, _LUCK = 0.1, 0.5, 0.1
_BEST_STEPS = 100


class Graph:
    """The links of one web. The last node stands for every address that has no page."""

    def __init__(self, web):
        addresses = cache.addresses(web)
        self._nodes = {(host, path[:-1]): node for node, (host, path) in enumerate(addresses) if path[-1] == "/"}
        self._nodes |= {address: node for node, address in enumerate(addresses)}
        self.size = len(addresses) + 1
        node_of, edges, anchors = remember(lambda url: self.nodes([address_of(url)])[0]), [], defaultdict(Counter)
        for source, address in enumerate(addresses):
            for link in getattr(cache.document(web, url_of(address)), "links", ()):
                edges.append((source, target := node_of(link.url), not link.navigation, link.is_entry))
                anchors[target][link.anchor] += 1
        sources, targets, is_chosen, is_entry = np.array(edges, np.int32).T
        has_entries = np.bincount(sources, is_entry, self.size) > 1
        self.links, self.listed = (
            (csr_array((values, (sources, targets)), shape=(self.size, self.size)) > 0).astype(np.float32)
            for values in (np.ones(len(edges)), np.where(has_entries[sources], is_entry, is_chosen))
        )
        names = [*(url_shape(url_of(address)).last_words for address in addresses), ""]
        usual = [max(anchors[node], key=anchors[node].get, default="") for node in range(self.size)]
        self.wording = unit(load_prior().embed(names) + load_prior().embed(usual))

    def nodes(self, addresses):
        """The node of each address, or of the one that it redirects to."""
        return np.array([self._nodes.get(address, self.size - 1) for address in addresses], int)


def worth(graph, replay):
    """For each recorded link: whether it was a wanted page, and how many wanted pages it would have opened up.

    A page points out a wanted target as far as the target's name matches the topic, or as the page's other entries are
    wanted too. That share is squared, since a faint hint saves few requests. The page opens up what it adds to the best
    that a fetched page has done, and, at a discount, what the best of its unknown links opens up.
    """
    task = replay.task
    targets = np.unique(graph.nodes(wanted(task["web"], task["label"])))
    cosines = graph.wording @ Topic(task["topic"]).profile("en").vector
    is_named = np.clip((cosines - _PLAIN) / (_TELLING - _PLAIN), _LUCK, 1)
    purity = graph.listed[:, targets].sum(axis=1) / (graph.listed.sum(axis=1) + 1)
    sources, columns = graph.links[:, targets].tocoo().coords
    pointed = np.maximum(is_named[targets[columns]], purity[sources] * graph.listed[:, targets][sources, columns]) ** 2
    inlinks = graph.links.tocsc()
    links, requests = graph.nodes(replay.addresses), graph.nodes(replay.requests)
    is_wanted, opened = np.zeros(len(links), bool), np.zeros(len(links), np.float32)
    for moment in np.unique(replay.moments):
        rows = replay.moments == moment
        is_fetched = np.bincount(requests[:moment], minlength=graph.size) > 0
        is_unknown = ~is_fetched & (np.bincount(graph.links[requests[:moment]].indices, minlength=graph.size) == 0)
        found = is_fetched[targets].astype(float)
        np.maximum.at(found, columns[is_fetched[sources]], pointed[is_fetched[sources]])
        direct = np.bincount(sources, np.maximum(pointed - found[columns], 0), graph.size)
        is_open = ~is_fetched[links[rows]]
        is_wanted[rows] = is_open * np.isin(links[rows], targets)
        opened[rows] = is_open * _with_onward(direct, inlinks, is_named**1.5 * is_unknown)[links[rows]]
    return is_wanted, opened


def _with_onward(direct, inlinks, is_followed):
    """What each page opens up itself, and through the best of its links, which is followed with some chance."""
    value = direct
    for _ in range(_STEPS):
        onward = _DISCOUNT * is_followed * value
        best = np.argpartition(-onward, _BEST_STEPS)[:_BEST_STEPS]
        parents, steps = inlinks[:, best].tocoo().coords
        value = np.zeros(len(direct))
        np.maximum.at(value, parents, onward[best][steps])
        value += direct
    return value
