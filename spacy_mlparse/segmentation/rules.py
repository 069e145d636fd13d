"""Rules for token and sentence boundaries that are too rare in treebanks to be learned."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from spacy.lang.char_classes import LIST_UNITS

from ..pipeline.lexical import abbreviations, stop_words
from ..util.text import ZERO_WIDTH
from .characters import Characters, Kind

_EMOJI = "\u2600-\u27bf\U0001f000-\U0001faff"
_CURRENCY = "$£¥\u20a0-\u20bf"
_FULL_WIDTH_STOPS = "。！？"  # noqa: RUF001
_SIGN = re.compile(f"[{_EMOJI}{_CURRENCY}{_FULL_WIDTH_STOPS}][{_EMOJI}\ufe0f]*")
# One letter after a number may as well be part of a name, such as 5G.
_UNITS = frozenset(unit for unit in LIST_UNITS if len(unit) > 1)
_QUANTITY = re.compile(r"[0-9](?<!\w[0-9])[0-9]*([^\W\d]{2,4})\b")
_NUMBER = re.compile(r"\d|^[IVX]+\W*$")
# These close a phrase and so often a sentence: "and so on", and the ends of names.
_CLOSING = frozenset(
    "etc usw usf al enz osv ecc др пр ін тощо inc ltd co corp bros jr sr".split()  # noqa: SIM905
)
_LOOK_BACK = 40
_AFTER_UNIT = re.compile(r"[0-9]\s+(?:[^\W\d]{1,4}\.\s*){1,3}(?<=\s)(\w+)(?=[\s,])")
_HEADING = re.compile(r"(?m)^#{1,6} +\S.*")
_ZERO_WIDTH = re.compile(f"[{ZERO_WIDTH}]+")


def find_edges(text: str) -> Iterator[int]:
    """Yield the offsets at which an emoji, a currency sign, a unit or a wide stop meets a word.

    A zero-width character is cut off too, unless it is within a word.
    """
    for found in _SIGN.finditer(text):
        # Letters may be part of a currency's sign, as in US$.
        touches = str.isdigit if re.match(f"[{_CURRENCY}]", found[0]) else str.isalnum
        start, end = found.span()
        if touches(text[start - 1 : start]):
            yield start
        if touches(text[end : end + 1]):
            yield end
    for found in _ZERO_WIDTH.finditer(text):
        start, end = found.span()
        if not (text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()):
            yield from (start, end)
    for found in _QUANTITY.finditer(text):
        if found[1] in _UNITS:
            yield found.start(1)


def find_headings(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each line that is a heading in Markdown."""
    if "#" in text and "\n" in text:
        yield from (found.span() for found in _HEADING.finditer(text))


def find_starts_after_units(text: str, lang_at: Callable[[int], str]) -> Iterator[int]:
    """Yield the offset of each stop word with a capital after a number's unit: "9 p.m. The"."""
    for found in _AFTER_UNIT.finditer(text):
        if found[1].istitle() and found[1].lower() in stop_words(lang_at(found.start(1))):
            yield found.start(1)


def follows_wide_stop(text: str, characters: Characters, places: np.ndarray) -> np.ndarray:
    """Tell which tokens follow a full-width full stop or the like, outside quotes and brackets.

    Args:
        places: [tokens], the character at which each begins.
    """
    if not any(map(text.__contains__, _FULL_WIDTH_STOPS)):
        return np.zeros(len(places), bool)
    _, letters, kinds = characters
    depths = (kinds == Kind.OPENING).cumsum() - (kinds == Kind.CLOSING).cumsum()
    is_stop = np.isin(letters, list(map(ord, _FULL_WIDTH_STOPS))) & (depths <= 0)
    is_stop[1:] |= is_stop[:-1] & (kinds[1:] == Kind.SPACE)
    can_start = np.isin(kinds[places], (Kind.UNCASED, Kind.UPPER, Kind.DIGIT, Kind.OPENING))
    return np.append(False, is_stop)[places] & can_start


def follows_pause(text: str, offset: int) -> bool:
    """Tell whether the word at an offset is in lower case, after an ellipsis within a line.

    That shows little where a writer uses no capitals, so there must have been one shortly before.
    """
    before = text[max(0, offset - _LOOK_BACK) : offset].rstrip(" ")
    return text[offset].islower() and before.endswith(("…", "...")) and not before.islower()


def follows_abbreviation(text: str, offset: int, lang: str) -> bool:
    """Tell whether the word at an offset is a name or number that an abbreviation introduces.

    It is not if it is a stop word, such as a pronoun, or if the abbreviation may be a unit after
    a number, the last of several, or a word of its own.
    """
    *earlier, word = text[max(0, offset - _LOOK_BACK) : offset].split() or [""]
    word = word.lstrip("([«„“\"'")
    known = abbreviations(lang)
    if word not in known and (word[:1].lower() + word[1:]) not in known:
        return False
    stops = stop_words(lang)
    stem, previous = word[:-1].lower(), "".join(earlier[-1:])
    is_unit = _NUMBER.search(previous) and not previous.endswith(",")
    if stem in _CLOSING or (len(stem) > 1 and stem in stops) or is_unit or previous in known:
        return False
    following = re.match(r"\w+", text[offset : offset + _LOOK_BACK])
    return following is not None and following[0].lower() not in stops
