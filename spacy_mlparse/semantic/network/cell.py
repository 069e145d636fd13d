from typing import Any

import torch
from torch import Tensor, nn


class _WeightGradient(torch.autograd.Function):
    """Passes the projected inputs through, and gives the recurrent matrix its gradient.

    Autograd would build a whole matrix at every step and add them up, which takes longer than
    all else in training. The inputs' gradient is also that of the gates, so one product does it.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, weight: Tensor, history: list[Tensor]) -> Tensor:
        ctx.history = history
        return projected.view_as(projected)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (gradient,) = gradients
        return gradient, gradient.T @ torch.cat(ctx.history).to(gradient.dtype), None


class LSTMCell(nn.Module):
    """An LSTM cell with dropout on its tanh candidate alone, which `nn.LSTM` cannot express."""

    def __init__(self, *, n_in: int, n_recurrent: int, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(n_in, 4 * width)
        self.recur = nn.Linear(n_recurrent, 4 * width, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.width = width


class Recurrence:
    """A cell's run over [rows, n_in] inputs, of which each step takes the next `sizes[step]`."""

    def __init__(self, lstm: LSTMCell, inputs: Tensor, sizes: list[int]) -> None:
        self.lstm = lstm
        self.history: list[Tensor] = []
        self.weight = lstm.recur.weight.detach().T
        projected = _WeightGradient.apply(lstm.project(inputs), lstm.recur.weight, self.history)
        self.inputs = iter(projected.split(sizes))

    def step(self, recurrent: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """The next hidden and cell states, each [rows, width]."""
        self.history.append(recurrent.detach())
        sums = torch.addmm(next(self.inputs), recurrent, self.weight)
        gates, candidate = sums.split([3 * self.lstm.width, self.lstm.width], dim=1)
        admit, keep, emit = gates.sigmoid().chunk(3, dim=1)
        cell = keep * cell + admit * self.lstm.dropout(candidate.tanh())
        return emit * cell.tanh(), cell
