"""The ways in which the words of a text can be read as terms of times."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

import regex

from ..numbers import scan_numbers, spellout
from ..numbers.spellout import WordReader, squeeze, without_accents
from ..tokens import Interval
from .lexicon import (
    AMOUNT,
    CLOCK,
    DAY,
    FIELD,
    MEANINGS,
    NEXT,
    NUMBER,
    ORDINAL,
    PERIOD,
    SHORTEST_STEM,
    UNIT,
    WEEKDAY,
    YEAR,
    Reading,
    Term,
    kinds_of,
    lexicon_of,
)

_SYLLABLE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=Complex_Context}]"
# Digits with their separators, a word, or a sign. Any other punctuation lies between pieces.
_PIECE = regex.compile(
    rf"\d+(?:[.,:/：-]\d+)*|[ºª]|{_SYLLABLE}\p{{M}}*|[[\p{{L}}\p{{M}}]--{_SYLLABLE}]+|[\p{{S}}\p{{N}}@&?!;%。]",
    regex.VERSION1,
)
_JOINS = regex.compile(r"""[\s.'’‘"`\p{Pd}\p{Cf}]*""")
_HAN_YEAR = re.compile("[一二][〇零一二三四五六七八九]{3}")
SHORTEST_PART = 4  # In letters, of each part of a compound such as "Montagabend".
LONGEST_ENDING = 5
LONGEST_NUMBER = 40  # In characters.
# These bound the work on a text that is all numbers.
MOST_PHRASES = 16
MOST_READINGS = 64


class Lattice:
    """All phrases of a text, with their readings. A position is an index into `places`.

    Attributes:
        places: The character offsets of each piece: a word, a syllable, a sign or digits.
        phrases: For each position, where a phrase from there ends, and its readings.
    """

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.lang, self._lexicon = text, lang, lexicon_of(lang)
        self.places = [
            part for match in _PIECE.finditer(text) for part in self._parts(match.span())
        ]
        self._keys = [_key(text[start:end]) for start, end in self.places]
        gaps = (text[a[1] : b[0]] for a, b in zip(self.places, self.places[1:], strict=False))
        marks = ["" if _JOINS.fullmatch(gap) else "|" for gap in gaps] + [""]
        joined = [key + mark for key, mark in zip(self._keys, marks, strict=False)]
        self._starts = list(accumulate(map(len, joined), initial=0))
        self._ends = {self._starts[n] + len(key): n + 1 for n, key in enumerate(self._keys)}
        self._reader = WordReader("".join(joined), lang)
        self.phrases: list[dict[int, set[Reading]]] = [defaultdict(set) for _ in self.places]
        for position, phrases in enumerate(self.phrases):
            for end, reading in (*self._words(position), *self._numbers(position)):
                phrases[end].add(reading)
        self._add_amounts()
        self._part_counts()
        self._paths: dict[int, dict[int, dict[Reading, int]]] = {}

    def offsets(self, start: int, end: int) -> Interval:
        """Return the character offsets of the pieces between two positions."""
        return self.places[start][0], self.places[end - 1][1]

    def readings_at(self, position: int) -> set[Reading]:
        """Return those of the longest phrase from a position; none at the end of the text."""
        phrases = self.phrases[position] if position < len(self.phrases) else None
        return phrases[max(phrases)] if phrases else set()

    def kinds_at(self, position: int) -> set[str]:
        """Return the kinds of each of those readings."""
        return set(map(kinds_of, self.readings_at(position)))

    def paths(self, start: int) -> dict[int, dict[Reading, int]]:
        """Return each end of a row of phrases, with its readings and the fewest phrases of each."""
        if start not in self._paths:
            self._paths[start] = dict(self._follow(start))
        return self._paths[start]

    def _follow(self, start: int) -> Iterator[tuple[int, dict[Reading, int]]]:
        found: dict[int, dict[Reading, int]] = {start: {(): 0}}
        while found:
            paths = found.pop(position := min(found))
            paths = dict(sorted(paths.items(), key=lambda path: path[1])[:MOST_READINGS])
            if position > start:
                yield position, paths
            for end, readings in (
                self.phrases[position].items() if position < len(self.places) else ()
            ):
                for terms, count in paths.items():
                    for reading in _after(terms, readings) if count < MOST_PHRASES else ():
                        longer = found.setdefault(end, {})
                        longer[terms + reading] = min(count + 1, longer.get(terms + reading, 99))

    def _parts(self, place: Interval) -> list[Interval]:
        """Split an unknown word that is made of two known ones."""
        (start, end), known = place, self._lexicon.phrases
        if end - start <= LONGEST_NUMBER and _key(self.text[start:end]) not in known:
            for cut in range(start + SHORTEST_PART, end - SHORTEST_PART + 1):
                if _key(self.text[start:cut]) in known and _key(self.text[cut:end]) in known:
                    return [(start, cut), (cut, end)]
        return [place]

    def _char_before(self, position: int) -> str:
        start = self.places[position][0]
        return self.text[max(0, start - 1) : start]

    def _words(self, position: int) -> Iterator[tuple[int, Reading]]:
        lexicon, key, start = self._lexicon, self._keys[position], self._starts[position]
        is_meridiem = key in ("a", "p") and self._char_before(position).isdecimal()  # "9:30a".
        if is_meridiem:
            yield position + 1, (MEANINGS[f"{key}m"],)
        for last in range(position + is_meridiem, len(self.places)):
            words = self._reader.text[start : self._starts[last] + len(self._keys[last])]
            if words not in lexicon.prefixes:
                break
            yield from ((last + 1, reading) for reading in lexicon.phrases.get(words, ()))
        if key not in lexicon.phrases:
            for length in range(max(SHORTEST_STEM, len(key) - LONGEST_ENDING), len(key) + 1):
                yield from ((position + 1, r) for r in lexicon.stems.get(key[:length], ()))

    def _numbers(self, position: int) -> Iterator[tuple[int, Reading]]:
        start, end = self.places[position]
        if self.text[start].isdecimal():
            text = unicodedata.normalize("NFKC", self.text[start:end])
            is_joined = self._char_before(position) in ("-", "/", "'", "’")
            readings = _read_digits(text, is_joined) if len(text) <= LONGEST_NUMBER else ()
            yield from ((position + 1, reading) for reading in readings)
            return
        if year := _HAN_YEAR.match(self.text, start):
            digits = "".join(str(int(unicodedata.numeric(char))) for char in year[0])
            yield position + 4, (Term(YEAR, int(digits)),)
        for kind, ruleset in ((NUMBER, spellout.CARDINAL), (ORDINAL, spellout.ORDINAL)):
            found = self._reader.read(ruleset, self._starts[position], 10_000)
            whole = [
                (self._ends[n], value)
                for n, value in found
                if n > self._starts[position] and n in self._ends
            ]
            # Only the longest, or "twenty five" would be five past eight.
            yield from ((n, (Term(kind, value),)) for n, value in whole if n == max(whole)[0])

    def _add_amounts(self) -> None:
        """Add the numbers that only an amount can be, such as `1.5`, `−4` and "two million"."""
        for start, end, digits in scan_numbers(self.text, self.lang):
            inside = [n for n, (a, b) in enumerate(self.places) if start <= a and b <= end]
            if digits and inside and self.places[inside[-1]][1] == end:
                readings, value = self.phrases[inside[0]][inside[-1] + 1], Fraction(digits)
                if not any(kinds_of(r) == NUMBER and r[0].value == value for r in readings):
                    readings -= {r for r in readings if kinds_of(r) == NUMBER and value < 0}
                    readings.add((Term(AMOUNT, value),))

    def _part_counts(self) -> None:
        """Keep the 4 in "for 4 the day after tomorrow" from counting the days."""
        for position in range(2, len(self.places)):
            numbers = (r[0].value for r in self.readings_at(position - 2) if kinds_of(r) == NUMBER)
            if "" in self.kinds_at(position - 1) and max(numbers, default=0) > 1:
                for readings in self.phrases[position].values():
                    readings -= {r[1:] for r in readings if kinds_of(r) == NUMBER + UNIT}


lattice_of = lru_cache(maxsize=64)(Lattice)


def _key(text: str) -> str:
    return without_accents(squeeze(text))


def _after(terms: Reading, readings: set[Reading]) -> set[Reading]:
    """Choose for a word such as "mañana": it is the morning after a day's name, else tomorrow."""
    if len(readings) < 2 or not {DAY, PERIOD} <= set(map(kinds_of, readings)):
        return readings
    wanted = PERIOD if terms and terms[-1].kind in (DAY, WEEKDAY, NEXT) else DAY
    return {reading for reading in readings if kinds_of(reading) == wanted}


def _read_digits(text: str, is_joined: bool) -> Iterator[Reading]:
    """Yield the readings of digits. `is_joined` says that they follow a mark, as in `6-Jul-18`."""
    parts = re.split(r"\D", text)
    numbers, marks = list(map(int, parts)), set(re.findall(r"\D", text))
    if not marks:
        yield (Term(NUMBER, numbers[0], len(text)),)
        if is_joined and len(text) == 2:
            yield (Term(YEAR, numbers[0]),)
    elif len(parts) <= 3 and len(marks) == 1:
        if marks <= {":", "."} and len(parts[0]) <= 2 and all(len(p) == 2 for p in parts[1:]):
            yield (Term(CLOCK, (*numbers, 0)[:3], len(parts[0])),)
        if marks <= {".", "/", "-"}:
            yield tuple(Term(FIELD, n, len(part)) for n, part in zip(numbers, parts, strict=True))
        if marks == {"/"} and len(parts) == 2 and numbers[0] < numbers[1] <= 4:
            yield (Term(AMOUNT, Fraction(*numbers)),)
