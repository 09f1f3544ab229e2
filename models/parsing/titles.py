"""Find a page's title, without the name of its site, and the block that shows it.

Most pages have an h1 that repeats a title in their markup. On the others, a fitted linear model ranks the headings, the
stated titles and their parts.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import resources
from math import log1p

from turbohtml import Element

from thresher.models.arrays import unpack_arrays
from thresher.models.parsing.head import Head, text_of, type_of
from thresher.models.parsing.main_text import MainText
from thresher.models.parsing.outline import Block, Outline, describe
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, is_home_page, path_of, resolve

FILE = "title_weights.npz"
POSTS = "article, main, [role=main], .post, .entry, .hentry"
_TITLE_CHARACTERS = 500
_HEADING_CHARACTERS = 250
_DIVIDER = r"\s(?:[-–—·•»«›‹/~]|--|::?|>>?|//)\s|\s?[|｜│]\s?|(?<=[\u3040-\u9fff])[_-](?=[^\W\d])"
_SEPARATOR = re.compile(f"({_DIVIDER})")
_SEPARATOR_OR_COLON = re.compile(f"({_DIVIDER}|: )")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_INDEX = re.compile(r"(?<=/)(?:index|default)\.\w+$")
_OF_SITE = re.compile(r"logo|brand|site.?(?:title|name)|blog.?name|masthead")
_OF_POST = re.compile(r"(?:entry|post|article|page|topic|thread|product|news).{0,2}(?:title|heading)|headline")
_POST_TITLE = re.compile(r"(?:entry|post).?title")
_DASHED = re.compile(r"([^|]+?)\s[-–—]\s([^|]+)")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4"})
# A headline stands at most this many blocks from the start of the main text, unless it is an h1.
_BEFORE_TEXT = 25
_INTO_TEXT = 15
_NEAR = 6  # The same, for a lesser heading that no stated title repeats.
_MOST_H1 = 6
_MASTHEAD = 3  # The first blocks of a page, where its logo is.
# A heading that shares this much of its words with the title is the headline.
_IS_ALIKE = 0.5


@dataclass(frozen=True, slots=True)
class Title:
    """What a page is called."""

    text: str
    headline: Block | None  # The heading above the main text, if there is one.
    has_headline: bool  # False if nothing on the page confirms the title, which may then be the site's name.


@dataclass(slots=True)
class Candidate:
    """A wording that may be the title, and the evidence for it."""

    text: str
    block: Block | None
    features: dict[str, float] = field(default_factory=dict)


def read_title(head: Head, outline: Outline, main: MainText) -> Title:
    """The best of a page's candidates. It is the site's name only if there is no other."""
    if not (candidates := title_candidates(head, outline, main)):
        return Title(head.title[:_TITLE_CHARACTERS], None, has_headline=False)
    candidates.sort(key=_score, reverse=True)
    best = candidates[0]
    alike = (other for other in candidates if _likeness(other.text, best.text) >= _IS_ALIKE)
    near = (other for other in candidates if {"h1", "near"} <= other.features.keys() and "site" not in other.features)
    headline = next((other.block for others in (alike, near) for other in others if other.block), None)
    is_stated_apart = "title" not in best.features and not best.features.keys().isdisjoint({"social", "linked data"})
    is_confirmed = headline is not None or is_stated_apart
    return Title(best.text, headline, has_headline=is_confirmed and "site" not in best.features)


def title_candidates(head: Head, outline: Outline, main: MainText) -> list[Candidate]:
    """One candidate for each wording, or the only one if an h1 by the main text repeats a stated title."""
    start = main.is_kept.index(True) if outline.blocks else 0
    near = outline.blocks[max(start - _BEFORE_TEXT, 0) : start + _INTO_TEXT]
    h1 = [block for block in outline.blocks if block.tag == "h1" and len(block.text) <= _HEADING_CHARACTERS][:_MOST_H1]
    sites = _site_names(head, [*h1, *outline.blocks[:_MASTHEAD]]) - _misnamed(head, h1, main)
    sites |= _above_post(head, h1, near)
    stated = {source: _without_site(text, sites) for source, text in _stated_titles(head)}
    if len(h1) == 1 and h1[0] in near and (text := _confirmed(h1[0], [*stated.values()], sites)):
        return [Candidate(text, h1[0])]

    parts = [(f"{source}{part}", text) for source, title in stated.items() for part, text in _parts(title)]
    repeated = {text.casefold() for _, text in parts}
    prose = (block.start for block in near if main.is_kept[block.start] and len(block.text) > _HEADING_CHARACTERS)
    opening = range(start - _NEAR, min(next(prose, start + _NEAR), start + _NEAR))
    blocks = [
        block
        for block in dict.fromkeys((*h1, *near))
        if len(block.text) <= _HEADING_CHARACTERS
        if block.text.casefold() in repeated or _may_head(block, opening, head.url)
    ]
    blocks.sort(key=lambda block: (block.tag != "h1", block.tag not in _HEADINGS, abs(block.start - start)))
    candidates: dict[str, Candidate] = {}
    for block in blocks:
        features = _block_features(block, block.start - start, len(h1)) | {"kept": main.is_kept[block.start]}
        for part, text in _heading_parts(block, sites):
            candidates.setdefault(_key(text), Candidate(text, block, features | part))
    for source, text in parts:
        candidates.setdefault(_key(text), Candidate(text, None)).features[source] = 1
    candidates.pop("", None)
    for key in map(_key, _unfounded_cuts([*stated.values()], outline)):
        if key in candidates and not candidates[key].block:
            del candidates[key]
    page = "home" if is_home_page(head.url) else "listing" if main.is_listing else "document"
    slug = max(path_of(head.url)[:_TITLE_CHARACTERS].split("/"), key=len)
    for key, candidate in candidates.items():
        candidate.features |= _text_features(candidate, key, sites, [*stated.values()], slug, page)
    # A site's name is the title of its home page, and otherwise a last resort.
    return [c for c in candidates.values() if page == "home" or "site" not in c.features] or list(candidates.values())


def is_teaser(block: Block, url: str) -> bool:
    """Whether a block is a heading that leads to another page of the site, and not back up to a section."""
    target = _target(block, url) if block.linked and block.tag in _HEADINGS else None
    return target is not None and path_of(target).rstrip("/") != path_of(url).rstrip("/") and not _is_logo(block, url)


def _confirmed(h1: Block, stated: list[str], sites: set[str]) -> str:
    """An h1's text, if a stated title repeats it."""
    heading = _wording(h1.text)
    if _key(heading) in sites or "|" in heading:
        return ""
    # With a dash of its own, as in "json — JSON encoder — Python", it leaves only a site's name over.
    if _SEPARATOR.search(heading):
        stated = [text for title in stated for part, text in _parts(title) if part in {"", ", but last"}]
    return heading if _key(heading) in map(_key, stated) else ""


