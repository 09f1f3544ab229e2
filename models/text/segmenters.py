"""Cut words out of the scripts that put no spaces between them. A dictionary is loaded when it is first needed."""

import re
from itertools import accumulate, pairwise

from thresher.models.text.stems import simplified
from thresher.models.text.stop_words import KOREAN_ENDINGS

# Up to four in a row, as in 학생-들-에게-서-는.
_ENDINGS = re.compile(f"(?:{'|'.join(sorted(KOREAN_ENDINGS))}){{1,4}}")
_LONGEST_ENDINGS = 8
# ICU cuts a loanword that it lacks into scraps: one or two katakana beside more, or a lone Thai consonant.
_SCRAPS = re.compile(r"^ [ァ-ー]{1,2} [ァ-ー]|[ァ-ー] [ァ-ー]{1,2} $| [ก-ฮ] $")
_LONGEST_LOANWORD = 20


def cut_chinese(run: str) -> list[str]:
    """By jieba, whose dictionary is in simplified characters."""
    import rjieba  # It takes 100 MB.

    edges = accumulate(map(len, rjieba.cut(simplified(run))), initial=0)
    return [run[start:end] for start, end in pairwise(edges)]


def cut_by_icu(run: str) -> list[str]:
    """Japanese, Thai, Lao, Khmer or Burmese, by ICU's dictionary for the script."""
    from icu4py.breakers import WordBreaker

    words: list[str] = []
    for piece in WordBreaker(run, "en"):
        if words and len(words[-1]) < _LONGEST_LOANWORD and _SCRAPS.search(f" {words[-1]} {piece} "):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def cut_korean(run: str) -> list[str]:
    """A word, and a break in place of its particles or verb endings: 둥지를 is 둥지, but 고양이 stays whole.

    The word is the longest that wordfreq lists. One that it does not list loses all the endings that it can.
    """
    import wordfreq

    known = wordfreq.get_frequency_dict("ko", "small")
    if run in known or run in KOREAN_ENDINGS:
        return [run]
    cuts = [cut for cut in range(max(len(run) - _LONGEST_ENDINGS, 1), len(run)) if _ENDINGS.fullmatch(run, cut)]
    listed = [cut for cut in cuts if run[:cut] in known]
    cut = max(listed) if listed else min((cut for cut in cuts if cut > 1), default=len(run))
    return [run[:cut], ""] if cut < len(run) else [run]


def is_korean_ending(word: str) -> bool:
    """Whether a word could be nothing but particles and verb endings. So could nouns such as 지도, a map."""
    return bool(_ENDINGS.fullmatch(word))
