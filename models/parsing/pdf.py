"""Parse a PDF."""

import re
from contextlib import closing

import pypdfium2

from thresher.models import limits
from thresher.models.parsing.document import Document


def parse_pdf(body: bytes) -> Document:
    """The title and text of a PDF. A scan has no text."""
    with closing(pypdfium2.PdfDocument(body)) as pdf:
        parts, length = [], 0
        for page in pdf:
            parts.append(page.get_textpage().get_text_bounded())
            length += len(parts[-1])
            if length > limits.TEXT_CHARACTERS:
                break
        # PDFium marks a word that was hyphenated at a line's end.
        text = re.sub(r"[\x02\ufffe]", "", "\n\n".join(parts)).replace("\r\n", "\n").strip()
        title = pdf.get_metadata_value("Title").strip()[:500] or text.partition("\n")[0][:200]
    return Document(title=title, text=text)
