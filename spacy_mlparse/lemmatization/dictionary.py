"""A language's words as a compact table of hashes, to tell real lemmas from made-up ones."""

import zlib
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ..util.search import HashSearch
from ..util.text import hash_texts

# A word's code has a bit for each of these that it is a lemma of, and above them its frequency.
LISTED_AS = {"NOUN": 1, "VERB": 2, "ADJ": 4, "ADV": 8, "PROPN": 16}
ANY_UPOS, FREQUENCY_SHIFT = sum(LISTED_AS.values()), len(LISTED_AS)
# A key has this many bits more than the number of words, so about one other string in 700 is found.
SPARE_BITS = 9
MOST_BISECTED = 600  # For fewer keys at once, bisection is quicker than `HashSearch`.


def pack_table(keys: np.ndarray, values: np.ndarray) -> bytes:
    """Compress sorted 31-bit keys and a byte for each. Like bytes of the keys' gaps go together."""
    gaps = np.diff(keys, prepend=0).astype("<i4").view(np.uint8).reshape(-1, 4)
    return zlib.compress(np.vstack([gaps.T, values.astype(np.uint8)]).tobytes())


def unpack_table(packed: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys and values that `pack_table` was given."""
    *planes, values = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(5, -1)
    return np.column_stack(planes).view("<i4").cumsum(dtype=np.int32), values.copy()


class Table:
    """Gives the byte that goes with each of some sorted keys of `bits` bits, and else 0."""

    def __init__(self, keys: np.ndarray, values: np.ndarray, bits: int) -> None:
        self.bits = bits
        # The last entry ends every search.
        self._keys = np.append(keys, np.int32(2**bits - 1))
        self._values = np.append(values, np.zeros(2, np.uint8))

    @cached_property
    def _search(self) -> HashSearch:
        return HashSearch(self._keys, self.bits)

    def __call__(self, wanted: np.ndarray) -> np.ndarray:
        if wanted.size > MOST_BISECTED:
            return self._values.take(self._search(wanted))
        places = self._keys.searchsorted(wanted)
        return self._values.take(places) * (self._keys.take(places) == wanted)


def _bits(size: int) -> int:
    return min(31, size.bit_length() + SPARE_BITS)


def write_dictionary(codes: Mapping[str, int]) -> bytes:
    """Return what `Dictionary` reads, given the code of each lower-case word: from 1 to 255."""
    keys = hash_texts(codes) >> (32 - _bits(len(codes)))
    order = keys.argsort(kind="stable")
    return pack_table(keys[order], np.fromiter(codes.values(), np.uint8)[order])


class Dictionary:
    """Gives the code of a word by its `hash_text`, and 0 for a word that it lacks."""

    def __init__(self, stored: bytes) -> None:
        keys, codes = unpack_table(stored)
        self._table = Table(keys, codes, _bits(len(keys)))

    def __call__(self, hashes: np.ndarray) -> np.ndarray:
        return self._table((hashes >> (32 - self._table.bits)).astype(np.int32))