def _may_head(block: Block, opening: range, url: str) -> bool:
    """Whether a block may be the headline, though no stated title repeats it."""
    if block.tag != "h1" and (block.tag not in _HEADINGS or block.start not in opening):
        return False
    is_aside = block.tag != "h1" and any(element.closest("aside, nav, footer") for element in block.elements[:1])
    return not is_aside and not is_teaser(block, url)


def _score(candidate: Candidate) -> float:
    weights = _weights()
    return sum(weights.get(name, 0) * value for name, value in candidate.features.items())


@cache
def _weights() -> dict[str, float]:
    arrays = unpack_arrays(resources.files(__package__).joinpath(FILE).read_bytes())
    return dict(zip(arrays["names"].tolist(), arrays["weights"].tolist(), strict=True))


def _stated_titles(head: Head) -> Iterator[tuple[str, str]]:
    for source, text in (
        ("title", head.title),
        ("social", head.meta.get("og:title") or head.meta.get("twitter:title", "")),
        ("linked data", head.meta.get("citation_title") or (text_of(head.works[0], "headline") if head.works else "")),
    ):
        if text := " ".join(html.unescape(text[:_TITLE_CHARACTERS]).split()).strip("| "):
            yield source, text


def _site_names(head: Head, blocks: list[Block]) -> set[str]:
    """The keys of what the site may be called, by its markup, its host and its logo."""
    labels = host_of(head.url).removeprefix("www.").split(".")
    names = [head.meta.get("og:site_name", ""), head.meta.get("application-name", "")]
    names += [text_of(thing, "name") for thing in head.things[:20] if type_of(thing) in {"WebSite", "Organization"}]
    names += [block.text for block in blocks if _is_logo(block, head.url)]
    names += [_SEPARATOR.split(name[:_HEADING_CHARACTERS])[0] for name in names]
    if not labels[-1].isdigit():
        names += (
            "".join(labels),
            "".join(labels[-2:]),
            max(labels[-3:-1] if len(labels[-2:][0]) < 4 else labels[-2:-1], key=len, default=""),
        )
    return {_key(name[:_HEADING_CHARACTERS]) for name in names} - {""}


