import io
import os
import subprocess
import sys
from dataclasses import replace
from itertools import repeat
from random import Random

import numpy as np
import pytest

from tests.support.prose import BIRDS, prose
from thresher.models.arrays import pack_arrays
from thresher.models.parsing.document import Document
from thresher.models.reading import analyse
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.feedback import Feedback
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.topic import Topic, classic_relevance
from thresher.models.relevance.topical import TopicalVectors
from thresher.models.text.keywords import Keywords


def of_documents(*documents, urls=None):
    read = map(analyse, documents, urls or repeat("http://a.test/"), repeat(b""))
    profiles = [Profile.unpack(page.profile, is_listing=page.is_listing) for page in read]
    return Profiles(range(1, len(documents) + 1), profiles)


def batch(*texts):
    return of_documents(*(Document(text=text) for text in texts))


def posts(subject, count):
    return [Document(text=prose(subject, n), published=1e9) for n in range(count)]


def pages_on(**counts):
    return batch(*(prose(subject, n) for subject, count in counts.items() for n in range(count)))


def relevant(topic, pages, marks=None):
    return (Scorer(topic=topic).fit(pages, marks or {}).predict(pages, marks or {}) >= 0.5).tolist()


@pytest.mark.parametrize(("birds", "others"), [(1, 0), (2, 3), (5, 100), (60, 0), (0, 1), (0, 80)])
def test_the_flag_is_right_whatever_share_is_on_topic(birds, others):
    assert relevant(Topic(BIRDS), pages_on(birds=birds, money=others)) == [True] * birds + [False] * others


def test_an_exclusion_takes_out_one_side_of_a_topic():
    pages = pages_on(birds=15, engines=15, money=15)
    assert (
        relevant(Topic("birds, nests, engines, pistons", ("diesel motors, gearbox, fuel",)), pages)
        == [True] * 15 + [False] * 30
    )


def test_marks_move_the_pages_like_them():
    pages = pages_on(birds=15, engines=15, money=15)
    assert relevant(Topic(BIRDS), pages, dict.fromkeys([16, 17, 18], True)) == [True] * 30 + [False] * 15


@pytest.mark.parametrize(
    ("topic", "on", "off"),
    [
        (
            "体育 比赛 球队",
            "这支球队在昨天的体育比赛中获胜，球员和教练都很高兴。",
            "股票市场今天大幅下跌，投资者担心银行的利率。",
        ),
        (
            "Vögel und ihre Nester",
            "Der Vogel baut sein Nest im Baum, und die Vögel brüten dort.",
            "Die Bank erhöht die Zinsen für Kredite und die Aktien fallen.",
        ),
        (
            "野鳥の巣",
            "春になると、野鳥は川のそばの木に巣を作ります。巣の中で雛を育てる野鳥を観察しました。",
            "銀行は来月から住宅ローンの金利を引き上げると発表しました。株価は大きく下がっています。",
        ),
        (
            "철새 둥지",
            "봄이 되면 철새들이 강가의 나무에 둥지를 짓습니다. 철새는 둥지에서 새끼를 기릅니다.",
            "은행은 다음 달부터 대출 금리를 올린다고 발표했습니다. 주가는 크게 떨어졌습니다.",
        ),
        (
            "นกและรัง",
            "ในฤดูร้อนนกจะสร้างรังบนต้นไม้ริมแม่น้ำ แม่นกหาอาหารกลับมาที่รังทุกวัน",
            "ธนาคารประกาศขึ้นอัตราดอกเบี้ยเงินกู้ตั้งแต่เดือนหน้า ราคาหุ้นจึงลดลงอย่างมาก",
        ),
        (
            "पक्षी घोंसला",
            "वसंत में पक्षी नदी के किनारे पेड़ पर घोंसला बनाते हैं। हर पक्षी अपना घोंसला तिनकों से बनाता है।",
            "बैंक ने अगले महीने से कर्ज़ की ब्याज दर बढ़ाने की घोषणा की है। शेयर बाज़ार में भारी गिरावट आई।",
        ),
    ],
)
def test_topics_work_in_other_languages(topic, on, off):
    assert relevant(Topic(topic), batch(on, off, "")) == [True, False, False]


