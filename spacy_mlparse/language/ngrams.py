"""Which of a text's n-grams are read to identify its language.

Names and numbers say less than other words, so a third as many of theirs are read.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .detection import BUCKETS, as_hashed, hash_by_length
from .table import script_of

# The lengths of the n-grams. Bigrams add nothing to these in an alphabet. A Chinese character is
# nearly a word, so it counts twice, and longer n-grams of them are too rare to have been counted.
LENGTHS, CJK_LENGTHS, NAME_LENGTH = (1, 3, 4), (1, 1, 2), 3

_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x2000))))
# A name ends at a space, or where a script without spaces goes on.
_NAME_END = r"[^\s\u0e00-\u109f\u2e80-\uffef]*"
_NAMES = re.compile(rf" ((?:[{_CAPITALS}0-9@#]|https?://|www\.){_NAME_END})")
# One Latin letter may stand for its look-alike in a Cyrillic word.
_LATIN_WORDS = re.compile(r"[A-Za-z]{2}[ -~]*")
_OTHER_WORDS = re.compile(r"[\u0370-\u1cff\u1f00-\u1fff\u2e80-\ud7ff]+")


class Words(NamedTuple):
    """A text's words, without those that it quotes in another script.

    Attributes:
        ordinary: Those that are no names.
        names: Capitalised words, numbers and addresses.
        script: That of the ordinary words, or else of the names; "" if there are no letters.
        quoted: How many characters of ordinary words were in another script.
    """

    ordinary: str
    names: str
    script: str
    quoted: int = 0


def split_names(text: str, starts_sentence: bool) -> Words:
    """Sort a text's words. A capital says nothing at a sentence's start, or in a text of them."""
    parts = _NAMES.split(" " * (not starts_sentence) + (text.lower() if text.isupper() else text))
    ordinary, names = "".join(parts[::2]).strip(), " ".join(parts[1::2])
    if not (script := script_of(ordinary) or script_of(names)):
        return Words("", "", "")
    foreign = _OTHER_WORDS if script == "LATIN" else _LATIN_WORDS
    kept = foreign.sub(" ", ordinary).strip()
    return Words(kept, foreign.sub(" ", names).strip(), script, len(ordinary) - len(kept))


def read_ngrams(texts: Sequence[Words]) -> Iterator[np.ndarray]:
    """Yield the buckets of the n-grams to read in each text."""
    parts = [part and as_hashed(part) for text in texts for part in (text.ordinary, text.names)]
    hashes = hash_by_length("".join(parts))

    def within(start: int, end: int, length: int) -> np.ndarray:
        return hashes[length - 1][start : max(start, end + 1 - length)]

    edges = list(accumulate(map(len, parts), initial=0))
    for number, text in enumerate(texts):
        start, middle, end = edges[2 * number : 2 * number + 3]
        lengths = CJK_LENGTHS if text.script == "CJK" else LENGTHS
        read = [*(within(start, middle, n) for n in lengths), within(middle, end, NAME_LENGTH)]
        yield np.concatenate(read, dtype=np.intp) & (BUCKETS - 1)
