"""Encoding UPOS and features as the tag predictor's targets, and decoding its scores."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..util.arrays import columns_of
from ..util.inventories import index_of, look_up
from ..util.memo import Memo
from .bundles import UPOS, as_bit_sets

IGNORED = -100
MOST_NAMES_KEPT = 2**14


class TagSet:
    """An inventory's tags, in categories: UPOS, and each morphological feature.

    Attributes:
        category_of: [tags], each one's category.
        members: The tags of each category.
        firsts: [tags], the first tag of each one's category.
    """

    def __init__(self, tags: Sequence[str]) -> None:
        self.tags = tuple(tags)
        self.index = index_of(tags)
        names = [tag.partition("=")[0] for tag in tags]
        self.categories = index_of(dict.fromkeys(names))
        self.category_of = np.array([self.categories[name] for name in names], np.int64)
        self.members = [np.flatnonzero(self.category_of == n) for n in self.categories.values()]
        # A tag can be its category's best only if it is as good as the first, which for a feature
        # is its absence. Few are.
        self.firsts = np.array([self.members[category][0] for category in self.category_of], int)
        self._pairs = [(name, value) for name, _, value in (tag.partition("=") for tag in tags)]
        firsts = (self._pairs[tags[0]] for tags in self.members)
        self._defaults = {name: value for name, value in firsts if value}
        self._names = Memo[bytes, tuple[str | None, str]](MOST_NAMES_KEPT)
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
        """Map [words, tags] scores to [words] bit sets of the best tags that are not defaults."""
        words, tags = np.divmod(
            np.flatnonzero(scores > scores.take(self.firsts, axis=1)), len(self.tags)
        )
        slots, values = words * len(self.members) + self.category_of.take(tags), scores[words, tags]
        best = np.full(len(scores) * len(self.members), -np.inf, scores.dtype)
        np.maximum.at(best, slots, values)
        is_best = np.zeros(scores.shape, bool)
        is_best[words, tags] = values == best.take(slots)
        return as_bit_sets(is_best)

    def names(self, chosen: np.ndarray) -> list[list[Any]]:
        """Return a column of UPOS and one of features, for the result of `choose`."""
        return columns_of(self._names.get(chosen.tolist(), partial(map, self._name)), 2)

    def _name(self, bits: bytes) -> tuple[str | None, str]:
        # In a tie, the first tag of a category wins.
        numbers = np.unpackbits(np.frombuffer(bits, np.uint8)).nonzero()[0][::-1]
        values = self._defaults | dict(map(self._pairs.__getitem__, numbers.tolist()))
        upos = values.pop(UPOS, None)
        names = sorted(filter(values.get, values), key=str.lower)
        return upos, "|".join([f"{name}={values[name]}" for name in names])
