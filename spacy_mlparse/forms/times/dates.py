"""Days, such as "the 4th of July", "next Friday" or "two weeks from now"."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache

from ...util.codes import NO_LANGUAGE
from ..numbers.digits import locales_of
from .lexicon import (
    AFTER,
    DAY,
    FIELD,
    LATER,
    MARK,
    MONTH,
    NEAREST,
    NEXT,
    NOW,
    NUMBER,
    ORDINAL,
    SUFFIX,
    UNIT,
    WEEKDAY,
    YEAR,
    Term,
    kinds_of,
)
from .quantities import length_of, read_quantity
from .units import DURATION

# The kinds of terms that "next week", "next month" and "next year" become.
_SHIFTS = {"day": DAY, "week": "1", "month": "2", "year": "3"}
WEEKS, MONTHS, YEARS = "123"
_MARKED = {"year": YEAR, "month": MONTH, "day": ORDINAL}
_OFFSET = re.compile(
    r"(?P<first>[fg])(?P<amount>[nvhqju]+)|(?P<length>[nvhqju]+)(?P<link>[fgab])(?P<base>.*)"
)
YEARS_AHEAD = 20  # A year of two digits is at most this far in the future.


def read_offset(terms: Sequence[Term], now: datetime, lang: str) -> tuple[datetime, bool] | None:
    """Read "in two hours" or "a week from Friday". Return its time, and whether it has a clock."""
    if kinds_of(terms) == NOW:
        return now, True
    if not (match := _OFFSET.fullmatch(kinds_of(terms))):
        return None
    amount = terms[slice(*match.span("amount" if match["first"] else "length"))]
    if not (quantity := read_quantity(amount, DURATION)):
        return None
    months, seconds = length_of(quantity)
    has_clock = any(unit in ("hour", "minute", "second") for _, unit in quantity)
    has_clock = has_clock or bool(seconds % 86400)
    # "After" needs something to count from, and "ago" has it.
    if bool(match["base"]) != (match["link"] in ("a", "b")) or months % 1:
        return None
    if match["base"] and match["base"] != NOW:
        day = None if has_clock else read_date(terms[match.start("base") :], now.date(), lang)
        if day is None:
            return None
        now = datetime.combine(day, now.time())
    sign = 1 if (match["first"] or match["link"]) in (LATER, AFTER) else -1
    with suppress(ValueError, OverflowError):
        year, month = _month_after(now.date(), sign * int(months))
        moved = now.replace(year, month, min(now.day, monthrange(year, month)[1]))
        return moved + timedelta(seconds=sign * round(seconds)), has_clock
    return None


def read_date(terms: Sequence[Term], today: date, lang: str) -> date | None:
    """Return the day that all of the terms name, or None. With no year, it is the next such day."""
    midnight, kinds = datetime.combine(today, time()), kinds_of(terms)
    if offset := read_offset(terms, midnight, lang):
        return None if offset[1] and kinds != NOW else offset[0].date()
    with suppress(ValueError, OverflowError):  # There is no such day.
        has_weeks = kinds.startswith(WEEKDAY) and Term(UNIT, "week") in terms
        if has_weeks and (offset := read_offset(terms[1:], midnight, lang)):  # "Monday in a week".
            return _in_week(offset[0].date(), terms[0].value)
        return _named_day(_combined(terms), today, lang)
    return None


def _combined(terms: Sequence[Term]) -> list[Term]:
    """Make one term of each pair such as "4" and "th", "next" and "week", or 3 and 月."""
    found: list[Term] = []
    for term in terms:
        last = found[-1] if found else Term("")
        step, unit = (term, last) if last.kind == UNIT else (last, term)
        if last.kind == NUMBER and (term.kind == MARK or (term.kind == SUFFIX and last.digits)):
            found[-1] = Term(_MARKED.get(term.value, ORDINAL), last.value)
        elif last.kind == YEAR and term == Term(MARK, "year"):
            continue
        elif step.kind in (NEXT, NEAREST) and unit.kind == UNIT and unit.value in _SHIFTS:
            found[-1] = Term(_SHIFTS[unit.value], step.value)
        else:
            found.append(term)
    return found


def _named_day(terms: list[Term], today: date, lang: str) -> date | None:
    kinds, values = kinds_of(terms), {term.kind: term.value for term in terms}
    weekday = values.get(WEEKDAY)
    if kinds == DAY:
        return today + timedelta(values[DAY])
    if weekday is not None and re.fullmatch("[xy1]?w|w[xy1]", kinds):
        if WEEKS in values or values.get(NEXT):
            return _in_week(
                today + timedelta(weeks=values[WEEKS if WEEKS in values else NEXT]), weekday
            )
        step = values.get(NEAREST, 1)
        days = step * (weekday - today.weekday()) % 7
        return today + timedelta(step * (days if NEXT in values else days or 7))
    if weekday is not None and re.fullmatch("iw|[ix]w[M2]n?", kinds):
        return _nth_weekday(terms, weekday, today)
    rest = [term for term in terms if term.kind != WEEKDAY]
    if len(terms) - len(rest) > 1 or kinds == NUMBER + WEEKDAY:  # "7 on Friday" has a time.
        return None
    for year, month, day in _fields(rest, today, lang):
        if year is not None:
            days = [(year, month, day)]
        elif month is not None:
            days = [
                (today.year + ahead, month, day) for ahead in range(5 if weekday is None else 2)
            ]
        else:
            days = [(*_month_after(today, n), day) for n in range(3 if weekday is None else 2)]
        valid = [date(*fields) for fields in days if _exists(*fields)]
        if weekday is not None:  # It tells which is meant, even if that has passed.
            valid = sorted((d for d in valid if d.weekday() == weekday), key=lambda d: d < today)
        elif year is None:
            valid = [d for d in valid if d >= today]
        if valid:
            return valid[0]
    return None


def _fields(
    terms: list[Term], today: date, lang: str
) -> Iterator[tuple[int | None, int | None, int]]:
    """Yield the year, month and day that terms may give, with None for what they leave out."""
    kinds = kinds_of(terms)
    is_spoken_year = re.fullmatch("(?:M[ni]|[ni]M)nn", kinds) and not terms[2].digits
    if is_spoken_year and terms[2].value in (19, 20) and 10 <= terms[3].value < 100:
        terms = [*terms[:2], Term(YEAR, 100 * terms[2].value + terms[3].value)]
    if re.fullmatch("FFF?|nnn", kinds):
        yield from _numeric_fields(terms, today, lang)
        return
    found: dict[str, int] = {}
    for index, term in enumerate(terms):
        fields = {term.kind: term.value}
        if term.kind == MONTHS:
            fields = dict(zip((YEAR, MONTH), _month_after(today, term.value), strict=True))
        elif term.kind == YEARS:
            fields = {YEAR: today.year + term.value}
        elif term.kind in (NUMBER, FIELD, YEAR):
            is_short_year = index == 2 and (term.kind == YEAR or 31 < term.value < 100)
            is_year = is_short_year or term.value >= 1000
            fields = {YEAR: _full_year(term.value, today)} if is_year else {ORDINAL: term.value}
        if not fields.keys() <= {YEAR, MONTH, ORDINAL} - found.keys():
            return
        found |= fields
    if ORDINAL in found and (MONTH in found or YEAR not in found):
        yield found.get(YEAR), found.get(MONTH), found[ORDINAL]


def _numeric_fields(
    terms: list[Term], today: date, lang: str
) -> Iterator[tuple[int | None, int, int]]:
    """Yield the fields of `3/7/2017` in the language's order, and then in the other."""
    values, order = [term.value for term in terms], _order_of(lang)
    if not all(term.digits in (1, 2, 4) for term in terms):
        return
    if len(terms) == 3 and (terms[0].digits == 4 or (order[0] == "y" and terms[0].digits == 2)):
        yield _full_year(values[0], today), values[1], values[2]
    if terms[0].digits == 4 or (len(terms) == 3 and terms[2].digits == 1):
        return
    year, (month, day) = _full_year(values[2], today) if values[2:] else None, values[:2]
    is_unsure = lang == NO_LANGUAGE or (order[0] == "y" and year)
    if not (is_unsure and month != day and max(month, day) <= 12):
        pairs = [(month, day), (day, month)][:: 1 if order.find("M") < order.find("d") else -1]
        yield year, *next((pair for pair in pairs if pair[0] <= 12), pairs[0])


