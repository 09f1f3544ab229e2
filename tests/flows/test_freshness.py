from datetime import UTC, datetime

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import crawl, let_days_pass, records, sql, stored
from tests.support.web import page, redirect, reply
from thresher.storage.folder import remember


def feed(blog, posts):
    entries = "".join(
        f'<entry><link href="{blog.origin}/{n}"/><published>2024-03-{n:02}T23:59:59Z</published></entry>' for n in posts
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><link href="{blog.origin}/"/>{entries}</feed>'


def test_watching_blogs_finds_new_posts_first_and_does_not_wander(folder, new_site, tmp_path, database):
    feeds, blog, outside = new_site(), new_site(), new_site()
    posts = [1, 2, 3]
    blog.otherwise = lambda seen: page(f"Post {seen.path}", prose("money", seen.path), [outside.origin])

    def serve_feed(seen):
        tag = f'"{len(posts)}"'
        return (
            reply("", "304 Same")
            if seen.headers.get("if-none-match") == tag
            else reply(feed(blog, posts), kind="application/atom+xml", ETag=tag)
        )

    feeds.routes["/f"] = serve_feed
    (tmp_path / "blogs.opml").write_text(f'<opml><body><outline text="A & B" xmlUrl="{feeds.origin}/f"/></body></opml>')
    crawl(folder, listed_seeds=[str(tmp_path / "blogs.opml")])
    assert blog.paths == ["/3", "/2", "/1"]
    assert stored(folder)[f"{blog.origin}/2"].published == datetime(2024, 3, 2, 23, 59, 59, tzinfo=UTC)

    intervals = sql(folder, "select revisit_every from urls where is_seed")
    for new in [], [4]:
        posts += new
        let_days_pass(folder, 1)
        crawl(folder)
        intervals += sql(folder, "select revisit_every from urls where is_seed")
    assert [seen.headers.get("if-none-match") for seen in feeds.log if seen.path == "/f"] == [None, '"3"', '"3"']
    assert intervals[0] < intervals[1] > intervals[2]
    assert (blog.paths[3:], outside.log) == (["/4"], [])
    assert [found["url"] for found in records("export", folder, "--since", "12h")] == [f"{blog.origin}/4"]


def test_a_page_without_a_headline_takes_its_feeds_title_whichever_comes_first(folder, site, new_site, database):
    other = new_site()
    names = {"/early": "Kingfishers", "/old": "Dippers", "/titled": "Wrong", f"{other.origin}/": "Wrong"}
    items = (f"<item><title>{name}</title><link>{url}</link></item>" for url, name in names.items())
    comment = "<item><title>Comment by Ada</title><link>/early#comment-1</link></item>"
    other.otherwise = site.otherwise = lambda seen: reply(f"Weblog\n{prose('birds', seen.path)}", kind="text/plain")
    site.routes = {
        "/f": reply(f"<rss><channel>{''.join(items)}{comment}</channel></rss>", kind="application/rss+xml"),
        "/old": redirect("/late"),
        "/titled": page("Herons", f"<h1>Herons</h1>{prose('birds', 1)}"),
    }
    crawl(folder, seeds=[f"{site.origin}/early", other.origin])
    let_days_pass(folder, 2)
    crawl(folder, seeds=[f"{site.origin}/early", other.origin, f"{site.origin}/f"])
    titles = {url.removeprefix(site.origin): found.title for url, found in stored(folder).items()}
    assert titles == {"/early": "Kingfishers", "/late": "Dippers", "/titled": "Herons", f"{other.origin}/": "Weblog"}
    assert sql(folder, "select max(edits) from pages") == [(0,)]
    assert [hit["url"] for hit in records("search", folder, "kingfishers")] == [f"{site.origin}/early"]


def test_revisits_take_a_bounded_share_and_replace_changed_pages(folder, site):
    seed, urls = mixed_web([site], 60)
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=30)
    first = set(site.paths)
    for path in first:
        site.routes[path] = site.routes[path].replace("<p>", "<p>Kingfisher update. ")
    let_days_pass(folder, 30)
    crawl(folder, max_pages=20)
    again = [site.origin + path for path in site.paths[30:] if path in first]
    assert len(again) == 5
    assert {hit["url"] for hit in records("search", folder, "kingfisher")} == set(again) <= {seed, *urls["birds"]}
    assert len(stored(folder)) == 45


def test_a_feed_is_watched_through_bad_answers_until_it_is_taken_off_the_list(folder, new_site):
    kept, flaky, blog = new_site(), new_site(), new_site()
    good = reply(feed(blog, [1]), kind="application/atom+xml")
    answers = iter([good, reply("", "404 Gone"), redirect("/maintenance"), good])
    flaky.routes = {"/f": lambda _: next(answers), "/maintenance": page("Back soon")}
    kept.routes["/"] = page("Kept")
    for _ in range(4):
        crawl(folder, seeds=[kept.origin, f"{flaky.origin}/f"])
        let_days_pass(folder, 2)
    assert flaky.paths == ["/f", "/f", "/f", "/maintenance", "/f"]
    remember(folder, seeds=[kept.origin])
    crawl(folder)
    assert len(flaky.paths) == 5


def test_overdue_urls_of_a_paused_host_hold_up_no_other_revisit(folder, new_site):
    paused, well = new_site(), new_site()
    crawl(folder, seeds=[mixed_web([paused], 10)[0], well.origin])
    sql(folder, "update urls set due_at = case when host = :host then 1 else 2 end", host=paused.host)
    sql(folder, "update hosts set next_at = 1e11 where name = :host", host=paused.host)
    crawl(folder, max_time="30s")
    assert (len(well.paths), records("status", folder)[0]["stop_reason"]) == (2, "no links are left to follow")
