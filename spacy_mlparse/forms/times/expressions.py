"""Finding the expressions of times, dates and quantities in a text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ..tokens import Interval, overlap
from .lexicon import (
    AFTER,
    AT,
    BEFORE,
    FOR,
    LATER,
    MERIDIEM,
    MONTH,
    NEXT,
    NUMBER,
    OCLOCK,
    PERIOD,
    RANGE,
    TO,
    UNIT,
    WEEKDAY,
    ZONE,
    Reading,
    kinds_of,
)
from .moments import DATE, DATE_TIME, TIME, read_moments
from .quantities import read_quantity
from .terms import Lattice, lattice_of

# Expressions are found as of this time, in a leap year.
ANY_TIME = datetime(2024, 1, 1)
# The kinds of the readings of words that add nothing to a value, such as "the" and "at".
_EMPTY = {"", AT, FOR, RANGE}
# A text with more numbers and words of time than this is not read, as that would take seconds.
MOST_WORDS = 100


class Expression(NamedTuple):
    """A time or a quantity in a text.

    Attributes:
        span: Its character offsets, without words such as "at" and "the" at its ends.
        kind: A format, or a dimension such as "length".
        readings: Each with the number of phrases that it takes.
        is_whole: False if the words after it change its meaning: "Friday after Easter".
    """

    span: Interval
    kind: str
    lang: str
    readings: dict[Reading, int]
    is_whole: bool

    def meaning(self, now: datetime = ANY_TIME) -> Any:
        """Return the `Moment` or `Quantity` of its simplest readings; None if they disagree."""
        found = defaultdict(set)
        for terms, count in self.readings.items():
            for meaning in _meanings(terms, self.kind, now, self.lang):
                # French "dans 2 heures" is in two hours, though "dans" may also add nothing.
                found[count, LATER not in kinds_of(terms)].add(meaning)
        best = found[min(found)] if found and self.is_whole else ()
        return next(iter(best)) if len(best) == 1 else None


def _meanings(terms: Reading, kind: str, now: datetime, lang: str) -> list[Any]:
    if kind in (DATE, TIME, DATE_TIME):
        return list(read_moments(terms, kind, now, lang))
    return list(filter(None, [read_quantity(terms, kind)]))


@lru_cache(maxsize=2**10)
def find_expressions(text: str, kind: str, lang: str) -> tuple[Expression, ...]:
    """Return the longest expressions of a format or a dimension, from left to right."""
    lattice, found, reached = lattice_of(text, lang), [], 0
    positions = range(len(lattice.places))
    if sum(bool(lattice.kinds_at(n) - _EMPTY) for n in positions) > MOST_WORDS:
        return ()
    for start in positions:
        for end, paths in reversed(lattice.paths(start).items()):
            if end <= reached:
                break
            if readings := {
                terms: count
                for terms, count in paths.items()
                if _is_valid(terms, kind, lang) and _fits_between(lattice, start, end, terms, kind)
            }:
                first, last = _trimmed(lattice, start, end, readings)
                is_whole = not _goes_on(lattice, first, last, readings, kind)
                found.append(
                    Expression(lattice.offsets(first, last), kind, lang, readings, is_whole)
                )
                reached = end
                break
    return tuple(found)


@lru_cache(maxsize=2**14)
def _is_valid(terms: Reading, kind: str, lang: str) -> bool:
    """Tell whether terms may have a meaning. The day that they name may turn out not to exist."""
    if kind in (DATE, DATE_TIME) and WEEKDAY in kinds_of(terms):
        others = tuple(term for term in terms if term.kind != WEEKDAY)
        if re.search("[iFM]|ns|^wn", kinds_of(terms)) and _is_valid(others, kind, lang):
            return True
    return bool(terms and _meanings(terms, kind, ANY_TIME, lang))


def _trimmed(lattice: Lattice, start: int, end: int, readings: Iterable[Reading]) -> Interval:
    """Return the positions of an expression without the words at its ends that add nothing."""

    def bare(found: Iterable[Reading]) -> set[Reading]:
        return {terms[kinds_of(terms).startswith(AT) :] for terms in found}

    def is_spare(edge: int, edge_end: int, inner: Interval) -> bool:
        kinds = set(map(kinds_of, lattice.phrases[edge].get(edge_end, ())))
        is_article = NUMBER in kinds and UNIT in lattice.kinds_at(edge_end)  # "An hour".
        if is_article or not kinds & _EMPTY:
            return False
        return bare(lattice.paths(inner[0]).get(inner[1], ())) >= bare(readings)

    for cut in range(start + 1, end):
        start = cut if is_spare(start, cut, (cut, end)) else start
    for cut in range(end - 1, start, -1):
        end = cut if is_spare(cut, end, (start, cut)) else end
    return start, end


def _fits_between(lattice: Lattice, start: int, end: int, terms: Reading, kind: str) -> bool:
    """Return whether the words on either side leave a reading likely."""
    before, after = lattice.kinds_at(start - 1) if start else set(), lattice.kinds_at(end)
    kinds = kinds_of(terms)
    if kind == DATE:  # "Friday 7 pm" is not the 7th.
        clock_words = {MERIDIEM, OCLOCK} if MONTH in kinds else {MERIDIEM, OCLOCK, PERIOD, UNIT}
        is_hour = after & clock_words or (after == {""} and lattice.kinds_at(end + 1) & clock_words)
        return not (kinds.endswith(NUMBER) and is_hour)
    # Neither "from ten to eleven" nor the end of "May 5 10 pm" is one time of day.
    return not (RANGE in before and TO in kinds) and not (MONTH in before and kinds[:2] == "nn")


def _goes_on(
    lattice: Lattice, start: int, end: int, readings: Collection[Reading], kind: str
) -> bool:
    """Return whether the words beside an expression change it in a way that was not read."""
    following = lattice.kinds_at(end)
    if kind != DATE:
        return ZONE in following
    kinds = set(map(kinds_of, readings))
    paths = {kinds_of(terms) for found in lattice.paths(end).values() for terms in found}
    if kinds & {"n", "i", "ns"}:  # The end of "February 30th".
        return MONTH in paths or (start > 0 and MONTH in lattice.kinds_at(start - 1))
    if not any(re.search("(w|u[fg]?)$", found) for found in kinds):
        return False
    # "Friday after Easter" and "the last day of the month", but not "Friday after 5 pm".
    is_counted = following & {AFTER, BEFORE} and not any(re.match(".@?[ncz]", p) for p in paths)
    return bool(is_counted) or NEXT in following or ("" in following and UNIT in paths)


def expression_at(text: str, span: Interval, kind: str, lang: str) -> Expression | None:
    """Return the expression that holds a span of characters, apart from words such as "at"."""
    lattice = lattice_of(text, lang)
    inside = {n for n, place in enumerate(lattice.places) if overlap(place, span)}
    spare = _EMPTY | {PERIOD} if kind == DATE else _EMPTY
    empty = {
        position
        for start in inside
        for end, readings in lattice.phrases[start].items()
        if spare.intersection(map(kinds_of, readings))
        for position in range(start, end)
    }
    best, most = None, 0
    for expression in find_expressions(text, kind, lang):
        held = {n for n in inside if overlap(lattice.places[n], expression.span)}
        if len(held) > most and held | empty >= inside:
            best, most = expression, len(held)
    return best
