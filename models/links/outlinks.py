"""Gate a page's links and measure their words against the topic. This runs where the page is parsed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import Floats, Integers
from thresher.models.outcomes import Outcome
from thresher.models.parsing.document import Link
from thresher.models.relevance.prior import load_prior
from thresher.models.relevance.topic import Topic
from thresher.models.text.bags import WordBags
from thresher.models.text.lexicon import lexicon
from thresher.models.web.scope import Scope
from thresher.models.web.urls import url_id

OUTLINK = np.dtype(
    [
        ("id", "<i8"),
        ("block", "<u2"),
        ("navigation", "?"),
        ("kind", "u1"),
        ("is_entry", "?"),
        ("published", "<f8"),  # Zero if unknown.
        ("anchor", "<f4"),  # Similarity of the anchor to the topic,
        ("context", "<f4"),  # and of the text around it.
        ("in_language", "<f2"),  # These two are as in `languages.language_signs`.
        ("other_language", "<f2"),
    ]
)
# In units of IDF, about two words: a context this short counts for half.
_CONTEXT_PRIOR = 10.0
_KEPT = 60_000


@dataclass(frozen=True, slots=True)
class Outlinks:
    """The links out of one page, in the page's order."""

    rows: NDArray[np.void]
    urls: list[str]
    anchors: list[str]
    refusals: list[Outcome | None]

    @property
    def chosen_ids(self) -> Integers:
        """The targets outside the menus: the page's edges in the link graph."""
        return np.asarray(self.rows["id"][~self.rows["navigation"]])


NO_OUTLINKS = Outlinks(np.zeros(0, OUTLINK), [], [], [])


class LinkReader:
    """Reads links for one scope and topic, and remembers the URLs and words that pages repeat."""

    def __init__(self, scope: Scope, topic: Topic | None, *, classic: bool) -> None:
        self._topic, self._classic = topic, classic
        self._gate = lru_cache(_KEPT)(lambda url: (url_id(url), scope.refusal(url)))
        self._similarity: dict[tuple[str, str], float] = {}

    def read(self, links: Sequence[Link], own_id: int, language: str) -> Outlinks:
        """One row for each page that is linked to."""
        gated = {self._gate(link.url): link for link in reversed(links)}
        kept = [
            (identity, refusal, link) for (identity, refusal), link in reversed(gated.items()) if identity != own_id
        ]
        if not kept:
            return NO_OUTLINKS
        identities, refusals, links = zip(*kept, strict=True)
        urls, anchors, contexts, blocks, navigation, kinds, published, are_entries = zip(*links, strict=True)
        rows = np.zeros(len(kept), OUTLINK)
        rows["id"], rows["block"], rows["navigation"], rows["kind"] = identities, blocks, navigation, kinds
        rows["published"], rows["is_entry"] = [moment or 0 for moment in published], are_entries
        if self._topic and self._classic:
            rows["anchor"], rows["context"] = (
                self._lexical(self._topic, texts, language) for texts in (anchors, contexts)
            )
        elif self._topic:
            rows["anchor"] = self._similarities(self._topic, [anchor.lower() for anchor in anchors], language)
            rows["context"] = self._contexts(self._topic, contexts, language)
        return Outlinks(rows, list(urls), list(anchors), list(refusals))

    def _lexical(self, topic: Topic, texts: Sequence[str], language: str) -> Floats:
        bags = WordBags(texts, lexicon(language))
        return np.sqrt(bags.cosine(topic.profile(language).keywords.weights_of(bags.terms)))

    def _contexts(self, topic: Topic, texts: Sequence[str], language: str) -> Floats:
        """The mean similarity of each text's words to the topic, weighted by IDF."""
        known = lexicon(language)
        bags = WordBags(texts, known)
        entries, inverse = np.unique(bags.entries, return_inverse=True)
        words = self._similarities(topic, [known.words[entry] for entry in entries.tolist()], language)
        return bags.total(words[inverse]) / (bags.total(np.ones(len(inverse))) + _CONTEXT_PRIOR)

    def _similarities(self, topic: Topic, texts: Sequence[str], language: str) -> Floats:
        known = self._similarity
        if len(known) > _KEPT:
            known.clear()
        if new := list({text for text in texts if (language, text) not in known}):
            cosines = load_prior().embed(new) @ topic.profile(language).vector
            known.update(((language, text), cosine) for text, cosine in zip(new, cosines.tolist(), strict=True))
        return np.array([known[language, text] for text in texts], np.float32)
