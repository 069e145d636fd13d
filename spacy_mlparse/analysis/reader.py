"""Nearest neighbours of words across languages, by a dependency parser's word vectors."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import regex
from spacy.vocab import Vocab

from ..data.treebanks import read_treebank
from ..dependency.pipe import DependencyParser
from ..dependency.routing import serving_all
from ..dependency.scoring import ChunkScorer
from ..dependency.vocabulary import Vocabulary
from ..formats.sources import Source
from ..pipeline.shim import NetworkShim
from ..pipeline.words import WordView
from ..util.errors import MLParseError
from ..util.files import extension, read_lines
from ..util.text import fold


def _tagged_words(source: Source) -> Iterator[tuple[str, str]]:
    if extension(source.path) in (".conllu", ".conll", ".spacy"):
        for doc in read_treebank(source, Vocab()):
            for form, upos, feats in WordView(doc).tagged_words():
                yield form, f"{upos} {feats}".strip()
    else:
        for _, line in read_lines(source.path, source.encoding):
            yield from ((form, "") for form in regex.findall(r"\w+", line))


def nearest_words(
    parser: DependencyParser,
    words: Sequence[tuple[str, str]],
    among: Sequence[tuple[str, Source]],
    count: int,
) -> dict[str, list[dict[str, Any]]]:
    """Return for each language and word the `count` words of the files with the highest cosine.

    A word from a treebank comes with its commonest tags there.
    """
    tags: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for lang, source in among:
        for form, tag in _tagged_words(source):
            tags[lang, fold(form)][tag] += 1
    if not tags:
        raise MLParseError(f"{among[0][1].path} has no words.")
    candidates = list(tags)
    langs = {lang for lang, _ in (*words, *candidates)}
    _check_comparable(shim := serving_all(parser.shim, langs), langs)
    similarities = _unit_vectors(shim, words) @ _unit_vectors(shim, candidates).T
    order = (-similarities).argsort(axis=1, kind="stable")[:, :count]
    best = np.take_along_axis(similarities, order, axis=1), order
    return {
        f"{lang}={form}": [
            {
                "lang": candidates[index][0],
                "word": candidates[index][1],
                "cosine": cosine,
                "tags": tags[candidates[index]].most_common(1)[0][0],
            }
            for cosine, index in zip(cosines.tolist(), indices.tolist(), strict=True)
        ]
        for (lang, form), cosines, indices in zip(words, *best, strict=True)
    }


def _check_comparable(shim: NetworkShim, langs: set[str]) -> None:
    network = shim.network
    numbers = list(map(shim.prepared(Vocabulary).featurizer.language_number, langs))
    if all(len(set(map(part.of, numbers))) > 1 for part in (network.reader, network.tagger)):
        raise MLParseError(
            f"In this model {' and '.join(sorted(langs))} share neither a reader nor a tagger, so "
            "their words' vectors cannot be compared. Train the languages together."
        )


def _unit_vectors(shim: NetworkShim, words: Sequence[tuple[str, str]]) -> np.ndarray:
    """Return the reader's [words, width] vectors for languages and forms, each of length 1."""
    featurizer, scorer = shim.prepared(Vocabulary).featurizer, ChunkScorer(shim)
    found: dict[tuple[str, str], bytes] = {}
    for lang in dict.fromkeys(lang for lang, _ in words):
        language = featurizer.language_number(lang)
        asked = [word for word in words if word[0] == lang]
        found.update(
            zip(asked, scorer.read(language, [(language, form) for _, form in asked]), strict=True)
        )
    vectors = np.stack([np.frombuffer(found[word], np.float32) for word in words])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
