"""Phrases that are about when, how many or nothing at all."""

import re

_TIME = """
second seconds minute minutes min mins hour hours hr hrs day days week weeks weekend month months year years yr yrs
time times today tomorrow yesterday tonight morning afternoon evening night nite later earlier am pm a.m. p.m. o'clock
monday tuesday wednesday thursday friday saturday sunday jan feb apr jun jul aug sep sept oct nov dec
年 月 日 今年 去年 今天 昨天 昨日 目前 近日 上午 下午 时间 小时 分钟
"""
_COUNT = """
two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred thousand million
billion half couple first third last next past previous long short early late whole entire rest end old good great bad
nice little bit pretty percent
万 亿 元 万元 亿元 两 三 多
"""
_MONTHS = frozenset("january february march april may june july august september october november december".split())
_VAGUE_WORDS = (
    _MONTHS | frozenset(_TIME.split()) | frozenset(_COUNT.split()) | {"of", "the", "a", "and", "at", "in", "to", "'s"}
)
# These lean on a word that follows, so a phrase that ends in one is cut short.
_LEANING = frozenset("last next first pretty like new good great big little really".split())
_NUMBER = re.compile(r"[\d.,:/]+(?:st|nd|rd|th|s|am|pm)?")


def is_filler(words: list[str], *, may_be_holiday: bool = False) -> bool:
    """Whether folded words make a date, a span of time, an amount or a stutter.

    A day written out, such as "4th of July", passes where the caller has seen it spread far enough to be a name.
    """
    if len(set(words)) == 1:
        return True
    if words[-1] in _LEANING:
        return True
    if (
        may_be_holiday
        and len(words) == 3
        and words[1] == "of"
        and words[0].endswith(("th", "st", "nd", "rd"))
        and words[2] in _MONTHS
    ):
        return False
    return all(word in _VAGUE_WORDS or _NUMBER.fullmatch(word) for word in words)