def _misnamed(head: Head, h1: list[Block], main: MainText) -> set[str]:
    """The key of a headline that starts the title element. Some themes state it as the site's name."""
    shown = {_key(block.text) for block in h1 if main.is_kept[block.start] and not _is_logo(block, head.url)}
    return set() if is_home_page(head.url) else shown & {_key(_SEPARATOR.split(head.title, 1)[0])}


def _above_post(head: Head, h1: list[Block], near: list[Block]) -> set[str]:
    """The key of an h1 in the page's header, if a lesser heading by the text is named as the post's title."""
    banners = [block for block in h1 if is_in(block, "header, #header") and not is_in(block, POSTS)]
    lesser = (block for block in near if block.tag in {"h2", "h3"} and block.start > banners[0].start)
    if len(h1) == len(banners) == 1 and any(
        _POST_TITLE.search(_names(block)) and not is_teaser(block, head.url) for block in lesser
    ):
        return {_key(banners[0].text)}
    return set()


def _unfounded_cuts(stated: list[str], outline: Outline) -> Iterator[str]:
    """What follows a title's one dash, if the page's ends do not show what precedes it, as they would a site's name."""
    for title in stated:
        if (match := _DASHED.fullmatch(title)) and match[2] not in stated and not _SEPARATOR.search(match[2]):
            ends = (*outline.blocks[:_BEFORE_TEXT], *outline.blocks[-_BEFORE_TEXT:])
            if not any(match[1].casefold() in block.text[:_HEADING_CHARACTERS].casefold() for block in ends):
                yield match[2]


def is_in(block: Block, selector: str) -> bool:
    """Whether a block stands within an element of some kind."""
    parent = block.nodes[0].parent if block.nodes else block.elements[0]
    return isinstance(parent, Element) and parent.closest(selector) is not None


def _is_logo(block: Block, url: str) -> bool:
    """Whether a block is named as a logo, heads a menu, or links to the home page or a folder above this page."""
    if target := _target(block, url):
        folder, path = (_INDEX.sub("", path_of(address)) for address in (target, url))
        is_above = folder.endswith("/") and path.startswith(folder) and path != folder
        if "?" not in target and (folder == "/" or is_above):
            return True
    is_in_menu = block.tag == "h1" and any(element.closest("nav") for element in block.elements[:1])
    return is_in_menu or bool(_OF_SITE.search(_names(block)))


def _target(block: Block, url: str) -> str | None:
    """Where a block leads on the page's own host, if it is one link."""
    links = (*block.inline, *filter(None, (element.closest("a") for element in block.elements[:1])))
    href = next((link.attr("href") for link in links if link.tag == "a"), None)
    target = resolve(href, url) if href and 2 * block.linked > len(block.text) else None
    return target if target and site_of_host(host_of(target)) == site_of_host(host_of(url)) else None


