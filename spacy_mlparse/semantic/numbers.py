"""Numbers as people write them: `1,250`, `twenty-five` or 二十五."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from ..util.codes import NO_LANGUAGE
from .nodes import NUMBER
from .tokens import Interval, Keys, QuestionToken, keys_of, text_in

LONGEST_NUMBER = 12  # In tokens.
# text2num reads any number in its eight languages. These are read in all 80 of Unicode's rules.
_LISTED = (*range(101), *range(200, 1000, 100), *range(1000, 10_001, 1000))
_THOUSANDS = re.compile(r"[,.](?=\d{3}[,.])|,(?=\d{3}$)|(?<=\.\d{3})\.(?=\d{3}$)")


def read_digits(text: str) -> str | None:
    """Return a number in any script's digits as plain ones, or None if the text is no number."""
    digits = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    number = _THOUSANDS.sub("", digits).replace(",", ".")
    return number if NUMBER.fullmatch(number) else None


@lru_cache(maxsize=2**16)
def read_number(text: str, lang: str) -> str | None:
    """Return the plain digits of a number in digits or words. With no language, it is English."""
    if any(map(str.isdecimal, text)):
        return read_digits(text)
    from text_to_num import alpha2digit

    lang = "en" if lang == NO_LANGUAGE else lang
    # It would read the "o" of "o'clock" as zero.
    if len(text) > 1:
        with suppress(ValueError):  # It lacks the language.
            if number := read_digits(alpha2digit(text, lang, 0)):
                return number
    return _listed_numbers(lang).get(keys_of(text))


def find_numbers(tokens: Sequence[QuestionToken], lang: str) -> dict[Interval, str]:
    """Return the longest spans that are numbers, from left to right, each with its digits."""
    found, start = {}, 0
    while start < len(tokens):
        ends = range(min(len(tokens), start + LONGEST_NUMBER), start, -1)
        for end in ends if read_number(tokens[start].text, lang) else ():
            if number := read_number(text_in(tokens, (start, end)), lang):
                found[start, end], start = number, end - 1
                break
        start += 1
    return found


def spell_number(number: int, lang: str) -> str:
    """Write a number in words, or in digits if there are no rules for the language."""
    engine = _engine("en" if lang == NO_LANGUAGE else lang)
    return _plain(engine.format_number(number).text) if engine else str(number)


@cache
def _engine(lang: str) -> Any:
    from unicode_rbnf import RbnfEngine

    is_known = lang in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(lang) if is_known else None


@cache
def _listed_numbers(lang: str) -> dict[Keys, str]:
    """Return the digits of the commonest numbers' words, in each gender and case."""
    return {
        keys_of(_plain(words)): str(number)
        for number in (_LISTED if _engine(lang) else ())
        for words in _engine(lang).format_number(number).text_by_ruleset.values()
    }


def _plain(words: str) -> str:
    """Remove the soft hyphens and zero-width spaces that Unicode's rules put between parts."""
    return re.sub("[\u00ad\u200b]", "", words)
