import random
import re
from datetime import date, datetime, timedelta
from fractions import Fraction

import pytest
from babel.dates import format_date, format_time, format_timedelta
from pydantic import TypeAdapter

from spacy_mlparse.forms.times import find_value, read_measure, read_time, unit_of
from spacy_mlparse.forms.times.quantities import write_duration

NOW = datetime(2026, 3, 11, 10)  # A Wednesday.
# Brackets mark the span that a parser points at. A dash means that there is no value.
CASES = {
    ("time", "en"): """wake me at half past [seven] = 19:30:00; [five] in the morning = 05:00:00
        ten to midnight = 23:50:00; seven oh five am = 07:05:00; 12 am = 00:00:00; 06:10 = 06:10:00
        quarter to 12 in the morning = 11:45:00; in 20 minutes = 10:20:00; 6:05p = 18:05:00
        tonight, ring at [eleven] = 23:00:00; from ten to [eleven am] = 11:00:00
        May 5 [10 pm] = 22:00:00; I am up at [6] = 18:00:00; tomorrow at [7] = -; [3pm] EST = -
        twenty five = -; 25:00 = -; 15 am = -; dawn = -; [7 or so] = -""",
    ("date", "en"): """Wednesday = 2026-03-18; this Wednesday = 2026-03-11; next Friday = 2026-03-20
        last Friday = 2026-03-06; a week from Friday = 2026-03-20; day after tomorrow = 2026-03-13
        the twenty second = 2026-03-22; the 3rd = 2026-04-03; 3/7 = 2027-03-07; tonight = 2026-03-11
        last Friday of March = 2026-03-27; the second Monday in April = 2026-04-13
        Feb 29 = 2028-02-29; [Friday] 7 pm = 2026-03-13; [Friday] for 4 people = 2026-03-13
        at 7 on [Friday] = 2026-03-13; for 2 [June 5th] = 2026-06-05; February [30th] = -
        [Friday] after Easter = -; the [last day] of the month = -; Monday March 17 = -
        for 4 the [day after tomorrow] = 2026-03-13; next week = -
        May 10-12 = -; in 99999999 days = -""",
    ("date-time", "en"): """tomorrow at 7pm = 2026-03-12T19:00:00; 9am = 2026-03-12T09:00:00
        tomorrow tell me to call at [5pm] = 2026-03-12T17:00:00; in 2 hours = 2026-03-11T12:00:00
        from [3pm] to 5pm on Friday = 2026-03-13T15:00:00; Friday night at 1 = 2026-03-14T01:00:00
        2026-05-01T10:00:00Z = 2026-05-01T10:00:00Z; at [5pm] buy tickets for Friday = -
        [5 pm] next week = -; [5 pm] on Christmas = -; tomorrow = -; Friday at 3 = -""",
    ("duration", "en"): """a [45] second timer = PT45S; half an hour = PT30M; 1h30 = PT1H30M
        three quarters of an hour = PT45M; two weeks and 3 days = P17D; 90 mins = PT90M
        1 1/2 years = P1Y6M; [2 hours] 4 people = PT2H; a few [minutes] = -; -5 minutes = -""",
    ("date", "xx"): "3/7/2026 = -; 13/7/2026 = 2026-07-13",
    ("date-time", "de"): """morgen früh um halb acht = 2026-03-12T07:30:00; am Montag um 3 = -
        Montag morgen um 7 = 2026-03-16T07:00:00; am Montagabend um 8 = 2026-03-16T20:00:00
        heute Nacht um 2 = 2026-03-12T02:00:00; in einer halben Stunde = 2026-03-11T10:30:00""",
    ("date-time", "es"): "mañana por la mañana a las 7 = 2026-03-12T07:00:00",
    ("date-time", "fr"): """dans un quart d'heure = 2026-03-11T10:15:00
        dans 2 heures = 2026-03-11T12:00:00; demain à 15h30 = 2026-03-12T15:30:00""",
    (
        "date-time",
        "zho",
    ): "明天下午三点半 = 2026-03-12T15:30:00; 两个半小时后 = 2026-03-11T12:30:00",
    ("date-time", "ja"): "来週の月曜日の朝7時 = 2026-03-16T07:00:00",
    ("date-time", "ru"): "в пятницу в семь утра = 2026-03-13T07:00:00",
    ("time", "qq"): "15:00 = 15:00:00",
}


def marked(text):
    span = (text.index("["), text.index("]") - 1) if "[" in text else None
    return re.sub(r"[\[\]]", "", text), span


