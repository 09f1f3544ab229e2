"""Phrases that are about when, how many or nothing at all."""

import re

from thresher.models.phrases.names import Capitals

_TIME = """
second seconds minute minutes min mins hour hours hr hrs day days week weeks weekend month months year years yr yrs
time times today tomorrow yesterday tonight morning afternoon evening night nite later earlier o'clock
年 月 日 今年 去年 今天 昨天 昨日 目前 近日 上午 下午 时间 小时 分钟
"""
_COUNT = """
two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred thousand million
billion half couple first third last next past previous long short early late whole entire rest end old good great bad
nice little bit pretty percent
万 亿 元 万元 亿元 两 三 多
"""
_MONTHS = frozenset("january february march april may june july august september october november december".split())
# These have capitals in any date, so theirs are no sign of a name.
_CALENDAR = _MONTHS | frozenset(
    "monday tuesday wednesday thursday friday saturday sunday jan feb apr jun jul aug sep sept oct nov dec".split()
)
_DATE_WORDS = _CALENDAR | {"of", "the", "a", "and", "at", "in", "to", "'s", "am", "pm", "a.m.", "p.m."}
_VAGUE_WORDS = _DATE_WORDS | frozenset(_TIME.split()) | frozenset(_COUNT.split())
# These need a word to follow, so a phrase that ends in one is cut short.
_DANGLING = frozenset("last next first pretty like new good great big little really".split())
_NUMBER = re.compile(r"[\d.,:/]+(?:st|nd|rd|th|s|am|pm)?")


def is_filler(words: list[str], capitals: Capitals, *, may_be_holiday: bool = False) -> bool:
    """Whether folded words make a date, or else a span of time, an amount or a stutter that pages write as no name.

    A day written out, such as "4th of July", passes where the caller has seen it spread far enough to be a name.
    """
    if _are_all(words, _DATE_WORDS):
        is_written_out = words[0].endswith(("th", "st", "nd", "rd")) and words[1:-1] == ["of"] and words[-1] in _MONTHS
        return not (may_be_holiday and is_written_out)
    if capitals.make_a_name(trust_last_word=words[-1] not in _DATE_WORDS):
        return False
    return len(set(words)) == 1 or words[-1] in _DANGLING or _are_all(words, _VAGUE_WORDS)


def _are_all(words: list[str], listed: frozenset[str]) -> bool:
    return all(word in listed or _NUMBER.fullmatch(word) for word in words)
