"""From questions to the states that the decoder attends to and points at."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.layers import BiLSTM, Linear, QuickDropout
from ...nn.tensors import device_of, length_mask, pad
from ...util.inventories import look_up
from .domain import LONGEST_NAME, Domain, Reading
from .pieces import features_of

FIRST, INSIDE, LAST, SLOTS = range(4)


class Memory(NamedTuple):
    """Position 0 is the language's mark, and piece i is at position i + 1."""

    states: Tensor  # [texts, positions, width]
    absent: Tensor  # [texts, positions]
    marked: Tensor  # [texts, positions, longest name]: the known names, by start and length.
    summary: Tensor  # [texts, width]

    def select(self, rows: Tensor) -> "Memory":
        return Memory(*(field.index_select(0, rows) for field in self))


def _bags(embed: nn.EmbeddingBag, rows: Sequence[Sequence[tuple[int, ...]]]) -> Tensor:
    """[rows, longest, width]: each bag's sum over the root of its size."""
    device = embed.weight.device
    distinct: dict[tuple[int, ...], int] = {(): 0}
    places = [[distinct.setdefault(bag, len(distinct)) for bag in row] for row in rows]
    flat = torch.tensor([n for bag in distinct for n in bag], dtype=torch.long, device=device)
    offsets = torch.tensor([0, *accumulate(map(len, distinct))], device=device)
    vectors = embed(flat, offsets[:-1]) * offsets.diff().clamp(min=1)[:, None] ** -0.5
    return nn.functional.embedding(pad(places, device), vectors)


class QuestionEncoder(nn.Module):
    """BiLSTMs over each piece's n-grams, or a pretrained encoder's vectors, and its marks."""

    def __init__(
        self,
        domain: Domain,
        languages: dict[str, int],
        *,
        context_width: int,
        embed_width: int,
        width: int,
        depth: int,
        n_out: int,
        word_dropout: float,
        dropout: float,
    ) -> None:
        super().__init__()
        self.domain, self.language_index = domain, languages
        self.words = nn.EmbeddingBag(len(domain.features), embed_width, mode="sum")
        self.marks = nn.EmbeddingBag(SLOTS + len(domain.slots), embed_width, mode="sum")
        self.languages = nn.Embedding(len(languages), embed_width)
        for table in (self.words, self.marks, self.languages):
            nn.init.normal_(table.weight, std=0.3)
        self.context = Linear(context_width, embed_width) if context_width else None
        n_states = width // 2 * 2
        self.layers: Any = nn.ModuleList(
            BiLSTM(n_states if layer else embed_width, width // 2) for layer in range(depth)
        )
        self.shortcut = Linear(embed_width, n_states, bias=False)
        self.norms = nn.ModuleList(nn.LayerNorm(n_states) for _ in range(depth))
        self.project = nn.Identity() if n_states == n_out else Linear(n_states, n_out)
        self.word_dropout = word_dropout
        self.dropout = QuickDropout(dropout)

    def _read_words(self, readings: Sequence[Reading]) -> Tensor:
        if self.context is not None:
            contexts = [reading.context for reading in readings if reading.context is not None]
            return self.context(nn.utils.rnn.pad_sequence(contexts, batch_first=True))
        index = self.domain.features
        rows = [
            [(), *(tuple([index[f] for f in own if f in index]) for own in features_of(r.keys))]
            for r in readings
        ]
        return _bags(self.words, rows)

    def _read_marks(self, readings: Sequence[Reading], n_positions: int) -> tuple[Tensor, Tensor]:
        marked = np.zeros((len(readings), n_positions, min(n_positions, LONGEST_NAME)), dtype=bool)
        rows = []
        for number, reading in enumerate(readings):
            row: list[tuple[int, ...]] = [()] * (len(reading.keys) + 1)
            for (start, end), entries in reading.marks.items():
                slots = [SLOTS + self.domain.slots[s] for entry in entries for s in entry.slots]
                for i in range(start, end):
                    ends = [FIRST] * (i == start) + [LAST] * (i == end - 1)
                    row[i + 1] = tuple(sorted({*row[i + 1], INSIDE, *ends, *slots}))
                marked[number, start + 1, end - start - 1 : end - start] = True
            rows.append(row)
        return _bags(self.marks, rows), torch.from_numpy(marked).to(device_of(self))

    def forward(self, readings: Sequence[Reading]) -> Memory:
        device = device_of(self)
        words = self._read_words(readings)
        if self.training:
            words = words * (torch.rand_like(words[..., :1]) >= self.word_dropout)
        marks, marked = self._read_marks(readings, words.shape[1])
        rows = [
            (look_up(self.language_index, r.lang, "language"), len(r.keys) + 1) for r in readings
        ]
        languages, lengths = torch.tensor(rows, device=device).T
        words = words + marks
        opening = words[:, :1] + self.languages(languages)[:, None]
        inputs = self.dropout(torch.cat([opening, words[:, 1:]], dim=1))
        absent = ~length_mask(lengths, inputs.shape[1])
        states = self.shortcut(inputs)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            # With no biases, an LSTM that reads zeros stays at rest, so padding changes nothing.
            read = layer.states(inputs.masked_fill(absent[:, :, None], 0).transpose(0, 1))
            states = norm(states + read.transpose(0, 1))
            inputs = self.dropout(states)
        states = self.project(inputs)
        summary = states.masked_fill(absent[:, :, None], 0).sum(1) / lengths[:, None]
        return Memory(states, absent, marked, summary)
