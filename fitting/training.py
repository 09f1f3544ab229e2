"""Fit the block network by gradient descent."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields

import numpy as np
import torch
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from fitting.examples import Example
from thresher.models.parsing.block_features import ROW_END, Layout, name_tokens, text_tokens
from thresher.models.parsing.block_model import Vocabulary
from thresher.models.parsing.block_network import forward

_WIDTH = 48
_NARROW = {"text": 1, "listing": 1, "path": 24}
# A token gets a vector if this many sites use it, so no site is learned by heart.
_SITES_FOR_NAME, _SITES_FOR_WORD = 6, 15
# These and the rates of dropout were chosen on the sites of fold 0, from about fifteen runs.
_EPOCHS, _BATCH, _WARM_UP, _DECAY = 8, 8, 100, 0.1
# Token vectors learn slowly, or they overfit before the layers have learned from the measures.
_MATRIX_RATE, _VECTOR_RATE, _BIAS_RATE = 5e-3, 7e-4, 4e-3
# Each time that a page is seen, it loses these shares of its tokens, and of each layer's channels.
_TOKEN_DROPOUT, _CHANNEL_DROPOUT = 0.25, 0.15
# And on this share of pages, all words are unknown, as in a rare language.
_WORDLESS = 0.15
_SOURCE_WEIGHTS = {"mixed": 1.0, "world": 0.5, "manuals": 0.5, "sites": 0.3, "drills": 0.3}
# A block counts by this power of its size.
_SIZE_POWER = 0.6


def fit(examples: Sequence[Example], *, random_state: int) -> dict[str, np.ndarray]:
    """The arrays of a `BlockModel`."""
    torch.manual_seed(random_state)
    torch.set_num_threads(1)
    names = _common(examples, lambda example: name_tokens(example.names), _SITES_FOR_NAME)
    words = _common(examples, lambda example: text_tokens(example.texts), _SITES_FOR_WORD)
    vocabulary = Vocabulary(names, words)
    # A site with many labelled pages counts by the root of their number.
    of_site = Counter(example.site for example in examples if example.truth)
    pages = [_Page(one, vocabulary, _SOURCE_WEIGHTS[one.source] / max(of_site[one.site], 1) ** 0.5) for one in examples]
    network = _Network(len(names), len(words))
    network.loss(pages[:1])  # Which gives the layers their shapes.
    matrices = [layer.weight for layer in network.layers.values() if layer.out_features > 1]
    others = [weight for weight in network.layers.parameters() if all(weight is not matrix for matrix in matrices)]
    groups = [{"params": others, "lr": _BIAS_RATE}, {"params": [network.vectors], "lr": _VECTOR_RATE}]
    optimisers = [
        torch.optim.Muon(matrices, _MATRIX_RATE, weight_decay=_DECAY),
        torch.optim.AdamW(groups, weight_decay=_DECAY, fused=True),
    ]
    batches = range(0, len(pages), _BATCH)
    steps = _EPOCHS * len(batches)
    schedules = [LambdaLR(one, lambda step: min(step / _WARM_UP, 1 - step / steps)) for one in optimisers]
    shuffle = random.Random(random_state).shuffle
    for _ in range(_EPOCHS):
        shuffle(pages)
        for start in batches:
            network.zero_grad()
            network.loss(pages[start : start + _BATCH]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
            for stepper in (*optimisers, *schedules):
                stepper.step()
    weights = {"vectors": network.vectors}
    for name, layer in network.layers.items():
        weights |= {name: layer.weight.T.contiguous(), f"{name}.bias": layer.bias}
    arrays = {name: tensor.detach().numpy().astype(np.float16) for name, tensor in weights.items()}
    return arrays | {"names": np.array(names), "words": np.array(words)}


def _common(examples: Sequence[Example], tokens_of: Callable[[Example], Iterable[str]], fewest: int) -> list[str]:
    by_site = defaultdict(set)
    for example in examples:
        if example.source != "drills":
            by_site[example.site].update(tokens_of(example))
    sites = Counter(token for tokens in by_site.values() for token in tokens)
    return sorted(token for token, count in sites.items() if count >= fewest and len(token) <= 16 and token != ROW_END)


class _Page:
    """An example as tensors."""

    def __init__(self, example: Example, vocabulary: Vocabulary, weight: float) -> None:
        self.example, self.weight = example, weight
        self.layout = Layout(**{one.name: torch.tensor(getattr(example.layout, one.name)) for one in fields(Layout)})
        bags = vocabulary.bags(example.names, example.texts)
        self.tokens, self.counts = torch.tensor(bags.indices).long(), torch.tensor(np.diff(bags.indptr)).long()
        is_known = ~np.isnan(example.labels)
        sizes = example.layout.sizes[:, 0] * is_known
        self.labels = torch.tensor(np.nan_to_num(example.labels), dtype=torch.float32)[:, None]
        self.sizes = torch.tensor(sizes)[:, None]
        # Snippets count alike. The divisor lies between the page's whole weight and that of its text.
        weights = is_known * 1.0 if example.source == "world" else sizes**_SIZE_POWER
        whole = np.sqrt(weights.sum() * (weights @ np.nan_to_num(example.labels) + 0.05 * weights.sum())) + 1e-6
        self.weights = torch.tensor(weights / whole, dtype=torch.float32)[:, None]

    def loss(self, text: torch.Tensor, listing: torch.Tensor) -> torch.Tensor:
        """Cross-entropy at every step, and one minus the soft F1 of the last."""
        labels = self.labels.expand_as(text)
        steps = (functional.binary_cross_entropy_with_logits(text, labels, reduction="none") * self.weights).sum(0)
        loss = steps[-1] + 0.1 * steps[:-1].sum()
        if self.example.source != "world":
            kept = text[:, -1:].sigmoid() * self.sizes
            loss += 1 - 2 * (kept * self.labels).sum() / (kept.sum() + (self.labels * self.sizes).sum() + 1)
        loss *= self.weight
        if self.example.is_listing is not None:
            loss += 0.1 * functional.softplus(-listing if self.example.is_listing else listing)
        return loss


class _Network(torch.nn.Module):
    """The weights that `forward` asks for."""

    def __init__(self, names: int, words: int) -> None:
        super().__init__()
        self.vectors = torch.nn.Parameter(0.01 * torch.randn(names + words, _WIDTH))
        self.layers = torch.nn.ModuleDict()
        self._names = names

    def loss(self, pages: Sequence[_Page]) -> torch.Tensor:
        factors = []
        for page in pages:
            kept = (torch.rand(len(self.vectors)) > _TOKEN_DROPOUT) / (1 - _TOKEN_DROPOUT)
            kept[self._names :] *= torch.rand(1) > _WORDLESS
            factors.append(kept[page.tokens])
        counts = torch.cat([page.counts for page in pages])
        bags = functional.embedding_bag(
            torch.cat([page.tokens for page in pages]),
            self.vectors,
            counts.cumsum(0) - counts,
            mode="sum",
            per_sample_weights=torch.cat(factors),
        ).split([len(page.counts) for page in pages])
        losses = [
            page.loss(*forward(torch, self._layer, own, page.layout)) for page, own in zip(pages, bags, strict=True)
        ]
        return sum(losses) / len(pages)

    def _layer(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        if name not in self.layers:
            self.layers[name] = torch.nn.Linear(inputs.shape[1], _NARROW.get(re.sub(r"\d", "", name), _WIDTH))
        outputs = self.layers[name](inputs)
        if outputs.shape[1] == 1 or name.startswith(("down", "page")):  # Those two only add to a layer with dropout.
            return outputs
        return outputs * functional.dropout(torch.ones(outputs.shape[1]), _CHANNEL_DROPOUT)
