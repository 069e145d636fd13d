"""The LSTM cell of the paper's encoders and decoder."""

import torch
from torch import Tensor, nn

from ....nn.layers import QuickDropout
from ....nn.recurrent import WeightGradient


class LSTMCell(nn.Module):
    """An LSTM cell with dropout on its tanh candidate alone, which `nn.LSTM` cannot express."""

    def __init__(self, *, n_in: int, n_recurrent: int, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(n_in, 4 * width)
        self.recur = nn.Linear(n_recurrent, 4 * width, bias=False)
        self.dropout = QuickDropout(dropout)
        self.width = width


class Recurrence:
    """One run of a cell over several steps, whose inputs are all projected at once.

    Args:
        lstm: The cell.
        inputs: [all rows, n_in] the inputs of one step after another.
        sizes: The number of rows in each step.
    """

    def __init__(self, lstm: LSTMCell, inputs: Tensor, sizes: list[int]) -> None:
        self.lstm = lstm
        self.history: list[Tensor] = []
        self.weight = lstm.recur.weight.detach().T
        projected = WeightGradient.apply(lstm.project(inputs), lstm.recur.weight, self.history)
        self.inputs = iter(projected.split(sizes))

    def step(self, recurrent: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """Take the next step's inputs.

        Args:
            recurrent: [rows, n_recurrent] the recurrent input.
            cell: [rows, width] the cell state.

        Returns:
            The new hidden and cell states, each [rows, width].
        """
        self.history.append(recurrent.detach())
        sums = torch.addmm(next(self.inputs), recurrent, self.weight)
        gates, candidate = sums.split([3 * self.lstm.width, self.lstm.width], dim=1)
        input_gate, forget_gate, output_gate = gates.sigmoid().chunk(3, dim=1)
        cell = forget_gate * cell + input_gate * self.lstm.dropout(candidate.tanh())
        return output_gate * cell.tanh(), cell
