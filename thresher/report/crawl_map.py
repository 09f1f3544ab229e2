"""Lay out the paths from the seeds to the relevant pages as a radial tree."""

import math
from collections import defaultdict
from dataclasses import dataclass

from thresher.models.relevance.threshold import RELEVANT
from thresher.storage.views.paths import Step

_RADIUS = 280


@dataclass(frozen=True, slots=True)
class Dot:
    """A page on the map, and where the line from its parent starts."""

    step: Step
    x: float
    y: float
    from_x: float
    from_y: float
    kind: str  # seed, relevant or tunnel.


@dataclass(frozen=True, slots=True)
class Tunnel:
    """An irrelevant page that led straight to relevant ones."""

    path: list[Step]  # The run of irrelevant pages that ends in it.
    found: int


def is_relevant(step: Step) -> bool:
    """Whether a step is a relevant page."""
    return (step.relevance or 0) >= RELEVANT


def lay_out(steps: dict[int, Step]) -> list[Dot]:
    """Give each leaf an equal angle, each page the middle of its children's, and each depth a ring."""
    children = _children(steps)
    places: dict[int, tuple[float, int]] = {}
    leaves = 0

    def place(step: Step, depth: int) -> float:
        nonlocal leaves
        below = [place(child, depth + 1) for child in children[step.id]]
        leaves += not below
        places[step.id] = (below[0] + below[-1]) / 2 if below else leaves, depth
        return places[step.id][0]

    for root in children[None]:
        place(root, int(len(children[None]) > 1))
    deepest = max((depth for _, depth in places.values()), default=0) or 1

    def point(identity: int) -> tuple[float, float]:
        turn, depth = places[identity]
        radius, angle = _RADIUS * math.sqrt(depth / deepest), 2 * math.pi * turn / leaves
        return round(radius * math.cos(angle), 1), round(radius * math.sin(angle), 1)

    return [
        Dot(
            step,
            *point(step.id),
            *point(parent or step.id),
            "seed" if step.is_seed else "relevant" if is_relevant(step) else "tunnel",
        )
        for parent, below in children.items()
        for step in below
    ]


def tunnels(steps: dict[int, Step], most: int) -> list[Tunnel]:
    """The tunnels that paid off best."""
    found = []
    for parent, below in _children(steps).items():
        if parent and not is_relevant(steps[parent]) and (count := sum(map(is_relevant, below))):
            path = [steps[parent]]
            while not path[0].is_seed and (above := steps.get(path[0].parent or 0)) and not is_relevant(above):
                path.insert(0, above)
            found.append(Tunnel(path, count))
    return sorted(found, key=lambda tunnel: -tunnel.found)[:most]


def _children(steps: dict[int, Step]) -> defaultdict[int | None, list[Step]]:
    children: defaultdict[int | None, list[Step]] = defaultdict(list)
    for step in sorted(steps.values(), key=lambda step: step.url):
        children[step.parent if step.parent in steps and not step.is_seed else None].append(step)
    return children
