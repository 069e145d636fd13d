"""Between a word's UPOS and features, and the tag predictor's outputs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..util.inventories import index_of, look_up
from .inventory import UPOS

IGNORED = -100
MOST_NAMES_KEPT = 2**14


class TagSet:
    """An inventory's tags, in categories: UPOS, and each morphological feature.

    Attributes:
        category_of: [tags], each one's category.
        members: The tags of each category.
    """

    def __init__(self, tags: Sequence[str]) -> None:
        self.tags = tuple(tags)
        self.index = index_of(tags)
        names = [tag.partition("=")[0] for tag in tags]
        self.categories = index_of(dict.fromkeys(names))
        self.category_of = np.array([self.categories[name] for name in names], np.int64)
        self.members = [np.flatnonzero(self.category_of == n) for n in self.categories.values()]
        # Categories of like size go together, each with its tags repeated to fill its row.
        widths = np.array([4 ** math.ceil(math.log(len(own), 4)) for own in self.members])
        self._blocks = [
            (own, np.array([np.resize(self.members[category], width) for category in own]))
            for width in set(widths.tolist())
            for own in [np.flatnonzero(widths == width)]
        ]
        self._pairs = [(name, value) for name, _, value in (tag.partition("=") for tag in tags)]
        self._names: dict[bytes, tuple[str | None, str]] = {}
        self._targets: dict[tuple[str | None, str | None], np.ndarray] = {}

    def target(self, upos: str | None, feats: str | None) -> np.ndarray:
        """Return the [categories] right tags of a word, with IGNORED where it is not annotated."""
        if (upos, feats) not in self._targets:
            tags = [f"{UPOS}={upos}"] if upos else []
            if feats is not None:
                tags += [f"{name}=" for name in self.categories if name != UPOS]
                tags += filter(None, feats.split("|"))
            target = np.full(len(self.categories), IGNORED, np.int32)
            for tag in tags:
                number = look_up(self.index, tag, "tag")
                target[self.category_of[number]] = number
            self._targets[upos, feats] = target
        return self._targets[upos, feats]

    def choose(self, scores: np.ndarray) -> np.ndarray:
        """Map [words, tags] scores to [words] bytes, with a bit set for each category's best."""
        # Comparing with the maxima is vectorised, whereas argmax is not.
        by_tag = scores.T.copy()
        best = np.empty((len(self.members), len(scores)), scores.dtype)
        for categories, slots in self._blocks:
            best[categories] = by_tag.take(slots, axis=0).max(axis=1)
        best = best.take(self.category_of, axis=0)
        bits = np.packbits((by_tag == best).T.copy(), axis=1)
        return bits.view(f"V{bits.shape[1]}").ravel()

    def names(self, chosen: np.ndarray) -> Iterator[tuple[str | None, ...]]:
        """Yield a column of UPOS and one of features, for the result of `choose`."""
        if len(self._names) > MOST_NAMES_KEPT:
            self._names = {}
        names, rows = self._names, chosen.tolist()
        names.update({row: self._name(row) for row in set(rows).difference(names)})
        return zip(*map(names.__getitem__, rows), strict=True)

    def _name(self, bits: bytes) -> tuple[str | None, str]:
        # In a tie, the first tag of a category wins.
        numbers = np.unpackbits(np.frombuffer(bits, np.uint8)).nonzero()[0][::-1]
        values = dict(map(self._pairs.__getitem__, numbers.tolist()))
        upos = values.pop(UPOS, None)
        names = sorted(filter(values.get, values), key=str.lower)
        return upos, "|".join([f"{name}={values[name]}" for name in names])
