from dataclasses import replace

import numpy as np
import pytest

from thresher.models.arrays import sigmoid
from thresher.models.links.clusters import FOLDER, HOST, LISTING_FEED, url_shape
from thresher.models.links.evidence import no_evidence
from thresher.models.links.frontier import KnownUrl, UrlBatch
from thresher.models.links.hits import LinkAnalysis
from thresher.models.links.yields import Yields
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.parts import PARTS
from thresher.models.ranking.ranker import expectations, rank
from thresher.models.ranking.signals import Signals
from thresher.models.ranking.strategies import STRATEGIES
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.topic import Topic
from thresher.models.web.urls import url_id


def link(address, anchor="", **fields):
    evidence = no_evidence(1)
    for name, value in ({"weight": 1, "degree": 3, "hops": 1, "distance": 1, "chain": 0} | fields).items():
        evidence[name] = value
    url = f"http://{address}" if ".test" in address else f"http://a.test{address}"
    return KnownUrl(url_id(url), url, anchor, evidence.tobytes())


def fetched(row, level, **sums):
    return Yields.of(np.array([url_shape(row.url).clusters[level]]), **{k: np.array([v]) for k, v in sums.items()})


def signals(*rows, topic="beekeeping, hives, honey", yields=None, **learned):
    return Signals(
        UrlBatch(rows),
        Scorer(topic=topic and Topic(topic)),
        replace(Learner.untrained(), **learned),
        yields or Yields.of(np.zeros(0, np.int64)),
        LinkAnalysis(np.zeros(0), np.zeros(0, np.int64), np.zeros(0)),
    )


def priorities(*rows, **options):
    return rank(STRATEGIES["thresher"], signals(*rows, **options), crawl_size=1_000)[0]


@pytest.mark.parametrize("topic", ["beekeeping", None])
@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_gives_each_link_a_priority_and_a_share_for_each_part(name, topic):
    batch = signals(link("/"), link("/a?page=99999", "\0"), link("/%E8%9C%82/", "蜂" * 120), topic=topic)
    priority, shares = rank(STRATEGIES[name], batch, crawl_size=1_000)
    assert shares.shape == (3, len(PARTS[name]))
    assert np.isfinite(shares).all()
    assert ((priority >= 0) & (priority <= 1)).all()


def test_the_shares_add_up_to_the_log_odds_and_the_estimate_is_read_back_from_them():
    rows = link("/tags/honey/", "honey"), link("/2020/05/a-new-hive/", "A new hive")
    priority, shares = rank(STRATEGIES["thresher"], signals(*rows), crawl_size=1_000)
    assert sigmoid(shares.sum(axis=1)) == pytest.approx(priority)
    stored = [row._replace(shares=own.astype("<f2").tobytes()) for row, own in zip(rows, shares, strict=True)]
    expected = expectations(UrlBatch([*stored, rows[0], stored[0]._replace(is_seed=True)]))
    assert expected == pytest.approx([*sigmoid(shares[:, :-3].sum(axis=1)), np.nan, np.nan], abs=0.01, nan_ok=True)


def test_the_topics_own_tag_page_is_worth_much_for_what_it_opens_up():
    own = link("/tags/beekeeping/", "beekeeping", best_anchor=0.8)
    others = link("/tags/taxes/", "taxes"), link("/2020/05/my-new-desk/", "My new desk", is_entry=1)
    priority, shares = rank(STRATEGIES["thresher"], signals(own, *others), crawl_size=1_000)
    assert priority[0] > 2 * priority[1:].max()
    assert shares[0, PARTS["thresher"].index("pages it opens up")] > 1


def test_an_entry_of_the_topics_tag_page_needs_no_telling_title():
    post = "/2020/05/a-busy-weekend/", "A busy weekend"
    listed, unlisted = priorities(link(*post, is_entry=1, listed_terms=1, listed_cosine=0.8), link(*post, is_entry=1))
    assert listed > 3 * unlisted


def test_the_second_page_is_worth_less_once_the_feed_is_read():
    second = link("/tags/honey/page/2/", "2", continues=1, more_pages=1, listed_terms=0.5, listed_cosine=0.4)
    read = fetched(link("/tags/honey/index.xml"), LISTING_FEED, count=1)
    assert priorities(second, yields=read) < priorities(second)


def test_an_item_of_the_topic_asks_for_all_its_words():
    rows = link("/a", "Gaussian process models"), link("/b", "Our hiring process"), link("/kriging"), link("/c", "Tea")
    whole, part, other, none = signals(*rows, topic="Gaussian processes, kriging").words.item_match
    assert (whole, other, none) == pytest.approx((1, 1, 0))
    assert part < 0.1


def test_a_folder_that_falls_short_of_its_estimates_is_lowered():
    short, other = link("/a/hives", "Hives", best_anchor=0.6), link("/b/hives", "Hives", best_anchor=0.6)
    batch = signals(short, other, yields=fetched(short, FOLDER, expected=16, brought=2.5))
    correction = rank(STRATEGIES["thresher"], batch, crawl_size=1_000)[1][
        :, PARTS["thresher"].index("learned correction")
    ]
    assert correction == pytest.approx([np.log(0.25), 0], abs=1e-6)


def test_another_seed_gets_a_few_requests_before_hundreds_go_to_one():
    front, *rest = [
        link(f"b.test/{path}") for path in ("guide/index.html", *(f"legal/terms-{n}.html" for n in range(10)))
    ]
    stranger = link("c.test/guide/index.html")

    def ranked(pages, tried):
        yields = fetched(front, HOST, count=tried, seeds=1)
        return priorities(front, *rest, stranger, yields=yields, pages=pages, seeds=2)

    assert ranked(pages=10, tried=1).max() < 0.5
    late = ranked(pages=200, tried=1)
    assert (late.argmax(), late[0] > 0.95, (late > 0.5).sum()) == (0, True, 3)
    assert ranked(pages=10_000, tried=8).max() < 0.5
