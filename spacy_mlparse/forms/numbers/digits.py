"""Numbers in digits, with the separators and the scales that CLDR gives each language."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import regex

from ...util.codes import NO_LANGUAGE
from .spellout import cldr_codes

MOST_DIGITS = 100  # In a value, and in an exponent's effect.
_VULGAR = "[¼-¾⅐-⅞]"
_SPACE = r"\p{Zs}"
# Everything that is written as one number, whether or not it can be read.
LITERAL = regex.compile(
    rf"""
    (?: (?<![\p{{L}}\p{{N}}\p{{M}}\p{{Pe}}.,%]) [.,٫] | (?<=[\p{{Han}}\p{{Hiragana}}]) \. )?
    (?: \d{{1,3}} (?: (?:{_SPACE}\d\d)* {_SPACE} \d{{3}} (?![\d:/]) )+ (?:{_SPACE}\d+ (?![\d:/]))*
      | \d+ )
    (?: [.,:٫٬،．·] \d+ | ['’_，] \d{{3}} (?!\d) )*
    (?: (?<=[.,]\d{{3}}) (?:{_SPACE}\d{{3}}(?!\d))+ )?
    (?: [eE] [-−+]? \d+
      | (?:{_SPACE}|-)? {_VULGAR}
      | (?:{_SPACE}|-) \d+ [/⁄] \d+ (?![\d/])
      | (?<!/\d+) [/⁄] \d+ (?![\d/])
      | (?: \s*[x×*·]\s*10 )? (?: (?:\^|\*\*) [-−]? \d+ | [⁻⁰¹²³⁴-⁹]+ )
      | (?: (?:[a-wyzA-Z]|\p{{Sc}}) \d+ )+ | (?<=\b0) x \w+
    )?
    | {_VULGAR}
    """,
    regex.VERBOSE,
)
_MARKS = str.maketrans("،·’−⁄", ",.'-/")
_GROUPED = re.compile(
    r"[1-9]\d{0,2}([ .,'_٬])\d{3}(?:\1\d{3})*|[1-9]\d?([ ,٬])(?:\d\d\2)+\d{3}|\d*"
)


@cache
def locales_of(lang: str) -> list[Any]:
    """Return Babel's locale for a language, and those of its other scripts; none if it has none."""
    from babel import Locale, localedata

    return [Locale.parse(code) for code in cldr_codes(lang) if localedata.exists(code)]


def compact_scales(lang: str, length: str, count: str | None = None) -> dict[str, int]:
    """Return the "long" or "short" words that multiply digits, such as "Millionen" or "Mio".

    `count` keeps only those of one plural category.
    """
    scales: dict[str, int] = {}
    for locale in locales_of(lang):
        for category, patterns in locale.compact_decimal_formats[length].items():
            for magnitude in sorted(patterns, key=int) if count in (None, category) else ():
                positive = patterns[magnitude].pattern.partition(";")[0]
                word = " ".join(regex.findall(r"[\p{L}\p{M}]+", positive))
                if word and (zeros := positive.count("0")):
                    scales.setdefault(word, int(magnitude) // 10 ** (zeros - 1))
    return scales


def plain_digits(value: Fraction) -> str | None:
    """Write a value in decimals, or return None if they do not end, as those of a third."""
    for places in range(MOST_DIGITS):
        if (shifted := value * 10**places).denominator == 1:
            return f"{Decimal(f'{shifted}e-{places}'):f}"
    return None


def read_literal(text: str, lang: str) -> str | None:
    """Return the plain digits of a match of `LITERAL`, or None if it is not one certain number."""
    text = re.sub(f"(?={_VULGAR})", " ", text)
    if len(text) > MOST_DIGITS or re.search("[⁰¹²³⁴-⁹]", text):
        return None
    is_vulgar = re.search(f"{_VULGAR}|⁄", text)
    text = unicodedata.normalize("NFKC", text).translate(_MARKS)
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    if mixed := re.fullmatch(r"(?:(\d*)[ -]+)?(\d+)/(\d+)", text):
        whole, above, below = (int(part or 0) for part in mixed.groups())
        # By itself, 3/4 may be a date or a score. Only a few fractions are written after a number.
        is_fraction = above < below and (is_vulgar or (whole and below in (2, 4, 8, 16)))
        return plain_digits(whole + Fraction(above, below)) if is_fraction else None
    if scientific := re.fullmatch(r"(.+)[eE]([-+]?\d\d?)", text):
        digits = _read_separators(scientific[1], lang)
        return digits and plain_digits(Fraction(f"{digits}e{scientific[2]}"))
    return _read_separators(text, lang)


def _read_separators(text: str, lang: str) -> str | None:
    """Try each decimal mark. The language decides only where two readings are well formed."""
    readings = {}
    for mark in ".,٫":
        whole, _, decimals = text.partition(mark)
        if _GROUPED.fullmatch(whole) and (mark not in text or decimals.isdecimal()):
            digits = re.sub(r"\D", "", whole) or "0"
            readings[mark * bool(decimals)] = f"{digits}.{decimals}".rstrip(".")
    symbols = [locale.number_symbols["latn"] for locale in locales_of(lang)[:1]]
    decimal, group = (symbols[0]["decimal"], symbols[0]["group"]) if symbols else ("", "")
    if len(readings) > 1:
        mark = max(readings)
        # A text with no language is read as English, but its 2.000 may well be German.
        if mark == decimal and lang != NO_LANGUAGE:
            return readings[mark]
        return readings[""] if mark == group else None
    is_list = not group.isspace() and re.fullmatch(r"\d{3}( [1-9]\d\d)+", text)
    is_bad_grouping = group == "," and re.fullmatch(r"[1-9]\d*,\d{3,}|,\d+", text)
    return None if is_list or is_bad_grouping else next(iter(readings.values()), None)
