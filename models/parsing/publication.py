"""Find when a page was first published. A missing date is better than a wrong one."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Element

from thresher.models.parsing.bylines import Bylines, Place
from thresher.models.parsing.dates import Convention, date_in_url, find_dates, parse_date
from thresher.models.parsing.head import Head, text_of, type_of
from thresher.models.parsing.outline import Block, describe

_META_NAME = re.compile(
    r"pub(?:lish(?:ed)?|lication)?[-_.:]?(?:date|time|at$)|date[-_.]?published|(?:^|:)published$|issued$"
)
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
    r"|등록|опубл|публик|objavlj|dodan[oe]|zveřejn|vydáno|vloženo|julkais|avaldat|paskelb|közzé|megjelent|skapad|skrevet"
    r"|udgivet|oprettet|yayın|yayım|eklen|δημοσι|δημοσί|نشر|פורסם|प्रकाशित|เผยแพร่|diterbitkan|đăng|released|gepostet"
    r"|(?:mitteilung|meldung|nachricht|artikel|beitrag) vom"
)
_UPDATE = re.compile(
    r"updat|modif|edited|revis|reviewed|last.?(?:change|mod|post|repl|activ)|a[ck]?tuali[sz]|geändert|änderung|bearbeitet"
    r"|à jour|\bmàj|aggiorna|bijgewerkt|gewijzigd|[ou]pp?dater|päivit|güncel|обновл|оновл|измен|更新|修改|编辑|수정"
    r"|업데이트|diperbarui|cập nhật"
    r"|\bstand\b|\bas of\b|überarbeit|editad|\bédité|wijziging|aangepast|ändra[dt]|\bendret|ændret|redig(?:er|ov)|zmian"
    r"|zmieni|edytow|upraven|změn|muokat|muudet|uuendat|atnaujin|atjaunin|frissít|módosít|ažurir|posodob|düzenle"
    r"|актуализ|редакт|редаг|змінен|ενημερώθ|ενημέρωση|τροποπ|تحديث|تعديل|روز ?رسانی|עודכן|עדכון|अपडेट|अद्यतन|संशोधित"
    r"|আপডেট|อัปเดต|อัพเดท|แก้ไข|ปรับปรุง"
)
_OTHER = re.compile(
    r"joined|join date|regist|\bsince|\bseit\b|©|copyright|deadline|until|\bbis\b|expir|\btoday|\bheute|\bwhen\b"
    r"|\bwann\b|\btermin\b|\bevent\b|\bstarts\b|\bends\b|version|retrieved|accessed|received|accepted|引用|\d\s?[-–]\s?$"
)
# Japanese and Korean put the label after the date, and an event gives the time at which it ends.
_OTHER_AFTER = re.compile(r"\W{0,2}(?:更新|수정)\W*$|(?<=:\d\d)\s?(?:[-–]|to|bis)\s?\d\d?:\d\d")
# "(updated)" and Turkish "tarihinde güncellendi" do too. A capital starts another field, such as the category Updates.
_UPDATE_AFTER = re.compile(rf"\s?(?:\((?i:(?:last )?(?:{_UPDATE.pattern}))|(?:\S+\s)?(?:{_UPDATE.pattern}))[^\d\s:]*$")
# Labels that say only that a date follows.
_NEUTRAL = re.compile(
    r"\b(?:dat(?:e|ed|um|a|o)|dátum|fecha|дата|tarih|tanggal|päivämäärä|ημερομηνία|time|on|am|vom|den|le|el|em|il|op|ngày"
    r"|dnia|dne|от|التاريخ|תאריך)|日期|[时時][间間]|日付|日時|날짜|วันที่|दिनांक"
)
_ORIGINALLY = re.compile(r"riginally p|rsprünglich|rstmals ver|nitialement|riginalmente")
_LEAF_START = re.compile(r"[\w\s.,]{1,18}")
_MARKED = re.compile(r"date|time|meta|byline|post(?:ed|.?info)|publi|author")
_BY = re.compile(r"\b(?:by|von|par|por|door)\b")
_FIELD_END = re.compile(r"[|·•/,()\[\]–—»\n]")
# The stop of an abbreviation, such as "p.m." or the "r." after a Polish year, ends no sentence.
_SENTENCE_END = re.compile(r"(?:[。!?]|(?<![\W\d][^\W\d])(?<!\b[JS]r)(?<!\bгод)\.)$")
_THIS_PAGE = re.compile(r"\b(?:this|dieser|cet?|est[ae]|questo|dit|posted|artikel|beitrag|eintrag)\b")
_LABEL_WORDS = 3  # As in "First published on".
_DIGITS = re.compile(r"\d[\d年]")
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


class _Shown(NamedTuple):
    seconds: float | None
    is_labelled: bool  # As the publication.


def read_published(head: Head, bylines: Bylines, text: str, *, is_listing: bool) -> float | None:
    """Seconds since the epoch: from the markup, a byline or the URL. A listing has none, unless it says otherwise."""
    if is_listing and "article:published_time" not in head.meta:
        return None
    convention = Convention.of_page(head.language, head.url, text)
    in_url = date_in_url(head.url)
    if stated := next(filter(None, (parse_date(date, convention) for date in _stated_dates(head))), None):
        nearest = takewhile(lambda line: line[1] is Place.HEADLINE, bylines)
        under = (line for line in nearest if bylines.is_under_headline(line[0]))
        shown = next((date for line in under for date in _dates_in(*line, bylines, convention)), None)
        if shown and _corrects(shown, stated, head):
            return shown.seconds
        return _on_shown_day(stated, shown.seconds if shown else in_url)
    # On the page of an event, a date with no label is the event's.
    needs_label = any(type_of(thing).endswith("Event") for thing in head.things)
    dates = (date for line in bylines for date in _dates_in(*line, bylines, convention, needs_label=needs_label))
    if (shown := next(dates, None)) and not shown.is_labelled:  # It may be the day of a new edition.
        notes = (line for line in bylines if _ORIGINALLY.search(line[0].text))
        firsts = (date for line in notes for date in _dates_in(*line, bylines, convention) if date.is_labelled)
        shown = next(firsts, shown)
    vague = (parse_date(head.meta[name], convention) for name in _VAGUE_META_NAMES if name in head.meta)
    other = in_url or next(filter(None, vague), None) or (None if shown or needs_label else _blank_time(bylines))
    return shown.seconds if shown and shown.seconds and not _is_swapped(shown.seconds, other) else other


def _blank_time(bylines: Bylines) -> float | None:
    """The date of an empty time element under the headline, which a script would fill."""
    for element in bylines.elements_under_headline():
        time = element if element.tag == "time" else element.select_one("time")
        if time is not None and not time.text.strip():
            words = f"{describe(element)} {describe(time)} {element.text}".lower()
            return None if _is_first(words) is False else parse_date(time.attr("datetime") or "")
    return None


def _corrects(shown: _Shown, stated: float, head: Head) -> bool:
    """Whether a byline overrules the markup, where some sites state the day of their last build."""
    if not shown.seconds or shown.seconds >= stated - _ANOTHER_DAY or _is_swapped(shown.seconds, stated):
        return False
    changed = parse_date(head.meta.get("article:modified_time", "")) or 0
    return shown.is_labelled or abs(shown.seconds - changed) > _DAY


def _is_swapped(shown: float, other: float | None) -> bool:
    """Whether a shown date is another one, with its day read as the month."""
    ours, theirs = (datetime.fromtimestamp(seconds or 0, UTC) for seconds in (shown, other))
    return ours.day != ours.month and (ours.year, ours.day, ours.month) == (theirs.year, theirs.month, theirs.day)


def _on_shown_day(moment: float, shown: float | None) -> float:
    """A moment, or the day that readers are shown if UTC has moved an evening or an early morning off that day."""
    if not shown or shown // _DAY == moment // _DAY:
        return moment
    noon = shown // _DAY * _DAY + _DAY / 2
    return shown if abs(moment - noon) < _DAY else moment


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
) -> Iterator[_Shown]:
    """The dates in a line that may be the page's publication, by the words before them and by their markup."""
    mentions, text = _mentions(line, convention) or _leaf(line, bylines, convention), line.text
    if not mentions or bylines.is_foreign(line):
        return
    around = " ".join(map(describe, (*line.inline, *line.elements[:2]))).lower()
    needs_label = needs_label or (place is not Place.HEADLINE and bylines.is_aside(line))
    other_characters = len(text) - sum(mention.end - mention.start for mention in mentions)
    position = 0
    for start, end, seconds, names in mentions:
        written = text[position:start]
        before = written.lower()
        label = (
            before[-_LABEL_CHARACTERS:] if position or len(before) > 3 else f"{bylines.label_of(line).lower()} {before}"
        )
        position = end
        is_first, marks = _is_first(label), names or (around if len(mentions) == 1 else "")
        if is_first is False or _OTHER_AFTER.match(text, end) or (not is_first and _UPDATE_AFTER.match(text, end)):
            continue
        # "This entry was posted on" labels a date, and "The atlas was published on" does not.
        is_of_another = _is_sentence(line) and _field_words(before) > _LABEL_WORDS and not _THIS_PAGE.search(before)
        if (is_first and not is_of_another) or _FIRST.search(names):
            yield _Shown(seconds, is_labelled=True)
        elif not needs_label and not (_UPDATE.search(marks) and not _FIRST.search(marks)):
            is_marked = _MARKED.search(f"{names} {around}") is not None
            is_byline = _reads_as_byline(line, place, before, other_characters, is_marked=is_marked)
            if is_byline and not _has_unknown_label(line, written, convention):
                yield _Shown(seconds, is_labelled=False)


