"""Mean average precision of page scoring, after a full crawl and a nightly run.

    python -m benchmarks.scoring

The first three methods are plain cosines with the topic, without the pretrained prior or any feedback.
"""

from multiprocessing import Pool

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.replay import replayed
from benchmarks.webs import address_of, load_tasks, print_table, testweb
from thresher.models.arrays import unit
from thresher.models.relevance.batch import Profiles
from thresher.models.web.urls import url_id
from thresher.storage.corpus import scores
from thresher.storage.views import documents
from thresher.tasks.definition import rescore_for_topic
from thresher.tasks.nightly.back_index import back_index
from thresher.tasks.nightly.promote import promote
from thresher.tasks.nightly.retrain import rescore_pages, retrain
from thresher.tasks.nightly.score_phrases import score_promoted
from thresher.tasks.scoring import load_scorer, refit

CHINESE = {
    "sport": "体育 比赛 球队",
    "cars": "汽车 车型 轿车",
    "health": "健康 疾病 治疗",
    "military": "军事 部队 武器",
    "finance": "财经 股票 上市公司",
    "travel": "旅游 景点 游客",
}
METHODS = ["TF-IDF", "word2vec", "word2vec with LDA", "`relevance`"]


def precisions(crawl, task):
    with crawl.database.reading() as connection:
        pages = list(documents.export(connection, everything=True, since=None))
        (scorer, _), profiles = (
            load_scorer(crawl, connection),
            scores.profiles(connection, [url_id(page.url) for page in pages]),
        )
    batch = Profiles(range(len(pages)), [profiles[url_id(page.url)] for page in pages])
    topical = scorer.vectors.transform([scorer.topic.profile(scorer.language), *batch.profiles])
    words = unit(topical[:, : topical.shape[1] // 2])
    labelled = testweb.labelled(task["web"], task["label"])
    rankings = (
        scorer.topic.cosines(batch)[0],
        words[1:] @ words[0],
        topical[1:] @ topical[0],
        [page.relevance for page in pages],
    )
    return [
        average_precision_score([address_of(page.url) in labelled for page in pages], ranking) for ranking in rankings
    ]


def on_web(tasks):
    """One crawl and one nightly run serve all of a web's topics, since the topic can change without refetching."""
    with replayed(tasks[0], 6_000) as (crawl, log):
        promote(crawl)
        back_index(crawl)
        score_promoted(crawl)
        print(f"{len(log):,} requests.", retrain(crawl), rescore_pages(crawl))
        results = [precisions(crawl, tasks[0])]
        for task in tasks[1:]:
            crawl.settings = crawl.settings.model_copy(update={"topic": task["topic"]})
            refit(crawl)
            rescore_for_topic(crawl)
            results.append(precisions(crawl, task))
    return np.mean(results, axis=0)


def main():
    english = [task for task in load_tasks("standard") if task["web"] == "encyclopedia"]
    chinese = [
        {"web": "chinese-news", "topic": topic, "label": f"^{label}$", "seeds": ["127.16.0.1/"]}
        for label, topic in CHINESE.items()
    ]
    with Pool(2) as pool:
        columns = pool.map(on_web, [english, chinese])
    print_table(
        ["Method", "encyclopedia", "chinese-news"],
        zip(METHODS, *([f"{value:.3f}" for value in column] for column in columns), strict=True),
    )


if __name__ == "__main__":
    main()
