"""Dates, times, durations and other quantities as people say them.

The names of months, weekdays, units and parts of the day are CLDR's, through Babel. An expression
is read whole or not at all.
"""

from .invention import invent_time
from .measures import find_measures, is_duration_unit, read_measure, unit_of
from .reading import FORMATS, comparable, find_value, format_of, locate_time, read_time

__all__ = [
    "FORMATS",
    "comparable",
    "find_measures",
    "find_value",
    "format_of",
    "invent_time",
    "is_duration_unit",
    "locate_time",
    "read_measure",
    "read_time",
    "unit_of",
]
