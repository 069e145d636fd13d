"""Taggers, in the paper's sense: they put each word's vector in the context of its sentence.

A tagger maps [batch, words, n_in] to one [batch, words, width] tensor for each of its layers.
"""

import torch
from torch import Tensor, nn

from ...core.recurrent import GRU, Bidirectional


class SentenceDropout(nn.Dropout):
    """Dropout with one mask for all the words of a sentence."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * super().forward(input.new_ones(len(input), 1, input.shape[2]))


class BiGRUTagger(nn.Module):
    """The paper's tagger: GRU layers whose two directions are added."""

    def __init__(
        self, n_in: int, *, width: int, depth: int, input_dropout: float, dropout: float
    ) -> None:
        super().__init__()
        sizes = [n_in] + [width] * (depth - 1)
        self.layers = nn.ModuleList(Bidirectional(GRU, n_in=n, width=width) for n in sizes)
        self.input_dropout = nn.Dropout(input_dropout)
        self.dropout = nn.Dropout(dropout)
        self.width = width

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        outputs: list[Tensor] = []
        for layer in self.layers:
            inputs = self.dropout(outputs[-1]) if outputs else self.input_dropout(words)
            rightward, leftward = layer(inputs, lengths)
            outputs.append(rightward + leftward)
        return outputs


class BiLSTMTagger(nn.Module):
    """LSTM layers with residuals and layer normalisation. `width` spans both directions."""

    def __init__(
        self, n_in: int, *, width: int, depth: int, word_dropout: float, dropout: float
    ) -> None:
        super().__init__()
        self.width = width // 2 * 2
        sizes = [n_in] + [self.width] * (depth - 1)
        self.layers = nn.ModuleList(Bidirectional(nn.LSTM, n_in=n, width=width // 2) for n in sizes)
        self.norms = nn.ModuleList(nn.LayerNorm(self.width) for _ in sizes)
        self.word_dropout = word_dropout
        self.dropout = SentenceDropout(dropout)

    def forward(self, words: Tensor, lengths: Tensor) -> list[Tensor]:
        if self.training:
            words = words * (torch.rand_like(words[..., :1]) >= self.word_dropout)
        outputs: list[Tensor] = []
        for layer, norm in zip(self.layers, self.norms, strict=True):
            states = torch.cat(layer(self.dropout(outputs[-1] if outputs else words), lengths), -1)
            outputs.append(norm(outputs[-1] + states if outputs else states))
        return outputs
