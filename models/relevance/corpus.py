"""Turn stored texts into what word2vec and LDA train on."""

from collections.abc import Sequence

import numpy as np

from thresher.models.arrays import Integers
from thresher.models.compression import decompress
from thresher.models.phrases.matching import MARGIN, find_runs, page_words
from thresher.models.relevance.profile import phrase_terms
from thresher.models.relevance.topical import TopicalVectors
from thresher.models.relevance.training import WORDS_PER_PAGE, train_vectors
from thresher.models.text.lexicon import lexicon

# More than enough characters for a page's share of words.
_CHARACTERS = 20 * WORDS_PER_PAGE


def train_on_texts(texts: Sequence[tuple[bytes, str]], phrase_keys: Integers, *, epochs: int) -> TopicalVectors | None:
    """Train on compressed texts with their languages. Each promoted phrase is a term of its own, beside its words."""
    if not texts:
        return None
    pages = [lexicon(language).read(decompress(text).decode()[:_CHARACTERS]) for text, language in texts]
    words = [page_words(tokens) for tokens in pages]
    terms = np.concatenate([np.pad(tokens["term"] * (tokens["idf"] > 0), MARGIN) for tokens in pages])
    keys, starts, _ = find_runs(np.concatenate(words), phrase_keys)
    positions = np.concatenate([np.flatnonzero(terms), starts])
    order = np.argsort(positions, kind="stable")
    merged = np.concatenate([terms[terms != 0], phrase_terms(keys)])[order]
    ends = np.searchsorted(positions[order], np.cumsum([len(page) for page in words]))
    return train_vectors(np.split(merged, ends[:-1]), epochs=epochs)
