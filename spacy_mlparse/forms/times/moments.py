"""A day with a time of day: reading the two together, and fixing them to the calendar."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from .clock import DAWN, HOUR, Clock, hours_apart, read_clock
from .dates import read_date, read_offset
from .lexicon import DAY, NEXT, NUMBER, PERIOD, Reading, Term, kinds_of

DATE, TIME, DATE_TIME = "date", "time", "date-time"
# An hour is like the usual ones that are at most this many hours away.
NEAR_HOURS = 3


class Moment(NamedTuple):
    """A day, a time of day, or both."""

    day: date | None
    clock: Clock | None


def read_moments(terms: Reading, fmt: str, now: datetime, lang: str) -> Iterator[Moment]:
    """Yield what terms can mean as a `DATE`, a `TIME` or a `DATE_TIME`."""
    at = kinds_of(terms).find(NEXT + PERIOD)
    if at >= 0 and terms[at].value == 0:  # "This evening".
        terms = (*terms[:at], Term(DAY, 0), *terms[at + 1 :])
    if (offset := read_offset(terms, now, lang)) and offset[1]:
        seconds = (offset[0] - datetime.combine(offset[0], time())).seconds
        yield Moment(offset[0].date(), Clock((seconds,)))
    elif fmt == DATE:
        is_tonight = kinds_of(terms) == DAY + PERIOD and terms[0].value <= 0
        if day := read_date(terms[:1] if is_tonight else terms, now.date(), lang):
            yield Moment(day, None)
    elif clock := read_clock(terms, lang):
        yield Moment(None, clock)
    elif fmt == DATE_TIME:
        yield from _split(terms, now.date(), lang)


def _split(terms: Reading, today: date, lang: str) -> Iterator[Moment]:
    """Yield each way to cut terms into a day and a time, in either order."""
    periods = [term for term in terms if term.kind == PERIOD]
    rest = [term for term in terms if term.kind != PERIOD]
    for cut in range(1, len(rest)):
        for days, hours in ((rest[:cut], rest[cut:]), (rest[cut:], rest[:cut])):
            # A bare number is no day here. Beside a date's own numbers, it is no time either.
            is_unclear = kinds_of(hours) == NUMBER and re.search("[niFM]", kinds_of(days))
            if kinds_of(days) == NUMBER or (is_unclear and not periods):
                continue
            if (clock := read_clock([*hours, *periods], lang)) and (
                day := read_date(days, today, lang)
            ):
                is_tonight = day == today and any({1, 9} & p.value == {1} for p in periods)
                yield Moment(day, clock._replace(is_overnight=clock.is_overnight or is_tonight))


def resolve(
    day: date | None, clock: Clock, now: datetime, usual_hours: Sequence[int]
) -> datetime | None:
    """Choose the half of the day by the usual hours, or else the next time that a clock shows it.

    Returns:
        None if the day is another than today, and nothing tells which half of it is meant.
    """
    votes = [
        sum(hours_apart(seconds // HOUR, [hour]) <= NEAR_HOURS for hour in usual_hours)
        for seconds in clock.options
    ]
    options = [t for t, count in zip(clock.options, votes, strict=True) if 2 * count >= max(votes)]
    times = [datetime.combine(day or now, time()) + timedelta(seconds=t) for t in options]
    if day is None:
        return min(found + timedelta(found < now) for found in times)
    if len(times) > 1:
        return next((found for found in times if found >= now and day == now.date()), None)
    is_still_ahead = day == now.date() and times[0] >= now
    return times[0] + timedelta(clock.is_overnight and options[0] < DAWN and not is_still_ahead)
