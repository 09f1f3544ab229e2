"""Tell a page from what is sent with status 200 in its place: a wall, a soft 404, a refresh or an empty shell."""

import re
from dataclasses import replace
from typing import NamedTuple

from thresher.models.outcomes import Outcome
from thresher.models.pages.not_found import Statement, as_of_a_page, statement_in
from thresher.models.pages.sentences import explains, is_prose, sentences
from thresher.models.pages.wall_words import LONGEST_WALL, PARKED
from thresher.models.pages.walls import wall_in
from thresher.models.parsing.document import Document, Kind, Signs
from thresher.models.parsing.signs import asks_for_scripts

# The most prose on a soft 404 that says so in passing, in a bare headline, or in both a headline and a sentence.
_LOOSE_PROSE, _BARE_PROSE, _TWICE_PROSE = 300, 500, 1_200
# A footer with its address and a notice about scripts.
_SMALL_PRINT = 400
# A page says that it was not found within this many sentences.
_OPENING = 4
# It may suggest this many others.
_SUGGESTIONS = 15
# A shell's own text is a name and a notice. It has a few links at most, such as to a list of browsers.
_SHELL_TEXT, _SHELL_LINKS = 600, 5
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:\w+ ){0,3}(?:loading|please wait|initiali[sz]ing|laden|lädt|geladen|chargement|cargando|carregando"
    r"|caricamento|ładowanie|načítání|laddar|indlæser|laster|ladataan|betöltés|yükleniyor|memuat|đang tải|загрузка"
    r"|завантаження|로딩 ?중|\w{0,4}(?:加载|載入|読み込み)\w{0,3})(?:[, ]+please wait|(?: \w+){1,3}(?=\.\.|…))?"
    r"|\w+(?: \w+)?(?:\.\.\.|…)|\{\{.{1,80}\}\})\W*",
    re.IGNORECASE,
)


class Stub(NamedTuple):
    """What stood in a page's place."""

    outcome: Outcome
    detail: str
    has_links: bool = True  # Whether its links are the site's own, and worth following.


def stub_in(document: Document) -> Stub | None:
    """What a document is if it is plainly no page, with no earlier text to compare it with."""
    if document.kind is not Kind.PAGE or document.is_pdf or len(document.text) > LONGEST_WALL:
        return None
    # Without signs from markup, only the text can tell.
    signs = document.signs or Signs(lines=tuple(document.text.splitlines()), links=len(document.links))
    if sum(map(len, signs.lines)) > LONGEST_WALL:
        return None
    signs = _with_misplaced_text(signs, document.text)
    if wall := wall_in(document.title, signs):
        return Stub(Outcome.WALL, wall, has_links=wall != PARKED and not signs.is_challenge)
    if _is_not_found(document, signs):
        return Stub(Outcome.SOFT_404, document.title[:100], has_links=False)
    if document.redirect:
        return Stub(Outcome.REDIRECT, document.redirect, has_links=False)
    if signs.is_frameset and document.links:
        return Stub(Outcome.EMPTY_SHELL, "a frameset")
    if _is_shell(document, signs):
        return Stub(Outcome.EMPTY_SHELL, "it is filled by JavaScript")
    if not (document.title or document.text or document.links or signs.has_media):
        return Stub(Outcome.WALL, "an empty reply")
    return None


def _with_misplaced_text(signs: Signs, text: str) -> Signs:
    """Take for content any main text that the markup calls a menu or a footer, if it is more than small print."""
    seen = " ".join((*signs.lines, signs.banner))
    misplaced = [one for one in sentences(text) if is_prose(one) and one not in seen]
    return replace(signs, lines=(*signs.lines, *misplaced)) if sum(map(len, misplaced)) > _SMALL_PRINT else signs


def _is_not_found(document: Document, signs: Signs) -> bool:
    said = sentences(document.text)
    prose = sum(len(one) for one in said if is_prose(one))
    headlines = {document.title, signs.heading} - {""}
    if prose > _TWICE_PROSE or any(map(explains, headlines)):
        return False
    # The main text may lack the notice, or have the menus before it.
    content = [one for one in sentences("\n".join(signs.lines)) if one not in headlines]
    opening = {*said[:_OPENING], *content[:_OPENING]} - headlines
    if not any(map(explains, opening)):
        headlines = set(map(as_of_a_page, headlines))
    in_headline = max(map(statement_in, headlines), default=Statement.NONE)
    if in_headline is Statement.NONE and (prose > _LOOSE_PROSE or signs.links > _SUGGESTIONS):
        return False
    stated = set(filter(statement_in, opening))
    notices = {one for one in stated if not explains(one)}
    if in_headline is Statement.BARE:
        if notices:
            return True
        # A sentence that states it, yet is no notice, explains the error.
        return not prose if stated else prose <= _BARE_PROSE
    if in_headline is Statement.LOOSE:
        if notices:
            return prose <= _BARE_PROSE
        return not signs.has_media and not any(map(is_prose, content))
    # Under any other headline, a page that is missing says so before it says anything else.
    first = next((one for one in content if one in stated or is_prose(one)), None)
    return first in notices or ("404" in notices and not signs.has_media and len(content) <= _OPENING)


def _is_shell(document: Document, signs: Signs) -> bool:
    is_scripted = signs.has_script or signs.has_script_notice
    if not is_scripted or signs.has_media or len(document.text) > _SHELL_TEXT + len(signs.banner):
        return False
    said = sentences("\n".join(signs.lines))
    is_loading = any(map(_PLACEHOLDER.fullmatch, said))
    rest = [one for one in said if not (_PLACEHOLDER.fullmatch(one) or asks_for_scripts(one))]
    has_notice = signs.has_script_notice or len(rest) < len(said)
    if any(one not in document.title and one not in signs.heading and "©" not in one for one in rest):
        return False
    if is_loading or signs.has_bare_mount:
        return signs.links <= _SHELL_LINKS
    return not document.links if has_notice else not (document.text or document.links)
