"""A blog's tag pages and feeds are ways to its posts, and no harvest themselves."""

import numpy as np

import thresher
from tests.support.prose import BIRDS, SUBJECTS, prose
from tests.support.running import crawl, sql, stored

POSTS, PER_PAGE = 12, 4


def html(title, body):
    menu = "".join(f'<a href="/tags/{tag}/">{tag}</a> ' for tag in reversed(SUBJECTS))
    return f'<!doctype html><html lang="en"><title>{title}</title><nav>{menu}</nav><main><h1>{title}</h1>{body}</main>'


def listing(title, path, posts):
    """The pages of a listing, whose headlines say nothing of their subjects."""
    for number, start in enumerate(range(0, len(posts), PER_PAGE), 1):
        teasers = "".join(
            f'<article><header><h2><a href="{post}">Notes from week {post[-3:-1]}</a></h2></header>'
            f'<time>3 May 2020</time> <a href="{post}">Read more</a></article>'
            for post in posts[start : start + PER_PAGE]
        )
        older = f'<nav><a href="{path}page/{number + 1}/">Older</a></nav>' * (start + PER_PAGE < len(posts))
        yield f"{path}page/{number}/" if start else path, html(title, teasers + older)


def test_a_crawl_goes_through_the_topics_tag_pages_and_exports_only_posts(folder, site):
    subjects = {f"/2020/05/week-{n:02}/": list(SUBJECTS)[n % 3] for n in range(3 * POSTS)}
    site.routes = {
        path: html(f"Notes from week {path[-3:-1]}", f"<p>{prose(own, path)}") for path, own in subjects.items()
    }
    site.routes.update(listing("Notes", "/", list(reversed(subjects))))
    for tag in SUBJECTS:
        site.routes.update(
            listing(f"Tag: {tag}", f"/tags/{tag}/", [path for path, own in subjects.items() if own == tag])
        )
    crawl(folder, topic=BIRDS, seeds=[site.origin], max_pages=2 * POSTS)
    pages = stored(folder)
    assert {url for url, one in pages.items() if one.relevant} == {
        site.origin + path for path, own in subjects.items() if own == "birds"
    }
    assert pages[f"{site.origin}/tags/birds/page/2/"].kind == "listing"

    def in_posts():
        return sql(folder, "select total, count, brought, expected from yields where name like '%/0/0/week-0/'")[0]

    before = in_posts()
    thresher.mark(folder, f"{site.origin}/2020/05/week-00/", relevant=False)
    assert np.sign(np.subtract(in_posts(), before)).tolist() == [-1, 0, -1, 1]
