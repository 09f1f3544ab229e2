"""How a page uses a phrase. Over many pages, this tells names and terms from filler with no tagger."""

from enum import IntEnum


class Usage(IntEnum):
    """Flags that are added together."""

    NAME = 1  # Its first and last words have capitals.
    NOUN = 2  # It follows an article or a preposition.
    OPENS = 4  # It starts a clause, where a capital proves nothing.
    VERB = 8  # It follows a pronoun or an auxiliary.