def _has_unknown_label(line: Block, before: str, convention: Convention) -> bool:
    """Whether words say what a date is, as "Concert:" and "The storm of" do. A name or a weekday does not."""
    field = _FIELD_END.split(before)[-1].strip()
    words = field.rstrip(":： ").split()
    if not words or _NEUTRAL.fullmatch(field.rstrip(":： ").lower()) or convention.is_weekday(words[0]):
        return False
    if field.endswith((":", "：")):
        return not _NEUTRAL.fullmatch(words[-1].lower()) and not _NEUTRAL.search(words[-1][-3:])
    is_phrase = words[0].istitle() and words[0].isalpha() and all(word.islower() for word in words[1:])
    # A name or a category in an element of its own is another field.
    is_with_date = any(re.search(rf"{re.escape(field)}\s+\S", node.data) for node in line.nodes)
    return is_phrase and is_with_date and not _BY.match(field.lower()) and not _NEUTRAL.fullmatch(words[0].lower())


def _is_sentence(line: Block) -> bool:
    return _SENTENCE_END.search(line.text, max(len(line.text) - 1, 0)) is not None


def _reads_as_byline(line: Block, place: Place, before: str, other_characters: int, *, is_marked: bool) -> bool:
    """Whether a date with no label stands in a byline, and not in a sentence, a phrase or a list within the text."""
    is_sentence = _is_sentence(line)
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
            seconds = _on_shown_day(seconds, parse_date(piece, convention))
            mentions.append(_Mention(start + (label.end() if label else 0), position, seconds, describe(time).lower()))
            last = time
    written = find_dates(line.text, convention) if _DIGITS.search(line.text) else ()
    mentions += [
        _Mention(*date)
        for date in written
        if not any(time.start < date.end and date.start < time.end for time in mentions)
    ]
    return sorted(mentions, key=lambda mention: mention.start)


def _leaf(line: Block, bylines: Bylines, convention: Convention) -> list[_Mention]:
    """A date whose day, month and year are each in an element, with no spaces between them."""
    if not _LEAF_START.fullmatch(line.text) or len(pieces := bylines.pieces_from(line)) != 3:
        return []
    text = " ".join(pieces)
    dates = find_dates(text, convention) if _DIGITS.search(text) else ()
    return [_Mention(0, len(line.text), date.seconds) for date in dates if date.end - date.start == len(text)]
