"""The languages, character n-grams, words and contractions that size a segmenter."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import torch

from ..language.branches import assign_branches
from ..ud.sentence import Sentence
from ..util.inventories import extended
from .characters import LONGEST_NGRAM, Kind, hash_ngrams, read_characters
from .contractions import Contractions, collect_contractions
from .lexicon import as_table, count_words

# Inside words of cased scripts there is seldom a boundary, so only common n-grams pay there.
COMMON_SHARE = 2e-5


class Item(NamedTuple):
    """A sentence whose spaces are not the real ones teaches only its language."""

    lang: str
    sentence: Sentence
    has_real_spaces: bool


class Inventory(TypedDict):
    languages: list[str]
    branches: list[int]  # For each language, which copy of the weights serves it.
    ngrams: torch.Tensor  # Their keys.
    words: torch.Tensor  # The table of `lexicon`.
    contractions: dict[str, Contractions]  # By language.


def _useful_ngrams(text: str) -> np.ndarray:
    characters = read_characters(text)
    is_other = ~np.isin(characters.kinds, (Kind.SPACE, Kind.LOWER, Kind.UPPER))
    useful = []
    for length, keys in enumerate(hash_ngrams(characters.letters).T, 1):
        has_other = np.convolve(is_other, np.ones(length))[: len(keys)] > 0
        distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
        least = 2 if length <= LONGEST_NGRAM // 2 else 4
        is_common = counts >= COMMON_SHARE * len(keys)
        useful.append(distinct[(counts >= least) & (has_other[first] | is_common | (length == 1))])
    return np.concatenate(useful)


def extend_inventory(known: Mapping[str, Any] | None, items: Sequence[Item]) -> Inventory:
    known = known or Inventory(
        languages=[],
        branches=[],
        ngrams=torch.zeros(0).long(),
        words=as_table(Counter()),
        contractions={},
    )
    languages = extended(known["languages"], (item.lang for item in items))
    lessons = [item for item in items if item.has_real_spaces]
    trained = {item.lang for item in lessons} | set(languages[len(known["languages"]) :])
    ngrams = _useful_ngrams(" ".join(item.sentence.text for item in lessons) or ".")
    new_ngrams = torch.from_numpy(np.setdiff1d(ngrams, known["ngrams"].numpy()))
    words = count_words(token.surface.form for item in lessons for token in item.sentence.tokens)
    contractions = {
        lang: {
            **known["contractions"].get(lang, {}),
            **collect_contractions(item.sentence for item in items if item.lang == lang),
        }
        for lang in languages
    }
    return Inventory(
        languages=languages,
        branches=assign_branches(languages, known["branches"], trained),
        ngrams=torch.cat([known["ngrams"], new_ngrams]),
        words=as_table(words | Counter(dict(known["words"].tolist()))),
        contractions=contractions,
    )