@cache
def _order_of(lang: str) -> str:
    """Return the letters `y`, `M` and `d` in the order of a language's short dates."""
    patterns = [locale.date_formats["short"].pattern for locale in locales_of(lang)]
    return "".join(re.findall("[yMd]", patterns[0])) if patterns else "dMy"


def _nth_weekday(terms: list[Term], weekday: int, today: date) -> date | None:
    """Read "the third Tuesday" or "the last Friday of March"."""
    first, _, *rest = terms
    if not (first.value == -1 if first.kind == NEXT else 1 <= first.value <= 5):
        return None
    fields = _fields([Term(ORDINAL, 1), *(rest or [Term(MONTHS, 0)])], today, NO_LANGUAGE)
    for year, month, _ in fields:
        for number in [year] if year else [today.year, today.year + 1]:
            days = [
                date(number, month or 0, n + 1) for n in range(monthrange(number, month or 0)[1])
            ]
            days = [day for day in days if day.weekday() == weekday]
            for day in days[first.value - (first.value > 0) :][:1]:
                if year or day >= today:
                    return day
    return None


def _in_week(day: date, weekday: int) -> date:
    """Return a weekday in the week, from Monday to Sunday, of a day."""
    return day + timedelta(weekday - day.weekday())


def _month_after(day: date, months: int) -> tuple[int, int]:
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    return year, month + 1


def _full_year(year: int, today: date) -> int:
    latest = today.year + YEARS_AHEAD
    return year if year >= 100 else latest - (latest - year) % 100


def _exists(year: int, month: int | None, day: int) -> bool:
    return (
        1 <= year <= 9999
        and 1 <= (month or 0) <= 12
        and 1 <= day <= monthrange(year, month or 0)[1]
    )
