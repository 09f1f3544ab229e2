"""Parse a PDF."""

import re
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

import pypdfium2
import wordfreq

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome
from thresher.models.parsing.dates import parse_date
from thresher.models.parsing.document import Document
from thresher.models.text.language import detect_language

# What programs write in the Title field when the author has not: a default, a file's name or path, or a job number.
_PLACEHOLDER_TITLE = re.compile(
    r"(?:untitled|no title|title|unknown|none|null|unbenannt|ohne titel|sans (?:titre|nom)|sin título|sem título"
    r"|senza (?:titolo|nome)|naamloos|bez (?:tytułu|názvu)|без (?:названия|имени)|无标题|未命名|無題|제목 없음"
    r"|new|do[ck]umento?|документ|slide|folie|diapositiv[ae]|pr[eéä]sentation|presentación|powerpoint|book|sheet"
    r"|layout|print|scan(?:ned)?|image|pdf|draft|template|[\W\d_])*+"
    r"|microsoft (?:office )?(?:word|powerpoint|excel)(?: - .*)?"
    r"|.*\.(?:pdf|docx?|rtf|odt|txt|pptx?|xlsx?|tex|dvi|e?ps|indd|qx[dp]|cdr|pmd|p65|fm|wpd|pages|html?|tiff?|jpe?g|png)"
    r"|(?:[a-z]:\\|file:|https?://|/\w+/).*|(?a:[\w.-]*(?:_|\d{4})[\w.-]*)",
    re.IGNORECASE,
)
# The name of an account or a machine, which is what the Author field has by default.
_PLACEHOLDER_AUTHOR = re.compile(
    r"[\d@_\\]|\b(?:admin\w*|user|owner|customer|unknown|anonymous|author|default|microsoft|windows|adobe|pc"
    r"|benutzer|utilisateur|usu[aá]rio|utente|gebruiker|пользователь)\b",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
# PDFium puts one of these in place of a hyphen at a line's end, and joins the lines.
_BROKEN_WORD = re.compile(r"\b(\w++)(?:[\x02\ufffe\xad]\n?|-\n)(?=(\w+))")
_COMPOUND = re.compile(r"\b(\w++)-(?=(\w+))")
_BREAK_MARK = re.compile(r"[\x02\ufffe\xad]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_LIST_ITEM = re.compile(r"[•◦▪■●*–-]\s|\(?(?:\d{1,2}|[a-z])[.)]\s|\[\d+\]\s")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)」]*$")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef]{2}")
# A line that was wrapped has at least this share of the characters of a page's long lines, and this many columns.
_FULL_LINE, _NARROWEST_COLUMN = 0.75, 30
# A title stands among this many lines of the first page, and takes no more than that many.
_OPENING_LINES, _TITLE_LINES = 20, 3
# Languages that hyphenate new compounds. German, Dutch and others write them as one word.
_HYPHENATING = frozenset({"en", "fr", "pt"})
# On the Zipf scale: a rarer spelling is a slip, and a part of a compound is a word that everyone knows.
_RAREST_WORD, _COMMON_WORD = 2.0, 4.0


@dataclass(frozen=True, slots=True)
class _Spelling:
    """How a document, and its language, write their words."""

    words: set[str]
    compounds: set[tuple[str, str]]
    language: str

    def has_hyphen(self, start: str, end: str) -> bool:
        """Whether a word that a line's end broke has a hyphen of its own there."""
        if start[-1].isdigit() or end[0].isdigit() or (end[0].isupper() and not start.isupper()):
            return True
        start, end = start.lower(), end.lower()
        if (start, end) in self.compounds:
            return True
        if start + end in self.words or self.language not in _HYPHENATING or min(len(start), len(end)) < 3:
            return False
        return (
            min(self._zipf(start), self._zipf(end)) >= _COMMON_WORD and self._zipf(start + end, "best") < _RAREST_WORD
        )

    def _zipf(self, word: str, word_list: str = "small") -> float:
        return wordfreq.zipf_frequency(word, self.language, word_list)