def test_a_listing_is_on_topic_for_its_links_but_not_relevant():
    undated = Document(text=prose("birds", 9))
    pages = of_documents(*posts("birds", 5), *posts("money", 5), undated, replace(undated, is_listing=True))
    for marks in {}, {1: True}, {11: True}:  # A document that is marked does not let its tag page in.
        scores = Scorer(topic=Topic(BIRDS)).fit(pages, marks).scores(pages, marks)
        assert scores.relevance[-1] < 0.5 < scores.topicality[-1]
        assert scores.relevance[:-1].tolist() == scores.topicality[:-1].tolist()


def test_a_listing_that_is_marked_or_built_like_a_mark_is_relevant():
    homes = [Document(text=prose("birds", n), is_listing=True) for n in range(3)]
    pages = of_documents(*homes, *posts("money", 5))
    assert not any(relevant(Topic(BIRDS), pages))
    assert relevant(Topic(BIRDS), pages, {1: True}) == [True] * 3 + [False] * 5


def test_the_classic_strategies_have_the_same_judge_and_tf_idf_for_their_links():
    pages, topic = pages_on(birds=5, money=5), Topic(BIRDS)
    own, classic = (Scorer(topic=topic, classic=flag).fit(pages, {}).scores(pages, {}) for flag in (False, True))
    assert classic.relevance.tolist() == own.relevance.tolist()
    assert classic.closeness.tolist() == topic.cosines(pages)[0].tolist()
    assert classic.topicality.tolist() == classic_relevance(classic.closeness).tolist()


@pytest.mark.parametrize("name", ["Go", "C", "R", "C++", "C#", ".NET"])
@pytest.mark.parametrize("wording", ["{}", "{} programming language", "I am looking for posts about {} programming"])
def test_a_short_name_decides_among_pages_that_share_the_rest(name, wording):
    jobs = {
        "Go": "a proxy that forwards requests over sockets, with timeouts, retries and workers",
        "C": "a driver that reads sensor registers, with interrupts, buffers and pointers",
        "R": "a regression on survey answers, with histograms, medians and outliers",
        "C++": "a renderer that draws triangles, with shaders, textures and meshes",
        "C#": "a desktop calendar that shows reminders, with dialogs, buttons and menus",
        ".NET": "a payroll service that prints invoices, with taxes, ledgers and audits",
        "Python": "a script that renames photos, with folders, dates and thumbnails",
        "Ruby": "a shop that sells tickets, with baskets, coupons and receipts",
    }
    names, text = list(jobs), "This programming language is fun. In {0} I wrote {1}. Next week there is more on {0}."
    pages = of_documents(*(Document(text=text.format(*job), title=job[1]) for job in jobs.items()))
    kin = {"C", "C++", "C#", ".NET"}  # Under the prior, these are close.
    for written in name, name.lower():
        scores = Scorer(topic=Topic(wording.format(written))).fit(pages, {}).predict(pages, {})
        accepted = {one for one, score in zip(names, scores, strict=True) if score >= 0.5}
        assert names[scores.argmax()] == name
        assert {name} <= accepted <= (kin if name in kin else {name})


def test_a_tag_speaks_for_a_page():
    plain = Document(text="We walked along the shore at dawn, and counted nine of them.")
    pages = of_documents(plain, replace(plain, tags=("birds",)), replace(plain, tags=("money",)))
    assert relevant(Topic("birds"), pages) == [False, True, False]


def test_one_irrelevant_mark_leaves_the_pages_on_topic_alone():
    fox = Document(
        text=f"The fox is a mammal with red fur. Foxes hunt birds and raid nests. {prose('birds', 99)[:200]}"
    )
    pages = of_documents(*posts("birds", 15), *posts("money", 5), fox)
    assert relevant(Topic(BIRDS), pages, {21: False}) == [True] * 15 + [False] * 6


def test_marks_teach_a_kind_of_page_that_its_words_do_not_show():
    documents = [Document(title=["Profile", "Minutes"][n % 2], text=prose("birds", n)) for n in range(40)]
    urls = [f"http://a.test/~p{n}/" if n % 2 == 0 else f"http://a.test/meetings/club/{n}.html" for n in range(40)]
    marks = {n + 1: n % 2 == 0 for n in range(12)}
    assert relevant(Topic(BIRDS), of_documents(*documents, urls=urls), marks) == [True, False] * 20


