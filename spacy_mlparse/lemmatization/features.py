"""From words and their candidate lemmas to hashed features. Stored weights depend on the hashes."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..ud.sentence import TrainingSentence
from ..util.inventories import index_of, look_up
from ..util.text import fold, hash_text
from .edits import Candidate, Edits
from .inventory import Inventory, contexts, pair

# All that a word's lemma depends on: language, form, UPOS and features. A missing tag is "".
Query = tuple[str, str, str, str]

FEATURES_READ = 8  # Of a word's morphological features.
NO_FEATURE = -1


class Choices(NamedTuple):
    """The candidates of some words, one word's after another's.

    Attributes:
        ids: [candidates, features], the weights that score each.
        is_present: [candidates, features], false where a word has fewer features.
        is_attested: [candidates, 2], whether training saw the lemma with this UPOS, or this form.
        is_candidate: [words, most candidates], true for as many as each word has.
    """

    ids: Any
    is_present: Any
    is_attested: Any
    is_candidate: Any


class Batch(NamedTuple):
    """Words with a choice. `is_right` is [words, most candidates]."""

    choices: Choices
    is_right: Any


@lru_cache(maxsize=2**14)
def _tag_features(lang: str, upos: str, feats: str) -> tuple[int, ...]:
    pairs = sorted(feats.split("|"))
    names = [f"{lang} {upos}", lang, "", f"{upos}/{'|'.join(pairs)}"]
    names += [f"{lang} {upos} {feature}" for feature in pairs[:FEATURES_READ]]
    return *map(hash_text, names), *[NO_FEATURE] * (FEATURES_READ - len(pairs))


@lru_cache(maxsize=2**14)
def _ending_features(lang: str, ending: str) -> tuple[int, ...]:
    return tuple([hash_text(lang + ending[-length:]) for length in range(1, 5)])


_hash = lru_cache(maxsize=2**14)(hash_text)


def word_features(query: Query) -> tuple[int, ...]:
    """Return a word's two contexts, its shape, its language with its UPOS, and its other hashes."""
    lang, form, upos, feats = query
    form, folded = unicodedata.normalize("NFC", form), fold(form)
    return (
        *contexts(lang, folded, upos),
        _hash(f"{lang} {upos} {form[0] == folded[0]} {form[1:] == folded[1:]}"),
        *_tag_features(lang, upos, feats),
        *_ending_features(lang, folded[-4:]),
        _hash(f"{lang}{folded[:2]} "),
        _hash(upos + folded[-2:]),
    )


class Featurizer:
    """Finds candidates and their features. `buckets` is the number of weights."""

    def __init__(self, inventory: Inventory, buckets: int) -> None:
        self.inventory, self.buckets = inventory, buckets
        self.language_index = index_of(inventory["languages"])
        self._edits: dict[str, Edits] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_edits": {}}

    def candidates(self, query: Query) -> list[Candidate]:
        lang, form, upos, _ = query
        if lang not in self._edits:
            look_up(self.language_index, lang, "language")
            if lang not in self.inventory["samples"]:
                return [(form, 0, 0)]
            self._edits[lang] = Edits(self.inventory["samples"][lang])
        return self._edits[lang].candidates(form, upos)

    def choices(
        self, queries: Sequence[Query], candidates: Sequence[list[Candidate]], own: Any = 0
    ) -> Choices:
        """Return the features of each query's candidates.

        Args:
            own: In training, [candidates, 1], with 1 for those that the word itself attests.
                Leaving that count out shows the network how new words look.
        """
        sizes = np.array(list(map(len, candidates)))
        flat = np.fromiter(chain.from_iterable(map(word_features, queries)), np.int64)
        words = flat.reshape(len(queries), -1).repeat(sizes, axis=0)
        lemmas, trees, casings = zip(*chain.from_iterable(candidates), strict=True)
        endings = [[_hash(lemma[-length:]) for lemma in lemmas] for length in (2, 4)]
        pairs = [
            pair(words[:, 2:3], np.array(casings)[:, None]),
            pair(words[:, 3:4], np.array(endings).T),
            pair(words[:, 3:], np.array(trees)[:, None]),
        ]
        hashes = np.fromiter(map(hash_text, lemmas), np.int64)[:, None]
        return Choices(
            np.hstack(pairs).astype(np.int32) % np.int32(self.buckets),
            np.column_stack([np.ones((len(lemmas), 3), bool), words[:, 3:] != NO_FEATURE]),
            self._counts(pair(words[:, :2], hashes)) > own,
            np.arange(sizes.max()) < sizes[:, None],
        )

    def _counts(self, keys: np.ndarray) -> np.ndarray:
        known, counts = self.inventory["keys"].numpy(), self.inventory["counts"].numpy()
        places = np.searchsorted(known, keys.astype(known.dtype)).clip(max=len(known) - 1)
        return counts[places] * (known[places] == keys)

    def batch(self, items: Iterable[TrainingSentence]) -> Batch | None:
        """Make a batch of the distinct words whose lemma is one of several candidates, if any."""
        lemmas = {
            (item.lang, word.form, word.upos or "", word.feats or ""): word.lemma
            for item in items
            for word in item.sentence.words
            if word.lemma
        }
        queries, candidates, right = [], [], []
        for query, lemma in lemmas.items():
            found = self.candidates(query)
            matches = [candidate == lemma for candidate, _, _ in found]
            if any(matches) and not all(matches):
                queries.append(query)
                candidates.append(found)
                right += matches
        if not queries:
            return None
        choices = self.choices(queries, candidates, np.array(right)[:, None])
        is_right = np.zeros_like(choices.is_candidate)
        is_right[choices.is_candidate] = right
        return Batch(choices, is_right)
