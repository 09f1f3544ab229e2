"""Small generated pages, made of real prose and real boilerplate.

The labelled pages are large, and their labels often leave out a short list, a table or a closed panel. These teach the
model that all of an article is text, whatever its parts are called and however bare the page.
"""

import random
import re
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from fitting.examples import Example, read_example

# Words that most often name boilerplate, but also name wrappers, and sections after their headings.
_MISLEADING = (
    "sidebar related cookie cookies legal social share sharing menu nav navigation footer header banner teaser widget "
    "ads advertising search login newsletter contact meta tags links copyright promotion"
).split()
_PANELS = "accordion collapse panel tab-pane tabs faq answer toggle spoiler note callout box".split()
_CLOSED = ("hidden", 'style="display:none"', 'aria-hidden="true"', 'role="tabpanel" hidden', "")
# Boilerplate that stands inside articles too: the names that it goes by, and its headings.
_INTRUDERS = {
    "related recommended read-next popular trending": "Related articles|Recommended|Read next|Most popular",
    "promo ad ads advert sponsor cta banner": "Advertisement|Sponsored|You might also like|Special offer",
    "share sharing social": "Share this|Follow us",
    "newsletter subscribe signup modal popup": "Subscribe to our newsletter|Sign up",
    "cookie consent gdpr cmp": "We use cookies|This website uses cookies|We value your privacy",
    "feedback rating vote": "Was this helpful?|Rate this article|Did you find this useful?",
    "footer copyright colophon": "All rights reserved|Copyright|Contact",
}
_KINDS = {"article": 0.64, "thread": 0.12, "plain": 0.14, "listing": 0.1}
# Under a text of this many characters, a few short replies are comments and no thread.
_ARTICLE = 700
_WRAPPERS = ("main", "article", "div", "div", "section", "form", "noscript", "td", "x-page")
_NAMES = ("", "", "", "content", "post", "entry-content", "page", "container", "story", "inner", "text")
_PARTS = (
    "<p>{short}</p>",
    "<p>{short}</p><p>{words}.</p>",
    "<h2>{words}</h2><p>{short}</p>",
    "<div>{short}</div>",
    "{words}<h4>{words}</h4>",
    "<ul><li>{short}<li>{words}</ul>",
    "<ol><li>{words}<li>{words}<ul><li>{words}</ul><li>{word}</ol>",
    "<dl><dt>{word}<dd>{words}<dt>{word}<dd>{word}</dl>",
    "<table><tr><td>{word}<td>{word}</table>",
    "<table><tr><th>{word}<th>{word}<tr><td>{words}<td>{number}<tr><td>{word}<td>{number}</table>",
    "<figure><table><tr><td>{words}<td>{number}</table></figure>",
    "<figure><pre>{word} = {word}({number})</pre></figure>",
    "<pre>$ {word} --{word}</pre>",
    "<blockquote><p>{short}</blockquote>",
    "<blockquote><p>{short}</p><footer>{words}</footer></blockquote>",
    "<table><tr><th>{word}<th>{word}" + 2 * "<tr><td><a href=a>{word}</a><td><a href=b>{words}</a>" + "</table>",
    "<section><h2>{misleading} {word}</h2><p>{short} {short} {short}</section>",
    "<section><h2>{misleading}</h2><p>{short}</p><pre>{words}</pre></section>",
    "<details><summary>{words}?</summary><p>{short}</details>",
    "<details><summary>{word}</summary>{short}</details>",
    "<h3><button>{words}?</button></h3><div {closed}><p>{short}</div>",
    '<div class="{panel}"><button>{words}</button><div class="{panel}" {closed}><p>{short}</div></div>',
    '<div class="{panel}" {closed}><p>{short}</div>',
    '<section id="{misleading}-{word}"><h2>{words}</h2><p>{short}</section>',
    '<section id="{misleading}"><h2>{misleading}</h2><p>{short}</section>',
    '<div class="section" id="{misleading}"><h2>{words}</h2><p>{short}</div>',
    '<section id="{misleading}"><p>{short}</section>',
    '<aside class="note"><p>{short}</aside>',
)
# What a page that was written by hand holds besides. With no template around them, these are text too.
_PLAIN_PARTS = (
    "<ul><li><a href=a>{words}</a><li><a href=b>{words}</a><li><a href=c>{word}</a></ul>",
    "<h3>{words}</h3><ul><li><a href=a>{words}</a> {short}<li><a href=b>{words}</a></ul>",
    "<h2><a href=a>{words}</a></h2>",
    "<p>{words} <a href=a>{words}</a>",
    "<center><b>{words}</b><br>{words} {number}</center><hr>",
    "<address>{words}<br>{word} {number}</address>",
    "<font size=2>{short}</font><br><br>",
)
_ENTRIES = (
    "<li><a href=a>{words}</a></li>",
    "<li>{number} <a href=a>{short}</a></li>",
    "<p><a href=a>{short}</a></p>",
    "<article><h2><a href=a>{words}</a></h2><p>{short} {short}</p></article>",
    "<div><h3><a href=a>{short}</a></h3><time>{number}</time></div>",
)


