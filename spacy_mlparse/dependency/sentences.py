"""Cuts Docs into the sentences that the parser reads."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from spacy.tokens import Doc

from ..nn.tensors import as_tensors, device_of
from ..pipeline.words import Extent, WordView
from ..ud.boundaries import choose_starts
from ..ud.sentence import LONGEST_SENTENCE, LONGEST_WORD, check_sentence
from .features import boundary_windows
from .network.parser import DependencyNetwork


def may_pass_limits(doc: Doc) -> bool:
    """Tell whether a Doc is long enough to have a sentence or a word that is too long."""
    return len(doc) > LONGEST_SENTENCE or bool(len(doc) and doc[:].end_char > LONGEST_WORD)


def find_sentences(
    network: DependencyNetwork, langs: Sequence[str], views: Sequence[WordView]
) -> list[list[Extent]]:
    """Return each Doc's sentences, and refuse any that is past the limits."""
    undecided = [i for i, view in enumerate(views) if view.forms and not view.presets.all()]
    scores = _score_starts(network, [langs[i] for i in undecided], [views[i] for i in undecided])
    scores_of, found = dict(zip(undecided, scores, strict=True)), []
    for place, view in enumerate(views):
        if place in scores_of:
            starts = choose_starts(view.texts, view.presets, scores_of[place])
        else:
            starts = [0, *(1 + (view.presets[1:] == 1).nonzero()[0]).tolist()]
        found.append(view.split(starts))
        for start, end, first, last in found[-1] if may_pass_limits(view.doc) else ():
            n_tokens = end - start - int(np.count_nonzero(view.is_space[start:end]))
            check_sentence(view.forms[first:last], n_tokens)
    return found


def _score_starts(
    network: DependencyNetwork, langs: Sequence[str], views: Sequence[WordView]
) -> list[np.ndarray]:
    """Return for each Doc the log-odds that each token, whitespace aside, starts a sentence."""
    if not views:
        return []
    found = dict[int, np.ndarray]()
    languages = map(network.featurizer.language_number, langs)
    for finder, places in network.sentence_finder.group(languages).items():
        texts = [
            list(compress(zip(view.texts, view.spaced, strict=True), (~view.is_space).tolist()))
            for view in map(views.__getitem__, places)
        ]
        with torch.inference_mode():
            scores = finder(as_tensors(boundary_windows(texts), device_of(network))).cpu().numpy()
        by_doc = np.split(scores, np.cumsum([len(text) for text in texts[:-1]], dtype=int))
        found.update(zip(places, by_doc, strict=True))
    return [found[place] for place in range(len(views))]
