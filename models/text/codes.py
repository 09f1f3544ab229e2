"""One code for each language, and the codes under which the libraries know it."""

import re
from functools import lru_cache

# Where Thresher's code is not the one that CLDR prefers: ISO 639-1's, and one for all that is written as Chinese.
_OWN = {"fil": "tl", "nb": "no", "yue": "zh", "wuu": "zh", "arz": "ar", "ary": "ar"}
# Chinese, Japanese, Korean and Thai text quotes English words, which the English stemmer alone changes.
STEMMER_CODES = {"nn": "no", "hr": "sr", "bs": "sr", "ms": "id", "zh": "en", "ja": "en", "ko": "en", "th": "en"}
WORDFREQ_CODES = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil"}


@lru_cache(maxsize=1_024)
def language_code(tag: str) -> str:
    """The code for a tag such as pt-BR, nb_NO, iw or deu: ISO 639-1's if there is one. Empty if it is no language."""
    code = re.split(r"[^a-z]", tag.strip().lower())[0]
    if code == "en":
        return code
    from langcodes import Language, tag_is_valid  # 20 ms, which an English crawl need not spend.

    if len(code) > 3 or code in {"mis", "mul", "zxx"} or not tag_is_valid(code):
        return ""
    code = Language.get(code).prefer_macrolanguage().language or ""
    return _OWN.get(code, code)
