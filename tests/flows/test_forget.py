import gzip
import json
import os
import signal
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey

from tests.flows.test_archive import read_back
from tests.support.prose import BIRDS, prose
from tests.support.running import crawl, records, sql, stored, thresher
from tests.support.web import page, reply
from thresher.flows.nightly import archive_flow, nightly_flow
from thresher.models.fetching import Response
from thresher.storage.archive import warc
from thresher.storage.crawl import open_crawl
from thresher.storage.folder import read_settings
from thresher.tasks.recovery import recover

# `thresher forget`, killed just before it puts a file in place for the given time.
KILLED = """
import os, sys
from thresher.main import main
turns = iter(range(int(sys.argv.pop(1)), -1, -1))
def watch(event, about):
    if event == "os.rename" and "/warc/" in about[0] and not next(turns):
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
main()
"""


def two_sites(new_site):
    """Returns a site to keep, one to forget, and a word that only the second has: in all that it serves."""
    kept, gone, word = (
        new_site(),
        new_site(),
        "z" + uuid.uuid4().hex.translate(str.maketrans("0123456789", "ghijklmnop")),
    )
    for site, own in (kept, "plain"), (gone, word):
        site.routes["/robots.txt"] = reply(f"User-agent: *\nDisallow: /{own}-private", kind="text/plain")
        site.routes["/"] = page(f"Home {own}", "", [f"/{own}/{n}" for n in range(4)])
        for n in range(4):
            text = f"{prose('birds', f'{site.host} {n}')} We saw {n} of the Crested {own.title()} there."
            site.routes[f"/{own}/{n}"] = reply(page(f"Birds {own}", text, [("/", "home")]), ETag=f'"{own}"')
    gone.routes["/"] = page(f"Home {word}", "", [*list(gone.routes)[2:], (f"{kept.origin}/linked", word)])
    return kept, gone, word


def holders(folder, word):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in content(path).lower()]


def responses(folder):
    """The URL of each response that the database points to, read from its place."""
    places = sql(folder, "select file, start, length from fetches where file is not null")
    return sorted(
        warc.read_record((folder / "warc" / name).read_bytes()[at : at + size]).url for name, at, size in places
    )


def artifacts(folder):
    identity = read_settings(folder).id
    with get_client(sync_client=True) as client:
        own = ArtifactFilter(key=ArtifactFilterKey(like_=identity))
        found = [*client.read_artifacts(artifact_filter=own)]
        latest = client.request("POST", "/artifacts/latest/filter", json={"artifacts": {"key": {"like_": identity}}})
    return json.dumps([[artifact.data for artifact in found], [artifact["data"] for artifact in latest.json()]]).lower()


def test_nothing_of_the_site_stays_and_all_else_does(folder, new_site, database, request):
    kept, gone, word = two_sites(new_site)
    crawl(folder, topic=BIRDS, seeds=[kept.origin, gone.origin])
    nightly_flow(str(folder))
    thresher("report", folder)
    unrecorded = warc.WarcWriter(folder / "warc")
    unrecorded.append(warc.response_record(Response(url=f"{gone.origin}/late", status=200, body=word.encode()), 0))
    unrecorded.close()
    others = [url for url in responses(folder) if url.startswith(kept.origin)]

    def database_files():
        if database == "sqlite":
            return [name for name in holders(folder, word) if name.startswith("crawl.db")]
        sql(folder, "checkpoint")
        return holders(Path(request.getfixturevalue("postgres").data, "base"), word)

    sql(folder, "analyze")
    assert (word in artifacts(folder), bool(database_files())) == (True, True)
    assert "Dropped 5 pages" in thresher("forget", folder, gone.host).stderr
    assert (holders(folder, word), database_files()) == ([], [])
    assert (word in artifacts(folder), f"{kept.origin}/plain/1" in artifacts(folder)) == (False, True)
    assert responses(folder) == others
    asked = len(gone.log)
    crawl(folder, topic="owls")  # This reads the responses again.
    assert (len(stored(folder)), len(gone.log)) == (5, asked)


