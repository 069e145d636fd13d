"""From the words of a request to an ISO 8601 value, and from a value back to its words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from ...util.codes import shortest_code
from ...util.dates import parse_iso
from ..tokens import Interval, overlap
from .clock import Clock, within
from .expressions import ANY_TIME, Expression, expression_at, find_expressions
from .lexicon import DAY, FIELD, NOW, NUMBER, ORDINAL, PERIOD, WEEKDAY, kinds_of
from .moments import DATE, DATE_TIME, TIME, resolve
from .quantities import length_of, parse_duration, write_duration
from .terms import lattice_of
from .units import DURATION

FORMATS = (DATE, TIME, DATE_TIME, DURATION)
_DAY, _ZONE = r"\d{4}-\d\d-\d\d", r"(?:Z|[+-]\d\d:\d\d)?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?{_ZONE}"
_ISO = {
    DATE: re.compile(_DAY),
    TIME: re.compile(_CLOCK),
    DATE_TIME: re.compile(f"{_DAY}T{_CLOCK}"),
    DURATION: re.compile(r"\bP[\dT][\dYMWDTHS.]*[YMWDHS]\b"),
}


def format_of(value: str) -> str | None:
    """Return the one of the `FORMATS` in which a value is written, or None."""
    found = next((fmt for fmt, pattern in _ISO.items() if pattern.fullmatch(value)), None)
    return found if found and comparable(value, found) else None


def comparable(value: str, fmt: str) -> datetime | tuple | None:
    """Return the local time or the length that an ISO value gives; None if it gives none."""
    if fmt == DURATION:
        return (duration := parse_duration(value)) and length_of(duration)
    if fmt == TIME:
        value = f"{ANY_TIME.date()}T{'0' * (value[1:2] == ':')}{value}"
    return (found := parse_iso(value)) and found.replace(tzinfo=None)


def locate_time(text: str, span: Interval, fmt: str, lang: str) -> Interval:
    """Widen a span of characters to the expression that `read_time` reads for it."""
    expression = expression_at(text, span, fmt, shortest_code(lang))
    return expression.span if expression else span


def _literals(text: str, fmt: str) -> list[Interval]:
    """Find values that are typed in ISO 8601 and have no other reading."""
    matches = _ISO[fmt].finditer(text) if fmt in (DATE_TIME, DURATION) else ()
    return [match.span() for match in matches if comparable(match[0], fmt)]


def read_time(
    text: str,
    fmt: str,
    lang: str,
    now: datetime,
    *,
    span: Interval | None = None,
    usual_hours: Sequence[int] = (),
) -> str | None:
    """Return the ISO 8601 value of a date, a time or a duration, or None if it is not certain.

    Args:
        fmt: One of the `FORMATS`.
        now: What "tomorrow" counts from. A date-time gets its UTC offset, if it has one.
        span: The characters to read; by default, all. A part of an expression stands for the whole
            one, and the rest of the text may supply the day or the part of the day.
        usual_hours: The hours of like values, which tell "at 7" in the morning from the evening.
    """
    span, lang, local = span or (0, len(text)), shortest_code(lang), now.replace(tzinfo=None)
    for literal in _literals(text, fmt):
        if overlap(literal, span):
            return text[slice(*literal)]
    expression = expression_at(text, span, fmt, lang)
    if fmt in (DATE, TIME):  # Either may be taken from words that give both.
        expression = expression or expression_at(text, span, DATE_TIME, lang)
    if not expression or not (meaning := expression.meaning(local)):
        return None
    if fmt == DURATION:
        return write_duration(meaning)
    day, clock = meaning
    if fmt == DATE:
        return day and day.isoformat()
    if len(clock.options) > 1:
        clock = _with_period(clock, text, lang)
    if day is None and (fmt == DATE_TIME or len(clock.options) > 1):
        others = _other_dates(text, expression)
        if others or _has_unread_day(text, lang):
            day = _day_for(expression, others, text, local) if others else None
            if day is None and fmt == DATE_TIME:
                return None
            day = day or date.min  # Some other day than today.
    with suppress(OverflowError):
        if found := resolve(day, clock, local, usual_hours):
            return (found.time() if fmt == TIME else found.replace(tzinfo=now.tzinfo)).isoformat()
    return None


def _with_period(clock: Clock, text: str, lang: str) -> Clock:
    """Apply a part of the day that stands by itself, as in "tonight, wake me at 9"."""
    lattice, times = lattice_of(text, lang), find_expressions(text, TIME, lang)
    periods = {
        terms[-1]
        for position, place in enumerate(lattice.places)
        if not any(overlap(place, other.span) for other in times)
        if DAY not in lattice.kinds_at(position)
        for terms in lattice.readings_at(position)
        if kinds_of(terms).endswith(PERIOD)
    }
    return within(clock, list(periods)) or clock


def _other_dates(text: str, expression: Expression) -> list[Expression]:
    """Return the dates apart from an expression, but no bare number, "second" or "sat"."""

    def is_plain(found: Expression) -> bool:
        kinds, words = set(map(kinds_of, found.readings)), text[slice(*found.span)]
        is_abbreviation = WEEKDAY in kinds and len(words) <= 3 and words.isascii()
        is_range = kinds == {FIELD * 2} and "/" not in words
        return not (kinds & {NUMBER, ORDINAL, NOW} or is_abbreviation or is_range)

    dates = find_expressions(text, DATE, expression.lang)
    return [
        found for found in dates if not overlap(found.span, expression.span) and is_plain(found)
    ]


def _has_unread_day(text: str, lang: str) -> bool:
    """Return whether a text with no date has "next week", "Easter" or "February 30"."""
    lattice = lattice_of(text, lang)
    rows = (
        first + second
        for position, ends in enumerate(lattice.phrases)
        for first in lattice.kinds_at(position)
        for second in lattice.kinds_at(max(ends)) or [""]
    )
    return any(re.match("S|[xy]u|u[xy]|M[ni]|[nis]M", kinds) for kinds in rows)


def _day_for(
    expression: Expression, dates: Sequence[Expression], text: str, now: datetime
) -> date | None:
    """Return the last day before a time, or the next if only words of time lie between them.

    A later day may belong to something else: "remind me at 5 pm to buy tickets for Friday".
    """
    other = next((found for found in reversed(dates) if found.span < expression.span), dates[0])
    lattice = lattice_of(text, expression.lang)
    known = {n for start, ends in enumerate(lattice.phrases) for n in range(start, max([0, *ends]))}
    between = (
        n
        for n, (start, _) in enumerate(lattice.places)
        if expression.span[1] <= start < other.span[0]
    )
    moment = other.meaning(now) if known.issuperset(between) else None
    return moment and moment.day


def find_value(text: str, value: str, fmt: str, lang: str) -> Iterator[tuple[Interval, datetime]]:
    """Yield each span of characters that can mean an ISO value, and a time from which it does."""
    wanted = comparable(value, fmt)
    spans = [found.span for found in find_expressions(text, fmt, shortest_code(lang))]
    for span in (_literals(text, fmt) or spans) if wanted else ():
        hours = [wanted.hour] if isinstance(wanted, datetime) else []
        now = datetime.combine(wanted if isinstance(wanted, datetime) else ANY_TIME, time())
        # "Tomorrow" is a day too late from the value's own day, so the next try is a day earlier.
        for _ in range(3):
            read = read_time(text, fmt, lang, now, span=span, usual_hours=hours)
            if (found := read and comparable(read, fmt)) == wanted:
                yield span, now
            if (
                found == wanted
                or not isinstance(found, datetime)
                or not isinstance(wanted, datetime)
            ):
                break
            if abs(found - wanted) > timedelta(days=3660) or not 20 < now.year < 9980:
                break
            now -= found - wanted
