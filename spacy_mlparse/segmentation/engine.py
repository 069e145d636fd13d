"""Runs the network on texts, in PyTorch or in the int8 engine."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ..nn.tensors import as_tensors, device_of
from ..runtime.engine import map_on_threads
from ..runtime.graph import ByteTable, Graph
from .characters import LONGEST_NGRAM
from .features import COLUMNS, Stream, Text
from .network import Convolutions, SegmenterNetwork, blocks_of

# The states have no bound of their own. So they are measured on this many random characters, and
# may be this much larger than the largest seen there before they are clipped.
CHARACTERS_MEASURED = 1000
HEADROOM = 1.25


def predict(
    network: SegmenterNetwork, texts: Sequence[Text], score: Callable[[Stream], np.ndarray]
) -> list[np.ndarray]:
    """Return for each text [characters, 5] probabilities: of each `Start`, then of a contraction.

    Args:
        score: Gives the network's scores for a stream.
    """
    found: dict[int, np.ndarray] = {}
    for stream in network.featurizer.streams(texts):
        scores = score(stream).T.copy()  # NumPy is slow along a short last axis.
        starts = np.exp(scores[:-1] - scores[:-1].max(axis=0))
        probs = np.vstack([starts / starts.sum(axis=0), (1 + np.tanh(scores[-1] / 2)) / 2]).T
        sizes = [len(texts[place].characters.kinds) for place in stream.members]
        found.update(zip(stream.members, np.split(probs, np.cumsum(sizes)[:-1]), strict=True))
    return [found[place] for place in range(len(texts))]


def score_in_torch(network: SegmenterNetwork, stream: Stream) -> np.ndarray:
    return network(as_tensors(stream, device_of(network))).cpu().numpy()


class Int8Engine:
    """Scores a stream as the network does. A branch's graph is built when it is first needed."""

    def __init__(self, network: SegmenterNetwork) -> None:
        self.network = network
        self._graphs: dict[Convolutions, Callable[[np.ndarray], np.ndarray]] = {}

    def __call__(self, stream: Stream) -> np.ndarray:
        scorer = self.network.scorer.of(stream.language)
        if scorer not in self._graphs:
            self._graphs[scorer] = export(scorer)
        scores = map_on_threads(self._graphs[scorer], blocks_of(stream.columns, scorer.reach))
        return np.concatenate(scores)[stream.places]


@torch.no_grad()
def export(scorer: Convolutions) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that does in int8 what `scorer` does."""
    graph = Graph()
    tables: list[Tensor] = [scorer.ngrams, scorer.lengths, scorer.kinds, scorer.languages]
    owners = [0] * LONGEST_NGRAM + [1, 1, 2, 3]  # Each column's table.
    sizes = np.array([len(table) for table in tables])
    joined, firsts = ByteTable(torch.cat(tables)), (sizes.cumsum() - sizes)[owners]
    states = graph.apply(scorer.project, graph.input("inputs", np.uint8, 2, joined.bound))
    shape = CHARACTERS_MEASURED + 2 * scorer.reach, COLUMNS
    sample = torch.from_numpy(
        np.random.RandomState(0).randint(sizes[owners], size=shape, dtype=np.int64)
    )
    for layer, step, seen in zip(
        scorer.layers, scorer.dilations, scorer.states(sample), strict=False
    ):
        # Rounding makes the bound the same on processors whose last digits differ.
        bound = float(f"{HEADROOM * seen.abs().max().item() + 1e-6:.2g}")
        small = graph.quantize(states._replace(bound=bound))
        taps = graph.slice(small, 0, -2 * step, 0), graph.slice(small, step, -step, 0)
        window = graph.rearrange("Concat", *taps, graph.slice(small, 2 * step, axis=0), axis=1)
        found = graph.op("Relu", graph.apply(layer, window))
        states = graph.op("Add", graph.slice(states, step, -step, 0), found)
    normalized = graph.layer_norm(states, scorer.normalize)
    session = graph.session([graph.apply(scorer.output, normalized)])

    def score(columns: np.ndarray) -> np.ndarray:
        inputs = joined.rows.take(columns + firsts, axis=0).reshape(len(columns), -1)
        return session.run({"inputs": inputs})[0]

    return score
