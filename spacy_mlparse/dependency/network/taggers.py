"""Contextual encoders over a sentence's word vectors, which the paper calls taggers.

A tagger maps [batch, nodes, n_in] vectors and [batch] lengths to one [batch, nodes, width] tensor
for each of its layers.
"""

from collections.abc import Iterator
from typing import cast

import torch
from torch import Tensor, nn

from ...nn.layers import BiLSTM
from ...nn.tensors import length_mask


class BiLSTMTagger(nn.Module):
    """LSTM layers with residuals and layer normalisation. `width` spans both directions.

    The layers have no biases, so zero input keeps a zero state. The leftward pass can therefore
    start in the padding, and one fused kernel runs both directions with no packing or reversing.

    Args:
        depth: The number of layers.
        word_dropout: The chance that training hides a word's whole vector.
        dropout: That on each layer's input, with one mask for a sentence.
    """

    # An LSTM's states start far smaller than the normalised ones that they are added to.
    GAIN = 2.5

    def __init__(
        self, n_in: int, *, width: int, depth: int, word_dropout: float, dropout: float
    ) -> None:
        super().__init__()
        self.width = width // 2 * 2
        sizes = [n_in] + [self.width] * (depth - 1)
        self.layers = nn.ModuleList(BiLSTM(size, width // 2) for size in sizes)
        self.norms = nn.ModuleList(nn.LayerNorm(self.width) for _ in sizes)
        self.word_dropout = word_dropout
        self.dropout = nn.Dropout(dropout)

    def int8_layers(self, bound: float) -> Iterator[tuple[nn.Module, nn.Module]]:
        yield from ()  # The runtime's int8 LSTM takes its scales from the whole batch.

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        states = words.transpose(0, 1).contiguous()  # The kernel wants time first.
        present = length_mask(lengths, states.shape[0]).t()[..., None].to(states.dtype)
        if self.training:
            states = states * (torch.rand_like(present) >= self.word_dropout)
        outputs = []
        for layer, norm in zip(self.layers, self.norms, strict=True):
            inputs = states * present
            if self.training:
                inputs = inputs * self.dropout(torch.ones_like(inputs[0]))
            found = cast(BiLSTM, layer).states(inputs)
            has_residual = layer.input_size == self.width
            states = norm(states.add(found, alpha=self.GAIN) if has_residual else found)
            outputs.append(states.transpose(0, 1))
        return outputs
