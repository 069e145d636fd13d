"""Sentence segmentation within the parser."""

from bisect import bisect_right, insort
from collections.abc import Callable, Sequence
from itertools import compress, pairwise

import numpy as np
from spacy.attrs import DEP, HEAD
from spacy.tokens import Doc

from ..pipeline.words import Extent, WordView
from ..ud.boundaries import choose_starts
from ..ud.sentence import LONGEST_SENTENCE, LONGEST_WORD, check_sentence

# For each token that is not whitespace, its text and whether a space follows it.
Tokens = list[tuple[str, bool]]


def may_pass_limits(doc: Doc) -> bool:
    """Tell whether a Doc is long enough to have a sentence or a word that is too long."""
    return len(doc) > LONGEST_SENTENCE or bool(len(doc) and doc[:].end_char > LONGEST_WORD)


def find_sentences(
    score_starts: Callable[[list[tuple[str, Tokens]]], list[np.ndarray]],
    langs: Sequence[str],
    views: Sequence[WordView],
    *,
    keep_arcs: bool = False,
    split_lines: bool = False,
) -> list[list[Extent]]:
    """Return each Doc's sentences, and raise if a sentence or a word is too long.

    Args:
        score_starts: As in `ChunkScorer`.
        keep_arcs, split_lines: The parser's settings.
    """
    required = [_fit_to_arcs(view) if keep_arcs else [] for view in views]
    undecided = [i for i, view in enumerate(views) if view.forms and not view.presets.all()]
    scores = score_starts([(langs[i], _spaced_tokens(views[i])) for i in undecided])
    scores_of, found = dict(zip(undecided, scores, strict=True)), []
    for place, view in enumerate(views):
        if place in scores_of:
            starts = choose_starts(view.texts, view.presets, scores_of[place], split_lines)
        else:
            starts = [0, *(1 + (view.presets[1:] == 1).nonzero()[0]).tolist()]
        for after, start, root in required[place]:
            if bisect_right(starts, after) == bisect_right(starts, root):
                insort(starts, start)
        found.append(view.split(starts))
        for start, end, first, last in found[-1] if may_pass_limits(view.doc) else ():
            n_tokens = end - start - int(np.count_nonzero(view.is_space[start:end]))
            check_sentence(view.forms[first:last], n_tokens)
    return found


def _fit_to_arcs(view: WordView) -> list[tuple[int, int, int]]:
    """Change `view.presets` so that no boundary cuts a given arc, and only real ones are fixed.

    spaCy starts a sentence at the left edge of each root's subtree, even of an unfinished one.

    Returns:
        For each two given roots in a row, the first, the point at which a sentence starts unless
        another is found between them, and the second.
    """
    doc, presets = view.doc, view.presets
    if starts := view.treebank_starts():
        presets[:] = -1
        presets[starts] = 1
        return []
    labels, offsets = doc.to_array([DEP, HEAD]).T
    tokens = np.arange(len(doc))
    targets = tokens + offsets.astype(np.int64)
    opened = np.bincount(np.minimum(tokens, targets) + 1, minlength=len(doc) + 1)
    closed = np.bincount(np.maximum(tokens, targets) + 1, minlength=len(doc) + 1)
    is_under_arc = (opened - closed).cumsum()[:-1] > 0
    root_keys = np.array([doc.vocab.strings[label] for label in ("ROOT", "root")], np.uint64)
    is_root = np.isin(labels, root_keys) & (targets == tokens)
    for _ in range(len(doc).bit_length()):
        targets = targets[targets]
    roots = np.flatnonzero(is_root).tolist()
    free = np.flatnonzero(~is_under_arc)
    edges = free[free.searchsorted(roots, "right") - 1].tolist()
    for edge in edges:
        if edge and not is_root[targets[edge - 1]]:
            presets[edge] = 0
    pairs = zip(pairwise(roots), edges[1:], strict=True)
    required = [(after, edge, root) for (after, root), edge in pairs if edge > after]
    for after, edge, _ in required:
        if 1 not in (between := presets[after + 1 : edge + 1]):
            between[:] = 0
    presets[is_under_arc] = -1
    return required


def _spaced_tokens(view: WordView) -> Tokens:
    return list(compress(zip(view.texts, view.spaced, strict=True), (~view.is_space).tolist()))
