"""A contextual encoder of convolutions and self-attention, which both parsers use."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .blocks import GatedConvolution, RelativeAttention
from .int8 import Int8Linear, normalized_bound
from .layers import Linear
from .tensors import length_mask


class SentenceDropout(nn.Dropout):
    """Dropout with one mask for all the words of a sentence."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        return input * super().forward(input.new_ones(len(input), 1, input.shape[2]))


class ConvAttentionTagger(nn.Module):
    """Gated convolutions and self-attention, with residuals and layer normalisation.

    Attention is in every second layer from the third, and in the last. No layer is recurrent, so
    even a single sentence is a few matrix products.

    Args:
        depth: The number of layers.
        word_dropout: The chance that training hides a word's whole vector.
        dropout: That on each layer's input, with one mask for a sentence.
    """

    def __init__(
        self, n_in: int, *, width: int, depth: int, word_dropout: float, dropout: float
    ) -> None:
        super().__init__()
        if min(width, depth) < 1:
            raise ValueError("the tagger's `width` and `depth` must be at least 1.")
        self.project = None if n_in == width else Linear(n_in, width)
        attends = (n == depth or (n > 1 and n % 2) for n in range(1, depth + 1))
        self.layers = nn.ModuleList(
            RelativeAttention(width) if has_attention else GatedConvolution(width)
            for has_attention in attends
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        self.word_dropout = word_dropout
        self.dropout = SentenceDropout(dropout)
        self.width = width

    def int8_layers(self, bound: float) -> Iterator[tuple[nn.Module, nn.Module]]:
        """Yield the layers that read normalised states, or the words, which have this `bound`."""
        layers: Any = self.layers
        norms: Any = self.norms
        first = self.project or layers[0].project
        yield first, Int8Linear(first, bound)
        for layer, norm in zip(layers[1:], norms, strict=False):
            yield layer.project, Int8Linear(layer.project, normalized_bound(norm))

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        states = words if self.project is None else self.project(words)
        present = length_mask(lengths, states.shape[1])[..., None].to(states.dtype)
        if self.training:
            states = states * (torch.rand_like(present) >= self.word_dropout)
        outputs = []
        for layer, norm in zip(self.layers, self.norms, strict=True):
            states = norm(states + layer(self.dropout(states), lengths, present))
            outputs.append(states)
        return outputs
