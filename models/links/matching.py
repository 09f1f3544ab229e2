"""Match short texts with the topic's own words."""

import numpy as np

from thresher.models.arrays import Floats, floats
from thresher.models.text.bags import WordBags
from thresher.models.text.keywords import Keywords

# More of the topic's words than this make a short text no more telling.
_STRONGEST = 2.0


def topic_terms(texts: WordBags, topic: Keywords) -> tuple[Floats, Floats]:
    """How many topic words each text has, the heaviest counting as one; and their share of the text, by IDF.

    Unlike a cosine, neither falls when the user lists more words.
    """
    weights = topic.weights_of(texts.terms) / topic.weights.max(initial=1e-9)
    precision = texts.total(np.sign(weights)) / (texts.total(np.ones(len(weights))) + 1e-9)
    return np.minimum(texts.total(weights / texts.idf), _STRONGEST), floats(precision)
