"""What languages are called, from CLDR."""

from functools import cache

from babel import Locale, localedata

from thresher.models.text.codes import language_code


def english_name(code: str) -> str:
    """Such as "German", or the code if it has no name."""
    return str(Locale("en").languages.get(code, code))


@cache
def names_of(code: str, *, written_in: str) -> frozenset[str]:
    """What one language calls another, or itself, in folded case."""
    writer = {"tl": "fil"}.get(written_in, written_in)
    names = Locale(writer).languages if localedata.exists(writer) else {}
    return frozenset(
        name.casefold() for tag, name in names.items() if tag.startswith(code) and language_code(tag) == code
    )