def test_the_feedback_and_profiles_of_the_first_release_still_score():
    pages = pages_on(birds=5, money=5)
    untraited = [replace(profile, traits=profile.traits[:0]).pack()[:-1] for profile in pages.profiles]
    pages = Profiles(pages.ids, list(map(Profile.unpack, untraited)))
    direction = {"terms": [1], "lexical": [1.0], "prior": np.zeros(256), "topical": []}
    arrays = {f"{name}.{part}": array for name in ("extension", "contrast") for part, array in direction.items()}
    arrays |= {"confidence": 0.5, "trust": 1.0, "level": 1.0, "member_ids": [], "member_bias": [], "similar": []}
    scorer = Scorer(topic=Topic(BIRDS), feedback=Feedback.unpack(pack_arrays(arrays)))
    assert scorer.awaits_fit
    assert (scorer.feedback.confidence, scorer.feedback.contrast.terms.tolist()) == (0.5, [1])
    assert (scorer.predict(pages, {}) >= 0.5).tolist() == [True] * 5 + [False] * 5


@pytest.mark.parametrize("marks", [{}, {1: True, 2: True, 6: False}])
def test_stored_feedback_scores_the_same(marks):
    pages = pages_on(birds=5, money=5)
    fitted = Scorer(topic=Topic(BIRDS)).fit(pages, marks)
    loaded = Scorer(topic=fitted.topic, feedback=Feedback.unpack(fitted.feedback.pack()))
    assert loaded.predict(pages, {}).tolist() == fitted.predict(pages, {}).tolist()


def test_a_word_takes_its_topic_from_its_page():
    bank, river, loan = 1, 2, 3
    vectors = TopicalVectors(
        np.array([bank, river, loan]), np.eye(3), np.array([[0.5, 0.5], [0.5, 0], [0, 0.5]]), np.eye(3)[:2]
    )
    texts = [
        Profile("en", Keywords(np.array([bank, other]), np.ones(2), []), np.zeros(0, int), np.zeros(0))
        for other in (river, loan)
    ]
    by_river, by_loan = vectors.transform(texts)[:, 3:5]
    assert by_river[0] > 5 * by_river[1]
    assert by_loan[1] > 5 * by_loan[0]


def test_a_model_file_cannot_run_code():
    packed = io.BytesIO()
    np.savez(packed, terms=np.array([object()]))
    with pytest.raises(ValueError, match="allow_pickle"):
        TopicalVectors.unpack(packed.getvalue())


def test_training_repeats_exactly_in_another_process():
    script = (
        "import numpy, zlib; from models.relevance.training import train_vectors;"
        "v = train_vectors(list(numpy.random.default_rng(0).integers(1, 300, (60, 20_000))), epochs=1);"
        "print(zlib.crc32(v.word_vectors.tobytes() + v.word_given_topic.tobytes()))"
    )
    assert (
        len(
            {
                subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
                for seed in "12"
            }
        )
        == 1
    )


@pytest.mark.filterwarnings("error")
def test_any_small_sample_with_any_marks_gets_scores_from_zero_to_one():
    random = Random(0)
    texts = ["", "the", "Go", "鸟类", prose("birds", 1), prose("birds", 1), prose("birds", 2), prose("money", 1)]
    pool = of_documents(*(Document(text=text, is_listing=flag) for text in texts for flag in (False, True))).profiles
    for _ in range(150):
        size = random.randint(1, 8)
        pages = Profiles(range(size), random.choices(pool, k=size))
        marks = {page: random.random() < 0.6 for page in random.sample(range(size), random.randint(0, size))}
        topic = Topic(random.choice([BIRDS, "the", "?", "go"]), random.choice([(), ("money",), ("birds",)]))
        scorer = Scorer(topic=topic).fit(pages, marks)
        scorer = replace(scorer, feedback=Feedback.unpack(scorer.feedback.pack()))
        scores = scorer.scores(Profiles(range(len(pool)), pool), marks)
        assert ((scores.relevance >= 0) & (scores.relevance <= scores.topicality) & (scores.topicality <= 1)).all()
        assert {page: scores.relevance[page] for page in marks} == marks
