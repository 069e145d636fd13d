"""Random dates, times and durations in words, for augmenting training examples."""

from collections import defaultdict
from functools import cache
from random import Random

from ...util.codes import shortest_code
from ..numbers import spell_number
from .expressions import ANY_TIME
from .lexicon import ONE, UNIT, kinds_of, known_phrases
from .moments import DATE, DATE_TIME, TIME
from .reading import read_time
from .units import DURATION

# Each letter is a kind of term, or: `1` an article, `m` a number of minutes, `e` that of a day, and
# `H`, `I` and `C` the words for hours, minutes and seconds.
_DURATIONS = ["nu", "nH", "mI", "mC", "mC", "1H", "h1H", "hH", "nj1hH", "1Hj1h", "nHmI", "nIjmC"]
_TIMES = ["nr", "cr", "c", "n", "no", "np", "cp", "nop", "pn", "z", "han", "qan", "qtn", "man"]
_TIMES += ["hanp", "qtnp", "nm", "nmr", "njh", "nlq", "hn", "fmI", "f1H"]
_DATES = ["d", "d", "w", "w", "xw", "wx", "Me", "eM", "Mes", "esM", "wMe", "wxu", "fnu"]
_PATTERNS = {
    DURATION: _DURATIONS,
    TIME: _TIMES,
    DATE: _DATES,
    DATE_TIME: [
        pattern
        for day in _DATES
        for time in _TIMES
        for pattern in (f"{day}@{time}", f"{time}{day}", time)
    ],
}
_UNIT_KINDS = {"hour": "H", "minute": "I", "second": "C", "day": UNIT, "week": UNIT, "month": UNIT}
# Of these kinds, the vocabulary lists the usual word first.
_RANKED = "1@ajlostf"
TRIES = 300


def invent_time(fmt: str, lang: str, rng: Random) -> str:
    """Write a random value of one of the `FORMATS` in a language's words."""
    return rng.choice(_readable(fmt, shortest_code(lang)))


@cache
def _readable(fmt: str, lang: str) -> list[str]:
    """Fill patterns with a language's words, and keep what can be read."""
    rng, words = Random(0), defaultdict[str, list[str]](list)
    for text, reading in known_phrases(lang):
        kind, text = "1" if reading == (ONE,) else kinds_of(reading), text.strip()
        kind = _UNIT_KINDS.get(reading[0].value, "") if kind == UNIT else kind
        words[kind] += [text] * bool(text) * (8 if kind in _RANKED and not words[kind] else 1)
    numbers = {"n": range(1, 13), "m": range(5, 60, 5), "e": range(1, 29)}
    for kind, values in numbers.items():
        words[kind] = [*map(str, values)] * 2 + [
            spell_number(n, lang) for n in values if kind != "e"
        ]
    words["c"] = [f"{hour}:{minute:02}" for hour in range(1, 24) for minute in (0, 15, 30, 45)]
    found = []
    for pattern in rng.choices(_PATTERNS[fmt], k=TRIES):
        parts = (rng.choice(words[kind] or [""]) + " " for kind in pattern)
        # An ordinal's ending is joined to its number.
        parts = (p.strip() if pattern[n + 1 : n + 2] == "s" else p for n, p in enumerate(parts))
        text = " ".join("".join(parts).split())
        found += [text] * bool(read_time(text, fmt, lang, ANY_TIME, usual_hours=[9]))
    return found or [ANY_TIME.date().isoformat()]
