"""Units of measure, under CLDR's names, and exact conversion between them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

DURATION = "duration"
_METRIC_LENGTHS = {"millimeter": "1", "centimeter": "10", "meter": "1e3", "kilometer": "1e6"}
# The sizes of units with exact ratios. A month has no fixed length, and a gallon has two sizes.
_SCALES: list[tuple[str, Mapping[str, int | str]]] = [
    (
        DURATION,
        {
            "millisecond": "0.001",
            "second": 1,
            "minute": 60,
            "hour": 3600,
            "day": 86400,
            "week": 604800,
        },
    ),
    (DURATION, {"month": 1, "year": 12}),
    ("length", dict(_METRIC_LENGTHS, inch="25.4", foot="304.8", yard="914.4", mile="1609344")),
    (
        "mass",
        {
            "milligram": "0.001",
            "gram": 1,
            "kilogram": 1000,
            "ounce": "28.349523125",
            "pound": "453.59237",
        },
    ),
    ("volume", {"milliliter": 1, "centiliter": 10, "deciliter": 100, "liter": 1000}),
    ("volume", {"gallon": 1}),
    ("temperature", {"celsius": 9, "fahrenheit": 5}),
]


class Unit(NamedTuple):
    """A unit. It converts exactly to those of the same `scale`."""

    dimension: str
    scale: int
    size: Fraction


UNITS = {
    name: Unit(dimension, scale, Fraction(size))
    for scale, (dimension, sizes) in enumerate(_SCALES)
    for name, size in sizes.items()
}
# Words for several of a unit.
MULTIPLES = {"fortnight": (2, "week"), "quarterhour": (15, "minute")}
_FREEZING = {"fahrenheit": 32}

# The amount of each unit, as in one hour and 30 minutes.
Quantity = tuple[tuple[Fraction, str], ...]


def convert(quantity: Quantity, unit: str) -> Fraction | None:
    """Return a quantity in one unit, or None if there is no exact ratio, as of months to days."""
    if any(UNITS[name].scale != UNITS[unit].scale for _, name in quantity):
        return None
    total = sum((amount - _FREEZING.get(name, 0)) * UNITS[name].size for amount, name in quantity)
    return total / UNITS[unit].size + _FREEZING.get(unit, 0)
