import importlib

import numpy as np
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select

from tests.storage.test_search import store
from thresher.models.compression import compress
from thresher.models.phrases.candidates import Candidates, extract_candidates
from thresher.models.phrases.matching import find_phrases, page_words
from thresher.models.phrases.mentions import Mentions
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.topic import Topic
from thresher.models.text.keywords import weigh_terms
from thresher.models.text.lexicon import lexicon
from thresher.models.text.query import stemmings
from thresher.storage import schema
from thresher.storage.bulk import insert_rows
from thresher.storage.corpus import candidates, mentions, phrases, scores, search, texts

PAGES = {
    1: ("en", "The Green Heron nests in U.S. marshes."),
    2: ("nb", "Fuglene bygger reirene sine."),
    3: ("ko", "철새들이 둥지를 짓습니다."),
    4: ("ja", "データベースサーバー"),
    5: ("en", "Channels in Go, and threads in C++."),
}


def store_as_before(connection, number, language, body):
    """Pages in these languages were split as English ones still are. Returns the profile."""
    known = lexicon("en")
    tokens = known.read(body)
    words = page_words(tokens)
    found = extract_candidates(tokens, words, known)
    weighed = known.read(f"{body} heading")
    profile = Profile.of(weigh_terms(weighed, weighed["name"] == 0, known), found.keys, language).pack()
    store(connection, number, "", body, language)
    hashes = {name: [0] for name in ("body_hash", "text_hash", "title_hash")}
    insert_rows(connection, schema.features, page=[number], profile=[profile], sketch=[b""], links=[b""], **hashes)
    insert_rows(connection, schema.words, page=[number], words=[compress(words.tobytes())])
    insert_rows(connection, schema.candidates, page=[number], seen_at=[0], packed=[found.pack()])
    return profile


def test_pages_phrases_and_examples_of_an_earlier_tokeniser_are_renewed_from_their_text(opened):
    with opened.database.writing() as connection:
        before = {number: store_as_before(connection, number, *page) for number, page in PAGES.items()}
        scores.mark(connection, 9, is_relevant=True, is_example=True, profile=before[3])
        phrases.promote(connection, [7], ["データベースサーバー"], ["an earlier split"])
        mentions.add(connection, [4], Mentions.of(*np.array([[0], [1], [0], [0]])), after_phrase=0)
        with Operations.context(MigrationContext.configure(connection)):
            importlib.import_module("thresher.storage.migrations.versions.0006_words").upgrade()
    with opened.database.reading() as connection:
        assert texts.languages_of(connection, PAGES) == {1: "en", 2: "no", 3: "ko", 4: "ja", 5: "en"}
        assert connection.scalar(select(schema.features.c.profile).where(schema.features.c.page == 1)) == before[1]
        sample = scores.sample(connection, best=9, others=9)
        profiles = Profiles(list(sample), list(sample.values()))
        for word, pages in (
            ("herons", {1}),
            ("fugler", {2}),
            ("둥지", {3, 9}),
            ("サーバー", {4}),
            ("Go", {5}),
            ("c++", {5}),
        ):
            hits = search.best_matches(connection, stemmings([word], ["en", "no", "ko", "ja"]), 9)
            assert {page for page, _ in hits} == pages - {9}
            assert set(profiles.ids[Topic(word).cosines(profiles)[0] > 0].tolist()) == pages
        keys = phrases.promoted(connection).keys
        assert find_phrases(list(texts.words_of(connection, PAGES).values()), keys).pages.tolist() == [3]
        assert Candidates.unpack(candidates.of_pages(connection, [4])[4]).keys.tolist() == keys.tolist()
