"""Find who wrote a page: the people or bodies that its markup or its byline names."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from turbohtml import Element

from thresher.models.parsing.bylines import Bylines, Place
from thresher.models.parsing.dates import Convention, find_dates
from thresher.models.parsing.head import Head, text_of, values_of
from thresher.models.parsing.outline import Block

_MOST_AUTHORS = 50
_NAME_WORDS = 7  # More make a sentence.
_NAME_CHARACTERS = 80
_MARKED = (
    '[rel~=author], [itemprop~=author], .author, .fn, .p-author, .username, [class*="author-name" i],'
    ' [class*="author_name" i], [class*="author__name" i], [class*=authorname i], a[href*="/author/"], .byline'
)
_VERB = (
    "(?:posted|written|published|submitted|started|words|text|story|geschrieben|verfasst|veröffentlicht|publié|écrit"
    "|publicado|escrito)"
)
_BY = (
    rf"(?:{_VERB}\s)?(?:by|von|par|por|door)(?:\s?:\s?|\s|$)|scritto da\s"
    r"|(?:authors?|autor(?:in|/in|en|a)?|auteur|autore|автор|作者|著者|投稿者|글)(?:\s?[:：]\s?|$)"
)
_LEADING_BY = re.compile(_BY, re.IGNORECASE)
# At the start of a line or of one of its fields, or after a date.
_CREDIT = re.compile(rf"(?:^|[\d|·•—–\n]\s?|\d[.,]\s|\b[ap]m\s)(?:{_BY})", re.IGNORECASE)
_ADDRESS = re.compile(r"\S+@\S+|(?:https?:)?//\S+|www\.\S+|^/\S+")
_END = re.compile(
    r"\s[-–—/]\s|[|·•⋅●»\n(\[<@]|,?\s(?:on|in|at|am|le|el|op)(?:\s|$)|\s(?:[Pp]osted|[Pp]ublished|(?:Last\s)?[Uu]pdated)\b|\s\d|,\s*$"
)
_LIST = re.compile("[;、]")
_AND = re.compile(r",?\s(?:and|und|et|y|и|&)\s")
_ROLE = re.compile(
    r"(?i)\b(?:editor|writer|reporter|correspondent|contributor|expert|analyst|manager|director|founder|officer|senior)\b"
)
_NO_NAME = re.compile(
    r"(?i)^(?:admin(?:istrator)?|authors?|autor|unknown|anonymous|guest|null|none|undefined|(?:super )?user|by|n/a)$"
    r"|\b(?:posts|profile|(?:read|learn) more|the author)\b|:|^\d[\d,.]|\d{5}"
)


def read_author(head: Head, bylines: Bylines, *, is_listing: bool) -> str:
    """Names joined by "; ", from the first source that has any. A listing's bylines are those of other pages."""
    convention = Convention.of_page(head.language, head.url)
    for found in _sources(head, bylines, is_listing=is_listing):
        if names := {name.casefold(): name for credit in found for name in _names(credit, convention)}:
            return "; ".join(list(names.values())[:_MOST_AUTHORS])
    return ""


def _sources(head: Head, bylines: Bylines, *, is_listing: bool) -> Iterator[Iterable[str]]:
    yield head.cited_authors[:_MOST_AUTHORS]
    yield _linked_authors(head)
    for name in ("author", "article:author", "parsely-author", "sailthru.author", "byl"):
        yield [html.unescape(head.meta.get(name, "")[:1_000])]
    if not is_listing:
        for line, place in bylines:
            found = _credits_in(line, place, bylines)
            if found and not bylines.is_foreign(line) and (place is Place.HEADLINE or not bylines.is_aside(line)):
                yield found


def _linked_authors(head: Head) -> Iterator[str]:
    """JSON-LD gives an author as a name, as an object, or as a reference to another object."""
    for author in next(filter(None, (values_of(work, "author") for work in head.works)), [])[:_MOST_AUTHORS]:
        person = author if isinstance(author, dict) else {"name": author}
        namesakes = (thing for thing in head.things if "@id" in person and thing.get("@id") == person["@id"])
        yield next(filter(None, (text_of(thing, "name") for thing in chain([person], namesakes))), "")


def _credits_in(line: Block, place: Place, bylines: Bylines) -> list[str]:
    """What follows a line's "by", or else the text that its markup calls the author's."""
    text = line.text
    if (credit := _CREDIT.search(text)) or _LEADING_BY.fullmatch(bylines.label_of(line)):
        rest = text[credit.end() :] if credit else text
        # As in "By then the swifts had left."
        is_sentence = sum(map(str.islower, _END.split(rest)[0].split())) > 2 or (
            rest.endswith((".", ":", "?", "!")) and (place is Place.TEXT or rest[0].islower())
        )
        if not is_sentence and line.tag not in {"h1", "h2"}:
            return [rest]
    if place is Place.TEXT and len(text) > _NAME_CHARACTERS // 2:
        return []
    marked: dict[Element, str] = {}
    for node in line.nodes:
        element = parent.closest(_MARKED) if isinstance(parent := node.parent, Element) else None
        # A mark on a box of several lines, such as a biography, does not say which of them is the name.
        if element and (element.tag in {"a", "span", "cite", "b", "strong"} or element in line.elements):
            marked[element] = marked.get(element, "") + node.data
    inner = [words for element, words in marked.items() if not any(element in other.ancestors for other in marked)]
    return [" ".join(words.split()) for words in inner]


def _names(credit: str, convention: Convention) -> Iterator[str]:
    """The names in a credit such as "By Ann Lee and Bo Chan on 3 May 2021"."""
    if not (credit := credit[:1_000].strip()):
        return
    if by := _LEADING_BY.match(credit):
        credit = credit[by.end() :]
    credit = credit[: next((date.start for date in find_dates(credit, convention)), None)]
    credit = _END.split(_ADDRESS.sub("", credit).strip(" ()<>"))[0]
    for name in _split(credit):
        name = " ".join(name.split()).strip(" ,:-–—/")
        is_name = any(map(str.isalpha, name)) and len(name) <= _NAME_CHARACTERS and len(name.split()) <= _NAME_WORDS
        if is_name and not _NO_NAME.search(name):
            yield name


def _split(credit: str) -> Iterator[str]:
    """Commas and "and" part whole names, but not "Lee, Ann", "Ann Lee, PhD" or "Food and Drug Administration"."""
    for part in _LIST.split(credit):
        names = _AND.split(part)
        for name in names if all(" " in name.strip() for name in names) else [part]:
            first, *others = name.split(",")
            if " " in first.strip():
                yield first
                yield from (other for other in others if " " in other.strip() and not _ROLE.search(other))
            else:
                yield name
