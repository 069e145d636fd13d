"""A raw question as pieces: words, numbers, signs, and syllables of scripts that have no spaces.

Saved models depend on these rules.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

# From a first piece to just before another.
Span = tuple[int, int]
Keys = tuple[str, ...]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ー]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
_PIECE = regex.compile(
    rf"""
    (?:(?<![{_LETTER}\p{{N}}-])-)? \p{{N}}+ (?:[.,:]\p{{Nd}}+)*
    | {_LETTER} [{_LETTER}\p{{M}}\p{{Nd}}]*
    | [เ-ไເ-ໄ]? {_UNSPACED} [\p{{M}}ะาำๅະາຳ]*
    | [\p{{S}}%\#&@*/]
    """,
    regex.VERBOSE | regex.VERSION1,
)
_STARTS_UNSPACED = regex.compile(_UNSPACED)
_ACCENT = regex.compile("[\u0300-\u036f]")
_SPELT_OUT_UMLAUT = regex.compile("(?<=[aou])e+")
_DIGIT = regex.compile(r"\d")
LONGEST_WORD = 40


class Piece(NamedTuple):
    key: str  # The same however it is capitalised or accented.
    text: str
    tail: str  # The spaces and punctuation up to the next piece, which the network does not see.


@lru_cache(maxsize=2**16)
def fold(word: str) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", word).casefold())
    return _SPELT_OUT_UMLAUT.sub("", plain).strip() or word


def locate_pieces(text: str) -> list[Span]:
    """The characters of each piece."""
    return [match.span() for match in _PIECE.finditer(text)]


def cut_pieces(text: str, places: Sequence[Span]) -> list[Piece]:
    ends = [start for start, _ in places[1:]] + [len(text)]
    return [
        Piece(fold(text[start:end]), text[start:end], text[end:following])
        for (start, end), following in zip(places, ends, strict=False)
    ]


def split_pieces(text: str) -> list[Piece]:
    return cut_pieces(text, locate_pieces(text))


def keys_in(pieces: Sequence[Piece]) -> Keys:
    return tuple([piece.key for piece in pieces])


@lru_cache(maxsize=2**16)
def keys_of(text: str) -> Keys:
    return keys_in(split_pieces(text))


def text_in(pieces: Sequence[Piece], span: Span) -> str:
    *inner, last = pieces[span[0] : span[1]]
    text = "".join(piece.text + piece.tail for piece in inner) + last.text
    return unicodedata.normalize("NFC", " ".join(text.split()))


def occurrences(keys: Keys, wanted: Keys) -> list[Span]:
    starts = (start for start, key in enumerate(keys) if wanted and key == wanted[0])
    return [(i, i + len(wanted)) for i in starts if keys[i : i + len(wanted)] == wanted]


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


@lru_cache(maxsize=2**16)
def is_unspaced(key: str) -> bool:
    return bool(_STARTS_UNSPACED.match(key))


def whole_word(key: str) -> str:
    return f"<{key[:LONGEST_WORD]}>"


@lru_cache(maxsize=2**16)
def _word_features(key: str) -> Keys:
    fenced = whole_word(key)
    grams = [] if key[-1].isdigit() and not key[0].isalpha() else [3, 4]
    shape = _DIGIT.sub("#", fenced)
    parts = (fenced[i : i + n] for n in grams for i in range(len(fenced) - n + 1))
    return tuple(dict.fromkeys([fenced, shape, regex.sub("#+", "#", shape), *parts]))


def features_of(keys: Keys) -> list[Keys]:
    """For a word, itself and its 3- and 4-grams. For a syllable, the short runs that hold it."""
    features: list[Keys] = []
    for i, key in enumerate(keys):
        if is_unspaced(key):
            before, after = (
                "".join(filter(is_unspaced, keys[max(0, j) : j + 1])) for j in (i - 1, i + 1)
            )
            runs = (key, f"{before} {key}|", f"|{key} {after}", f"{before} {key} {after}")
            features.append(runs)
        else:
            features.append(_word_features(key))
    return features
