"""The layers of `ConvAttentionTagger`.

Each maps [batch, nodes, width] states and a [batch, nodes, 1] mask, which is 0.0 in padding, to
what is added to the states.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ...nn.layers import Linear


class GatedConvolution(nn.Module):
    """A convolution of each channel by itself, which a gate scales, between two projections."""

    WINDOW = 5

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = Linear(width, 2 * width)
        self.taps = nn.Parameter(torch.randn(self.WINDOW, width) * self.WINDOW**-0.5)
        self.output = Linear(width, width)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        gates, values = self.project(states).chunk(2, dim=2)
        values = nn.functional.pad(values * present, (0, 0, self.WINDOW // 2, self.WINDOW // 2))
        mixed = _WeightedWindows.apply(values, self.taps.to(values.dtype))
        return self.output(nn.functional.silu(gates) * mixed)


class _WeightedWindows(torch.autograd.Function):
    """Sums windows of [batch, nodes + window - 1, width] values, weighted by [window, width] taps.

    Autograd would fill a whole tensor with zeros for each tap.
    """

    @staticmethod
    def forward(ctx: Any, values: Tensor, taps: Tensor) -> Tensor:
        ctx.save_for_backward(values, taps)
        nodes = values.shape[1] - len(taps) + 1
        total = values[:, :nodes] * taps[0]
        for shift in range(1, len(taps)):
            total.addcmul_(values[:, shift : shift + nodes], taps[shift])
        return total

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        (gradient,), (values, taps) = gradients, ctx.saved_tensors
        for_values, for_taps = torch.zeros_like(values), []
        for shift, tap in enumerate(taps):
            window = slice(shift, shift + gradient.shape[1])
            for_values[:, window].addcmul_(gradient, tap)
            for_taps.append((gradient * values[:, window]).sum((0, 1)))
        return for_values, torch.stack(for_taps)


class RelativeAttention(nn.Module):
    """Self-attention in which each head has a score for how far a word is, and on which side."""

    HEADS = 4
    REACH = 16  # Words that are further away share one score for each side.
    GAIN = 4.0  # Lets the scores for distance move faster than other weights.

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_width = max(1, 3 * width // (4 * self.HEADS))
        self.project = Linear(width, 3 * self.HEADS * self.head_width)
        self.output = Linear(self.HEADS * self.head_width, width)
        # The heads start by looking near or far, to the right or the left.
        offsets = torch.arange(-self.REACH, self.REACH + 1)
        slopes, sides = torch.tensor([[0.5, 0.5, 0.1, 0.1], [1, -1, 1, -1]])[..., None]
        scores = -slopes * offsets.abs() - 3 * (offsets * sides <= 0)
        self.distances = nn.Parameter(scores / self.GAIN)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        queries, keys, values = (
            self.project(states).unflatten(2, (3, self.HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        nodes = torch.arange(states.shape[1], device=states.device)
        offsets = (nodes - nodes[:, None]).clamp(-self.REACH, self.REACH) + self.REACH
        by_distance = self.GAIN * self.distances.index_select(1, offsets.flatten()).unflatten(
            1, offsets.shape
        )
        scores = (
            (queries * self.head_width**-0.5) @ keys.mT + by_distance + present.log().mT[:, None]
        )
        return self.output((scores.softmax(3) @ values).transpose(1, 2).flatten(2))
