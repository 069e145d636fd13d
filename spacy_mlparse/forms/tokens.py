"""Tokenising a raw question into words, numbers, signs, and syllables of unspaced scripts.

Saved models depend on these rules.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from ..util.errors import MLParseError

# A start and an exclusive end, in tokens or in characters.
Interval = tuple[int, int]
# The folded forms of a run of tokens.
Keys = tuple[str, ...]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ー]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
_TOKEN = regex.compile(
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
MOST_TOKENS = 2000
LONGEST_NAME = 48  # In tokens.


class QuestionToken(NamedTuple):
    """A token of a question. These are independent of the Doc's own tokens."""

    key: str  # The same however it is capitalised or accented.
    text: str
    tail: str  # The spaces and punctuation up to the next token, which the network does not see.


@lru_cache(maxsize=2**16)
def fold(word: str) -> str:
    """Return a word's key: caseless, without accents, and with "ue" read as "u"."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", word).casefold())
    return _SPELT_OUT_UMLAUT.sub("", plain).strip() or word


def locate_tokens(text: str) -> list[Interval]:
    """Return the character offsets of each token."""
    return [match.span() for match in _TOKEN.finditer(text)]


def check_length(text: str) -> list[Interval]:
    """Return the character offsets of each token, or raise an error if there are too many."""
    places = locate_tokens(text)
    if len(places) > MOST_TOKENS:
        raise MLParseError(
            f"The question that begins {text[:40]!r} has {len(places):,} words, but the limit is "
            f"{MOST_TOKENS:,}. Split it, or set `per_sentence` to parse each of its sentences."
        )
    return places


def cut_tokens(text: str, places: Sequence[Interval]) -> list[QuestionToken]:
    """Make the tokens of a text, given their character offsets."""
    ends = [start for start, _ in places[1:]] + [len(text)]
    return [
        QuestionToken(fold(text[start:end]), text[start:end], text[end:following])
        for (start, end), following in zip(places, ends, strict=False)
    ]


def tokenize(text: str) -> list[QuestionToken]:
    """Split a text into tokens."""
    return cut_tokens(text, locate_tokens(text))


def keys_in(tokens: Sequence[QuestionToken]) -> Keys:
    return tuple([token.key for token in tokens])


@lru_cache(maxsize=2**16)
def keys_of(text: str) -> Keys:
    """Return the keys of a text's tokens."""
    return keys_in(tokenize(text))


def identifier_words(name: str) -> str:
    """Split an identifier such as `setAlarm` or `set_alarm` into lowercase words."""
    spaced = regex.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(regex.findall(r"[^\W_]+", spaced)).lower()


def text_in(tokens: Sequence[QuestionToken], span: Interval) -> str:
    """Return the text of a span of tokens, with normalised spaces and accents."""
    *inner, last = tokens[span[0] : span[1]]
    return tidy("".join(token.text + token.tail for token in inner) + last.text)


def tidy(text: str) -> str:
    """Normalise a text's spaces and accents."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def occurrences(keys: Keys, wanted: Keys) -> list[Interval]:
    """Return every span of `keys` that equals `wanted`."""
    starts = (start for start, key in enumerate(keys) if wanted and key == wanted[0])
    return [(i, i + len(wanted)) for i in starts if keys[i : i + len(wanted)] == wanted]


def overlap(first: Interval, second: Interval) -> bool:
    return first[0] < second[1] and second[0] < first[1]


@lru_cache(maxsize=2**16)
def is_unspaced(key: str) -> bool:
    """Return whether a token is in a script that has no spaces between words."""
    return bool(_STARTS_UNSPACED.match(key))
