"""The layers of `ConvAttentionTagger`.

Each maps [batch, nodes, width] states, [batch] lengths and a [batch, nodes, 1] mask, which is 0.0
in padding, to what is added to the states.
"""

import torch
from torch import Tensor, nn

from .int8 import attend
from .layers import Linear, MeasuredLinear


class GatedConvolution(nn.Module):
    """A convolution of each channel by itself, which a gate scales, between two projections."""

    WINDOW = 5

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = Linear(width, 2 * width)
        self.taps = nn.Parameter(torch.randn(self.WINDOW, width) * self.WINDOW**-0.5)
        self.output = MeasuredLinear(width, width)

    def forward(self, states: Tensor, lengths: Tensor, present: Tensor) -> Tensor:
        gates, values = self.project.in_parts(states, [self.output.in_features] * 2)
        # As one image with a row for each sentence, it gets the kernels for channels that are last.
        image, kernel = (values * present)[None].permute(0, 3, 1, 2), self.taps.t()[:, None, None]
        padding, groups = (0, self.WINDOW // 2), self.output.in_features
        mixed = nn.functional.conv2d(image, kernel, padding=padding, groups=groups)
        return self.output(nn.functional.silu(gates) * mixed.permute(0, 2, 3, 1).squeeze(0))


class RelativeAttention(nn.Module):
    """Self-attention in which each head has a score for how far a word is, and on which side."""

    HEADS = 4
    REACH = 16  # Words that are further away share one score for each side.
    GAIN = 4.0  # Lets the scores for distance move faster than other weights.

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_width = max(1, 3 * width // (4 * self.HEADS))
        self.project = Linear(width, 3 * self.HEADS * self.head_width)
        self.output = MeasuredLinear(self.HEADS * self.head_width, width)
        # The heads start by looking near or far, to the right or the left.
        offsets = torch.arange(-self.REACH, self.REACH + 1)
        slopes, sides = torch.tensor([[0.5, 0.5, 0.1, 0.1], [1, -1, 1, -1]])[..., None]
        scores = -slopes * offsets.abs() - 3 * (offsets * sides <= 0)
        self.distances = nn.Parameter(scores / self.GAIN)

    def forward(self, states: Tensor, lengths: Tensor, present: Tensor) -> Tensor:
        queries, keys, values = self.project.in_parts(states, [self.output.in_features] * 3)
        offsets = pair_offsets(states).clamp(-self.REACH, self.REACH) + self.REACH
        bias = nn.functional.embedding(offsets, self.GAIN * self.distances.t()).permute(2, 0, 1)
        return self.output(attend(queries, keys, values, lengths, bias[None], heads=self.HEADS))


def pair_offsets(states: Tensor) -> Tensor:
    """Map [batch, nodes, width] to [nodes, nodes], with j - i at [i, j]."""
    nodes = torch.arange(states.shape[1], device=states.device)
    return nodes - nodes[:, None]