def _names(block: Block) -> str:
    return " ".join(map(describe, (*block.inline, *block.elements[:2]))).lower()


def _without_site(title: str, sites: set[str]) -> str:
    """A title less the site's name at its start, or less that name and all that follows it."""
    pieces = _SEPARATOR_OR_COLON.split(title, 12)
    for place in range(2, len(pieces), 2):
        if _key(pieces[place]) in sites or _key("".join(pieces[place:])) in sites:
            del pieces[place - 1 :]
            break
    return "".join(pieces[2:] if len(pieces) > 2 and _key(pieces[0]) in sites else pieces)


def _parts(title: str) -> Iterator[tuple[str, str]]:
    """A stated title, and the runs of it that are left when a site's or a section's name is cut off."""
    pieces = _SEPARATOR.split(title, 6)
    yield "", title
    if len(pieces) > 1:
        yield ", first", pieces[0]
        yield ", longest", max(pieces[::2], key=len)
        yield ", but last", "".join(pieces[:-2])
        yield ", but first", "".join(pieces[2:])
    if rest := pieces[0].partition(": ")[2]:
        yield ", after colon", rest


def _heading_parts(block: Block, sites: set[str]) -> Iterator[tuple[dict[str, float], str]]:
    """A heading, and what is left of it without a kicker, a subtitle or a badge."""
    whole = _wording(block.text)
    pieces = [_wording(node.data) for node in block.nodes if not node.data.isspace()]
    yield {"several pieces": len(pieces) > 1}, _without_site(whole, sites) if "|" in whole else whole
    longest = max(pieces, key=len, default=whole)
    is_apart = longest.lstrip("\"'“„«¿¡")[:1].isalnum() and not longest[0].islower()
    if longest != whole and is_apart and (whole.startswith(longest) or whole.endswith(longest)):
        yield {"piece": 1, "last piece": whole.endswith(longest)}, longest


def _block_features(block: Block, offset: int, h1_count: int) -> dict[str, float]:
    names = _names(block)
    features = {
        block.tag if block.tag in {"h1", "h2"} else "lesser heading" if block.tag in _HEADINGS else "line": 1,
        "only h1": block.tag == "h1" and h1_count == 1,
        "no h1": not h1_count,
        "before text": log1p(max(-offset, 0)),
        "into text": log1p(max(offset, 0)),
        "link": block.linked > 0,
        "named as a post's": bool(_OF_POST.search(names)),
        "named as a title": "title" in names,
    }
    return features | ({"near": 1} if -8 <= offset <= 3 else {})


def _text_features(
    candidate: Candidate, key: str, sites: set[str], stated: list[str], slug: str, page: str
) -> dict[str, float]:
    text, is_shown = candidate.text, candidate.block is not None
    words = len(_words(text))
    likeness = max((_likeness(text, title) for title in stated), default=0)
    features = {
        "words": log1p(words),
        "one word": words == 1,
        "many words": log1p(max(words - 14, 0)),
        "like the URL": _likeness(text, slug),
        "ends a title": any(text != title and title.endswith(text) for title in stated),
        "holds the site": any(site in key for site in sites),
        "bar": "|" in text,
        "separator": not is_shown and bool(_SEPARATOR.search(text)),
        "sentence": text.endswith((".", "!")),
        "shown and alike": is_shown * likeness,
        "shown and stated": is_shown
        and any(name.startswith(("title", "social", "linked")) for name in candidate.features),
        f"shown on {page}": is_shown,
    }
    return features | ({"site": 1} if key in sites else {})


def _wording(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=256)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def _key(text: str) -> str:
    return "".join(_words(text))


def _likeness(first: str, second: str) -> float:
    """Dice's coefficient of two texts' words."""
    ours, theirs = set(_words(first)), set(_words(second))
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)
