"""The languages, edit trees and known lemmas of a lemmatizer."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import torch

from ..ud.sentence import Sentence
from ..util.inventories import extended
from ..util.text import fold
from .edits import Edits, Sample, hash_text

MOST_COUNTED = 2  # Enough to tell whether another word than this one had it.


class Item(NamedTuple):
    lang: str
    sentence: Sentence


class Query(NamedTuple):
    """All that a word's lemma depends on. A missing tag is ""."""

    lang: str
    form: str
    upos: str
    feats: str


class Inventory(TypedDict):
    languages: list[str]
    samples: dict[str, list[Sample]]  # By language.
    keys: torch.Tensor  # Sorted: each `pair` of a witness and a lemma in the training data,
    counts: torch.Tensor  # and how often.


def pair(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A hash of two hashes, in 31 bits."""
    return ((left * 4_294_967_311 + right) * 0x5851F42D4C957F2D >> 32) & 0x7FFFFFFF


def witnesses(lang: str, folded: str, upos: str) -> tuple[int, int]:
    """What a lemma can have been seen with: this UPOS, or this form."""
    return hash_text(f"{lang} {upos}"), hash_text(f"{lang}\t{folded}")


def extend_inventory(known: Mapping[str, Any] | None, items: Sequence[Item]) -> Inventory:
    words = Counter(
        (item.lang, fold(word.form), word.upos or "", word.lemma)
        for item in items
        for word in item.sentence.words
        if word.lemma
    )
    edits: dict[str, Edits] = defaultdict(Edits)
    hashes = []
    for lang, folded, upos, lemma in words:
        edits[lang].add([upos, folded, fold(lemma)])
        hashes.append((hash_text(lemma), *witnesses(lang, folded, upos)))
    table = np.array(hashes, dtype=np.int64).reshape(-1, 3)
    counts: Counter[int] = Counter()
    for row, count in zip(pair(table[:, 1:], table[:, :1]).tolist(), words.values(), strict=True):
        for key in row:
            counts[key] += count
    if known:
        for lang, samples in known["samples"].items():
            for sample in samples:
                edits[lang].add(sample)
        # The larger count, not the sum: the earlier data may be among the new.
        counts |= Counter(dict(zip(known["keys"].tolist(), known["counts"].tolist(), strict=True)))
    languages = extended(known["languages"] if known else (), (item.lang for item in items))
    keys = sorted(counts)
    return Inventory(
        languages=languages,
        samples={lang: edits[lang].samples for lang in languages},
        keys=torch.tensor(keys, dtype=torch.int32),
        counts=torch.tensor([min(counts[key], MOST_COUNTED) for key in keys], dtype=torch.uint8),
    )
