import base64
import gzip
import hashlib
import io
import json
import re
import subprocess
import sys
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from tests.support.earlier_reader import read_as_earlier
from tests.support.prose import BIRDS, mixed_web
from tests.support.running import crawl, records, stored, thresher
from tests.support.web import reply


def objects(client, bucket, prefix, suffix):
    return [
        entry["Key"]
        for entry in client.list_objects_v2(Bucket=bucket, Prefix=prefix).get("Contents", [])
        if entry["Key"].endswith(suffix)
    ]


def read_back(client, bucket, prefix, scratch):
    """Every archived body by URL, each fetched with one range request that the index gives."""
    bodies = {}
    for key in objects(client, bucket, prefix, ".warc.gz"):
        client.download_file(bucket, key, scratch / "copy.warc.gz")
        subprocess.run(["gzip", "-t", scratch / "copy.warc.gz"], check=True)
        subprocess.run([Path(sys.executable).with_name("warcio"), "check", scratch / "copy.warc.gz"], check=True)
        lines = client.get_object(Bucket=bucket, Key=key.replace(".warc.gz", ".cdxj"))["Body"].read().splitlines()
        assert lines == sorted(lines)
        for entry in (json.loads(line.split(b" ", 2)[2]) for line in lines):
            span = f"bytes={entry['offset']}-{int(entry['offset']) + int(entry['length']) - 1}"
            member = client.get_object(Bucket=bucket, Key=key, Range=span)["Body"].read()
            assert gzip.decompress(member).startswith(b"WARC/1.1\r\n")
            bodies[entry["url"]] = next(iter(ArchiveIterator(io.BytesIO(member)))).content_stream().read()
    return bodies


def test_archiving_is_incremental_and_every_page_reads_back(folder, site, s3, tmp_path):
    client, bucket = s3
    seed, urls = mixed_web([site])
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=10)
    thresher("archive", folder, "--to", f"s3://{bucket}/steps")
    crawl(folder)
    assert "Archived 1 WARC" in thresher("archive", folder).stderr
    assert list(folder.glob("warc/*")) == []
    assert read_back(client, bucket, "steps/", tmp_path) == {
        site.origin + path: site.routes[path].encode() for path in site.paths
    }

    thresher("crawl", folder, "--topic", "diesel engines", "--max-pages", 0)  # This reads the responses again, from S3.
    assert {found["url"] for found in records("export", folder)} == set(urls["engines"])

    read_as_earlier(folder, lambda _: "Menus")
    client.delete_object(Bucket=bucket, Key=objects(client, bucket, "steps/", ".warc.gz")[0])
    said = thresher("reread", folder).stderr
    assert re.search(r"(?s)0 of 37 pages read again.*Read 27 pages again.*text of 10 pages.*warc.gz is missing", said)
    assert sum(one.text == "Menus" for one in stored(folder).values()) == 10


def test_a_bad_key_bucket_or_store_loses_nothing(folder, new_site, s3, monkeypatch, tmp_path):
    client, bucket = s3
    site, store = new_site(), new_site()
    crawl(folder, seeds=[mixed_web([site], 3)[0]])
    (local,) = folder.glob("warc/*.gz")
    content = local.read_bytes()

    def fails(message, to=f"s3://{bucket}/faults", **environment):
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            assert message in thresher("archive", folder, "--to", to, ok=False).stderr
        assert local.read_bytes() == content

    fails("AWS_SECRET_ACCESS_KEY", AWS_SECRET_ACCESS_KEY="wrong")
    fails("bucket does not exist", to="s3://no-such-bucket/x")
    fails("with http:// or https://", AWS_ENDPOINT_URL=store.origin.removeprefix("http://"))
    store.routes[f"/{bucket}"] = lambda _: iter([reply(Connection="close")])
    store.otherwise = lambda _: iter([])  # It dies in the middle of the upload.
    fails("failed", AWS_ENDPOINT_URL=store.origin)
    store.otherwise = lambda seen: iter(
        [reply("" if "content-length" in seen.headers else "other", Connection="close")]
    )
    fails("differs from what was uploaded", AWS_ENDPOINT_URL=store.origin)
    digests = {seen.headers.get("content-md5") for seen in store.log if "content-length" in seen.headers}
    assert digests == {base64.b64encode(hashlib.md5(content).digest()).decode()}
    assert "archive_to" not in (folder / "crawl.toml").read_text()
    thresher("archive", folder, "--to", f"s3://{bucket}/faults")
    assert read_back(client, bucket, "faults/", tmp_path).keys() == stored(folder).keys()
