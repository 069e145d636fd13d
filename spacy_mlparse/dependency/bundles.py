"""Keeps a word's features to a combination that its language has.

The network scores each feature by itself, so its best ones may not go together, such as an
infinitive with a person. A *bundle* is a UPOS with all the features of one word.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np

from ..util.inventories import index_of

UPOS = "UPOS"
# No treebank has every bundle. A new one stays if it beats all known ones by this many nats.
MARGIN = 4.0


def write_bundles(tags: Iterable[tuple[str | None, str | None]]) -> bytes:
    """Return what an inventory stores for one language, given its words' UPOS and features."""
    known = ((upos, feats) for upos, feats in tags if upos and feats is not None)
    return merge_bundles(f"{UPOS}={upos}|{feats}".rstrip("|").encode() for upos, feats in known)


def merge_bundles(tables: Iterable[bytes]) -> bytes:
    return b"\n".join(sorted(set(chain.from_iterable(table.splitlines() for table in tables))))


def read_bundles(table: bytes) -> list[list[str]]:
    """Return the tags of each bundle, UPOS first."""
    return [line.decode().split("|") for line in table.splitlines()]


class _Language:
    """One language's bundles.

    Attributes:
        known: Each as a bit set, as `TagSet.choose` gives them.
        by_upos: For the number of a UPOS tag, [bundles, tags], with 1 for the tags of each.
    """

    def __init__(self, table: bytes, index: Mapping[str, int], firsts: np.ndarray) -> None:
        rows = [list(map(index.__getitem__, tags)) for tags in read_bundles(table)]
        members = np.zeros((len(rows), len(index)), bool)
        members[np.arange(len(rows)).repeat(list(map(len, rows))), list(chain(*rows))] = True
        members[:, firsts] = False
        self.known = set(as_bit_sets(members).tolist())
        places = defaultdict(list)
        for place, (upos, *_) in enumerate(rows):
            places[upos].append(place)
        self.by_upos = {upos: members[found].astype(np.float32) for upos, found in places.items()}


def as_bit_sets(is_chosen: np.ndarray) -> np.ndarray:
    """Map [words, tags] truth values to [words] byte strings."""
    bits = np.packbits(is_chosen, axis=1)
    return bits.view(f"V{bits.shape[1]}").ravel()


class Bundles:
    """The bundles of an inventory. A language that has none may get any features.

    Args:
        firsts: [tags], the first tag of each one's category, which a bit set leaves out.
    """

    def __init__(self, inventory: Mapping[str, Any], firsts: np.ndarray) -> None:
        stored = inventory.get("bundles", {})
        self._tables = {lang: table for lang, table in stored.items() if table}
        self._index, self._firsts = index_of(inventory["tags"]), firsts
        self._upos = np.flatnonzero([tag.startswith(f"{UPOS}=") for tag in inventory["tags"]])
        self._languages: dict[str, _Language] = {}

    def restrict(
        self, chosen: np.ndarray, scores: np.ndarray, langs: Sequence[str], sizes: np.ndarray
    ) -> None:
        """Replace the unknown bundles in `chosen` by the likeliest known ones of the same UPOS.

        Args:
            chosen, scores: The result of `TagSet.choose`, and its argument.
            langs, sizes: The language and the number of words of each sentence.
        """
        start = 0
        for lang, run in groupby(zip(langs, sizes.tolist(), strict=True), lambda pair: pair[0]):
            words = slice(start, start := start + sum(size for _, size in run))
            if lang in self._tables:
                if lang not in self._languages:
                    self._languages[lang] = _Language(self._tables[lang], self._index, self._firsts)
                self._restrict(self._languages[lang], chosen[words], scores[words])

    def _restrict(self, language: _Language, chosen: np.ndarray, scores: np.ndarray) -> None:
        if language.known.issuperset(found := chosen.tolist()):
            return
        for word in [word for word, bits in enumerate(found) if bits not in language.known]:
            row = scores[word]
            bundles = language.by_upos.get(self._upos[row.take(self._upos).argmax()])
            if bundles is None:
                continue
            gains = row - row.take(self._firsts)
            gains[self._upos] = 0  # A repaired tree may have given one a huge score.
            is_chosen = np.unpackbits(np.frombuffer(found[word], np.uint8), count=len(row))
            totals = bundles @ gains
            if totals[best := totals.argmax()] + MARGIN >= is_chosen @ gains:
                chosen[word] = as_bit_sets(bundles[best, None] > 0)[0]
