"""Normalising and hashing text."""

import re
import unicodedata
import zlib
from collections.abc import Iterable

import numpy as np

# The soft hyphen and the word joiners only tell a renderer where a line may break.
_JOINERS = "\u00ad\u2060\ufeff"
# The zero-width space, and the marks that tell which way the text runs.
ZERO_WIDTH = "\u200b\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069"
# Hebrew's points and accents, and Arabic's short vowels.
_VOWELS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u0652\u0670"
LINE_HYPHEN = re.compile(r"[-\u00ad\u2010][ \t]*\r?\n[ \t]*(?=\w)")
_HIDDEN = re.compile(
    rf"[{_JOINERS}{_VOWELS}{ZERO_WIDTH}](?<=\S.)(?:(?<![{ZERO_WIDTH}])|(?<=\w.)(?=\w))"
)
_UNUSUAL = re.compile(f"[\n\u0301{_JOINERS}{_VOWELS}{ZERO_WIDTH}]")
# On a Cyrillic vowel, the acute only shows the stress.
_UNSPELT = re.compile(
    f"(?i){LINE_HYPHEN.pattern}|[{_JOINERS}{ZERO_WIDTH}]|(?<=[аеёиоуыэюяєіїъ])\u0301"
)
_VOWEL = re.compile(f"[{_VOWELS}]")
# Everyday spelling has some of the marks: one to a word in Sindhi, and certain pairs in Yiddish.
_SHORT_VOWEL = "[\u064c-\u0650\u0652]"
_FULLY_VOWELLED = re.compile(
    f"{_SHORT_VOWEL}.{{0,5}}{_SHORT_VOWEL}|[\u05b0-\u05b3\u05b5\u05b6\u05bb\u05c1]"
    "|[\u05d1-\u05d8\u05db-\u05ea][\u05b4\u05b7\u05b8]"
)


def find_reading_aids(text: str) -> list[int]:
    """Return the offsets of vowel marks and invisible characters that are within a word."""
    return [found.start() for found in _HIDDEN.finditer(text)]


def plain_forms(forms: list[str]) -> list[str]:
    """Return a text's words as treebanks spell them.

    That is without invisible characters, marks of stress or a hyphen at a line's end. A word that
    has all its vowel marks loses them, as do its neighbours, which may be too short to tell by.
    """
    if not _UNUSUAL.search("".join(forms)):
        return forms
    is_vowelled = [False, *map(_FULLY_VOWELLED.search, forms)]
    return [
        _UNSPELT.sub("", _VOWEL.sub("", form) if any(is_vowelled[place : place + 3]) else form)
        or form
        for place, form in enumerate(forms)
    ]


def compose(text: str) -> str:
    """Return text with its accents composed (NFC)."""
    return unicodedata.normalize("NFC", text)


def fold(form: str) -> str:
    """Lower-case a word, and compose its accents."""
    return unicodedata.normalize("NFC", form.lower())


def code_points(text: str) -> np.ndarray:
    """Return the [characters] code points of a text, as read-only 32-bit numbers."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def hash_text(text: str) -> int:
    """Return a 32-bit hash that is the same in every process. Stored weights depend on it."""
    return zlib.crc32(text.encode(errors="replace"))


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    """Return the `hash_text` of each of many texts, which hold no lone surrogates."""
    return np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.int64)
