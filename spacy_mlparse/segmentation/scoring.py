"""Runs the segmenter's network on texts."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..runtime.engine import Engine
from ..util.arrays import sigmoid, softmax, split_by_sizes
from .features import Featurizer, Text, blocks_of


def score_texts(engine: Engine, featurizer: Featurizer, texts: Sequence[Text]) -> list[np.ndarray]:
    """Return each text's [characters, 5] probabilities: of each `Start`, then a contraction's."""

    def score(language: int, columns: np.ndarray) -> np.ndarray:
        return engine.run("score", language, columns=columns)[0]

    found: dict[int, np.ndarray] = {}
    for stream in featurizer.streams(texts):
        blocks = engine.map(
            partial(score, stream.language), blocks_of(stream.columns, featurizer.reach)
        )
        # NumPy is slow along a short last axis.
        scores = np.concatenate(blocks).take(stream.places, axis=0).T.copy()
        probs = np.vstack([softmax(scores[:-1], axis=0), sigmoid(scores[-1])]).T
        sizes = [len(texts[place].characters.kinds) for place in stream.members]
        found.update(zip(stream.members, split_by_sizes(probs, sizes), strict=True))
    return [found[place] for place in range(len(texts))]
