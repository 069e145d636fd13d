"""Character normalisation for the segmenter. Stored weights depend on it, so it must not change.

A run of whitespace is one space, and accents and reading aids are left out, so that neither line
wrapping nor Unicode composition can move a boundary. They belong to the character before them.
"""

import sys
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from ..util.text import code_points, find_reading_aids

LONGEST_NGRAM = 4
_ACCENTS = range(0x300, 0x370)
_LOOKALIKES = {"\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-"}


class Kind:
    """The classes of characters. NumPy compares plain numbers far faster than an enum's members."""

    OUTSIDE = 0  # Before and after the text.
    SPACE = 1
    LOWER = 2
    UPPER = 3
    UNCASED = 4
    MARK = 5
    DIGIT = 6
    PUNCTUATION = 7
    OPENING = 8
    CLOSING = 9
    SYMBOL = 10
    ACCENT = 11
    COUNT = 12


_KINDS = {
    "Ll": Kind.LOWER,
    "Lu": Kind.UPPER,
    "Lt": Kind.UPPER,
    "L": Kind.UNCASED,
    "M": Kind.MARK,
    "N": Kind.DIGIT,
    "Ps": Kind.OPENING,
    "Pi": Kind.OPENING,
    "Pe": Kind.CLOSING,
    "Pf": Kind.CLOSING,
    "P": Kind.PUNCTUATION,
}


class Characters(NamedTuple):
    offsets: np.ndarray  # Where each is in the text.
    letters: np.ndarray  # Code points, without case or accents.
    kinds: np.ndarray


def _describe(code: int) -> tuple[int, int]:
    character = _LOOKALIKES.get(chr(code), chr(code))
    if character.isspace():
        return ord(" "), Kind.SPACE
    if character.isdecimal():
        return ord("0"), Kind.DIGIT
    if code in _ACCENTS:
        return code, Kind.ACCENT
    parts = unicodedata.normalize("NFD", character)
    if all(ord(mark) in _ACCENTS for mark in parts[1:]):
        character = parts[0]
    category = unicodedata.category(character)
    return ord(character.lower()[0]), _KINDS.get(category) or _KINDS.get(category[0], Kind.SYMBOL)


@cache
def _described() -> np.ndarray:
    """Return the letter and kind of each code point, as 2 ** 8 * letter + kind, or 0 until seen."""
    return np.zeros(sys.maxunicode + 1, np.int32)


def follow_spaces(kinds: np.ndarray) -> np.ndarray:
    """Tell which characters come first, or after a space."""
    found = np.ones(len(kinds), bool)
    found[1:] = kinds[:-1] == Kind.SPACE
    return found


def read_characters(text: str) -> Characters:
    """Return the text from its first to its last character that is not whitespace."""
    codes, table = code_points(text.rstrip()), _described()
    if not (found := table.take(codes)).all():
        for code in set(codes[found == 0].tolist()):
            letter, kind = _describe(code)
            table[code] = letter << 8 | kind
        found = table.take(codes)
    letters, kinds = found.astype(np.int64) >> 8, found & 0xFF
    offsets = np.where(follow_spaces(kinds), kinds != Kind.SPACE, kinds != Kind.ACCENT).nonzero()[0]
    characters = Characters(offsets, letters[offsets], kinds[offsets])
    if not (hidden := find_reading_aids(text)):
        return characters
    is_kept = ~np.isin(offsets, hidden)
    return Characters(*(column[is_kept] for column in characters))


def hash_ngrams(letters: np.ndarray, longest: int = LONGEST_NGRAM) -> np.ndarray:
    """Return [letters, longest] keys of the n-grams that end at each letter. Spaces come before."""
    keys = np.empty((longest, len(letters)), np.int64)
    keys[0] = letters
    for back in range(1, longest):
        np.multiply(keys[back - 1], 1_114_117, out=keys[back])
        keys[back, :back] += ord(" ")
        keys[back, back:] += letters[:-back]
    return keys.T
