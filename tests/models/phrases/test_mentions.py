import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.quality import count_phrases

PAGES = 6
# By page and phrase: the hash of the surroundings.
FOUND = st.dictionaries(st.tuples(st.integers(0, PAGES - 1), st.integers(1, 5)), st.sampled_from([0, 7, 2**31 - 1]))


@given(FOUND)
def test_counts_of_stored_mentions_agree_with_a_plain_count(found):
    pages, phrases, contexts = np.array([(*key, context) for key, context in found.items()], np.int64).reshape(-1, 3).T
    packed = Mentions.of(pages, phrases, contexts, np.ones(len(found), int)).pack(PAGES)
    counts = count_phrases(np.array([1, 2, 4]), Mentions.unpack(*packed, owners=np.arange(PAGES) // 2))
    for phrase, *counted in zip(*counts, strict=True):
        own = {page: context for (page, other), context in found.items() if other == phrase}
        assert counted == [len({page // 2 for page in own}), len(own), len(set(own.values())), len(own)]
