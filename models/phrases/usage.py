"""How a page uses a phrase. Over many pages, this tells names and terms from filler with no tagger."""

from enum import IntEnum


class Usage(IntEnum):
    """Flags that are added together."""

    NAME = 1  # Its first and last words have capitals.
    NOUN = 2  # It follows an article or a preposition.
    ENDS = 4  # No other content word follows it.
    OPENS = 8  # It starts a clause.
    VERB = 16  # It follows a pronoun or an auxiliary.