def drills(donors: Sequence[Example], count: int, *, random_state: int) -> Iterator[Example]:
    """Pages whose words and boilerplate all come from `donors`."""
    writer = _Writer(donors, random.Random(random_state))
    for _ in range(count):
        kind = writer.choose_kind()
        example, outline = read_example("drills", writer.url(), writer.page(kind).encode(), "")
        nodes = (block.elements[0] if block.elements else block.nodes[0].parent for block in outline.blocks)
        example.labels = np.array([node.closest("[data-boilerplate]") is None for node in nodes], float)
        example.is_listing = {"listing": True, "plain": None}.get(kind, False)
        yield example


class _Writer:
    def __init__(self, donors: Sequence[Example], chance: random.Random) -> None:
        self._chance = chance
        articles = (
            [
                text
                for text, tag, label in zip(one.texts, one.tags, one.labels, strict=True)
                if label > 0.9 and tag == "p"
            ]
            for one in donors
        )
        self._articles = [long for texts in articles if len(long := [text for text in texts if len(text) > 100]) > 2]
        self._scraps = [scrap for one in donors for scrap in one.scraps]
        self._classes = [name for one in donors for name in one.classes]
        self._prose = self._articles[0]

    def __getitem__(self, name: str) -> str:
        """A field of `_PARTS`."""
        paragraph = self._chance.choice(self._prose)
        words = paragraph.split()
        start = self._chance.randrange(len(words))
        return escape(
            {
                "short": " ".join(words[: self._chance.randint(4, 14)]).rstrip(",.") + ".",
                "words": " ".join(words[start : start + self._chance.randint(2, 6)]).rstrip(",."),
                "word": words[start].rstrip(",."),
                "number": str(self._chance.randrange(2000)),
                "panel": self._chance.choice(_PANELS),
                "closed": self._chance.choice(_CLOSED),
                "misleading": self._chance.choice(_MISLEADING),
            }[name],
            quote=False,
        )

    def choose_kind(self) -> str:
        return self._chance.choices(list(_KINDS), list(_KINDS.values()))[0]

    def url(self) -> str:
        return "http://drill.test/" + self._chance.choice(["", "a/", "docs/a.html", "blog/a", "a"])

    def page(self, kind: str) -> str:
        chance = self._chance
        self._prose = chance.choice(self._articles)
        title = self["words"].capitalize()
        body = (f"<h1>{title}</h1>" if chance.random() < 0.7 else "") + self._body(kind)
        if kind == "plain":
            return f"<title>{title}</title>{body}"
        if kind == "article" and chance.random() < 0.3:
            body += self._marked(self._intruder())
        if kind == "article" and len(body) > _ARTICLE and chance.random() < 0.35:
            body += self._marked(self._comments())
        for _ in range(chance.choice([0, 1, 1, 2, 2, 3, 3])):
            body = self._wrapped(body)
            if chance.random() < 0.5:
                body = self._boilerplate(1) + body + self._boilerplate(2)
        menu = "".join(f'<a href="/">{self["word"]}</a> ' for _ in range(chance.randint(1, 5)))
        top = chance.choice([f"<nav>{menu}</nav>", f"<header><a href=/>{self['words']}</a><nav>{menu}</nav></header>"])
        foot = chance.choice(
            [f"<footer><p>{self['words']}</footer>", f"<div><p>© {self['number']} {self['words']}</div>"]
        )
        before, after = (self._marked(part) * (chance.random() < 0.7) for part in (top, foot))
        return f"<title>{title}</title>{before}{body}{after}"

    def _body(self, kind: str) -> str:
        chance = self._chance
        if kind == "listing":
            entry = chance.choice(_ENTRIES)
            entries = "".join(entry.format_map(self) for _ in range(chance.randint(3, 20)))
            return f"<ul>{entries}</ul>" if entry.startswith("<li") else entries
        if kind == "thread":
            return self._thread()
        paragraphs = [f"<p>{escape(text)}</p>" for text in self._prose[: chance.choice([0, 1, 2, 3, 3, 5, 8])]]
        for _ in range(chance.randint(not paragraphs, 4) + 4 * (kind == "plain")):
            place = chance.choice([len(paragraphs), chance.randint(0, len(paragraphs))])
            part = chance.choice(_PLAIN_PARTS if kind == "plain" else _PARTS).format_map(self)
            if kind != "plain" and chance.random() < 0.3:
                part = f'<div class="{escape(chance.choice(self._classes))}">{part}</div>'
            paragraphs.insert(place, part)
        if kind == "article" and len(paragraphs) > 2 and chance.random() < 0.15:
            paragraphs.insert(chance.randint(1, len(paragraphs) - 1), self._marked(self._intruder()))
        return "".join(paragraphs)

    def _thread(self) -> str:
        chance = self._chance
        tag = chance.choice(["article", "div", "li", "x-comment"])
        name = chance.choice(["comment", "comment", "post", "message", "reply"])
        start = (
            f'<{tag} class="{name}">{chance.choice(["", "<div><a href=u>{word}</a></div>"])}<div class="{name}-body">'
        )
        end = f"</div></{tag}>" * (chance.random() < 0.85)  # Left unclosed, each post holds the next.
        count = chance.randint(3, 9) if end else chance.randint(3, 100)
        posts = [chance.choice([escape(chance.choice(self._prose)), self["short"]]) for _ in range(count)]
        opening = f"<p>{escape(self._prose[0][:400])}</p>" * (chance.random() < 0.4)
        return opening + "".join(f"{start.format_map(self)}<p>{post}{end}" for post in posts)

    def _intruder(self) -> str:
        """Boilerplate that only its class, or only its heading, may give away."""
        chance = self._chance
        names, headings = chance.choice(list(_INTRUDERS.items()))
        name, heading = chance.choice(names.split()), chance.choice(headings.split("|"))
        name, heading = chance.choice([(name, heading), (name, heading), (name, self["words"]), ("x", heading)])
        opening = chance.choice([f"<h3>{heading}</h3>", f"<h2>{heading}</h2>", f"<p>{heading}</p>"])
        rest = chance.choice(
            ["<p>{short}", "<p>{short}", "<ul><li><a href=a>{short}</a><li><a href=b>{words}</a></ul>"]
        )
        return f'<div class="{name}-{chance.choice(["box", "x", "wrap"])}">{opening}{rest.format_map(self)}</div>'

    def _comments(self) -> str:
        chance = self._chance
        tag, name = (
            chance.choice(["div", "section", "details", "ol"]),
            chance.choice(["", "s", "-box", "-list", "list"]),
        )
        heading = f"<summary>{self['word']}</summary>" if tag == "details" else chance.choice(["", "<h3>Comments</h3>"])
        item = '<li class="comment">' * (tag == "ol")
        comments = "".join(f"{item}<p>{self['short']}" for _ in range(chance.randint(1, 4)))
        return f'<{tag} {chance.choice(["class", "id"])}="comment{name}">{heading}{comments}</{tag}>'

    def _wrapped(self, body: str) -> str:
        tag, name = self._chance.choice(_WRAPPERS), self._chance.choice(_NAMES)
        if self._chance.random() < 0.15:
            name += f" with-{self['misleading']}"
        wrapped = f'<{tag} class="{name}">{body}</{tag}>'
        return f"<table><tr>{wrapped}</table>" if tag == "td" else wrapped

    def _boilerplate(self, most: int) -> str:
        chance = self._chance
        parts = (chance.choice([chance.choice(self._scraps), self._intruder()]) for _ in range(chance.randint(0, most)))
        return "".join(map(self._marked, parts))

    @staticmethod
    def _marked(markup: str) -> str:
        return re.sub(r"<[\w-]+", r"\g<0> data-boilerplate", markup, count=1)
