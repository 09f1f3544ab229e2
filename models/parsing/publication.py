"""Find when a page was first published. A missing date is better than a wrong one."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Element

from thresher.models.parsing.bylines import Bylines, Place
from thresher.models.parsing.dates import Convention, date_in_url, find_dates, parse_date
from thresher.models.parsing.head import Head, text_of, type_of
from thresher.models.parsing.outline import Block, describe

_META_NAME = re.compile(r"pub(?:lish(?:ed)?|lication)?[-_.:]?(?:date|time|at$)|date[-_.]?published|:published$|issued$")
# These often hold the day on which the page was built or changed, so a byline comes first.
_VAGUE_META_NAMES = (
    "citation_date",
    "dcterms.created",
    "dc.date.created",
    "datecreated",
    "dc.date",
    "dcterms.date",
    "date",
)
_LINKED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
_TIMES = "time, relative-time, [itemprop=datePublished], abbr[title], .published[title]"
# What a label or a class name calls a date. These are stems, in the web's commonest languages.
_FIRST = re.compile(
    r"publi|pubbli|pubdate|post(?:ed|é|ato| time| date)|entry-date|asked|started|submitted|created|written"
    r"|veröffentlich|erstellt|erschienen|geschrieben|verfasst|geplaatst|опублик|[发發][布表佈]|投稿|公開|作成|작성|입력"
)
_UPDATE = re.compile(
    r"updat|modif|edited|revis|reviewed|last.?(?:change|mod|post|repl|activ)|a[ck]?tuali[sz]|geändert|änderung|bearbeitet"
    r"|à jour|\bmàj|aggiorna|bijgewerkt|gewijzigd|[ou]pp?dater|päivit|güncel|обновл|оновл|измен|更新|修改|编辑|수정"
    r"|업데이트|diperbarui|cập nhật"
)
_OTHER = re.compile(
    r"joined|join date|regist|\bsince|\bseit\b|©|copyright|deadline|until|\bbis\b|expir|\btoday|\bheute|\bwhen\b"
    r"|\bwann\b|\btermin\b|\bevent\b|\bstarts\b|\bends\b|version|retrieved|accessed|引用|\d\s?[-–]\s?$"
)
# Japanese and Korean put the label after the date, and an event gives the time at which it ends.
_OTHER_AFTER = re.compile(r"\W{0,2}(?:更新|수정)\W*$|(?<=:\d\d)\s?(?:[-–]|to|bis)\s?\d\d?:\d\d")
_MARKED = re.compile(r"date|time|meta|byline|post(?:ed|.?info)|publi|author")
_BY = re.compile(r"\b(?:by|von|par|por|door)\b")
_FIELD_END = re.compile(r"[|·•/,()\[\]–—»\n]")
_STOPS = (".", "。", "!", "?")
_THIS_PAGE = re.compile(r"\b(?:this|dieser|cet?|est[ae]|questo|dit|posted|artikel|beitrag|eintrag)\b")
_LABEL_WORDS = 3  # As in "First published on".
_DIGITS = re.compile(r"\d\d")
# Of a line's characters outside its dates: those that may label one, that are no more than a weekday, and the most.
_LABEL_CHARACTERS = 30
_STRAY_CHARACTERS = 15
_BYLINE_CHARACTERS = 100
_DAY = 86_400
# Time zones move a date by less.
_ANOTHER_DAY = 2 * _DAY


class _Mention(NamedTuple):
    start: int
    end: int
    seconds: float | None
    names: str = ""  # Of its time element.


def read_published(head: Head, bylines: Bylines, *, is_listing: bool) -> float | None:
    """Seconds since the epoch: from the markup, a byline or the URL. A listing has none, unless it says otherwise."""
    if is_listing and "article:published_time" not in head.meta:
        return None
    convention = Convention.of_page(head.language, head.url)
    if stated := next(filter(None, (parse_date(text, convention) for text in _stated_dates(head))), None):
        nearest = takewhile(lambda line: line[1] is Place.HEADLINE, bylines)
        under = (line for line in nearest if bylines.is_under_headline(line[0]))
        shown = next(filter(None, (date for line in under for date in _dates_in(*line, bylines, convention))), None)
        if shown and shown < stated - _ANOTHER_DAY:  # Some sites state the day of their last build as the publication.
            return shown
        # UTC moves an evening or an early morning off the day that readers are shown, and that day is the date.
        day = shown or date_in_url(head.url) or stated
        return (
            day
            if abs(day // _DAY - stated // _DAY) == 1 and abs(day // _DAY * _DAY + _DAY / 2 - stated) < _DAY
            else stated
        )
    # On the page of an event, a date with no label is the event's.
    needs_label = any(type_of(thing).endswith("Event") for thing in head.things)
    dates = (date for line in bylines for date in _dates_in(*line, bylines, convention, needs_label=needs_label))
    shown = next(dates, None)
    vague = (parse_date(head.meta[name], convention) for name in _VAGUE_META_NAMES if name in head.meta)
    return shown or date_in_url(head.url) or next(filter(None, vague), None)


def _stated_dates(head: Head) -> Iterator[str]:
    yield head.meta.get("article:published_time", "")
    yield from (text_of(work, "datePublished") or text_of(work, "dateCreated") for work in head.works)
    yield from (content for name, content in head.meta.items() if _META_NAME.search(name))
    # JSON-LD that has no type, or is too broken to parse.
    if not any("@type" in thing for thing in head.things):
        dates = [date for script in head.linked_data for date in _LINKED_DATE.findall(script)]
        if len({date[:10] for date in dates}) == 1:
            yield dates[0]


def _dates_in(
    line: Block, place: Place, bylines: Bylines, convention: Convention, *, needs_label: bool = False
) -> Iterator[float | None]:
    """The dates in a line that may be the page's publication, by the words before them and by their markup."""
    mentions, text = _mentions(line, convention), line.text
    if not mentions or bylines.is_foreign(line):
        return
    around = " ".join(map(describe, (*line.inline, *line.elements[:2]))).lower()
    needs_label = needs_label or (place is not Place.HEADLINE and bylines.is_aside(line))
    other_characters = len(text) - sum(mention.end - mention.start for mention in mentions)
    position = 0
    for start, end, seconds, names in mentions:
        before = text[position:start].lower()
        label = (
            before[-_LABEL_CHARACTERS:] if position or len(before) > 3 else f"{bylines.label_of(line).lower()} {before}"
        )
        position = end
        is_first, marks = _is_first(label), names or (around if len(mentions) == 1 else "")
        if is_first is False or _OTHER_AFTER.match(text, end):
            continue
        # "This entry was posted on" labels a date, and "The atlas was published on" does not.
        is_of_another = text.endswith(_STOPS) and _field_words(before) > _LABEL_WORDS and not _THIS_PAGE.search(before)
        if (is_first and not is_of_another) or _FIRST.search(names):
            yield seconds
        elif not needs_label and not (_UPDATE.search(marks) and not _FIRST.search(marks)):
            is_marked = _MARKED.search(f"{names} {around}") is not None
            if _reads_as_byline(line, place, before, other_characters, is_marked=is_marked):
                yield seconds


