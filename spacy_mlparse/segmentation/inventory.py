"""The languages, character n-grams, words and contractions that size a segmenter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import numpy as np

from ..language.branches import assign_branches, branch_tables
from ..ud.sentence import SurfaceToken, TrainingSentence
from ..util.inventories import extended
from .augmentation import count_clitics
from .characters import LONGEST_NGRAM, Kind, hash_ngrams, read_characters
from .contractions import Contractions, commonest, count_contractions, is_contraction
from .lexicon import as_table, count_words, merge_tables
from .orthography import add_uses, classify_words, count_uses, merge_classes

# Inside words of cased scripts there is seldom a boundary, so only common n-grams pay there.
COMMON_SHARE = 2e-5
# That fails where this share of tokens hold a space or several words, as in Vietnamese and Coptic.
COMPLEX_SHARE = 0.15


class Inventory(TypedDict):
    languages: list[str]
    branches: list[int]  # For each language, which copy of the weights serves it.
    ngrams: np.ndarray  # Their keys.
    words: list[np.ndarray]  # For each branch, the table of `lexicon`.
    contractions: dict[str, Contractions]  # By language.
    # Models from before these two have neither.
    word_classes: dict[str, np.ndarray]  # By language, the table of `orthography`.
    cased_lexicons: list[str]  # The languages whose words with case are in `words` too.


class _NgramCounts:
    """Counts the n-grams of one length, text by text, in arrays that are sorted by key."""

    def __init__(self, length: int) -> None:
        self.length = length
        self.keys = np.zeros(0, np.int64)
        self.counts = np.zeros(0, np.int32)
        self.has_other = np.zeros(0, bool)  # Than spaces and letters with case.

    def add(self, keys: np.ndarray, is_other: np.ndarray) -> None:
        """Count a text, given for each character its n-gram's key and whether it is another."""
        has_other = np.convolve(is_other, np.ones(self.length))[: len(keys)] > 0
        distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
        is_new = ~np.isin(distinct, self.keys, assume_unique=True)
        places = np.searchsorted(self.keys, distinct[is_new])
        self.keys = np.insert(self.keys, places, distinct[is_new])
        self.has_other = np.insert(self.has_other, places, has_other[first[is_new]])
        self.counts = np.insert(self.counts, places, 0)
        self.counts[np.searchsorted(self.keys, distinct)] += counts

    def useful(self) -> np.ndarray:
        least = 2 if self.length <= LONGEST_NGRAM // 2 else 4
        is_common = self.counts >= COMMON_SHARE * self.counts.sum()
        return self.keys[(self.counts >= least) & (self.has_other | is_common | (self.length == 1))]


def _inner_words(token: SurfaceToken) -> list[str]:
    """Return the words of a multiword token that they spell."""
    is_spelt = token.is_multiword and not is_contraction(token)
    return [word.form for word in token.words] if is_spelt else []


def count_sentences(blocks: Iterable[tuple[str, list[TrainingSentence]]]) -> dict[str, Any]:
    """Return a corpus's useful n-grams, its words and their uses, contractions and clitics."""
    ngrams = [_NgramCounts(length) for length in range(1, LONGEST_NGRAM + 1)]
    words: dict[str, Counter[int]] = defaultdict(Counter)  # Treebanks may share sentences.
    uses: dict[str, list[np.ndarray]] = defaultdict(list)
    contractions: dict[str, Counter] = defaultdict(Counter)
    clitics: dict[str, Counter] = defaultdict(Counter)
    is_complex: dict[str, bool] = {}
    for lang, items in blocks:
        contractions[lang].update(count_contractions(item.sentence for item in items))
        clitics[lang].update(count_clitics(item.sentence for item in items))
        if not (spaced := [item for item in items if item.has_real_spaces]):
            continue
        forms, complex_tokens = defaultdict[str, list[str]](list), []
        for item in spaced:
            for token in item.sentence.tokens:
                inner = _inner_words(token)
                forms[item.treebank] += token.surface.form, *inner
                complex_tokens.append(bool(inner) or " " in token.surface.form)
        is_complex.setdefault(lang, sum(complex_tokens) > COMPLEX_SHARE * len(complex_tokens))
        for treebank, found in forms.items():
            words[treebank].update(count_words(found, is_complex[lang]))
        texts = [item.sentence.text for item in spaced]
        uses[lang].append(count_uses(texts))
        _, letters, kinds = read_characters(" ".join(texts))
        is_other = is_complex[lang] | ~np.isin(kinds, (Kind.SPACE, Kind.LOWER, Kind.UPPER))
        for counts, keys in zip(ngrams, hash_ngrams(letters).T, strict=True):
            counts.add(keys, is_other)
    return {
        "ngrams": np.concatenate([counts.useful() for counts in ngrams]),
        "words": merge_tables(map(as_table, [{}, *words.values()])),
        "uses": {lang: add_uses(counts) for lang, counts in uses.items()},
        "cased_lexicons": [lang for lang in is_complex if is_complex[lang]],
        "contractions": {lang: commonest(counts) for lang, counts in contractions.items()},
        "clitics": {lang: list(counts.items()) for lang, counts in clitics.items()},
    }


def extend_inventory(known: Mapping[str, Any] | None, found: Mapping[str, Any]) -> Inventory:
    """Return an inventory that extends `known`.

    Args:
        found: The result of `count_sentences` on the new data, with its `languages`, and under
            `taught` those of them that have their real spaces.
    """
    known = known or Inventory(
        languages=[],
        branches=[],
        ngrams=np.zeros(0, np.int64),
        words=[],
        contractions={},
        word_classes={},
        cased_lexicons=[],
    )
    languages = extended(known["languages"], found["languages"])
    trained = {*found["taught"], *languages[len(known["languages"]) :]}
    branches = assign_branches(languages, known["branches"], trained)
    classes = dict(known.get("word_classes", {}))
    for lang, uses in found["uses"].items():
        table = classify_words(uses)
        classes[lang] = merge_classes(classes.get(lang, table), table)
    return Inventory(
        languages=languages,
        branches=branches,
        ngrams=np.concatenate([known["ngrams"], np.setdiff1d(found["ngrams"], known["ngrams"])]),
        words=branch_tables(
            known["words"], found["words"], merge_tables, branches, known["branches"]
        ),
        contractions={
            lang: {**known["contractions"].get(lang, {}), **found["contractions"].get(lang, {})}
            for lang in languages
        },
        word_classes=classes,
        cased_lexicons=extended(known.get("cased_lexicons", ()), found["cased_lexicons"]),
    )
