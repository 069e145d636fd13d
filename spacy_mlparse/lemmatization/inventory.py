"""The languages, edit trees and known lemmas of a lemmatizer."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, TypedDict

import numpy as np
import torch

from ..ud.sentence import TrainingSentence
from ..util.inventories import extended
from ..util.text import fold, hash_text
from .edits import Edits, Sample

MOST_COUNTED = 2  # Enough to tell whether another word than this one had it.


class Inventory(TypedDict):
    languages: list[str]
    samples: dict[str, list[Sample]]  # By language. In one that has none, a word is its own lemma.
    keys: torch.Tensor  # Sorted: each `pair` of a context and a lemma in the training data,
    counts: torch.Tensor  # and how often.


def pair(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Combine two arrays of hashes into one, of 31 bits."""
    return ((left * 4_294_967_311 + right) * 0x5851F42D4C957F2D >> 32) & 0x7FFFFFFF


def contexts(lang: str, folded: str, upos: str) -> tuple[int, int]:
    """Hash what a lemma can have been seen with: this UPOS, or this form."""
    return hash_text(f"{lang} {upos}"), hash_text(f"{lang}\t{folded}")


def _table(keys: np.ndarray, counts: np.ndarray, combine: np.ufunc) -> dict[str, torch.Tensor]:
    """Return sorted distinct `keys` and their `counts`, with those of equal keys combined."""
    distinct, inverse = np.unique(keys, return_inverse=True)
    totals = np.zeros(len(distinct), np.int64)
    combine.at(totals, inverse, counts)
    return {
        "keys": torch.from_numpy(distinct.astype(np.int32)),
        "counts": torch.from_numpy(totals.clip(max=MOST_COUNTED).astype(np.uint8)),
    }


def count_lemmas(blocks: Iterable[tuple[str, list[TrainingSentence]]]) -> dict[str, Any]:
    """Return a corpus's `samples`, `keys` and `counts`, as an inventory has them."""
    samples, keys, counts = {}, [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    for lang, own in groupby(blocks, key=lambda block: block[0]):
        words = Counter(
            (fold(word.form), word.upos or "", word.lemma)
            for _, items in own
            for item in items
            for word in item.sentence.words
            if word.lemma
        )
        samples[lang] = Edits([upos, form, fold(lemma)] for form, upos, lemma in words).samples
        hashes = [(hash_text(lemma), *contexts(lang, form, upos)) for form, upos, lemma in words]
        table = np.array(hashes, dtype=np.int64).reshape(-1, 3)
        keys.append(pair(table[:, 1:], table[:, :1]).ravel().astype(np.int32))
        counts.append(np.fromiter(words.values(), np.int32).repeat(2))
    return {"samples": samples, **_table(np.concatenate(keys), np.concatenate(counts), np.add)}


def extend_inventory(known: Mapping[str, Any] | None, found: Mapping[str, Any]) -> Inventory:
    """Return an inventory that extends `known` by what `count_lemmas` found, and its languages."""
    languages, samples, table = found["languages"], found["samples"], found
    if known:
        languages = extended(known["languages"], languages)
        samples = {
            lang: Edits([*samples.get(lang, ()), *known["samples"].get(lang, ())]).samples
            for lang in languages
            if lang in samples or lang in known["samples"]
        }
        keys, counts = (torch.cat([known[n], found[n]]).numpy() for n in ("keys", "counts"))
        # The larger count, not the sum: the earlier data may be among the new.
        table = _table(keys, counts, np.maximum)
    return Inventory(
        languages=languages, samples=samples, keys=table["keys"], counts=table["counts"]
    )