def _reads_as_byline(line: Block, place: Place, before: str, other_characters: int, *, is_marked: bool) -> bool:
    """Whether a date with no label stands in a byline, and not in a sentence, a phrase or a list within the text."""
    is_sentence = line.text.endswith(_STOPS)
    if other_characters > _BYLINE_CHARACTERS:
        return False
    if by := _BY.search(before):
        return not is_sentence or _field_words(before[: by.start()]) < _LABEL_WORDS
    if other_characters < _STRAY_CHARACTERS and not is_sentence:
        return place is not Place.TEXT or is_marked or line.tag not in {"li", "td", "th", "dt"}
    is_phrase = _field_words(before) >= _LABEL_WORDS
    return place is not Place.TEXT and not (is_sentence and other_characters > 1) and (is_marked or not is_phrase)


def _field_words(text: str) -> int:
    """The number of words since the last mark that parts the fields of a byline."""
    return len(_FIELD_END.split(text)[-1].split())


def _is_first(label: str) -> bool | None:
    """Whether the last telling word of a label names the publication, or some other date. None if no word tells."""
    ends = [
        (match.end(), pattern is _FIRST) for pattern in (_FIRST, _UPDATE, _OTHER) for match in pattern.finditer(label)
    ]
    return max(ends, key=lambda end: (end[0], not end[1]))[1] if ends else None


def _mentions(line: Block, convention: Convention) -> list[_Mention]:
    """The line's time elements, and the dates written outside them, in order."""
    mentions: list[_Mention] = []
    position, last = 0, None
    for node in line.nodes:
        if not (piece := " ".join(node.data.split())):
            continue
        start = max(line.text.find(piece, position), position)
        position = start + len(piece)
        time = parent.closest(_TIMES) if isinstance(parent := node.parent, Element) else None
        if time is None:
            continue
        if time == last:
            mentions[-1] = mentions[-1]._replace(end=position)
        elif seconds := parse_date(
            time.attr("datetime") or time.attr("content") or time.attr("title") or "", convention
        ):
            # Some elements hold their label too.
            label = _FIRST.search(piece.lower()) or _UPDATE.search(piece.lower())
            mentions.append(_Mention(start + (label.end() if label else 0), position, seconds, describe(time).lower()))
            last = time
    written = find_dates(line.text, convention) if _DIGITS.search(line.text) else ()
    mentions += [
        _Mention(*date)
        for date in written
        if not any(time.start < date.end and date.start < time.end for time in mentions)
    ]
    return sorted(mentions, key=lambda mention: mention.start)
