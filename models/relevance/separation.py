"""The check that a newly trained model must pass before it replaces the current one."""

from collections.abc import Mapping

import numpy as np

from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.topic import Topic
from thresher.models.relevance.topical import TopicalVectors

# The clear cases on topic are the best pages by TF-IDF; those off topic have none of its words.
_CLEAR_PAGES, _CLEAR_COSINE_ROOT = 30, 0.2


def separation(vectors: TopicalVectors, topic: Topic, pages: Profiles, marks: Mapping[int, bool]) -> float | None:
    """The chance that the vectors rank a case on topic above one off topic (ROC AUC); None without both.

    The cases are examples, marks and clear lexical cases. It is rounded, as a third decimal is noise.
    """
    from sklearn.metrics import roc_auc_score  # A second to import, which only the nightly run needs to spend.

    lexical = topic.cosines(pages)[0]
    clear = max(_CLEAR_COSINE_ROOT, float(np.sort(lexical)[-_CLEAR_PAGES:][0]))
    guessed = np.where(lexical >= clear, 1, np.where(lexical == 0, 0, -1))
    cases = np.array([marks.get(page, guess) for page, guess in zip(pages.ids.tolist(), guessed, strict=True)])
    embedded = vectors.transform([topic.profile(pages.main_language), *pages.profiles])
    cosines = embedded[1:] @ embedded[0]
    if not {0, 1} <= set(cases.tolist()):
        return None
    return round(float(roc_auc_score(cases[cases >= 0], cosines[cases >= 0])), 2)
