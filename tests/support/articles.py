"""A small article, to which a test adds a head, a byline or a footer."""

from tests.support.prose import prose
from thresher.models.parsing.html import parse_html


def read_article(
    *,
    head="",
    top="",
    above="",
    headline="<h1>Field notes</h1>",
    byline="",
    foot="",
    after="",
    lang="en",
    url="http://a.test/notes/field",
):
    """Only `top` and `after` stand outside the article. A title in `head` wins."""
    text = "".join(f"<p>{prose('birds', seed)}</p>" for seed in range(3))
    markup = (
        f'<html lang="{lang}"><head>{head}<title>Field notes</title></head>'
        f"<body>{top}<main><article>{above}{headline}{byline}{text}{foot}</article></main>{after}"
    )
    return parse_html(markup.encode(), url, "text/html; charset=utf-8")


def linked_data(source):
    """A JSON-LD script."""
    return f'<script type="application/ld+json">{source}</script>'
