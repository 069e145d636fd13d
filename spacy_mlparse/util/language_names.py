"""The English names of languages, and the direction in which they are written.

langcodes is imported on first use, since every spaCy pipeline imports this package.
"""

import unicodedata
from collections import Counter
from functools import lru_cache

from .codes import NO_LANGUAGE, UNDETERMINED

# Universal Dependencies gives these private-use codes, which no registry can name.
UD_NAMES = {
    "qaf": "Maghrebi Arabic-French",
    "qfn": "Frisian-Dutch",
    "qhe": "Hindi-English",
    "qpm": "Pomak",
    "qtd": "Turkish-German",
}
RIGHT_TO_LEFT_SCRIPTS = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}
_DIRECTION_OF_CLASS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


@lru_cache(maxsize=1024)
def _look_up(code: str) -> tuple[str, str | None] | None:
    """Return a language's name and usual script, or None if the code is not a language's."""
    import langcodes

    if code not in (NO_LANGUAGE, UNDETERMINED) and langcodes.tag_is_valid(code):
        # Only the normalised `sme` has a name, but normalising makes Tagalog Filipino.
        for normalize in (False, True):
            language = langcodes.Language.get(code, normalize=normalize)
            if not (name := language.language_name()).startswith("Unknown language"):
                return name, language.maximize().script
    return None


def language_name(code: str) -> str:
    """Return a language's English name: `Polish` for `pl`. A code without one is returned as is."""
    found = _look_up(code)
    return found[0] if found else UD_NAMES.get(code, code)


def text_direction(text: str, lang: str | None) -> str:
    """Return `ltr` or `rtl`: the language's direction, or else that of most of the letters.

    The letters decide if the language is unknown, or if none of them has its direction, as in
    transliterated text.
    """
    classes = map(unicodedata.bidirectional, text)
    letters = Counter(filter(None, map(_DIRECTION_OF_CLASS.get, classes)))
    if lang and (found := _look_up(lang)):
        usual = "rtl" if found[1] in RIGHT_TO_LEFT_SCRIPTS else "ltr"
        if letters[usual] or not letters:
            return usual
    return "rtl" if letters["rtl"] > letters["ltr"] else "ltr"
