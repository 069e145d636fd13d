"""Layers that suit oneDNN, which does PyTorch's bfloat16 products on a CPU."""

import torch
from torch import Tensor, nn


def round_up(count: int) -> int:
    """The next of a few sizes, at most an eighth or 15 more."""
    step = max(16, 2 ** (count.bit_length() - 4))
    return -(-count // step) * step


class Linear(nn.Linear):
    """Rounds its number of rows up: oneDNN compiles, and keeps, a kernel for each new shape."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return nn.functional.linear(input, self.weight, self.bias)
        rows = input.flatten(0, -2)
        count = rows.shape[0]
        padded = torch.cat([rows, rows.new_zeros(round_up(count) - count, rows.shape[1])])
        return nn.functional.linear(padded, self.weight, self.bias)[:count].view(
            *input.shape[:-1], -1
        )

    def start_unlikely(self, new: list[int], known: list[int]) -> None:
        """Make the `new` outputs a little less than the mean of the `known`, so never the best."""
        self.weight[new] = self.weight[known].mean(0)
        self.bias[new] = self.bias[known].mean() - 1
