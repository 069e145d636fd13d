"""URLs, e-mail addresses and names like C++, which stay whole whatever a treebank does."""

import re
from collections.abc import Callable, Iterator

from ..pipeline.lexical import stop_words

# Scripts that put no space after an address: Thai to Myanmar, Khmer, and CJK with its punctuation.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uffef"
# Folding the case of such large classes would take a tenth of a second.
_LETTER = rf"(?-i:[^\W{UNSPACED}])"
_NAME = rf"(?:{_LETTER}|[-\u0300-\u036f]){{1,63}}"
_IN_PATH = rf"(?-i:[^\s<>`\"«»“”„…()\[\]{{}}{UNSPACED}])"
_PATH = rf"(?:{_IN_PATH}|\({_IN_PATH}{{1,200}}\))+(?<![.,;:!?'’*])"
_ADDRESS = rf"""(?ix)(?<!{_LETTER})(?:
        (?:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_PATH}
        | {_LETTER}(?:{_LETTER}|[-.+%']){{0,63}}@{_NAME}(?:\.{_NAME}){{1,8}}
        | {_LETTER}(?:{_NAME})?(?:\.{_NAME}){{0,4}}\.(?:com|org|net|edu|gov|info|io)
          (?:\.[a-z]{{2}})?(?!{_LETTER})(?:/(?:{_PATH})?)?
        | (?-i:(?<![-.])(?P<name>[A-Za-z0-9][-A-Za-z0-9]{{2,62}}(?:\.[-a-z0-9]{{2,63}}){{0,4}})
          \.(?P<country>[a-z]{{2}}))(?!{_LETTER}|[-'’]{_LETTER})(?:/(?:{_PATH})?)?
    )"""
_PLUS_PLUS = re.compile(r"(?a)(?<![\w+])[A-Za-z]+\+\+(?![\w+])")
_HINT = re.compile(r"[@:.][\w/]")


def find_addresses(text: str, lang_at: Callable[[int], str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each address in a text, given the language at each offset."""
    # Trying the full pattern at every word would take longer than the network does.
    if _HINT.search(text):
        for chunk in re.finditer(r"(?<!\S)\S*?[@:.][\w/]\S*", text):
            # Compiled at first need, as every spaCy pipeline imports this package.
            for found in re.compile(_ADDRESS).finditer(text, *chunk.span()):
                if found["country"] is None or _is_domain(found, lang_at(found.start())):
                    yield found.span()
    if "++" in text:
        yield from (found.span() for found in _PLUS_PLUS.finditer(text))


def _is_domain(found: re.Match[str], lang: str) -> bool:
    """Tell a domain with a country's ending from "12.kg", or from "home.it was late"."""
    name, country = found["name"], found["country"]
    if not any(map(str.isalpha, name)):
        return False
    is_plain = name.isalpha() and found.end("country") == found.end()
    return not is_plain or country == lang or country not in stop_words(lang)
