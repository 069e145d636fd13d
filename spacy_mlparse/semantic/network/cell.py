import torch
from torch import Tensor, nn


class LSTMCell(nn.Module):
    """An LSTM cell with dropout on its tanh candidate alone, which `nn.LSTM` cannot express.

    `project` can be applied to the inputs of all steps at once, before the loop over them.
    """

    def __init__(self, *, n_in: int, n_recurrent: int, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(n_in, 4 * width)
        self.recur = nn.Linear(n_recurrent, 4 * width, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.width = width

    def forward(self, projected: Tensor, recurrent: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """The next hidden and cell states, each [rows, width]."""
        sums = torch.addmm(projected, recurrent, self.recur.weight.T)
        gates, candidate = sums.split([3 * self.width, self.width], dim=1)
        admit, keep, emit = gates.sigmoid().chunk(3, dim=1)
        cell = keep * cell + admit * self.dropout(candidate.tanh())
        return emit * cell.tanh(), cell
