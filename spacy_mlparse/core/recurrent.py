"""A bidirectional recurrent layer for padded batches."""

import torch
from torch import Tensor, nn


class Bidirectional(nn.Module):
    """Two one-way layers, the second reading each row reversed within its own length.

    Padding never reaches a real position, as with packed sequences, but on a CPU only padded
    input gets oneDNN's fused kernels.
    """

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], *, n_in: int, width: int) -> None:
        super().__init__()
        self.rightward = cell(n_in, width, batch_first=True)
        self.leftward = cell(n_in, width, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, time, n_in] to each direction's states, [batch, time, width]."""
        batch, time, _ = inputs.shape
        steps = torch.arange(time, device=inputs.device)
        mirror = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        mirror = (mirror + time * torch.arange(batch, device=inputs.device)[:, None]).flatten()

        def reverse(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, mirror).unflatten(0, (batch, time))

        return self.rightward(inputs)[0], reverse(self.leftward(reverse(inputs))[0])