def test_a_killed_run_loses_nothing_and_the_next_finishes_it(folder, new_site, tmp_path):
    kept, gone, word = two_sites(new_site)
    seeds = [kept.origin, gone.origin]
    crawl(tmp_path / "other", topic=BIRDS, seeds=seeds)
    crawl(folder, topic=BIRDS, seeds=seeds)
    archive_flow(str(folder))
    others = [url for url in responses(folder) if url.startswith(kept.origin)]
    for turn in 0, 1:
        command = [sys.executable, "-c", KILLED, str(turn), "forget", folder, gone.host]
        assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
        assert (responses(folder), len(list(folder.glob("warc/.*")))) == (others, 1)

    with closing(sqlite3.connect(folder / "crawl.db")) as reader:
        reader.executescript("begin; select count(*) from pages")
        no_server = os.environ | {"PREFECT_API_URL": f"{kept.origin}/api"}
        said = thresher("forget", folder, gone.host, ok=False, env=no_server).stderr
    assert ("Another process is reading" in said, "Prefect's artifacts" in said) == (True, True)
    thresher("forget", folder, gone.host)
    assert (holders(folder, word), list(folder.glob("warc/.*")), responses(folder)) == ([], [], others)
    assert (word in artifacts(folder), word in artifacts(tmp_path / "other")) == (False, True)


def test_a_flipped_byte_costs_recovery_and_forgetting_no_other_response(folder, new_site, own_prefect):
    kept, gone, word = two_sites(new_site)
    crawl(folder, seeds=[kept.origin, gone.origin])
    others = [url for url in responses(folder) if url.startswith(kept.origin)]
    (path,) = folder.glob("warc/*.gz")
    content = bytearray(path.read_bytes())
    content[100] ^= 0xFF
    path.write_bytes(content)
    unsealed = path.with_name(warc.new_name())  # As a kill leaves it, with no row that points to it.
    unsealed.write_bytes(content)
    with open_crawl(folder) as opened:
        recover(opened)
    assert unsealed.read_bytes() == content
    assert len(thresher("forget", folder, gone.host, env=own_prefect).stderr.splitlines()) == 1
    assert (holders(folder, word), responses(folder)) == ([], others)


def test_the_site_goes_from_every_version_in_s3_or_the_command_says_what_is_locked(folder, new_site, s3, tmp_path):
    client, plain = s3
    locked = f"{plain}-locked"
    client.create_bucket(Bucket=locked, ObjectLockEnabledForBucket=True)
    kept, gone, _ = two_sites(new_site)
    crawl(folder, topic=BIRDS, seeds=[kept.origin, gone.origin], max_pages=6)
    archive_flow(str(folder), f"s3://{plain}/forget")
    crawl(folder, max_pages=20)
    archive_flow(str(folder), f"s3://{locked}/forget")

    def holding():
        for bucket in plain, locked:
            for version in client.list_object_versions(Bucket=bucket, Prefix="forget/")["Versions"]:
                place = {"Bucket": bucket, "Key": version["Key"], "VersionId": version["VersionId"]}
                body = client.get_object(**place)["Body"].read()
                if gone.origin.encode() in (gzip.decompress(body) if version["Key"].endswith(".gz") else body):
                    yield place

    assert len(list(holding())) == 4
    (held,) = (place for place in holding() if place["Bucket"] == locked and place["Key"].endswith(".gz"))
    client.put_object_legal_hold(**held, LegalHold={"Status": "ON"})
    said = thresher("forget", folder, gone.host, ok=False).stderr
    assert (f"{held['Key']}, version {held['VersionId']}" in said, list(holding())) == (True, [held])
    client.put_object_legal_hold(**held, LegalHold={"Status": "OFF"})
    thresher("forget", folder, gone.host)
    assert list(holding()) == []
    bodies = read_back(client, plain, "forget/", tmp_path) | read_back(client, locked, "forget/", tmp_path)
    assert bodies.keys() == {kept.origin + path for path in kept.paths}
    crawl(folder, topic="owls and nests")  # This reads the responses again, from S3.
    assert len(records("export", folder, "--all")) == 5
