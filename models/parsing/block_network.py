"""A small neural network that passes messages between a page's blocks and the boxes around them.

It is written once, in the operations that NumPy and PyTorch share: `fitting.main_text` differentiates this same code.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from thresher.models.parsing.block_features import Layout

# A third step costs a fifth more, and gains less than two runs differ by.
STEPS = 2


def forward(xp: ModuleType, layer: Callable[[str, Any], Any], bags: Any, page: Layout) -> tuple[Any, Any]:
    """The logits that each block is main text, in a column for each step, and the logit that the page is a listing.

    `layer` applies the linear layer of a name, and `bags` has the summed token vectors of `Vocabulary.bags`.
    In each step, a box takes the mean of its blocks and its share of what has been called text so far. A block then
    takes its neighbours, its parent, its grandparent, the sum of all its ancestors, and the page as a whole.
    """

    def dense(name: str, *inputs: Any) -> Any:
        return layer(name, xp.concatenate(inputs, axis=1) if len(inputs) > 1 else inputs[0])

    def running(rows: Any) -> Any:
        return xp.concatenate([xp.zeros_like(rows[:1]), rows]).cumsum(0)

    count = len(page.sizes)
    blocks = (bags[page.named[:count]] + bags[-count:] + dense("block", page.measures[:count])).clip(min=0)
    boxes = (bags[page.named[count:]] + dense("box", page.measures[count:])).clip(min=0)
    parents, above = page.parents[:count], page.parents[count:]
    roots = page.sizes**0.5
    logits = [dense("text0", blocks)]
    for step in range(1, STEPS + 1):
        text = page.sizes * (1 + xp.tanh(logits[-1] / 2)) + 1e-3
        text = text / text.sum()
        sums = running(xp.concatenate([text, roots, roots * blocks], axis=1))
        inside = sums[page.ends] - sums[page.starts]
        share, means = inside[:, :1], inside[:, 2:] / inside[:, 1:2]
        boxes = boxes + dense(f"up{step}", boxes, means, share, share[above], sums[page.starts, :1]).clip(min=0)
        passed = xp.tanh(dense(f"path{step}", boxes))
        ancestors = running(passed[page.by_start])[page.started] - running(passed)[page.ended]
        ancestors = 3 * ancestors / page.depths.clip(min=12)  # Unclosed tags nest some pages hundreds deep.
        context = dense(f"down{step}", boxes, boxes[above], share) + dense(f"page{step}", boxes[-1:], means[-1:])
        padded = xp.concatenate([xp.zeros_like(blocks[:1]), blocks, xp.zeros_like(blocks[:1])])
        own = dense(f"own{step}", blocks, padded[:-2], padded[2:], ancestors, sums[:-1, :1], sums[1:, :1])
        blocks = blocks + dense(f"out{step}", (own + context[parents]).clip(min=0))
        logits.append(dense(f"text{step}", blocks))
    of_text = (text * blocks).sum(0)[None]
    return xp.concatenate(logits, axis=1), dense("listing", dense("kind", boxes[-1:], of_text).clip(min=0))[0, 0]
