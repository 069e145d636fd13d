"""Picks each word's best lemma."""

from collections.abc import Sequence

from spacy.util import minibatch

from ..nn.tensors import as_tensors, device_of
from .features import Query
from .network import LemmatizerNetwork

WORDS_AT_ONCE = 1000


def choose_lemmas(network: LemmatizerNetwork, queries: Sequence[Query]) -> list[str]:
    """Return a lemma for each query. Only those with several candidates are scored."""
    lemmas: list[str] = []
    for block in minibatch(queries, WORDS_AT_ONCE):
        candidates = list(map(network.featurizer.candidates, block))
        found = [own[0][0] for own in candidates]
        if unsure := [index for index, own in enumerate(candidates) if len(own) > 1]:
            asked = [block[i] for i in unsure], [candidates[i] for i in unsure]
            scores = network(as_tensors(network.featurizer.choices(*asked), device_of(network)))
            for index, best in zip(unsure, scores.argmax(1).tolist(), strict=True):
                found[index] = candidates[index][best][0]
        lemmas += found
    return lemmas
