import os
import signal
import sys
import time

from distributed import Client
from warcio.archiveiterator import ArchiveIterator

from tests.flows.test_archive import objects, read_back
from tests.support.prose import mixed_web
from tests.support.running import QUICKLY, THRESHER, configure, records, sql, stored, thresher, until, watched
from tests.support.services import dask_cluster
from tests.support.web import page


def test_a_crawl_on_dask_outlives_a_worker_and_a_slow_page_and_keeps_the_delay(
    folder, new_site, s3, postgres, monkeypatch, tmp_path
):
    client, bucket = s3
    sites, slow = [new_site() for _ in range(6)], new_site()
    seed, _ = mixed_web(sites, 30)

    def asked():
        return sum(len(site.paths) for site in sites)

    def after_the_others(_):
        until(lambda: time.sleep(0.2) or asked() > 20)
        return "<title>Late</title>"

    slow.routes["/"] = after_the_others
    with dask_cluster(cwd=tmp_path) as (address, worker), worker():
        settings = {"DATABASE_URL": postgres.url, "ARCHIVE_TO": f"s3://{bucket}/dask", "DASK_SCHEDULER": address}
        for name, value in (settings | {"PROCESSES": "1", "TIMEOUT": "90"}).items():
            monkeypatch.setenv(f"THRESHER_{name}", value)
        flags = "--seed", seed, "--seed", slow.origin, "--scope", "web", *QUICKLY, "--delay", 0.3
        with watched(THRESHER, "crawl", folder, *flags) as crawling:
            with worker():
                until(lambda: asked() > 35 or crawling.poll() is not None, 200)
            assert crawling.wait(200) == 0
    assert len(stored(folder)) == 92
    assert slow.log[1].ended - slow.log[1].started < 60  # The others went on while it was in flight.
    assert min(gap for site in sites for gap in site.gaps()) >= 0.3
    assert sql(folder, "select count(*) from rounds where state != 'done'") == [(0,)]
    assert not list(folder.glob("warc/*")) + list(folder.glob("*.db"))
    thresher("archive", folder)
    assert read_back(client, bucket, "dask/", tmp_path).keys() == stored(folder).keys()


def read_uploads(client, bucket, prefix):
    """The URLs of all the responses that are in the store."""
    files = (client.get_object(Bucket=bucket, Key=key)["Body"] for key in objects(client, bucket, prefix, ".warc.gz"))
    return {record.rec_headers["WARC-Target-URI"] for file in files for record in ArchiveIterator(file)} - {None}


def test_a_stop_or_another_workers_fault_loses_no_response(folder, new_site, s3, tmp_path):
    sites = [new_site() for _ in range(16)]
    for site in sites:
        site.routes["/"] = page("Index", site.origin, [f"/{n}" for n in range(8)])
        site.otherwise = lambda seen, site=site: page(seen.path, f"{site.origin}{seen.path}")

    def asked():
        return sum(len(site.paths) for site in sites)

    with dask_cluster(cwd=tmp_path) as (address, worker), worker():
        seeds = [site.origin for site in sites]
        configure(folder, seeds=seeds, archive_to=f"s3://{s3[1]}/stop", dask_scheduler=address, processes=1)
        with watched(THRESHER, "crawl", folder) as crawling:
            until(lambda: asked() > 20, 200)
            crawling.send_signal(signal.SIGINT)
            assert crawling.wait(60) == 130
        before, starts = asked(), [len(site.paths) for site in sites]
        assert records("status", folder)[0]["requests"] == before

        with worker(env=os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong"}), Client(address) as client:
            client.wait_for_workers(2, 90)
            # On Python 3.11 the profiler can freeze a worker: the one that the crawl found, or the one that came later.
            sampling = client.run(lambda dask_worker: "profile" in dask_worker.periodic_callbacks)
            assert list(sampling.values()) == [sys.version_info >= (3, 12)] * 2
            assert "The Dask worker" in thresher("crawl", folder, "--max-pages", 48, ok=False).stderr
        stored_urls = "select url from fetches join urls on id = url_id where file is not null"
        recorded = {url for (url,) in sql(folder, stored_urls)}
        later = [{site.origin + path for path in site.paths[at:]} for site, at in zip(sites, starts, strict=True)]
        # A host has one worker, so it keeps all its responses or, if that worker could not upload, none.
        assert {urls <= recorded for urls in later if urls} == {True, False}
        assert all(urls <= recorded or not urls & recorded for urls in later)
        assert recorded == read_uploads(*s3, "stop/")

        thresher("rerun", folder)  # That worker could not read from the store either.
        thresher("crawl", folder, "--delay", 0)
    assert stored(folder).keys() == {site.origin + path for site in sites for path in site.paths}
    assert len(stored(folder)) == 16 * 9
    kept = [site for site, urls in zip(sites, later, strict=True) if urls <= recorded]
    assert all(len(site.paths) == len(set(site.paths)) for site in kept)
