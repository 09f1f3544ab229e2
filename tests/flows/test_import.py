import gzip
import itertools
import shutil
import signal
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.archives import record
from tests.support.pdf import pdf_with
from tests.support.prose import BIRDS, prose, title_of
from tests.support.running import THRESHER, background, break_storing, crawl, sql, stored, thresher, until
from tests.support.web import page, redirect, reply
from thresher import import_files, status
from thresher.models.errors import ThresherError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.pages.captures import Skip
from thresher.storage.archive import warc
from thresher.storage.crawl import open_crawl


def about(subject, number, links=()):
    return page(title_of(subject, number), prose(subject, number), links)


def write(path, *records):
    path.write_bytes(b"".join(map(gzip.compress, records)))
    return path


def responses_in(folder):
    members = (member for path in (folder / "warc").iterdir() for _, member in warc.members(path))
    return sum(warc.record_fields(member)[0]["WARC-Type"] == "response" for member in members)


def test_files_are_imported_once_and_a_crawl_goes_on_from_their_links(folder, tmp_path, new_site, database):
    site, seeded, foreign = new_site(), new_site(), new_site()
    site.routes["/next"], site.routes["/cited"], seeded.routes["/"] = (about("birds", n) for n in (7, 8, 9))
    odd = "HTTP://Bücher.test:80/a b/.#top"
    archive = write(
        tmp_path / "a.warc.gz",
        record(f"<{site.origin}/old>", redirect("/owls", "301 Moved")),
        record(f"<{site.origin}/owls>", about("birds", 1, ["/next", f"{foreign.origin}/"])),
        record("https://b.test", about("money", 1)),
        record(odd, reply("", "200 OK", kind="image/png")),
        record(odd, prose("birds", 2).encode(), "conversion", Content_Type="text/plain"),
        record("http://c.test/", about("birds", 3), WARC_Date="yesterday"),
    )
    notes = tmp_path / "sitemap/a/a/a/a"
    notes.mkdir(parents=True)
    (notes / "owls.html").write_text(about("birds", 4, ["paper.pdf", f"{site.origin}/cited"]))
    (notes / "paper.pdf").write_bytes(pdf_with("Herons nest in colonies"))
    (notes / "é.txt").write_text(prose("birds", 5))
    files = {path.as_uri() for path in notes.iterdir()}

    first = import_files(folder, tmp_path)  # The crawl's own folder is in there.
    assert (first.added, first.pages, first.skipped, first.damaged) == (7, 6, {Skip.TYPE: 1}, 1)
    assert (first.outcomes, first.damage[0].file) == ({Outcome.PAGE: 6, Outcome.REDIRECT: 1}, str(archive))
    urls = {f"{site.origin}/owls", "https://b.test", odd, *files}
    assert stored(folder).keys() == urls
    assert stored(folder)[odd].fetched_at == datetime(2020, 1, 1, tzinfo=UTC)

    (notes / "é.txt").write_text(prose("birds", 6))
    second = import_files(folder, [archive, notes, notes], topic=BIRDS)
    assert (second.added, second.pages, second.skipped[Skip.KNOWN], responses_in(folder)) == (1, 0, 6, 8)
    assert stored(folder)[(notes / "é.txt").as_uri()].text == prose("birds", 6)
    assert (stored(folder)[odd].relevant, stored(folder)["https://b.test"].relevant) == (True, False)
    assert site.log == []
    assert sql(folder, "select sum(requests), max(next_at) from hosts") == [(0, 0)]
    assert sql(folder, "select count(*) from urls where url like 'file:%' and due_at is not null") == [(0,)]

    sql(folder, "update urls set due_at = null where url like '%.test/%'")  # These hosts are not the test's to ask.
    crawl(folder, scope="seed-sites", max_pages=2)
    assert (sorted(site.paths), foreign.log) == (["/cited", "/next"], [])
    assert (status(folder).requests, status(folder).harvest) == (2, 1)
    crawl(folder, seeds=[seeded.origin], max_pages=1)
    assert "Relevance" in thresher("explain", folder, (notes / "owls.html").as_uri()).stdout
    assert stored(folder).keys() == urls | {f"{site.origin}/next", f"{site.origin}/cited", f"{seeded.origin}/"}


def test_the_newest_good_text_wins_in_any_order(folder, tmp_path):
    wall = page("Just a moment", "Checking your browser. Enable JavaScript to show that you are human.")
    orders = dict(enumerate(itertools.permutations(range(4))))

    def capture(number, which):
        block = [about("birds", f"old {number}"), about("birds", number), wall, reply("", "404 Not Found")][which]
        return record(f"http://a.test/{number}", block, day=1 + which)

    early = write(tmp_path / "1.warc.gz", *(capture(n, which) for n, order in orders.items() for which in order[:2]))
    late = write(
        tmp_path / "2.warc.gz",
        *(capture(n, which) for n, order in orders.items() for which in order[2:]),
        record("http://a.test/cookie", redirect("/cookie")),
        record("http://a.test/cookie", about("birds", "cookie")),
    )
    import_files(folder, early)
    import_files(folder, late)
    pages = stored(folder)
    assert pages.pop("http://a.test/cookie").text == prose("birds", "cookie")
    assert {url: (one.text, one.changed_at.day, one.gone_at and one.gone_at.day) for url, one in pages.items()} == {
        f"http://a.test/{number}": (prose("birds", number), 2, 4) for number in orders
    }
    again = import_files(folder, [late, early])
    assert (again.added, sum(again.skipped.values())) == (0, 98)


