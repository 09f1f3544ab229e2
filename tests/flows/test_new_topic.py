import shutil

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import crawl, sql, stored, thresher
from tests.support.web import page
from thresher.flows.nightly import retrain_flow
from thresher.storage.crawl import open_crawl
from thresher.tasks.nightly.retrain import rescore_pages
from thresher.tasks.scoring import refit


def test_a_change_of_topic_that_fails_leaves_everything_as_it_was(folder, site, database, tmp_path):
    seed, urls = mixed_web([site], 10)
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=20)

    def state():
        return stored(folder), [sql(folder, f"select * from {table} order by id") for table in ("urls", "yields")]

    before = state()
    shutil.move(folder / "warc", tmp_path / "elsewhere")
    said = thresher("crawl", folder, "--topic", "diesel engines", "--max-pages", 0, ok=False).stderr
    assert (".warc.gz is missing" in said, "as they were" in said) == (True, True)
    assert "new topic" in retrain_flow(str(folder))
    crawl(folder, topic=BIRDS, max_pages=0)
    assert state() == before

    shutil.move(tmp_path / "elsewhere", folder / "warc")
    crawl(folder, topic="diesel engines")
    assert {url for url, found in stored(folder).items() if found.relevant} == set(urls["engines"])


def test_a_change_of_topic_does_not_open_a_catch_all_again(folder, site):
    site.otherwise = page("Oops", prose("birds", 1), ["more/", "less/"])
    crawl(folder, topic=BIRDS, seeds=[site.origin])
    crawl(folder, topic="owls and eagles")
    assert sorted(site.paths) == ["/", "/less/", "/more/"]


def test_each_page_gets_its_turn_to_be_rescored(folder, site, monkeypatch):
    crawl(folder, topic=BIRDS, seeds=[mixed_web([site], 10)[0]])
    for name, most in {
        "thresher.tasks.nightly.retrain._RESCORED_BEST": 3,
        "thresher.tasks.nightly.retrain._RESCORED_OTHERS": 10,
    }.items():
        monkeypatch.setattr(name, most)
    for name in "_SAMPLE_BEST", "_SAMPLE_OTHERS":
        monkeypatch.setattr(f"thresher.tasks.scoring.{name}", 2)
    ((last,),) = sql(folder, "select max(fit) from pages")
    with open_crawl(folder) as opened:
        for _ in range(3):
            refit(opened)
            rescore_pages(opened)
    assert sql(folder, "select count(*) from pages where fit > :last", last=last) == [(31,)]
