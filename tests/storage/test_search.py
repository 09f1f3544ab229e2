import random

import pytest
from alembic import command
from alembic.config import Config
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from thresher.models.compression import compress
from thresher.models.parsing.document import Document
from thresher.models.reading import analyse
from thresher.models.text.query import parse_query, stemmings
from thresher.models.text.search_terms import search_terms
from thresher.storage import migrations, schema
from thresher.storage.bulk import insert_rows
from thresher.storage.corpus import pages, search
from thresher.storage.crawl import Crawl
from thresher.storage.folder import read_settings, save_settings

many_examples = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


def store(connection, number, title, body, language="en"):
    """Just the rows that the index reads."""
    values = {"number": number, "url_id": number, "title": title, "language": language, "is_listing": False}
    values |= dict.fromkeys(["url", "site", "encoding"], "")
    values |= dict.fromkeys(["round", "fetched_at", "changed_at", "relevance", "model", "fit"], 0)
    insert_rows(connection, schema.pages, **{name: [value] for name, value in values.items()})
    insert_rows(connection, schema.texts, page=[number], text=[compress(body.encode(errors="replace"))])


def add(connection, number, title, body, stemmed_as="en"):
    store(connection, number, title, body)
    search.index(connection, [number], [search_terms(title, stemmed_as)], [search_terms(body, stemmed_as)])


def hits(connection, query):
    return [page for page, _ in search.best_matches(connection, stemmings(parse_query(query), ["en"]), 99)]


def entries(connection):
    """The pages that the index has terms of, whether or not they still exist."""
    if connection.dialect.name != "sqlite":
        return set(connection.scalars(text("select page from search")))
    connection.execute(text("insert into search (search) values ('integrity-check')"))
    connection.execute(text("create virtual table if not exists temp.terms using fts5vocab(main, search, instance)"))
    return set(connection.scalars(text("select doc from terms union select rowid from search")))


def test_hits_agree_with_a_plain_scan(opened):
    rng = random.Random(1)
    rare = [f"w{n}" for n in range(3_000)]
    mixes = [
        (40, rare),
        (900, ["the"] * 9 + ["heron"]),
        (4_000, rare[:5]),
        (35_000, rare),
        (17_000, ["the", *rare[:60]]),
    ]
    fields = {
        number: (rng.sample(rare, 3), rng.choices(words, k=size)) for number, (size, words) in enumerate(mixes, 1)
    }
    fields[6] = ["the"] * 300 + ["owl"], ["the"] * 300 + ["heron", *rng.choices(rare, k=16_500), "egret"]
    queries = [[["the", "heron"]], [["heron"], ["egret"]], [["the", "owl"]], [["owl", "the"]]]
    for title, body in fields.values():
        queries += [[title[-1:] + body[:1]], [title[:1], body[-2:]], [body[15_990:16_054] or body[200:264] or body]]
        for _ in range(25):
            starts = rng.sample(range(len(body)), 2)
            queries.append([body[start : start + rng.choice([1, 2, 3, 30])] for start in starts])
    spaced = {number: [f" {' '.join(words)} " for words in own] for number, own in fields.items()}
    with opened.database.writing() as connection:
        for number, (title, body) in spaced.items():
            add(connection, number, title, body)
        for query in queries:
            phrases = [" ".join(words) for words in query]
            expected = [
                number
                for number, (title, body) in spaced.items()
                if all(f" {phrase} " in title or f" {phrase} " in body for phrase in phrases)
            ]
            assert sorted(hits(connection, " ".join(f'"{phrase}"' for phrase in phrases))) == expected, phrases


def test_a_match_in_the_title_ranks_first(opened):
    with opened.database.writing() as connection:
        for number, title, body in (1, "Owls", "a heron flew"), (2, "Herons", "a bird flew"), (3, "Other", "words"):
            add(connection, number, title, body)
        assert hits(connection, "heron") == [2, 1]


@many_examples
@given(st.text(max_size=20) | st.text("ab '\"*:&|!()<->^\\\0", max_size=20))
@example('" OR *')
@example("a:b NEAR(c)")
@example("!a & (b")
@example("a NOT b")
@example("'; drop table pages; --")
@example("\ud800 x")
def test_any_query_is_safe(opened, query):
    """It finds the page that it was copied from, and no operator in it brings in another."""
    if parse_query(query):
        with opened.database.writing() as connection:
            pages.remove(connection, [1, 2])
            add(connection, 1, "", query)
            add(connection, 2, "Unrelated", "Something altogether different")
            assert hits(connection, query) == [1]


@pytest.mark.parametrize("stemmed_as", ["en", "de"], ids=["same stemmer", "stemmer changed"])
def test_a_removed_page_leaves_no_entry(opened, stemmed_as):
    with opened.database.writing() as connection:
        for number in 1, 2, 3:
            add(connection, number, "Running herons", f"The herons were nesting, 鸟类 {number}", stemmed_as)
        pages.remove(connection, [2])
        assert entries(connection) == {1, 3}
        pages.remove(connection, [1, 2])
        assert (entries(connection), hits(connection, "heron")) == ({3}, [3])


TEXTS = st.lists(st.sampled_from([*"ab1W.-'’ \n¶é鸟类の\ud800", "ing", "'s"]) | st.characters(min_codepoint=1)).map(
    "".join
)


@many_examples
@given(TEXTS, TEXTS)
def test_removing_a_page_as_it_was_read_needs_no_rebuild(opened, monkeypatch, title, body):
    monkeypatch.delattr(search, "rebuild", raising=False)
    page = analyse(Document(title=title, text=body), "http://a.test/", b"")
    with opened.database.writing() as connection:
        store(connection, 1, page.title, body, page.language)
        search.index(connection, [1], [page.title_terms], [page.text_terms])
        pages.remove(connection, [1])
        assert entries(connection) == set()


def test_the_first_format_is_indexed_again_without_its_stale_entries(opened, tmp_path):
    (folder := tmp_path / "old").mkdir()
    save_settings(folder, opened.settings.model_copy(update={"id": f"{int(opened.settings.id, 16) ^ 1:08x}"}))
    old = Crawl(folder, read_settings(folder))
    with old.database.writing() as connection:
        if not old.database.is_sqlite:
            connection.execute(text(f"create schema thresher_{old.settings.id}"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", migrations.__path__[0])
        command.upgrade(config, "0001")
        store(connection, 2, "Herons", "the " * 300 + "heron")
        columns = "(rowid, body)" if old.database.is_sqlite else "(page, terms)"
        connection.execute(text(f"insert into search {columns} values (1, 'stale'), (2, 'old')"))
    old.database.migrate()
    with old.database.writing() as connection:
        assert (entries(connection), hits(connection, '"the heron"')) == ({2}, [2])
    old.close()
