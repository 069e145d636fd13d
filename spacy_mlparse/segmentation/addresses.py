"""URLs and e-mail addresses, which stay whole whatever a treebank does with them."""

import re
from collections.abc import Iterator

# Scripts that put no space after an address: Thai to Myanmar, Khmer, and CJK with its punctuation.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uffef"
_LETTER = rf"[^\W{_UNSPACED}]"
_NAME = rf"(?:{_LETTER}|[-\u0300-\u036f]){{1,63}}"
_IN_PATH = rf"[^\s<>\"«»“”„…()\[\]{{}}{_UNSPACED}]"
_PATH = rf"(?:{_IN_PATH}|\({_IN_PATH}{{1,200}}\))+(?<![.,;:!?'’*])"
_ADDRESS = rf"""(?ix)(?<!{_LETTER})(?:
        (?:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_PATH}
        | {_LETTER}(?:{_LETTER}|[-.+%']){{0,63}}@{_NAME}(?:\.{_NAME}){{1,8}}
        | {_LETTER}(?:{_NAME})?(?:\.{_NAME}){{0,4}}\.(?:com|org|net|edu|gov|info|io)
          (?!{_LETTER})(?:/(?:{_PATH})?)?
    )"""
_HINT = re.compile(r"[@:.][\w/]")


def find_addresses(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each address in a text."""
    # Trying the full pattern at every word would take longer than the network does.
    if _HINT.search(text):
        for chunk in re.finditer(r"(?<!\S)\S*?[@:.][\w/]\S*", text):
            # Compiled at first need: it takes a tenth of a second, and every pipeline imports us.
            for found in re.compile(_ADDRESS).finditer(text, *chunk.span()):
                yield found.span()
