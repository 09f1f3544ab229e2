"""Cut the text of a short page into sentences, and tell what sort each is."""

import re

_BOUNDARY = re.compile(r"\n|(?<=[.!?…؟।])\s+|(?<=[。！？])")
# Chinese, Japanese and Thai, where about two characters make a word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]{1,2}")
# The marks of writing about an error or a wall: a lesson, a definition, a rule, or a message in quotes.
_EXPLAINS = re.compile(
    r"\b(?:how (?:to|do|does|we|i)|what (?:is|are|does)|why (?:do|does|is|are|we)|fix\w*|troubleshoot\w*|guide|tutorial"
    r"|explained|examples?|means|indicates|rais(?:e[sd]|ing)|throw[sn]|returns|occurs|whenever|custom\w*|handl(?:e|er|ing)"
    r"|(?:shown|displayed|returned|sent|used|appears) (?:when|if)|design\w*|beheben|bedeutet|was ist|corriger|signifie"
    r"|qu.est-ce|solucionar|significa|qué es|o que é|исправить|означает|что такое|can now)\b"
    r"|怎么|如何|解决|什么是|とは|方法"
    r"""|(?:^|\s)["“„«'‘][^"“”«»/]* [^"“”«»/]*["”“»'’](?!\w)|^(?:if|when) (?:a|an|the) """,
    re.IGNORECASE,
)
# Fewer words are a label or an item in a list.
_FEWEST_WORDS = 4
# A sentence shows what sort it is early on.
_OPENING_CHARACTERS = 200


def sentences(text: str) -> list[str]:
    """The sentences and lines that have a letter or a digit."""
    return [one for one in map(str.strip, _BOUNDARY.split(text)) if any(map(str.isalnum, one))]


def is_prose(sentence: str) -> bool:
    """Whether it is long enough to say something."""
    return len(_UNSPACED.sub(" x ", sentence).split()) >= _FEWEST_WORDS


def explains(sentence: str) -> bool:
    """Whether it speaks about a message, and is not the message itself."""
    return bool(_EXPLAINS.search(sentence[:_OPENING_CHARACTERS]))
