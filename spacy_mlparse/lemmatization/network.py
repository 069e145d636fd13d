"""A log-linear choice among a word's candidate lemmas, on hashed features."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..language.network import Network
from ..nn.tensors import device_of
from ..util.inventories import index_of, look_up
from ..util.text import fold
from .edits import Candidate, Edits, hash_text
from .inventory import Inventory, Item, Query, pair, witnesses

FEATURES_READ = 8  # Of a word's morphological features.
NO_FEATURE = -1
WORDS_AT_ONCE = 1000
# A lemma that was seen starts far ahead, so that a few updates already give a fair lemmatizer.
FIRST_TRUST = 3.0

_hash = lru_cache(maxsize=2**16)(hash_text)


@lru_cache(maxsize=2**14)
def _tag_features(lang: str, upos: str, feats: str) -> list[int]:
    pairs = sorted(feats.split("|"))
    names = [f"{lang} {upos}", lang, "", f"{upos}/{'|'.join(pairs)}"]
    names += [f"{lang} {upos} {feature}" for feature in pairs[:FEATURES_READ]]
    return [*map(hash_text, names), *[NO_FEATURE] * (FEATURES_READ - len(pairs))]


def _word_features(query: Query) -> list[int]:
    """Two witnesses, the shape, the language with the UPOS, and the rest that a tree meets."""
    lang, form, upos, feats = query
    form, folded = unicodedata.normalize("NFC", form), fold(form)
    affixes = (folded[-1:], folded[-2:], folded[-3:], folded[-4:], f"{folded[:2]} ")
    return [
        *witnesses(lang, folded, upos),
        _hash(f"{lang} {upos} {form[0] == folded[0]} {form[1:] == folded[1:]}"),
        *_tag_features(lang, upos, feats),
        *[_hash(lang + affix) for affix in affixes],
        _hash(upos + folded[-2:]),
    ]


class LemmatizerNetwork(Network):
    def __init__(self, inventory: Inventory, *, buckets: int, dropout: float) -> None:
        super().__init__(inventory)
        self.weights = nn.Parameter(torch.zeros(buckets))
        self.trust = nn.Parameter(torch.full((2,), FIRST_TRUST))
        self.dropout = dropout
        self.language_index = index_of(self.languages)
        self._edits: dict[str, Edits] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_edits": {}}

    def _candidates(self, query: Query) -> list[Candidate]:
        if query.lang not in self._edits:
            look_up(self.language_index, query.lang, "language")
            self._edits[query.lang] = Edits(self.inventory["samples"][query.lang])
        return self._edits[query.lang].candidates(query.form, query.upos)

    def _scores(
        self, queries: Sequence[Query], choices: Sequence[list[Candidate]], own: Any = 0
    ) -> Tensor:
        """[queries, most candidates]. `own` is 1 for a candidate that the word itself attests."""
        sizes = np.array(list(map(len, choices)))
        words = np.repeat(np.array(list(map(_word_features, queries))), sizes, axis=0)
        rows = [
            (hash_text(lemma), casing, _hash(lemma[-2:]), _hash(lemma[-4:]), tree)
            for candidates in choices
            for lemma, tree, casing in candidates
        ]
        lemma, casing, endings, tree = np.hsplit(np.array(rows), [1, 2, 4])
        pairs = [
            pair(words[:, 2:3], casing),
            pair(words[:, 3:4], endings),
            pair(words[:, 3:], tree),
        ]
        present = np.column_stack([np.ones((len(rows), 3), bool), words[:, 3:] != NO_FEATURE])
        ids, is_present, seen, is_candidate = (
            torch.from_numpy(array).to(device_of(self))
            for array in (
                np.hstack(pairs) % len(self.weights),
                present,
                # Leaving a training word's own count out shows the network how new words look.
                self._counts(pair(words[:, :2], lemma)) > own,
                np.arange(sizes.max()) < sizes[:, None],
            )
        )
        weights = self.weights.index_select(0, ids.flatten()).view_as(ids) * is_present
        scores = nn.functional.dropout(weights, self.dropout, self.training).sum(1)
        scores = scores + (seen * self.trust).sum(1)
        return scores.new_full(is_candidate.shape, -torch.inf).masked_scatter(is_candidate, scores)

    def _counts(self, keys: np.ndarray) -> np.ndarray:
        known, counts = self.inventory["keys"].numpy(), self.inventory["counts"].numpy()
        places = np.searchsorted(known, keys.astype(known.dtype)).clip(max=len(known) - 1)
        return counts[places] * (known[places] == keys)

    def loss(self, batch: Sequence[Item]) -> Tensor:
        """The loss for each distinct word that has a choice, and its lemma among them."""
        lemmas = {
            Query(item.lang, word.form, word.upos or "", word.feats or ""): word.lemma
            for item in batch
            for word in item.sentence.words
            if word.lemma
        }
        queries, choices, right = [], [], []
        for query, lemma in lemmas.items():
            candidates = self._candidates(query)
            matches = [candidate.lemma == lemma for candidate in candidates]
            if any(matches) and not all(matches):
                queries.append(query)
                choices.append(candidates)
                right += matches
        if not queries:
            return self.trust.sum() * 0
        scores = self._scores(queries, choices, np.array(right)[:, None])
        is_right = torch.zeros_like(scores, dtype=torch.bool)
        is_right[scores != -torch.inf] = torch.tensor(right, device=scores.device)
        return (scores.logsumexp(1) - scores.masked_fill(~is_right, -torch.inf).logsumexp(1)).mean()

    def predict(self, batch: Sequence[Query]) -> list[str]:
        lemmas: list[str] = []
        for start in range(0, len(batch), WORDS_AT_ONCE):
            queries = batch[start : start + WORDS_AT_ONCE]
            choices = list(map(self._candidates, queries))
            if unsure := [index for index, found in enumerate(choices) if len(found) > 1]:
                scores = self._scores([queries[i] for i in unsure], [choices[i] for i in unsure])
                for index, best in zip(unsure, scores.argmax(1).tolist(), strict=True):
                    choices[index] = [choices[index][best]]
            lemmas += [found[0].lemma for found in choices]
        return lemmas
