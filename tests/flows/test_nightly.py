import gzip
import random
import time
from datetime import date, timedelta

import numpy as np

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import crawl, records, sql, stored, thresher
from tests.support.web import page
from thresher.flows.nightly import nightly_flow, phrases_flow, retrain_flow
from thresher.models.relevance.profile import phrase_terms
from thresher.models.relevance.topical import TopicalVectors
from thresher.storage.crawl import open_crawl
from thresher.tasks.nightly.promote import clean
from thresher.tasks.nightly.retrain import adopt

_RNG = random.Random(1)
WORDS = ["".join(_RNG.choices("bdfgklmnprstaeiou", k=7)) for _ in range(4_000)]


def post(blog, number, *phrases, day=None):
    rng = random.Random(f"{blog.host} {number}")
    sentences = [" ".join(rng.sample(WORDS, 8)) for _ in range(4)] + [
        f"{rng.choice(WORDS)} and the {phrase} with {rng.choice(WORDS)}" for phrase in phrases
    ]
    head = f'<meta property="article:published_time" content="{day}">' if day else ""
    blog.routes[f"/{number}"] = page(
        f"Post {number}", ". ".join([*sentences, "Powered by Quill Engine today"]), head=head
    )
    blog.routes["/"] = page("Home", "", [path for path in blog.routes if path != "/"])


def listed(folder):
    return {line["phrase"]: (line["sites"], line["pages"]) for line in records("phrases", folder, "--top", 1_000)}


def test_phrases_are_promoted_back_indexed_corrected_and_cleaned(folder, new_site, database, monkeypatch):
    for step in "promote", "score_phrases":  # As in a crawl too large for one pass.
        monkeypatch.setattr(f"thresher.tasks.nightly.{step}._PAGES_PER_PASS", 30)
    blogs = [new_site() for _ in range(6)]
    for number, blog in enumerate(blogs):
        post(blog, 0, "Osama bin Laden", "Fahrenheit 9/11", "two years ago", "last night", "人民币汇率")
        post(blog, 1, *["Green Heron"] * (number < 2))
        blog.routes["/copy"] = page(
            f"Copy {number}", f"Someone wrote of the Copied Marvel and then left it there for {WORDS[number]}."
        )
        for extra in range(2, 12):
            post(blog, extra, *["Loud Slogan"] * (number == 0))
    # Too far down a long page to be one of its candidates.
    blogs[0].routes["/2"] = page("Long", " ".join(WORDS[:3_000]) + ", said osama BIN laden's aide about a green heron")
    crawl(folder, seeds=[blog.origin for blog in blogs])
    phrases_flow(str(folder))
    assert listed(folder) == {"Osama bin Laden": (6, 7), "Fahrenheit 9/11": (6, 6), "人民币汇率": (6, 6)}
    assert phrases_flow(str(folder)).startswith("Promoted 0 phrases, checked 0 pages")

    post(blogs[5], 0, "Green Heron")
    blogs[4].routes["/0"] = blogs[3].routes["/0"]
    sql(folder, "update urls set due_at = 0 where url like '%/0'")
    crawl(folder)
    assert "Promoted 1 phrase, checked 5 pages" in phrases_flow(str(folder))
    assert listed(folder) == {
        "Osama bin Laden": (4, 5),
        "Fahrenheit 9/11": (4, 4),
        "人民币汇率": (4, 4),
        "Green Heron": (3, 4),
    }

    before, kept = sum(packed[0] for (packed,) in sql(folder, "select packed from candidates")), listed(folder)
    with open_crawl(folder) as opened:
        assert clean.__wrapped__(opened, time.time() + 29 * 86_400) == 0
        assert clean.__wrapped__(opened, time.time() + 31 * 86_400) > 0.8 * before
    assert listed(folder) == kept

    thresher("forget", folder, blogs[0].host)
    assert listed(folder) == {"Osama bin Laden": (3, 3), "Fahrenheit 9/11": (3, 3), "人民币汇率": (3, 3)}
    assert not any(blogs[0].origin in hit["url"] for hit in records("search", folder, "osama"))
    assert len(records("search", folder, "汇率")) == 3
    assert not any(
        f"URI: {blogs[0].origin}".encode() in gzip.decompress(path.read_bytes()) for path in folder.glob("warc/*.gz")
    )
    asked = len(blogs[0].log)
    crawl(folder, seeds=[f"{blogs[0].origin}/new"], topic="herons")
    assert len(blogs[0].log) == asked