@pytest.mark.parametrize("fmt, lang", CASES)
def test_a_time_is_read_whole_or_not_at_all(fmt, lang):
    expected = dict(case.strip().split(" = ") for case in re.split("[;\n]", CASES[fmt, lang]))
    found = {
        case: read_time(text, fmt, lang, NOW, span=span) or "-"
        for case in expected
        for text, span in [marked(case)]
    }
    assert found == expected


@pytest.mark.parametrize("lang", ["en", "de", "es", "fr", "pl", "ru", "tr", "zh", "ja", "ko", "el"])
def test_what_babel_writes_is_read_back(lang):
    rng = random.Random(0)
    for _ in range(8):
        day, days = date(2020, 1, 1) + timedelta(rng.randrange(4000)), rng.randint(-40, 40) or 1
        moment = datetime(2026, 1, 1, rng.randint(13, 23), rng.randrange(60))
        delta = format_timedelta(timedelta(days), "day", 99, add_direction=True, locale=lang)
        for text, fmt, value in [
            (format_date(day, "long", lang), "date", day),
            (format_time(moment, "short", locale=lang), "time", moment.time()),
            (delta, "date", NOW.date() + timedelta(days)),
        ]:
            assert read_time(text, fmt, lang, NOW) == value.isoformat(), text


def test_pydantic_reads_a_duration_at_its_length():
    rng, adapter = random.Random(0), TypeAdapter(timedelta)
    for _ in range(100):
        units = rng.sample(["week", "day", "hour", "minute", "second"], rng.randint(1, 3))
        amounts = {unit: Fraction(rng.randrange(200), 4) for unit in units}
        written = write_duration(tuple((amount, unit) for unit, amount in amounts.items()))
        expected = timedelta(**{f"{unit}s": float(amount) for unit, amount in amounts.items()})
        assert adapter.validate_python(written) == expected


def test_the_usual_hours_and_the_offset_of_now_count():
    assert read_time("tomorrow at 7", "date-time", "en", NOW, usual_hours=[18, 20])[11:13] == "19"
    assert read_time("half past seven", "time", "en", NOW, usual_hours=[6]) == "07:30:00"
    zoned = datetime.fromisoformat("2026-03-11T23:30:00-05:00")
    assert read_time("in an hour", "date-time", "en", zoned) == "2026-03-12T00:30:00-05:00"


@pytest.mark.parametrize("words", ["tomorrow", "next Friday", "in 3 weeks", "May 8th", "Friday"])
def test_a_value_is_found_with_a_time_from_which_it_is_meant(words):
    text = f"book Monday's room for 2 people {words}"
    ((span, now),) = find_value(text, "2026-05-08", "date", "en")
    assert text[slice(*span)] == words and read_time(words, "date", "en", now) == "2026-05-08"


def test_a_text_of_endless_numbers_is_not_read():
    assert read_time("a 1 " * 200, "date-time", "en", NOW, span=(0, 3)) is None


@pytest.mark.parametrize(
    "lang, text, unit, others, digits",
    [
        ("en", "a [45] second timer", "minute", (), "0.75"),
        ("en", "[50] seconds", "minute", (), None),
        ("en", "1 hour [30] minutes", "minute", (), "90"),
        ("en", "1 hour [30] minutes", "minute", ["hour"], "30"),
        ("en", "[half an] hour", "minute", (), "30"),
        ("en", "[2] months", "day", (), None),
        ("en", "5-[10] seconds", "minute", (), None),
        ("en", "[5] miles", "minute", (), None),
        ("en", "[5] for the tea", "minute", (), "5"),
        ("en", "[5] feet 10 inches", "centimeter", (), "177.8"),
        ("en", "[68]°F", "celsius", (), "20"),
        ("en", "[20] degrees", "celsius", (), "20"),
        ("de", "[120]-Sekunden-Timer", "minute", (), "2"),
        ("ru", "[120]-секундный", "minute", (), "2"),
    ],
)
def test_a_number_is_converted_exactly_or_not_given(lang, text, unit, others, digits):
    text, span = marked(text)
    number = text[slice(*span)]
    assert (
        read_measure(text, span, number if number.isdecimal() else None, unit, lang, others)
        == digits
    )


def test_an_arguments_unit_is_in_its_name_or_its_description():
    units = {"timeout ms": "millisecond", "metres": "meter", "min price": None, "hour": None}
    assert {name: unit_of(name) for name in units} == units
    units = {
        "Length in seconds.": "second",
        "In celsius or fahrenheit": None,
        "Opening hours": None,
    }
    units |= {"Speed in miles per hour": None, "How far (km)": "kilometer"}
    assert {text: unit_of("value", text) for text in units} == units
