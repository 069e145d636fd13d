"""Numbers whose argument has a unit: `minutes` is 90 for "an hour and a half", and never 1.5."""

import re
from collections.abc import Collection

from ...util.codes import shortest_code
from ..numbers.digits import plain_digits
from ..tokens import Interval, overlap
from .expressions import expression_at, find_expressions
from .lexicon import UNIT, Term
from .terms import lattice_of
from .units import DURATION, UNITS, Quantity, convert

_SHORT = {"ms": "millisecond", "millis": "millisecond", "sec": "second", "secs": "second"}
_SHORT |= {"mins": "minute", "hrs": "hour", "mm": "millimeter", "cm": "centimeter"}
_SHORT |= {"km": "kilometer", "ft": "foot", "mg": "milligram", "kg": "kilogram", "ml": "milliliter"}
_SHORT |= {"oz": "ounce", "lbs": "pound", "feet": "foot", "inches": "inch"}
# Not the singulars: `hour` and `year` are fields of a clock and a calendar.
_NAMES = {f"{name}s": name for name in UNITS} | _SHORT
_NAMES |= {re.sub("ers$", "res", word): name for word, name in _NAMES.items()}
_NAMES |= {name: name for name, unit in UNITS.items() if unit.dimension == "temperature"}
_DESCRIBED = re.compile(r"(?:\b(?:in|many|number of) |\()(?:degrees )?(\w+)(?! per\b|/|\w)")


def unit_of(name: str, description: str = "") -> str | None:
    """Return the unit in an argument's name or description: `timeout_ms`, or "in minutes".

    Args:
        name: The name's words, in lower case and with spaces between them.
    """
    if "per" in name.split():
        return None
    named = {_NAMES[word] for word in name.split() if word in _NAMES}
    # A description with two units, such as "in celsius or fahrenheit", settles nothing.
    mentioned = {_NAMES[w] for w in re.findall(r"\w+", description.lower()) if w in _NAMES}
    is_stated = _NAMES.keys() & set(_DESCRIBED.findall(description.lower()))
    units = named or (mentioned if is_stated else set())
    return units.pop() if len(units) == 1 else None


def is_duration_unit(word: str, lang: str) -> bool:
    """Return whether a word can name a unit of time."""
    units = [r[0].value for r in lattice_of(word, shortest_code(lang)).readings_at(0) if r]
    return any(unit in UNITS and UNITS[unit].dimension == DURATION for unit in units)


def _digits(quantity: Quantity | None, unit: str, others: Collection[str]) -> str | None:
    """Convert a quantity, or give only a unit's own part if `others` take the rest."""
    names = {name for _, name in quantity or ()}
    if quantity and len(names) > 1 and names.intersection(others):
        is_shared = names <= {unit, *others}
        quantity = tuple(part for part in quantity if part[1] == unit and is_shared)
    amount = convert(quantity, unit) if quantity else None
    return None if amount is None else plain_digits(amount)


def find_measures(
    text: str, unit: str, lang: str, others: Collection[str] = ()
) -> dict[Interval, str | None]:
    """Return the characters of each quantity of a unit's dimension, with its digits in that unit.

    Args:
        others: The units of the call's other arguments, as `hours` beside `minutes`.

    Returns:
        None for the digits where the conversion is not exact.
    """
    found = find_expressions(text, UNITS[unit].dimension, shortest_code(lang))
    return {expression.span: _digits(expression.meaning(), unit, others) for expression in found}


def read_measure(
    text: str,
    span: Interval,
    digits: str | None,
    unit: str,
    lang: str,
    others: Collection[str] = (),
) -> str | None:
    """Return a number's digits in a unit, or None if it has another that does not convert exactly.

    Args:
        span: The characters of the number, or of any other part of its quantity.
        digits: The number by itself, which serves if the text gives it no unit.
        others: As for `find_measures`.
    """
    lang = shortest_code(lang)
    if expression := expression_at(text, span, UNITS[unit].dimension, lang):
        return _digits(expression.meaning(), unit, others)
    lattice = lattice_of(text, lang)
    end = max((n + 1 for n, place in enumerate(lattice.places) if overlap(place, span)), default=0)
    following = lattice.readings_at(end)
    has_unit = following and all(terms and terms[-1].kind == UNIT for terms in following)
    return None if has_unit and (Term(UNIT, unit),) not in following else digits
