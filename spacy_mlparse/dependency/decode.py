"""From scores to trees, labels and tags."""

from collections.abc import Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import numpy as np

from ..ud.sentence import ROOT_LABEL, Analysis
from ..ud.trees import Decoder, are_trees
from .constraints import Given, Labeller, constrain, keep_labels
from .features import Chunk, Scores, Text
from .repair import Arcs, Repairer
from .scoring import ChunkScorer
from .xpos import XposTagger


def choose_heads(chunk: Chunk, arcs: np.ndarray, decoder: Decoder) -> np.ndarray:
    """Return the [words] heads of one tree for each sentence, given `Scores.arcs`."""
    heads = arcs.argmax(axis=2)
    # Where each word's best head already makes a tree, no decoder could do better.
    for row in (~are_trees(heads, chunk.lengths)).nonzero()[0].tolist():
        nodes = chunk.lengths[row]
        heads[row, :nodes] = decoder(arcs[row, :nodes, :nodes])
    return heads.ravel()[chunk.words]


def head_nodes(chunk: Chunk, heads: np.ndarray) -> np.ndarray:
    """Map [words] heads, counted within their sentences, to the chunk's flattened nodes."""
    return chunk.words - chunk.words % chunk.rows.shape[1] + heads


def label_names(labels: Sequence[str], heads: np.ndarray, best: np.ndarray) -> list[str]:
    return list(map([*labels, ROOT_LABEL].__getitem__, np.where(heads, best, -1).tolist()))


def label_arcs(chunk: Chunk, heads: np.ndarray, labeller: Labeller, tags: Any) -> Arcs:
    scores = labeller(chunk.words, head_nodes(chunk, heads))
    return Arcs(heads, scores.argmax(axis=1), scores, tags)


def chosen_log_probs(chunk: Chunk, scores: np.ndarray, arcs: Arcs) -> tuple[np.ndarray, np.ndarray]:
    """Return the [words] raw log-probabilities of the chosen heads, and those of the labels."""
    heads = scores.reshape(-1, chunk.rows.shape[1])[chunk.words, arcs.heads]
    return heads, arcs.label_scores[np.arange(len(heads)), arcs.labels]


def parse(
    scorer: ChunkScorer,
    repair: Repairer,
    texts: Sequence[Text],
    decoder: Decoder,
    given: Sequence[Given | None] = (),
) -> Analysis:
    """Return the annotation of all the sentences' words, in order. There must be some.

    Args:
        given: For each sentence, any heads and labels that must stay.
    """
    vocabulary, langs = scorer.vocabulary, [text.lang for text in texts]

    def decode(chunk: Chunk, scores: Scores, labeller: Labeller) -> list[np.ndarray]:
        arcs = (
            constrain(chunk, scores.arcs, labeller, given, vocabulary.labels)
            if given
            else scores.arcs
        )
        found = label_arcs(chunk, choose_heads(chunk, arcs, decoder), labeller, scores.tags)
        repair(chunk, arcs, labeller, found, langs, given)
        columns = [found.heads, found.labels, *chosen_log_probs(chunk, arcs, found)]
        if scores.tags is not None:
            columns.append(vocabulary.tags.choose(scores.tags))
            of_chunk = [langs[member] for member in chunk.members]
            vocabulary.bundles.restrict(columns[-1], scores.tags, of_chunk, chunk.lengths - 1)
        return columns

    chunks, results = zip(*scorer.map_chunks(texts, decode), strict=True)
    sizes = np.array([len(text.forms) for text in texts])
    columns = results[0]
    if len(texts) > 1:
        members = np.concatenate([chunk.members for chunk in chunks])
        order = members.repeat(sizes[members]).argsort(kind="stable")
        columns = [np.concatenate(parts)[order] for parts in zip(*results, strict=True)]
    heads, labels, log_probs, label_log_probs, *tags = columns
    languages = np.array([vocabulary.featurizer.language_index[x] for x in langs]).repeat(sizes)
    upos: Any
    feats: Any
    upos, feats = vocabulary.tags.names(*tags) if tags else ([None] * len(heads),) * 2
    names, calibration = label_names(vocabulary.labels, heads, labels), vocabulary.calibration
    has_head, has_label = keep_labels(given, sizes, heads, names)
    head_probs = calibration.apply_to(log_probs, languages)
    head_probs[has_head] = 1
    label_probs = calibration.label_probs(label_log_probs, head_probs, heads == 0, languages)
    label_probs[has_label] = 1
    xpos = _find_xpos(vocabulary.xpos, texts, upos, feats) if vocabulary.xpos.tables else None
    return Analysis(heads, names, upos, feats, head_probs, label_probs, xpos)


def _find_xpos(
    tagger: XposTagger, texts: Sequence[Text], upos: Sequence[Any], feats: Sequence[Any]
) -> list[str | None]:
    """Return the XPOS of all the sentences' words, given their other tags."""
    found: list[str | None] = []
    for lang, run in groupby(texts, attrgetter("lang")):
        forms = list(chain.from_iterable(text.forms for text in run))
        span = slice(len(found), len(found) + len(forms))
        found += tagger(lang, forms, upos[span], feats[span])
    return found
