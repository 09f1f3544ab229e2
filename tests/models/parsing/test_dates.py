import random
from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_date

from thresher.models.parsing.dates import Convention, find_dates, parse_date


def moment(text, language="", url="http://a.test/"):
    seconds = parse_date(text, Convention.of_page(language, url))
    return seconds and datetime.fromtimestamp(seconds, UTC).isoformat()[:16].removesuffix("T00:00")


@pytest.mark.parametrize(
    "language", "en en-GB de fr es pt it nl pl cs ru uk el tr fi sv hu ja zh ko vi hi ar th he lv".split()
)
def test_dates_are_read_as_each_language_writes_them(language):
    chance = random.Random(0)
    for _ in range(20):
        day = date(1995, 1, 1) + timedelta(chance.randrange(11_000))
        for length in "long", "medium":
            text = format_date(day, length, language.replace("-", "_"))
            assert moment(text, language) == day.isoformat(), text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Wed, 03 Feb 2021 22:00:00 -0800", "2021-02-04T06:00"),
        ("Wed Feb 3 22:00:00 2021", "2021-02-03"),
        ("2021-02-03 22:00:00 +05:30 IST", "2021-02-03T16:30"),
        ("February 3rd, 2021 at 10:15 p.m. EST", "2021-02-04T03:15"),
        ("Sept. 3, 2021, 12:05am", "2021-09-03T00:05"),
        ("3 Feb 2021 10:00-12:00", "2021-02-03T10:00"),
        ("19. Oktober 2019", "2019-10-19"),
        ("03.02.21", "2021-02-03"),
        ("1612310400", "2021-02-03"),
        ("1612310400000", "2021-02-03"),
        ("令和3年2月3日", "2021-02-03"),
        ("3 شباط 2021", "2021-02-03"),
        ("13/02/2021", "2021-02-13"),
        ("03/02/2021", None),
        ("July 2004", None),
        ("3.2.21", None),
        ("10.12.20.11", None),
        ("30 February 2021", None),
        ("3 owls 2021", None),
        ("1970-01-01", None),
        ("9999-01-01", None),
    ],
)
def test_a_date_is_whole_believable_and_in_its_zone(text, wanted):
    assert moment(text) == wanted


@pytest.mark.parametrize(
    ("language", "host", "wanted"),
    [
        ("en-US", "a.test", "2021-03-02"),
        ("en", "a.io", "2021-03-02"),
        ("en_GB", "a.test", "2021-02-03"),
        ("en-US", "a.co.uk", "2021-02-03"),
        ("fr", "a.test", "2021-02-03"),
        ("", "a.es", "2021-02-03"),
        ("../{{lang}}", "a.test", None),
    ],
)
def test_the_language_or_the_country_gives_the_order_of_day_and_month(language, host, wanted):
    assert moment("03/02/2021", language, f"http://{host}/") == wanted


@pytest.mark.parametrize(("text", "language"), [("2004 m. liepos 12 d.", "lt"), ("12 ביולי 2004", "he")])
def test_other_ways_to_write_a_day(text, language):
    assert moment(text, language) == "2004-07-12"


def test_a_hindi_month_is_read_with_or_without_its_dot():
    assert moment("9 फरवरी 2004", "hi") == moment("9 फ़रवरी 2004", "hi") == "2004-02-09"


@pytest.mark.parametrize(
    ("declared", "written", "text", "wanted"),
    [
        ("en", "12/07/2004", "Les hirondelles sont revenues dans la grange, et nous les avons comptées hier.", 7),
        ("", "12. heinäkuuta 2004", "Pääskyset ovat palanneet latoon, ja laskimme ne eilen illalla.", 7),
        ("en", "12. července 2004", "Vlaštovky se vrátily do stodoly a včera večer jsme je spočítali.", 7),
        ("en-GB", "12/07/2004", "The swallows are back in the barn, and we counted them.", 7),
        ("", "12/07/2004", "The swallows are back in the barn, and we counted them.", None),
    ],
)
def test_the_language_of_the_text_outweighs_the_declared_one(declared, written, text, wanted):
    seconds = parse_date(written, Convention(declared, text=text))
    assert (seconds and datetime.fromtimestamp(seconds, UTC).month) == wanted


def test_any_text_gives_dates_in_order_or_none():
    chance = random.Random(0)
    pieces = ["2021", "03", "2", "99", "٣", "²", "May", "年", "T", ":", "-", "+", ".", "/", " ", " ", "pm", "'", "0000"]
    for _ in range(3_000):
        text = "".join(chance.choices(pieces, k=14))
        parse_date(text)
        edges = [edge for found in find_dates(text, Convention("en")) for edge in found[:2]]
        assert edges == sorted(edges)
