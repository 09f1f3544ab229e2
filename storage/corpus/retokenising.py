"""Renew, from the stored text, what was derived from words that are now split or stemmed otherwise."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection, select

from thresher.models.arrays import unit
from thresher.models.compression import compress
from thresher.models.parsing.document import Document
from thresher.models.phrases.candidates import extract_candidates
from thresher.models.phrases.matching import page_words, run_keys, word_code
from thresher.models.relevance.prior import load_prior
from thresher.models.relevance.profile import Profile
from thresher.models.text.codes import language_code
from thresher.models.text.general import general_language
from thresher.models.text.keywords import Keywords, page_keywords
from thresher.models.text.lexicon import lexicon
from thresher.models.text.short_names import Name
from thresher.models.text.tokens import phrase_words
from thresher.storage.bulk import among, in_batches, update_rows
from thresher.storage.corpus import search, texts
from thresher.storage.schema import candidates, features, marks, mentions, pages, phrases, words

# Pages whose text is in memory at once.
_BATCH = 200


def retokenise(connection: Connection) -> None:
    """Renew words, candidates, profiles, the keys of phrases and the full-text index. Scores and counts stay."""
    numbers = connection.scalars(select(pages.c.number).order_by(pages.c.number)).all()
    for start in range(0, len(numbers), _BATCH):
        _renew_pages(connection, list(numbers[start : start + _BATCH]))
    _renew_examples(connection)
    _renew_phrases(connection)
    search.rebuild(connection)


def _renew_pages(connection: Connection, numbers: list[int]) -> None:
    """The stored text has no headings to weigh, so a profile is replaced only if it is stale."""
    stored = texts.words_of(connection, numbers)
    query = select(features.c.page, features.c.profile).where(among(connection, features.c.page, numbers))
    profiles: dict[int, bytes] = dict(connection.execute(query).all())
    for number, language, title, text in texts.texts_of(connection, profiles):
        known = lexicon(language)
        tokens = known.read(text)
        new = page_words(tokens)
        old, keywords = Profile.unpack(profiles[number]), page_keywords(Document(title=title), tokens, known)
        names = np.intersect1d(keywords.terms[: len(old.keywords.words)], tokens["term"][tokens["name"] == Name.YES])
        is_stale = _is_stale(old) or not np.isin(names, old.keywords.terms).all()  # Such as a page on Go or C++.
        if np.array_equal(new, stored[number]) and not is_stale:
            continue
        found = extract_candidates(tokens, new, known)
        update_rows(connection, words, page=[number], words=[compress(new.tobytes())])
        update_rows(connection, candidates, page=[number], packed=[found.pack()])
        if is_stale:
            update_rows(
                connection, features, page=[number], profile=[Profile.of(keywords, found.keys, language).pack()]
            )


def _is_stale(profile: Profile) -> bool:
    """Whether a profile's best words no longer give its terms, or its vector cannot be compared with a topic's."""
    language, keywords = profile.language, profile.keywords
    if language_code(language) not in {language, ""} or not general_language(language).has_word_list:
        return True
    tokens = lexicon(language).read(" ".join(keywords.words))
    # In lower case, U.S. would read as two words.
    terms = [term for word, term in zip(keywords.words, keywords.terms.tolist(), strict=False) if "." not in word]
    return not set(terms) <= set(tokens["term"][tokens["idf"] > 0].tolist())


def _renew_examples(connection: Connection) -> None:
    """Of an example file, only the best words are stored as text. They get new terms, and the other terms stay."""
    files = connection.execute(select(marks.c.url_id, marks.c.profile).where(marks.c.profile.is_not(None)))
    for url_id, packed in files.all():
        if not _is_stale(old := Profile.unpack(packed)):
            continue
        language = language_code(old.language) or old.language
        known, named = lexicon(language), len(old.keywords.words)
        tokens, owners = known.read_all(old.keywords.words)
        tokens, owners = tokens[tokens["idf"] > 0], owners[tokens["idf"] > 0]
        terms = np.concatenate([tokens["term"], old.keywords.terms[named:]])
        weights = np.concatenate([old.keywords.weights[owners], old.keywords.weights[named:]]).astype(np.float32)
        kept = np.sort(np.unique(terms, return_index=True)[1])
        spelt = [known.words[entry] for entry in tokens["entry"][kept[kept < len(tokens)]]]
        keywords = Keywords(terms[kept], unit(weights[kept]), spelt)
        new = replace(old, language=language, keywords=keywords)
        if not general_language(language).has_word_list:
            new = replace(new, vector=load_prior().embed_keywords(spelt, keywords.weights[: len(spelt)], language))
        update_rows(connection, marks, url_id=[url_id], profile=[new.pack()])


def _renew_phrases(connection: Connection) -> None:
    """Key each phrase as the language of most of its pages now splits it, so that new pages are found to have it.

    One that is no longer a phrase, or is now the same as another, stays as it is, with the pages that it has.
    """
    rows = connection.execute(select(phrases.c.id, phrases.c.key, phrases.c.phrase)).all()
    taken, spellings = {row.key for row in rows}, {row.id: row.phrase for row in rows if not row.phrase.isascii()}
    languages: defaultdict[int, Counter[str]] = defaultdict(Counter)
    query = select(mentions.c.page, pages.c.language, mentions.c.phrases).join(pages, pages.c.number == mentions.c.page)
    for batch in in_batches(connection, query):
        for _, language, ids in zip(*batch, strict=True):
            for phrase in spellings.keys() & np.frombuffer(ids, "<u4").tolist():
                languages[phrase][language] += 1
    for phrase, counts in languages.items():
        folded = phrase_words(spellings[phrase], counts.most_common(1)[0][0])
        word_codes = np.array(list(map(word_code, folded.split())), np.uint64)
        for length, keys in run_keys(word_codes):
            if length == len(word_codes) and (key := int(keys[0])) not in taken:
                taken.add(key)
                update_rows(connection, phrases, id=[phrase], key=[key], words=[folded])