def parse_pdf(body: bytes) -> Document:
    """The text of a PDF, and its title, author and date where they are believable. A scan has no text."""
    with closing(pypdfium2.PdfDocument(body)) as pdf:
        pages, length = [], 0
        for page in pdf:
            pages.append(page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\r", ""))
            length += len(pages[-1])
            if length > limits.TEXT_CHARACTERS:
                break
        title, author, created = (
            " ".join(pdf.get_metadata_value(key)[:500].split()) for key in ("Title", "Author", "CreationDate")
        )
        whole = "\n".join(pages).lower()
        spelling = _Spelling(set(re.findall(r"\w+", whole)), set(_COMPOUND.findall(whole)), detect_language(whole))
        if is_untitled := bool(_PLACEHOLDER_TITLE.fullmatch(title)):
            title = _mend_words(_largest_lines(pdf[0].get_textpage()), spelling).replace("\n", " ")[:200]
    text = "\n\n".join(filter(None, (_mend_lines(_mend_words(page, spelling)) for page in pages)))
    if not (text or title):
        raise PageError(Outcome.UNREADABLE, "a PDF with no text, such as a scan")
    title = title or text.partition("\n")[0][:200]
    return Document(
        title=title,
        has_headline=not is_untitled,
        is_pdf=True,
        text=text,
        author=author if _is_name(author, pages[0]) else "",
        published=_date(created, pages[0]),
    )


def _largest_lines(page: pypdfium2.PdfTextPage) -> str:
    """The lines near the top that are set largest, or the first line if all are alike."""
    lines = []
    for line in islice(re.finditer(r"\S[^\r\n]*", page.get_text_range()), _OPENING_LINES):
        index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(page, line.start())
        # Neither a page number, nor a stamp along the margin.
        if sum(map(str.isalpha, line[0])) > 2 and abs(pypdfium2.raw.FPDFText_GetCharAngle(page, index)) < 0.5:
            _, bottom, _, top = page.get_charbox(index, loose=True)
            lines.append((line[0].strip(), top - bottom))
    # Fonts of one size differ in height by up to a tenth.
    least = 0.9 * max((height for _, height in lines), default=0)
    first = next((number for number, (_, height) in enumerate(lines) if height >= least), 0)
    run = [text for text, _ in takewhile(lambda line: line[1] >= least, lines[first:])]
    return "\n".join(run if len(run) <= _TITLE_LINES and len(run) < len(lines) else run[:1])


def _mend_words(text: str, spelling: _Spelling) -> str:
    """Undo ligatures and hyphenation."""

    def join(match: re.Match[str]) -> str:
        return f"{match[1]}-" if spelling.has_hyphen(*match.groups()) else match[1]

    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return _BREAK_MARK.sub("", _BROKEN_WORD.sub(join, text))


def _mend_lines(page: str) -> str:
    """Join the lines that were wrapped, so that each paragraph, heading or list item is one line."""
    lines = [line for line in map(str.strip, page.split("\n")) if line]
    if not lines:
        return ""
    # The upper quartile, since a line that PDFium joined at a hyphen is twice as long as the column is wide.
    full = max(_FULL_LINE * sorted(map(_columns, lines))[len(lines) * 3 // 4], _NARROWEST_COLUMN)
    parts = [lines[0]]
    for line, following in pairwise(lines):
        is_wrapped = _columns(line) >= full and not _LIST_ITEM.match(following)
        if not is_wrapped or (_SENTENCE_END.search(line[-4:]) and not following[0].islower()):
            parts.append("\n")
        elif not _UNSPACED.match(line[-1] + following[0]):
            parts.append(" ")
        parts.append(following)
    return "".join(parts)


def _columns(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(one) == "W") for one in line)


def _is_name(author: str, first_page: str) -> bool:
    """Whether the Author field is written like a full name, or the first page bears it out."""
    is_full_name = " " in author and not author.islower()
    return not _PLACEHOLDER_AUTHOR.search(author) and (is_full_name or (not author.islower() and author in first_page))


def _date(created: str, first_page: str) -> float | None:
    """The day on which the file was made, unless its first page names only other years, as a later copy's would."""
    match, years = _DATE.match(created), _YEAR.findall(first_page)
    return parse_date("-".join(match.groups())) if match and (not years or match[1] in years) else None
