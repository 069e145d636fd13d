"""The tree decoder's recurrence, with parent feeding (equation 2), run a level at a time."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....nn.layers import QuickDropout
from ..features import TreeBatch
from ..steps import START_SUBTREE
from .attention import Memory
from .cell import LSTMCell, Recurrence


class State(NamedTuple):
    """The state of each open subtree. Each field is [rows, width]."""

    hidden: Tensor
    cell: Tensor
    parent: Tensor

    @classmethod
    def initial(cls, memory: Memory) -> "State":
        return cls(memory.hidden, memory.cell, memory.hidden)

    def select(self, rows: Tensor) -> "State":
        return State(*(field.index_select(0, rows) for field in self))


class TreeDecoder(nn.Module):
    """An LSTM that reads the last symbol, its own state, and the state of the subtree's parent."""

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

    def _read(self, symbols: Tensor, level_sizes: list[int]) -> Recurrence:
        return Recurrence(self.lstm, self.dropout(self.embed(symbols)), level_sizes)

    def step(self, state: State, symbols: Tensor, run: Recurrence | None = None) -> State:
        """Advance by one level. A subtree's parent state is the one that it starts from.

        Args:
            state: The states to continue.
            symbols: [rows] the symbols that were last written.
            run: In teacher forcing, the run that already holds every level's inputs.
        """
        run = run or self._read(symbols, [len(symbols)])
        parent = torch.where((symbols == START_SUBTREE)[:, None], state.hidden, state.parent)
        hidden, cell = run.step(torch.cat([state.hidden, parent], dim=1), state.cell)
        return State(hidden, cell, parent)

    def forward(self, memory: Memory, trees: TreeBatch) -> Tensor:
        """Run the decoder along gold trees, a level at a time.

        Args:
            memory: The encoded questions, one for each tree.
            trees: The steps of the gold trees.

        Returns:
            [steps, width] hidden states, one tree after another.
        """
        run = self._read(trees.inputs, trees.level_sizes)
        levels = (column.split(trees.level_sizes) for column in (trees.previous, trees.inputs))
        state, hidden = State.initial(memory), []
        for rows, symbols in zip(*levels, strict=True):
            state = self.step(state.select(rows), symbols, run)
            hidden.append(state.hidden)
        return torch.cat(hidden).index_select(0, trees.tree_order)
