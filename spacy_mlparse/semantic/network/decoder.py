"""The tree decoder's recurrence, with parent feeding (equation 2), run a wave at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.layers import QuickDropout
from ..steps import START_SUBTREE, Steps
from .attention import Memory
from .cell import LSTMCell, Recurrence


class State(NamedTuple):
    """Each field is [rows, width]."""

    hidden: Tensor
    cell: Tensor
    parent: Tensor

    @classmethod
    def initial(cls, memory: Memory) -> "State":
        return cls(memory.hidden, memory.cell, memory.hidden)

    def select(self, rows: Tensor) -> "State":
        return State(*(field.index_select(0, rows) for field in self))


class TreeDecoder(nn.Module):
    def __init__(
        self,
        *,
        n_symbols: int,
        embed_width: int,
        width: int,
        embed_dropout: float,
        lstm_dropout: float,
    ) -> None:
        super().__init__()
        self.embed = nn.Embedding(n_symbols, embed_width)
        self.dropout = QuickDropout(embed_dropout)
        self.lstm = LSTMCell(
            n_in=embed_width, n_recurrent=2 * width, width=width, dropout=lstm_dropout
        )

    def _read(self, given: Tensor, wave_sizes: list[int]) -> Recurrence:
        return Recurrence(self.lstm, self.dropout(self.embed(given)), wave_sizes)

    def step(self, state: State, given: Tensor, run: Recurrence | None = None) -> State:
        """One wave, alone or as part of `run`. A subtree's parent is the state it starts from."""
        run = run or self._read(given, [len(given)])
        parent = torch.where((given == START_SUBTREE)[:, None], state.hidden, state.parent)
        hidden, cell = run.step(torch.cat([state.hidden, parent], dim=1), state.cell)
        return State(hidden, cell, parent)

    def forward(self, memory: Memory, trees: Sequence[Steps]) -> Tensor:
        """The hidden states of all steps of the gold `trees`, one tree after another."""
        steps = Steps(*map(np.concatenate, zip(*trees, strict=True)))
        sizes = np.array([len(tree.wave) for tree in trees])
        owners = np.repeat(np.arange(len(trees)), sizes)
        order = np.argsort(steps.wave, kind="stable")
        sorted_position = np.argsort(order)
        wave_sizes = np.bincount(steps.wave)
        row_in_wave = sorted_position - (wave_sizes.cumsum() - wave_sizes)[steps.wave]
        previous = steps.previous + (sizes.cumsum() - sizes)[owners]
        sources = np.where(steps.wave == 0, owners, row_in_wave[previous])

        columns = np.stack([sources[order], steps.given[order], sorted_position])
        rows, given, original = torch.from_numpy(columns).to(memory.hidden.device)
        run = self._read(given, wave_sizes.tolist())
        waves = (column.split(wave_sizes.tolist()) for column in (rows, given))
        state, hidden = State.initial(memory), []
        for wave_rows, wave_given in zip(*waves, strict=True):
            state = self.step(state.select(wave_rows), wave_given, run)
            hidden.append(state.hidden)
        return torch.cat(hidden).index_select(0, original)