def test_a_forgotten_site_stays_out_of_this_crawl_and_of_one_that_imports_its_files(folder, tmp_path):
    from thresher.tasks.forgetting import forget

    (tmp_path / "notes.txt").write_text(prose("birds", 0))
    urls = "http://GONE.test", "http://Kept.test", "http://kept.test/skipped"
    paths = write(tmp_path / "a.warc.gz", *(record(url, about("birds", url)) for url in urls)), tmp_path / "notes.txt"
    assert import_files(folder, paths, skip=["skipped"]).skipped == {Skip.EXCLUDED: 1}
    with open_crawl(folder) as opened:
        assert forget(opened, "gone.test") == (1, [])
    assert import_files(folder, paths).skipped == {Skip.KNOWN: 2, Skip.FORGOTTEN: 1, Skip.EXCLUDED: 1}
    assert import_files(tmp_path / "copy", folder).damaged == 0
    assert stored(tmp_path / "copy") == stored(folder)
    assert stored(folder).keys() == {urls[1], paths[1].as_uri()}


def test_a_failed_round_holds_up_no_import_and_its_rerun_fetches_nothing(folder, tmp_path, site):
    from thresher.flows.round import round_flow

    import_files(folder, write(tmp_path / "empty.warc.gz"))
    break_storing(folder, "/1")
    archive = write(tmp_path / "a.warc.gz", *(record(f"{site.origin}/{n}", about("birds", n)) for n in range(2)))
    [(number, cause)] = import_files(folder, archive).failed_rounds
    assert "the fault" in cause
    assert import_files(folder, archive).skipped == {Skip.FAILED_ROUND: 2}
    sql(folder, "drop trigger fault")
    [path] = (folder / "warc").iterdir()
    path.write_bytes(path.read_bytes()[:-20] + bytes(20))
    round_flow(str(folder), number)
    assert (len(stored(folder)), site.log) == (1, [])
    assert import_files(folder, archive).added == 1
    assert len(stored(folder)) == 2


def test_an_import_that_is_killed_and_then_interrupted_ends_with_each_page_once(folder, tmp_path):
    texts = {f"http://a.test/{n}": prose("birds", n, 24) for n in range(1_000)}
    archive = write(
        tmp_path / "a.warc.gz", *(record(url, reply(text, kind="text/plain")) for url, text in texts.items())
    )
    command = THRESHER, "import", folder, archive
    with background(*command):
        until(lambda: any(path.stat().st_size > 100_000 for path in folder.glob("warc/*")))
    with background(*command, stderr=subprocess.PIPE, text=True) as process:
        assert "MB read" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "it was interrupted" in process.stderr.read()
        assert process.wait() == 130
    import_files(folder, archive)
    assert {url: one.text for url, one in stored(folder).items()} == texts
    assert responses_in(folder) == len(texts)


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_the_command_reads_what_wget_and_thresher_wrote_and_says_where_the_damage_is(folder, tmp_path, site):
    site.routes["/"] = reply(about("birds", 0, ["/moved", "/logo.png", "/lost"]), Set_Cookie="sid=1a2b3c4d5e6f7a8b")
    site.routes["/moved"], site.routes["/logo.png"] = redirect("/owls"), reply(b"PNG", kind="image/png")
    body = gzip.compress(about("birds", 1).encode())
    framed = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    site.routes["/owls"] = reply(framed, Content_Length=None, Transfer_Encoding="chunked", Content_Encoding="gzip")
    subprocess.run(["wget", "-qr", "--no-proxy", "--delete-after", "--warc-file=w", f"{site.origin}/"], cwd=tmp_path)
    ours = warc.response_record(Response(url="http://a.test/", status=200, body=about("money", 1).encode()), 1e9)
    (tmp_path / "ours.warc.gz").write_bytes(ours + ours[:200])
    requests = len(site.log)
    said = thresher("import", folder, "w.warc.gz", "ours.warc.gz", "--topic", BIRDS, cwd=tmp_path).stderr
    assert "Added 5 responses from 2 files." in said
    assert f"Found 1 damaged.\n  ours.warc.gz, at byte {len(ours):,}: " in said
    assert "1  robots.txt" in said
    assert "3 pages, of which 2 are relevant" in said
    assert stored(folder)[f"{site.origin}/owls"].text == prose("birds", 1)
    assert len(site.log) == requests


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [("missing", {}, "No such file"), ("/dev/null", {}, "neither a file nor"), (".", {"topik": "owls"}, "'topic'")],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, name, settings, cause):
    with pytest.raises(ThresherError, match=cause):
        import_files(tmp_path / "crawl", [tmp_path, tmp_path / name], **settings)
    assert not list(tmp_path.iterdir())
