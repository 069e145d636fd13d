"""What each word of a time means in a language, from CLDR through Babel and from `vocabulary`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from ..numbers import vocabulary as number_words
from ..numbers.digits import locales_of
from ..numbers.spellout import spellings
from . import vocabulary
from .units import DURATION, MULTIPLES, UNITS

# The kinds of terms. Each is a letter, so that regular expressions can match a row of them.
NUMBER, ORDINAL, AMOUNT, FIELD, YEAR, CLOCK, HALF, QUARTER, UNIT = "nivFYchqu"
AT, OCLOCK, AND, LESS, TO, NOON, PERIOD, MERIDIEM, ZONE, RANGE = "@ojltzprZR"
DAY, WEEKDAY, MONTH, NEXT, NEAREST, NOW, SUFFIX, MARK = "dwMxyNsk"
AFTER, BEFORE, LATER, AGO = "abfg"
FOR = "E"  # It may stand before a time, but not within one: "Friday for 4".
SOMEDAY = "S"  # A day that is not read, such as a holiday.


class Term(NamedTuple):
    """A unit of meaning. `digits` is a number's length if it is written in digits."""

    kind: str
    value: Any = None
    digits: int = 0


# One meaning of a phrase. That of a word such as "the" is empty.
Reading = tuple[Term, ...]


def kinds_of(terms: Sequence[Term]) -> str:
    return "".join([term.kind for term in terms])


def _hours(start: int, end: int) -> frozenset[int]:
    return frozenset(hour % 24 for hour in range(start, end + 24 * (end <= start)))


