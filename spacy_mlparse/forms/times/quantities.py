"""Amounts with units, such as "an hour and a half" or "5 ft 10 in", and ISO 8601 durations."""

import re
from collections.abc import Sequence
from fractions import Fraction

from ..numbers.digits import plain_digits
from .lexicon import AMOUNT, HALF, NUMBER, Term, kinds_of
from .units import MULTIPLES, UNITS, Quantity, convert

# These match the kinds of terms. A fraction may follow the unit, unless another unit follows it.
_PART = re.compile(
    r"j?(?:(?P<whole>[nv])(?:j(?P<added>n?[hq]))?|(?P<share>n?[hq]))(?P<unit>u)"
    r"(?:j?(?P<after>n?[hq])(?!u)|j?(?P<rest>n)$)?"
)
# The unit of a last number that has none, as in "1h30".
_NEXT_SMALLER = {"hour": "minute", "minute": "second"}
_CARRIED = {"year": "month", "week": "day", "day": "hour", **_NEXT_SMALLER}
_LETTERS = {
    "year": "Y",
    "month": "M",
    "week": "W",
    "day": "D",
    "hour": "H",
    "minute": "M",
    "second": "S",
}
_CLOCK_UNITS = ("hour", "minute", "second")
_FIELDS = [rf"(?:(\d{{1,20}}(?:[.,]\d{{1,9}})?){letter})?" for letter in _LETTERS.values()]
_ISO = re.compile(rf"P(?=.*\d){''.join(_FIELDS[:4])}(?:T{''.join(_FIELDS[4:])})?")


def read_quantity(terms: Sequence[Term], dimension: str) -> Quantity | None:
    """Return the quantity that all of the terms make, or None."""
    kinds, start, amounts = kinds_of(terms), 0, dict[str, Fraction]()
    while start < len(terms):
        match = _PART.match(kinds, start)
        if not match or kinds.startswith("j"):
            return None
        part = {name: terms[slice(*match.span(name))] for name in match.groupdict()}
        factor, unit = MULTIPLES.get(part["unit"][0].value, (1, part["unit"][0].value))
        shares = [_share(part[name]) for name in ("added", "share", "after") if part[name]]
        if UNITS[unit].dimension != dimension or unit in amounts or not all(shares):
            return None
        whole = part["whole"][0].value if part["whole"] else 0
        amounts[unit] = Fraction(factor * (whole + sum(shares)))
        for rest in part["rest"]:
            if (
                unit not in _NEXT_SMALLER
                or rest.value >= 60
                or (rest.value < 10 and rest.digits != 2)
            ):
                return None
            amounts.setdefault(_NEXT_SMALLER[unit], Fraction(rest.value))
        start = match.end()
    return tuple((amount, unit) for unit, amount in amounts.items()) or None


def _share(terms: Sequence[Term]) -> Fraction:
    """Return the value of "a half" or "three quarters"; 0 if it is not less than one."""
    count = terms[0].value if terms[0].kind in (NUMBER, AMOUNT) else 1
    share = Fraction(count, 2 if terms[-1].kind == HALF else 4)
    return share if share < 1 else Fraction(0)


def write_duration(quantity: Quantity) -> str | None:
    """Write a duration in the units that it was said in, with fractions carried to smaller ones."""
    amounts = dict.fromkeys(_LETTERS, Fraction(0))
    for amount, unit in quantity:
        name = unit if unit in amounts else "second"
        amounts[name] += convert(((amount, unit),), name) or 0
    for unit in (unit for unit in _LETTERS if unit in _CARRIED):
        # ISO 8601 has weeks only by themselves.
        is_mixed = unit == "week" and (sum(map(bool, amounts.values())) > 1 or amounts[unit] % 1)
        moved = amounts[unit] if is_mixed else amounts[unit] % 1
        amounts[unit] -= moved
        amounts[_CARRIED[unit]] += convert(((moved, unit),), _CARRIED[unit]) or 0
    digits = {unit: plain_digits(amount) for unit, amount in amounts.items() if amount}
    if None in digits.values() or any(amount < 0 for amount, _ in quantity):
        return None
    days, clock = (
        "".join(f"{n}{_LETTERS[u]}" for u, n in digits.items() if (u in _CLOCK_UNITS) == is_clock)
        for is_clock in (False, True)
    )
    return f"P{days}{'T' * bool(clock)}{clock}" if digits else "PT0S"


def parse_duration(text: str) -> Quantity | None:
    """Return the quantity of an ISO 8601 duration, or None if the text is not one."""
    if not (match := _ISO.fullmatch(text)):
        return None
    fields = zip(match.groups(), _LETTERS, strict=True)
    return tuple((Fraction(digits.replace(",", ".")), unit) for digits, unit in fields if digits)


def length_of(duration: Quantity) -> tuple[Fraction, Fraction]:
    """Return a duration's months and its seconds, which no ratio joins."""
    months, seconds = (
        convert(tuple(p for p in duration if UNITS[p[1]].scale == UNITS[unit].scale), unit)
        for unit in ("month", "second")
    )
    return months or Fraction(0), seconds or Fraction(0)
