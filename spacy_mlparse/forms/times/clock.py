"""Times of day, such as "quarter to eight in the evening"."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..numbers.vocabulary import listed_as
from .lexicon import (
    AT,
    CLOCK,
    HALF,
    MERIDIEM,
    NOON,
    NUMBER,
    OCLOCK,
    PERIOD,
    QUARTER,
    TO,
    UNIT,
    Term,
    kinds_of,
)
from .vocabulary import HALF_BEFORE

MINUTE, HOUR, HALF_DAY, WHOLE_DAY = 60, 3600, 12 * 3600, 24 * 3600
DAWN = 6 * HOUR
# These match the kinds of terms, once the parts of the day are taken out.
_MINUTES = r"(?P<minutes>n?q|h|nn?)(?P<unit>u)?"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<hour>[cn])o?(?P<noon>z)?|z",
        rf"(?P<hour>[nz])(?P<link>o?[jl]?){_MINUTES}(?:j?(?P<seconds>nu))?o?",
        rf"(?P<hour>n)o{_MINUTES}(?P<link>l)",  # 8時5分前
        rf"(?P<link>l){_MINUTES}(?P<hour>n)o?",  # без пяти восемь
        rf"(?:{_MINUTES}(?P<link>[abt])@?)?(?P<half>h)?(?P<hour>[nz])o?",
    )
]


class Clock(NamedTuple):
    """A time of day, in seconds.

    Attributes:
        options: One time, or two if nothing tells morning from afternoon.
        is_overnight: Whether it is in the night after its day, as "Friday night at one" is.
    """

    options: tuple[int, ...]
    is_overnight: bool = False


def read_clock(terms: Sequence[Term], lang: str) -> Clock | None:
    """Return the time of day that all of the terms make, or None."""
    periods = [term for term in terms if term.kind in (PERIOD, MERIDIEM)]
    rest = [term for term in terms if term not in periods]
    is_marked = bool(periods) or kinds_of(rest).startswith(AT) or OCLOCK in kinds_of(rest)
    rest = rest[kinds_of(rest).startswith(AT) :]
    is_compact = rest and rest[0].kind == NUMBER and rest[0].digits in (3, 4)
    # "730" is a time, but "2030" by itself is likelier a year.
    if is_compact and (rest[0].value < 1000 or is_marked):
        rest[0] = Term(CLOCK, (*divmod(rest[0].value, 100), 0), rest[0].digits - 2)
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(kinds_of(rest)):
            parts = {name: rest[slice(*match.span(name))] for name in match.groupdict()}
            if clock := _evaluate({**parts, "hour": parts["hour"] or rest}, listed_as(lang)):
                return within(clock, periods)
    return None


def _evaluate(parts: dict[str, list[Term]], lang: str) -> Clock | None:
    first, link = parts["hour"][0], kinds_of(parts.get("link", ()))
    hour, minute, second = first.value if first.kind == CLOCK else (first.value, 0, 0)
    if hour > 24 or minute > 59 or second > 59 or (hour == 24 and minute):
        return None
    if parts.get("noon"):
        is_twelve = hour in (12, parts["noon"][0].value)
        return _exactly(parts["noon"][0].value * HOUR + minute * MINUTE) if is_twelve else None
    if parts.get("minutes"):
        if (minute := _minutes(parts["minutes"], parts["unit"], link)) is None:
            return None
        if lang == "en" and link == TO and parts["minutes"][0].digits and minute < hour:
            return None  # "5 to 6" is likelier a range.
        minute *= -1 if re.search("[ltb]", link) else 1
    if parts.get("half"):
        if lang not in HALF_BEFORE and (lang != "en" or link):
            return None
        minute += 30 if lang == "en" else -30
    if seconds := parts.get("seconds"):
        second, unit = (term.value for term in seconds)
        if unit != "second" or second > 59:
            return None
    time = hour * HOUR + minute * MINUTE + second
    if first.kind == NOON or not 0 < hour <= 12 or (first.digits == 2 and hour < 10):
        return _exactly(time)._replace(is_overnight=hour == 24 or first == Term(NOON, 0))
    return Clock((time % HALF_DAY, time % HALF_DAY + HALF_DAY))


def _exactly(time: int) -> Clock:
    return Clock((time % WHOLE_DAY,))


def _minutes(terms: Sequence[Term], unit: Sequence[Term], link: str) -> int | None:
    """Return the minutes of "quarter", "oh five" or "ten minutes"; None if they are unlikely."""
    if unit and unit != [Term(UNIT, "minute")]:
        return None
    *first, last = terms
    if last.kind in (HALF, QUARTER):
        minutes = 30 if last.kind == HALF else 15 * (first[0].value if first else 1)
    elif first:
        minutes = last.value if first[0].value == 0 and last.value < 10 else 60
    else:
        minutes, is_short = last.value, last.value < 10 and last.digits != 2
        # Neither "5 7" nor "3 to 5" is a time of day.
        if not unit and ((is_short and link in ("", "o")) or (link == "t" and minutes % 5)):
            return None
    return minutes if minutes < 60 else None


def within(clock: Clock, periods: Sequence[Term]) -> Clock | None:
    """Keep the half of the day that is nearest to each period; None if the time is in the other."""
    for period in periods:
        early = clock.options[0] % HALF_DAY
        time = min((early + HALF_DAY, early), key=lambda t: hours_apart(t // HOUR, period.value))
        if min(period.value) >= 12 and 23 not in period.value and early < 11 * HOUR:
            time = early + HALF_DAY  # "9 in the afternoon" is nearer to 9 am, but never that.
        # "03:00 pm" is as good as "3:00 pm".
        if time not in clock.options and (clock.options[0] >= HALF_DAY or len(periods) > 1):
            return None
        is_late = period.kind == PERIOD and 23 in period.value and time < DAWN
        clock = Clock((time,), clock.is_overnight or is_late)
    return clock


def hours_apart(hour: int, others: Collection[int]) -> int:
    """Return the distance around the clock to the nearest of some hours."""
    return min(min((hour - other) % 24, (other - hour) % 24) for other in others)
