"""Make the frontier follow a change of languages, with no need of the stored responses."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from thresher.models.links.evidence import pack_evidence
from thresher.models.links.frontier import KnownUrl, UrlBatch
from thresher.models.links.languages import is_way_in, language_signs, steer, unsteer
from thresher.models.outcomes import State
from thresher.storage import Connection
from thresher.storage.corpus import pages
from thresher.storage.crawling import frontier


def steer_again(connection: Connection, rows: Sequence[KnownUrl], wanted: frozenset[str]) -> None:
    """Judge URLs by their own text, their anchor and the page on which they were found. `hreflang` is not stored."""
    urls = UrlBatch(row for row in rows if row.state != State.DONE and not row.is_seed)
    priority = unsteer(np.array([row.priority for row in urls.rows], np.float32), urls.evidence)
    by_parent = defaultdict(list)
    for place, row in enumerate(urls.rows):
        by_parent[row.parent or 0].append(place)
    signs, parents = np.zeros((len(urls), 2)), pages.urls_and_languages(connection, by_parent)
    for parent, places in by_parent.items() if wanted else ():
        url, language = parents.get(parent, ("", ""))
        addresses, anchors = zip(*((urls.rows[place].url, urls.rows[place].anchor) for place in places), strict=True)
        signs[places] = language_signs(addresses, anchors, (), page_url=url, page_language=language, wanted=wanted)
    urls.evidence["in_language"], urls.evidence["other_language"] = signs.T
    packed = pack_evidence(urls.evidence)
    frontier.set_evidence(connection, urls.ids.tolist(), packed)
    columns = urls.rows, packed, steer(priority, urls.evidence).tolist(), is_way_in(urls.evidence).tolist()
    frontier.rerank(
        connection,
        [
            row._replace(evidence=evidence, priority=value, state=State.WAITING if leads_in else row.state)
            for row, evidence, value, leads_in in zip(*columns, strict=True)
        ],
    )
