"""The paper's whole network: encoders, the tree decoder, and the ways to combine sources."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...language.network import Network, PerLanguage
from ...nn.tensors import chunk_by_length, device_of
from ...util.inventories import index_of, look_up
from ..design import Design, EncoderDesign
from ..forms import read_form
from ..inventory import Inventory, Item, Sources
from ..nodes import Attention, Candidate, Node
from ..steps import RESERVED, Steps, steps_of_nodes, symbol_of, tree_to_steps
from .attention import Memory, OutputLayer, attend, gather_sources, weigh
from .decoder import State, TreeDecoder
from .encoders import NgramEncoder
from .search import greedy_search

CHARACTERS_AT_ONCE = 40_000


class SemanticNetwork(Network):
    predicts_reduced = False

    def __init__(self, inventory: Inventory, *, design: Design) -> None:
        super().__init__(inventory)
        self.design = design
        self.language_index = index_of(self.languages)
        self.symbols = inventory["symbols"]
        self.symbol_index = index_of(self.symbols, RESERVED)
        self.notation = str(inventory["notation"])
        # Room for forms well beyond the largest seen, and an end to those that would run on.
        self.most_waves = 2 * inventory["most_waves"] + 10
        self.per_slot = design.combine == "sentence"
        n_languages, n_symbols = len(self.languages), RESERVED + len(self.symbols)
        if isinstance(design.encoder, EncoderDesign):
            self.encoder: Any = NgramEncoder(inventory, design.width, design.encoder)
        elif design.encoder is not None:
            self.encoder = design.encoder(inventory, design.width)
        self.decoder = PerLanguage(
            lambda: TreeDecoder(
                n_symbols=n_symbols,
                embed_width=design.embed_width,
                width=design.width,
                embed_dropout=design.dropout,
                lstm_dropout=design.lstm_dropout,
            ),
            n_languages=n_languages,
            shared="decoder" in design.shared,
        )
        self.output = PerLanguage(
            lambda: OutputLayer(
                width=design.width,
                n_contexts=n_languages if self.per_slot else 1,
                n_symbols=n_symbols,
                dropout=design.dropout,
            ),
            n_languages=n_languages,
            shared="output" in design.shared,
        )
        design.initialize(self)
        self._steps: dict[str, Steps] = {}

    def _readings(self, questions: Sequence[Sources]) -> list[tuple[int, Sources]]:
        """What is decoded for each question: its sources together, or for ranking each alone."""
        if self.design.combine != "ranking":
            return list(enumerate(questions))
        return [(n, {lang: q[lang]}) for n, q in enumerate(questions) for lang in q]

    def _encode(self, questions: Sequence[Sources]) -> Iterator[tuple[list[int], int, Memory]]:
        """Chunks that use one decoder and output layer: their indices, language and memory."""
        texts = [
            [(look_up(self.language_index, lang, "language"), text) for lang, text in q.items()]
            for q in questions
        ]
        one_path = self.decoder.shared and self.output.shared
        paths = [0 if one_path else sources[0][0] for sources in texts]
        lengths = [max(map(len, sources.values())) for sources in questions]
        for chunk in chunk_by_length(lengths, paths, CHARACTERS_AT_ONCE):
            places = [
                (row, language if self.per_slot else rank)
                for row, index in enumerate(chunk)
                for rank, (language, _) in enumerate(texts[index])
            ]
            n_slots = len(self.languages) if self.per_slot else max(slot for _, slot in places) + 1
            encoded = self.encoder([text for index in chunk for text in texts[index]])
            rows, slots = torch.tensor(places, device=device_of(self)).T
            yield (
                chunk,
                paths[chunk[0]],
                gather_sources(encoded, rows, slots, (len(chunk), n_slots)),
            )

    def _scorer(self, language: int, memory: Memory) -> Callable[[Tensor, Tensor], Tensor]:
        output = self.output.of(language)
        return lambda states, owners: output(
            states, attend(memory, states, owners, per_slot=self.per_slot)
        )

    def _steps_of(self, form: str) -> Steps:
        if form not in self._steps:
            self._steps[form] = tree_to_steps(read_form(self.notation, form), self.symbol_index)
        return self._steps[form]

    def loss(self, batch: Sequence[Item]) -> Tensor:
        readings = self._readings([item.sources for item in batch])
        device, losses, places = device_of(self), [], []
        for chunk, language, memory in self._encode([sources for _, sources in readings]):
            trees = [self._steps_of(batch[readings[index][0]].form) for index in chunk]
            owners = np.repeat(np.arange(len(trees)), [len(tree.wave) for tree in trees])
            wanted = np.concatenate([tree.wanted for tree in trees])
            states = self.decoder.of(language)(memory, trees)
            scores = self._scorer(language, memory)(states, torch.from_numpy(owners).to(device))
            losses.append(
                nn.functional.cross_entropy(
                    scores,
                    torch.from_numpy(wanted).to(device),
                    reduction="none",
                    label_smoothing=self.design.label_smoothing,
                )
            )
            places += [tree.place for tree in trees]
        if not self.design.loss_per_step:
            return torch.cat(losses).sum() / len(readings)
        # The authors decode the n-th subtrees of a batch together, and average each step's rows.
        place = np.concatenate(places)
        return (torch.cat(losses) / torch.from_numpy(np.bincount(place)[place]).to(device)).sum()

    def predict(self, batch: Sequence[Sources]) -> list[list[Candidate]]:
        """Each question's candidates, best first: one, or for ranking one from each source."""
        readings = self._readings(batch)
        candidates: list[list[Candidate]] = [[] for _ in batch]
        for chunk, language, memory in self._encode([sources for _, sources in readings]):
            found = greedy_search(
                self.decoder.of(language),
                self._scorer(language, memory),
                State.initial(memory),
                symbols=self.symbols,
                most_waves=self.most_waves,
            )
            for index, candidate in zip(chunk, found, strict=True):
                candidates[readings[index][0]].append(candidate)
        return [sorted(found, key=lambda candidate: -candidate.log_prob) for found in candidates]

    def attention(self, questions: Sequence[Sources], tree: Node) -> dict[str, Attention]:
        """Nothing, if the form has a symbol that the decoder lacks."""
        if any(symbol_of(node) not in self.symbol_index for node in tree.walk()):
            return {}
        found, steps = {}, tree_to_steps(tree, self.symbol_index)
        for _, sources in self._readings(questions):
            ((_, language, memory),) = self._encode([sources])
            states = self.decoder.of(language)(memory, [steps])[steps_of_nodes(tree)]
            weights = weigh(memory, states[None], per_slot=self.per_slot)[0].transpose(0, 1)
            weights = weights.reshape(len(states), *memory.present.shape[1:])
            for rank, (lang, text) in enumerate(sources.items()):
                slot = self.language_index[lang] if self.per_slot else rank
                placed = self.encoder.placed_words(text)
                own = weights[:, slot, [position for position, _ in placed]]
                found[lang] = Attention([word for _, word in placed], own.tolist())
        return found