_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PLAIN = {"at": AT, "oclock": OCLOCK, "and": AND, "less": LESS, "to": TO, "zone": ZONE, "now": NOW}
_PLAIN |= {"after": AFTER, "before": BEFORE, "later": LATER, "ago": AGO, "range": RANGE}
_PLAIN |= {"half": HALF, "quarter": QUARTER, "ordinal": SUFFIX, "someday": SOMEDAY, "for": FOR}
_PERIODS = {"morning": (3, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (21, 3)}
MEANINGS = {
    **{name: Term(kind) for name, kind in _PLAIN.items()},
    **{name: Term(UNIT, name) for name in (*UNITS, *MULTIPLES)},
    **{name: Term(PERIOD, _hours(*hours)) for name, hours in _PERIODS.items()},
    **{name: Term(WEEKDAY, number) for number, name in enumerate(_WEEKDAYS)},
    **{name: Term(DAY, n) for n, name in enumerate(("yesterday", "today", "tomorrow"), -1)},
    **{name: Term(NEXT, n) for n, name in enumerate(("last", "this", "next"), -1)},
    **{f"{unit}mark": Term(MARK, unit) for unit in ("year", "month", "day")},
    **{"am": Term(MERIDIEM, _hours(0, 12)), "pm": Term(MERIDIEM, _hours(12, 24))},
    **{"noon": Term(NOON, 12), "midnight": Term(NOON, 0)},
    **{"coming": Term(NEAREST, 1), "recent": Term(NEAREST, -1)},
    **{"january": Term(MONTH, 1), "september": Term(MONTH, 9)},
}
ONE = Term(NUMBER, 1)
_COUNTS = (1, 2, 3, 5, 11, 21, 100)  # With these, each plural form of whole numbers occurs.
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_SECONDS |= {"month": 30 * 86400, "year": 365 * 86400}  # As Babel reckons them.
_CONTEXTS = tuple(product(("format", "stand-alone"), ("wide", "abbreviated")))
SHORTEST_STEM = 5


class Lexicon(NamedTuple):
    """A language's phrases, by their keys."""

    phrases: dict[str, set[Reading]]
    prefixes: frozenset[str]
    stems: dict[str, set[Reading]]  # Of units and weekdays, whose endings CLDR may not list.


def keys_for(text: str, lang: str) -> frozenset[str]:
    """Return the spellings under which a phrase is looked up."""
    return spellings([re.sub(r'[."‘`]', "", text)], lang)


@cache
def lexicon_of(lang: str) -> Lexicon:
    """Build a language's lexicon. One that Babel lacks has only the `vocabulary`."""
    phrases: dict[str, set[Reading]] = defaultdict(set)
    for text, reading in _listed(lang):
        for key in keys_for(text, lang):
            phrases[key].add(reading)
    # An ordinary word is no abbreviation: English "in" is no inch, and German "am" no a.m.
    ordinary = {key for key, found in phrases.items() if found & {(), (Term(LATER),), (Term(AT),)}}
    stems: dict[str, set[Reading]] = defaultdict(set)
    for text, reading in _from_cldr(lang):
        for key in keys_for(text, lang) - {""}:
            phrases[key].add(reading)
            is_inflected = (
                kinds_of(reading) in (UNIT, WEEKDAY) and number_words.listed_as(lang) != "en"
            )
            if is_inflected and len(key) >= SHORTEST_STEM:
                stems[key[: max(SHORTEST_STEM, len(key) - 1)]].add(reading)
    for key, readings in phrases.items():
        if key in ordinary and len(key) < 3:
            readings -= {r for r in readings if kinds_of(r) in (UNIT, MERIDIEM)}
        # French "matin" names two periods, and Korean 오후 is both "afternoon" and "pm".
        if len(periods := {r for r in readings if kinds_of(r) in (PERIOD, MERIDIEM)}) > 1:
            readings -= periods
            readings.add((Term(PERIOD, frozenset().union(*(r[0].value for r in periods))),))
    prefixes = frozenset(key[: end + 1] for key in phrases for end in range(len(key)))
    return Lexicon(dict(phrases), prefixes, dict(stems))


def known_phrases(lang: str) -> list[tuple[str, Reading]]:
    """Return a language's phrases as they are written, each with one reading."""
    return [*_listed(lang), *_from_cldr(lang)]


@cache
def _from_cldr(lang: str) -> list[tuple[str, Reading]]:
    sources = product((_names, _periods, _units), locales_of(lang))
    return [phrase for source, locale in sources for phrase in source(locale)]


def _listed(lang: str) -> Iterator[tuple[str, Reading]]:
    words = vocabulary.WORDS.get(number_words.listed_as(lang), "")
    for entry in filter(None, f"{words};{vocabulary.COMMON}".split(";")):
        meaning, _, texts = entry.partition(":")
        reading = tuple(_term(name) for name in meaning.split() if name != "filler")
        yield from ((text, reading) for text in texts.split(","))
    for table, kind in ((number_words.HALF, HALF), (number_words.AND, AND)):
        yield from ((text, (Term(kind),)) for text in number_words.entries(table, lang))


def _term(name: str) -> Term:
    if name[0].isdecimal():
        return Term(NUMBER, int(name)) if name.isdecimal() else Term(AMOUNT, Fraction(name))
    return MEANINGS[name]


def _names(locale: Any) -> Iterator[tuple[str, Reading]]:
    """Yield months, weekdays, and relative names such as "tomorrow" and "next week"."""
    from babel.dates import get_relative_name

    def relative(field: str, offset: int) -> str:
        return get_relative_name(field, offset, locale=locale) or ""

    for context, width in _CONTEXTS:
        for kind, names in ((MONTH, locale.months), (WEEKDAY, locale.days)):
            for number, name in names[context][width].items():
                # Japanese 月 is Monday only in a calendar's heading.
                if len(name) > 1 and not re.search(r"\d", name):
                    yield name, (Term(kind, number),)
    yield relative("second", 0), (Term(NOW),)
    yield from ((relative("day", offset), (Term(DAY, offset),)) for offset in range(-2, 3))
    for offset in (-1, 0, 1):
        for unit in ("week", "month", "year"):
            yield relative(unit, offset), (Term(NEXT, offset), Term(UNIT, unit))
        for number, weekday in enumerate(_WEEKDAYS):
            name, week = relative(weekday[:3], offset), relative("week", offset)
            in_week = (Term(UNIT, "week"),) * bool(week and name.startswith(week))
            yield name, (Term(NEXT, offset), *in_week, Term(WEEKDAY, number))


def _periods(locale: Any) -> Iterator[tuple[str, Reading]]:
    """Yield the parts of the day, each with its hours."""
    rules = locale.day_period_rules.get(None, {})
    for context, width in _CONTEXTS:
        for period, name in locale.day_periods[context][width].items():
            if period in MEANINGS:
                yield name, (MEANINGS[period],)
            for rule in rules.get(period, ()) if period not in MEANINGS else ():
                yield name, (Term(PERIOD, _hours(rule["from"] // 3600, rule["before"] // 3600)),)


def _units(locale: Any) -> Iterator[tuple[str, Reading]]:
    """Yield each form of each unit, and the words around it in "in 2 days" and "2 days ago"."""
    from babel.dates import format_timedelta
    from babel.units import format_unit

    counts = {locale.plural_form(count): count for count in reversed(_COUNTS)}.values()
    for name, unit in UNITS.items():
        term, cldr_name = Term(UNIT, name), f"{unit.dimension}-{name}"
        for length in ("long", "short"):
            texts = {n: format_unit(n, cldr_name, length, locale=locale) for n in counts}
            words = {count: re.sub(r"\d+", "", text).strip() for count, text in texts.items()}
            for count, word in words.items():
                if word == texts[count]:  # Arabic has one word for "two days".
                    yield word, (Term(NUMBER, count), term)
                elif name not in ("month", "year") or not re.fullmatch(r"[a-zA-Z]\.?", word):
                    yield word, (term,)
            is_singular = length == "long" and list(words.values()).count(words[1]) == 1 < len(
                words
            )
            if is_singular and unit.dimension == DURATION:
                yield words[1], (ONE, term)
    for (name, seconds), count, sign in product(_SECONDS.items(), counts, (1, -1)):
        delta, direction = (
            timedelta(seconds=sign * count * seconds),
            Term(LATER if sign > 0 else AGO),
        )
        text = format_timedelta(delta, name, math.inf, add_direction=True, locale=locale)
        before, number, after = text.partition(str(count))
        if not number:
            yield text, (Term(NUMBER, count), Term(UNIT, name), direction)
        elif before.strip() and after.strip():
            yield from ((before, (direction,)), (after, (Term(UNIT, name),)))
            # Only the singular stands with no number, as in Russian "через минуту".
            yield from [(before + after, (direction, ONE, Term(UNIT, name)))] * (count == 1)
        elif after.strip():
            yield after, (Term(UNIT, name), direction)