def test_trends_use_only_what_was_published_by_then(folder, new_site, database):
    blogs, start = [new_site() for _ in range(8)], date(2024, 1, 1)
    for blog in blogs:
        for week in range(6):
            news = {4: ["Ada Lovelace", "Countess Lovelace"], 5: ["Alan Turing"]}.get(week, [])
            post(blog, week, "Steady Habit", *news, day=start + timedelta(weeks=week))
    crawl(folder, seeds=[blog.origin for blog in blogs])
    phrases_flow(str(folder))
    (trend,) = records("phrases", folder, "--trending", "--as-of", "2024-02-04")
    assert (trend["phrase"], trend["variants"], trend["sites"], len(trend["examples"])) == (
        "Ada Lovelace",
        ["Countess Lovelace"],
        8,
        3,
    )
    assert [trend["phrase"] for trend in records("phrases", folder, "--trending")] == ["Alan Turing"]
    early = thresher("phrases", folder, "--trending", "--as-of", "2024-01-08")
    assert (early.stdout, "Too little history" in early.stderr) == ("", True)
    thresher("forget", folder, blogs[0].host)
    (trend,) = records("phrases", folder, "--trending")
    assert trend["sites"] == 7


def test_names_are_told_from_filler_by_how_pages_write_them(folder, new_site):
    names = ["Alexander the Great", "Good Friday", "Duran Duran", "Apollo 13"]
    filler = ["pretty great", "good Monday", "blah blah", "Saturday and Sunday", "June 5", "Friday night"]
    blogs, start = [new_site() for _ in range(4)], date(2024, 1, 1)
    for blog, words in zip(blogs, np.split(np.array(WORDS), 4), strict=True):
        # Nothing else in this post is a candidate, so that the filler is promoted too.
        sentences = [f"{word} and {phrase} was" for word, phrase in zip(words, names + filler, strict=False)]
        head = f'<meta property="article:published_time" content="{start + timedelta(weeks=3)}">'
        blog.routes["/3"] = page("News", ". ".join([*sentences, f"Last Tuesday was {words[-1]}"]), head=head)
        for week in range(3):
            post(blog, week, day=start + timedelta(weeks=week))
    crawl(folder, seeds=[blog.origin for blog in blogs])
    phrases_flow(str(folder))
    assert {*filler, "Last Tuesday"} < {phrase for (phrase,) in sql(folder, "select phrase from phrases")}
    assert set(listed(folder)) == set(names)
    scores = {trend["phrase"]: trend["score"] for trend in records("phrases", folder, "--trending")}
    assert scores == dict.fromkeys(names, scores["Good Friday"])


def test_retraining_swaps_in_a_checked_model_that_knows_the_phrases(folder, site):
    seed, urls = mixed_web([site], 45, words=600)
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=12)
    assert "Too little text" in retrain_flow(str(folder))
    crawl(folder, max_pages=200)
    assert {found.model for found in stored(folder).values()} == {1}

    assert "Trained model 2" in nightly_flow(str(folder))
    pages = stored(folder)
    assert {found.model for found in pages.values()} == {2}
    assert {url for url, found in pages.items() if found.relevant} == set(urls["birds"])
    vectors = TopicalVectors.unpack((folder / "models/vectors-0002.npz").read_bytes())
    assert np.isin(phrase_terms(np.array(sql(folder, "select key from phrases")).ravel()), vectors.terms).any()
    assert "No new pages" in retrain_flow(str(folder))

    noise = np.random.default_rng(0).normal(size=vectors.word_vectors.shape).astype(np.float32)
    with open_crawl(folder) as opened:
        assert adopt(
            opened, TopicalVectors(np.sort(vectors.terms ^ 1), noise, vectors.word_given_topic, vectors.topic_vectors)
        ).startswith("Kept model 2")


def test_one_step_failing_does_not_stop_the_others(folder, site):
    site.routes["/"] = page("One", prose("birds", 1))
    crawl(folder, topic=BIRDS, seeds=[site.origin])
    sql(
        folder,
        "create trigger fault before insert on facts when new.name = "
        "'promoted to' begin select raise(abort, 'the fault'); end",
    )
    said = thresher("nightly", folder, ok=False).stderr
    assert ("phrases: failed" in said, "retrain: Too little" in said) == (True, True)
    assert list(folder.glob("warc/*.cdxj"))
