"""Two ways to run the network on arrays: in PyTorch, and in the int8 engine.

Both have the network's `read`, `score` and `score_labels`, but take and give NumPy arrays.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from ..nn.tensors import as_tensors, device_of
from ..runtime.engine import map_on_threads
from ..runtime.graph import array_of
from .export import can_export, chunk_inputs, export_labeller, export_reader, export_tagger
from .features import PADDING, Chunk, Group, Spellings, Text
from .network.parser import DependencyNetwork, Scores

T = TypeVar("T")
R = TypeVar("R")

WORDS_READ_AT_ONCE = 96


class TorchEngine:
    """Runs the network itself, on its device. Use it in the shim's `predicting` context."""

    def __init__(self, network: DependencyNetwork) -> None:
        self.network, self.device = network, device_of(network)

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(map(function, items))  # PyTorch has its own threads.

    def groups(self, texts: Sequence[Text]) -> Iterator[Group]:
        is_reduced = torch.is_autocast_enabled(self.device.type)
        return self.network.groups(texts, "auto" if is_reduced else "float32")

    def read(self, language: int, spellings: Spellings) -> Any:
        return self.network.read(language, as_tensors(spellings, self.device))

    def score(self, language: int, vectors: Any, chunk: Chunk) -> Scores:
        arcs, tags, states = self.network.score(language, vectors, as_tensors(chunk, self.device))
        return Scores(arcs.cpu().numpy(), None if tags is None else tags.cpu().numpy(), states)

    def score_labels(
        self, language: int, states: Any, dependents: np.ndarray, heads: np.ndarray
    ) -> np.ndarray:
        ends = as_tensors([dependents, heads], self.device)
        return self.network.score_labels(language, states, *ends).cpu().numpy()


class _Graphs:
    """The int8 form of the parts that serve a language."""

    def __init__(self, network: DependencyNetwork, language: int) -> None:
        self.reader, self.characters = export_reader(network, language)
        self.tagger = export_tagger(network, language)
        self.labeller = export_labeller(network, language)
        reader = network.reader.of(language)
        self.common = reader.common and array_of(reader.common.vectors)
        (size,) = reader.filters.sizes
        self.window = np.arange(size)
        self.max_distance = network.scorer.of(language).max_distance


class Int8Engine:
    """Runs the network's int8 graphs. Those of a language are built when it is first parsed."""

    def __init__(self, network: DependencyNetwork) -> None:
        self.network, self.device = network, device_of(network)
        self.can_export = can_export(network)
        self._by_route: dict[int, _Graphs] = {}

    def _graphs(self, language: int) -> _Graphs:
        route = self.network.featurizer.routes[language]
        if route not in self._by_route:
            self._by_route[route] = _Graphs(self.network, language)
        return self._by_route[route]

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return map_on_threads(function, items)

    def groups(self, texts: Sequence[Text]) -> Iterator[Group]:
        return self.network.groups(texts, "int8")

    def read(self, language: int, spellings: Spellings) -> np.ndarray:
        graphs, (n_words, longest) = self._graphs(language), spellings.letters.shape
        margin, row = (len(graphs.window) - 1) // 2, longest + len(graphs.window) - 1
        padded = np.full((n_words, row), PADDING)
        padded[:, margin : margin + longest] = spellings.letters
        counts, lengths = zip(*spellings.runs, strict=True)
        lasts = (np.array(lengths) - 1).repeat(counts)[:, None]
        firsts = np.arange(0, padded.size, row)[:, None]

        def read_block(start: int) -> np.ndarray:
            own = slice(start, start + WORDS_READ_AT_ONCE)
            # A shorter word repeats its last window, which cannot change the maximum.
            places = firsts[own] + np.minimum(np.arange(lasts[own][-1, 0] + 1), lasts[own])
            windows = graphs.characters.rows.take(padded.take(places[..., None] + graphs.window), 0)
            inputs = {
                "windows": windows.reshape(*places.shape, -1),
                "languages": spellings.languages[own],
                "cases": spellings.cases[own],
            }
            if graphs.common is not None:
                inputs["common"] = graphs.common.take(spellings.common[own], axis=0)
            if spellings.subwords is not None:
                inputs["subwords"] = spellings.subwords[own]
            return graphs.reader.run(inputs)[0]

        return np.concatenate(self.map(read_block, range(0, n_words, WORDS_READ_AT_ONCE)))

    def score(self, language: int, vectors: np.ndarray, chunk: Chunk) -> Scores:
        graphs = self._graphs(language)
        inputs = chunk_inputs(chunk.lengths, graphs.max_distance)
        inputs.update(vectors=vectors.take(chunk.rows, axis=0), words=chunk.words)
        if chunk.context is not None:
            inputs["context"] = chunk.context.float().numpy()
        arcs, states, *tags = graphs.tagger.run(inputs)
        return Scores(arcs, tags[0] if tags else None, states)

    def score_labels(
        self, language: int, states: np.ndarray, dependents: np.ndarray, heads: np.ndarray
    ) -> np.ndarray:
        inputs = {"dependents": states.take(dependents, 0), "heads": states.take(heads, 0)}
        return self._graphs(language).labeller.run(inputs)[0]


Engine = TorchEngine | Int8Engine
