"""Names that would otherwise be lost as stop words, single letters or punctuation: Go, C, R, IT, C++, C#, .NET."""

from enum import IntEnum

# As the rarer half of ordinary words have. A word list knows only how frequent the verb "go" is.
NAME_IDF = 5.0
# The spellings that URLs and tags use, under which each name is weighed.
_SPELT_OUT = {"go": "golang", "c++": "cpp", "c#": "csharp", "f#": "fsharp", ".net": "dotnet"}
_FUNCTION_WORDS = frozenset({"it", "us", "who", "can"})
_LETTERS = frozenset("bcdefghjklmnopqrstuvwxyz")


class Name(IntEnum):
    """Whether a word is such a name."""

    NO = 0
    AMONG_NOUNS = 1  # In lower case: it is one in a label such as "it security", but not in a clause.
    IN_LABEL = 2  # In lower case: it is one in a URL or a tag, where case says nothing.
    YES = 3


def name_of(written: str, *, is_stop_word: bool) -> Name:
    """Tell a name by how it is written. A letter that is a word of the language, as y is in Spanish, is none."""
    word = written.lower()
    if word in _FUNCTION_WORDS:
        return Name.YES if written.isupper() else Name.AMONG_NOUNS
    if word == "go" or (word in _LETTERS and not is_stop_word):
        return Name.IN_LABEL if written.islower() else Name.YES
    return Name.YES if word in _SPELT_OUT else Name.NO


def name_term(word: str) -> str | None:
    """The term of a folded name, in either spelling. It is the same in every language."""
    return word if word in _SPELT_OUT.values() else _SPELT_OUT.get(word)


def spell_name(word: str) -> str:
    """A folded name as a keyword shows it."""
    return "Go" if word == "go" else word.upper()
