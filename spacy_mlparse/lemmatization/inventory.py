"""The languages, edit trees and known lemmas of a lemmatizer."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, TypedDict

import numpy as np

from ..language.branches import assign_branches, branch_tables
from ..ud.sentence import TrainingSentence
from ..util.inventories import extended
from ..util.text import hash_text
from .dictionary import unpack_table, write_dictionary
from .edits import Edits, Sample, lower_case

MOST_COUNTED = 2  # Enough to tell whether another word than this one had it.
RIGHT_FACTOR = np.array([0x5851F42D4C957F2D])
LEFT_FACTOR = RIGHT_FACTOR * 4_294_967_311


class Attested(TypedDict):
    keys: np.ndarray  # Sorted: each `pair` of a context and a lemma in the training data,
    counts: np.ndarray  # and how often.


class Inventory(TypedDict):
    languages: list[str]
    branches: list[int]  # For each language, which copy of the weights serves it.
    # By language, as JSON that is read when the language is first used. In a language that has
    # none, a word is its own lemma.
    samples: dict[str, bytes]
    attested: list[Attested | bytes]  # For each branch. The bundled one is from `pack_table`.
    # By language, what `Dictionary` reads. It may have no words. A language that is not here lacks
    # the features that go with a dictionary, and an inventory may lack the whole entry.
    dictionaries: dict[str, bytes]


def read_attested(stored: Attested | bytes) -> Attested:
    if not isinstance(stored, bytes):
        return stored
    keys, counts = unpack_table(stored)
    return Attested(keys=keys, counts=counts)


def read_samples(inventory: Mapping[str, Any], lang: str) -> list[Sample]:
    return json.loads(inventory["samples"].get(lang, b"[]"))


def write_samples(samples: Iterable[Sample]) -> bytes:
    """Return one sample for each distinct tree."""
    text = json.dumps(Edits(samples).samples, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")


def pair(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Combine two arrays of hashes into one, of 31 bits."""
    return paired(left * LEFT_FACTOR + right * RIGHT_FACTOR)


def paired(sums: np.ndarray) -> np.ndarray:
    """Finish `pair`, for a caller that multiplies its hashes before it repeats them."""
    return (sums >> 32).astype(np.int32) & np.int32(0x7FFFFFFF)


def contexts(lang: str, folded: str, upos: str) -> tuple[int, int]:
    """Hash what a lemma can have been seen with: this UPOS, or this form."""
    return hash_text(f"{lang} {upos}"), hash_text(f"{lang}\t{folded}")


def _table(keys: np.ndarray, counts: np.ndarray, combine: np.ufunc) -> Attested:
    """Return sorted distinct `keys` and their `counts`, with those of equal keys combined."""
    distinct, inverse = np.unique(keys, return_inverse=True)
    totals = np.zeros(len(distinct), np.int64)
    combine.at(totals, inverse, counts)
    return Attested(
        keys=distinct.astype(np.int32), counts=totals.clip(max=MOST_COUNTED).astype(np.uint8)
    )


def merge_attested(stored: Sequence[Attested | bytes]) -> Attested:
    tables = list(map(read_attested, stored))
    # The larger count, not the sum: the earlier data may be among the new.
    keys, counts = (
        np.concatenate([t["keys"] for t in tables]),
        np.concatenate([t["counts"] for t in tables]),
    )
    return _table(keys, counts, np.maximum)


def count_attested(lang: str, words: Mapping[tuple[str, str, str], int]) -> Attested:
    """Return a language's table, given the count of each lower-case form, UPOS and lemma."""
    hashes = [(hash_text(lemma), *contexts(lang, form, upos)) for form, upos, lemma in words]
    table = np.array(hashes, dtype=np.int64).reshape(-1, 3)
    counts = np.fromiter(words.values(), np.int32).repeat(2)
    return _table(pair(table[:, 1:], table[:, :1]).ravel(), counts, np.add)


def count_lemmas(blocks: Iterable[tuple[str, list[TrainingSentence]]]) -> dict[str, Any]:
    """Return a corpus's `samples` and `attested` lemmas, as one branch of an inventory has them."""
    samples, tables = {}, [count_attested("", {})]
    for lang, of_language in groupby(blocks, key=lambda block: block[0]):
        words = Counter(
            (lower_case(word.form, lang), word.upos or "", word.lemma)
            for _, items in of_language
            for item in items
            for word in item.sentence.words
            if word.lemma
        )
        samples[lang] = write_samples(
            [upos, form, lower_case(lemma, lang)] for form, upos, lemma in words
        )
        tables.append(count_attested(lang, words))
    return {"samples": samples, "attested": merge_attested(tables)}


def extend_inventory(
    known: Mapping[str, Any] | None, found: Mapping[str, Any], offered: Mapping[str, bytes]
) -> Inventory:
    """Return an inventory that extends `known` by what `count_lemmas` found, and its languages.

    Args:
        offered: Dictionaries, for the languages in training that have none yet.
    """
    known = known or Inventory(languages=[], branches=[], samples={}, attested=[], dictionaries={})
    languages = extended(known["languages"], found["languages"])
    trained = {*found["taught"], *languages[len(known["languages"]) :]}
    branches = assign_branches(languages, known["branches"], trained)
    samples = {**known["samples"], **found["samples"]}
    for lang in known["samples"].keys() & found["samples"].keys():
        samples[lang] = write_samples([*read_samples(found, lang), *read_samples(known, lang)])
    attested = branch_tables(
        known["attested"], found["attested"], merge_attested, branches, known["branches"]
    )
    dictionaries = {lang: offered.get(lang) or write_dictionary({}) for lang in found["taught"]}
    return Inventory(
        languages=languages,
        branches=branches,
        samples=samples,
        attested=attested,
        dictionaries=dictionaries | known.get("dictionaries", {}),
    )
