"""The strategies: small compositions of the same signals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from thresher.models.arrays import Booleans, Floats, sigmoid
from thresher.models.links import shark, tunnels
from thresher.models.parsing.dates import date_in_url
from thresher.models.parsing.document import Kind
from thresher.models.ranking.link_model import LinkModel, load_link_model
from thresher.models.ranking.parts import PARTS
from thresher.models.ranking.signals import Signals
from thresher.models.ranking.worth import worth_shares
from thresher.models.relevance.topic import classic_relevance
from thresher.models.settings import Definition

# content-link ranks by content alone until the graph holds this many relevant pages.
_SECOND_STAGE_AT = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Strategy:
    """How to rank links, and which to abandon."""

    name: str
    shares: Callable[[Signals], list[Floats]]  # One array for each of `parts`.
    priority: Callable[[Floats], Floats] = lambda shares: shares.sum(axis=1)
    prunes: Callable[[Signals, Floats], Booleans] = lambda _, priority: np.zeros(len(priority), bool)
    classic: bool = False  # Pages and links are scored by TF-IDF cosine alone.
    adapts: bool = True  # What one round finds changes the order of the next, so small rounds pay.
    learns: bool = False  # It reads the learner, which must then be trained.

    @property
    def holds_traps(self) -> bool:
        """Whether endless series make way for other links. The classic strategies stay as they are defined."""
        return not self.classic

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of its shares."""
        return PARTS[self.name]


def _tunnels(signals: Signals, priority: Floats) -> Booleans:
    return tunnels.too_far(signals.urls.field("distance"), priority, relevant_pages=signals.learner.relevant_pages)


def _classic_shark(signals: Signals) -> list[Floats]:
    field = signals.urls.field
    return [
        shark.potential(
            field("inherited"), classic_relevance(field("best_anchor")), classic_relevance(field("best_context"))
        )
    ]


def _topical_shark(signals: Signals) -> Floats:
    """Shark-Search with sim() taken against the extended topic, on the scale of a relevance."""
    words = signals.words
    evidence = words.cosine + signals.best_anchor + words.learned_cosine + words.learned_url_terms + words.url_terms / 2
    anchor = sigmoid(4 * evidence - 4)
    return shark.potential(signals.urls.field("inherited"), anchor, sigmoid(12 * signals.context - 2))


def _improved_shark(signals: Signals) -> list[Floats]:
    return [0.75 * _topical_shark(signals), 0.25 * signals.groups.cluster_yield]


def _content_link(signals: Signals) -> list[Floats]:
    link_share = 0.3 * (signals.learner.relevant_pages >= _SECOND_STAGE_AT)
    link_value = 0.2 * signals.authority + 0.8 * signals.groups.hub_yield
    return [(1 - link_share) * _topical_shark(signals), link_share * link_value, 0.05 * (1 - signals.distance)]


def _watch(signals: Signals) -> list[Floats]:
    """Feeds, then dated posts from the newest back, then the rest from the seeds outward."""
    urls = signals.urls
    published = np.maximum(urls.field("published"), [date_in_url(row.url) or 0 for row in urls.rows])
    is_feed, is_dated = urls.kinds == Kind.FEED, published > 0
    undated = 0.25 + 0.2 * signals.near_seed * (0.5 + signals.groups.cluster_yield / 2)
    return [0.95 * is_feed, ~is_feed * is_dated * (0.5 + published / 1e10), ~is_feed * ~is_dated * undated]


def fitted(model: Callable[[], LinkModel]) -> Strategy:
    """The default strategy, with the link model that a function gives."""
    return Strategy(
        name="thresher",
        shares=lambda signals: worth_shares(model(), signals),
        priority=lambda shares: sigmoid(shares.sum(axis=1)),
        prunes=_tunnels,
        learns=True,
    )


_ALL = (
    fitted(load_link_model),
    Strategy(name="improved-shark", shares=_improved_shark, prunes=_tunnels),
    Strategy(name="content-link", shares=_content_link, prunes=_tunnels),
    Strategy(
        name="shark", shares=_classic_shark, prunes=lambda signals, _: signals.urls.field("depth") <= 0, classic=True
    ),
    Strategy(name="best-first", shares=lambda signals: [signals.urls.field("best_closeness")], classic=True),
    Strategy(name="breadth-first", shares=lambda signals: [signals.near_seed], classic=True, adapts=False),
    Strategy(name="watch", shares=_watch, prunes=_tunnels, adapts=False),
)
STRATEGIES = {strategy.name: strategy for strategy in _ALL}


def strategy_of(definition: Definition) -> Strategy:
    """The strategy that a crawl runs."""
    return STRATEGIES[definition.ranking]
