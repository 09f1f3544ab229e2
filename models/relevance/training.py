"""Train word2vec and LDA on the text of a crawl."""

from collections.abc import Sequence

import numpy as np

from thresher.models.arrays import Integers, unit
from thresher.models.relevance.topical import TopicalVectors

# With less text than this, word2vec's neighbours are noise.
MINIMUM_WORDS = 30_000
MINIMUM_PAGES = 50
# The opening says what a page is about, and more pages teach more than longer ones. Also well under
# the 10,000 words past which gensim silently drops the rest of a text.
WORDS_PER_PAGE = 600
_DIMENSIONS = 96
_TOPICS = 32
_MINIMUM_COUNT = 4
_VOCABULARY = 40_000


def train_vectors(texts: Sequence[Integers], *, epochs: int, random_state: int = 0) -> TopicalVectors | None:
    """Train on texts given as arrays of terms, or return None if there is too little to learn from.

    One worker and integer words make the result the same in every process.
    """
    texts = [text[:WORDS_PER_PAGE] for text in texts if len(text)]
    if len(texts) < MINIMUM_PAGES or sum(map(len, texts)) < MINIMUM_WORDS:
        return None
    terms, counts = np.unique(np.concatenate(texts), return_counts=True)
    frequent = np.argsort(-counts, kind="stable")[: min(_VOCABULARY, int((counts >= _MINIMUM_COUNT).sum()))]
    terms = np.sort(terms[frequent])
    if len(terms) < 2 * _TOPICS:
        return None
    indexed = [np.searchsorted(terms, text[np.isin(text, terms)]) for text in texts]

    from gensim.models import LdaModel, Word2Vec  # Over a second to import, and only training needs it.

    word2vec = Word2Vec(
        [text.tolist() for text in indexed],
        vector_size=_DIMENSIONS,
        window=50,  # Wide, so that neighbours share a subject and not just a part of speech.
        min_count=1,
        alpha=0.1,  # High, because a crawl is a small corpus and gets few passes.
        epochs=epochs,
        workers=1,
        seed=random_state,
    )
    vectors = word2vec.wv.vectors[[word2vec.wv.key_to_index[index] for index in range(len(terms))]]
    # All word2vec vectors lean one way, which would make any two pages look alike.
    vectors = unit(unit(vectors) - unit(vectors).mean(axis=0))
    bags = [
        list(zip(*(part.tolist() for part in np.unique(text, return_counts=True)), strict=True)) for text in indexed
    ]
    lda = LdaModel(
        bags,
        id2word=dict.fromkeys(range(len(terms)), ""),
        num_topics=_TOPICS,
        chunksize=max(len(bags) // 4, 1),
        passes=max(epochs // 3, 1),
        iterations=20,
        eval_every=None,
        random_state=random_state,
    )
    word_given_topic = np.ascontiguousarray(lda.get_topics().T, np.float32)
    topic_vectors = word_given_topic.T @ vectors
    return TopicalVectors(terms, vectors, word_given_topic, unit(topic_vectors - topic_vectors.mean(axis=0)))
