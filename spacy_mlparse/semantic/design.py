"""The settings of `spacy_mlparse.SemanticParser.v1`; docs/semantic.md explains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import nn

PARTS = ("decoder", "output")
COMBINATIONS = ("ranking", "word", "sentence")


class EncoderDesign(NamedTuple):
    """An encoder of n-grams, of which each decoder has its own kind."""

    embed_width: int
    width: int
    word_dropout: float
    dropout: float
    depth: int


@dataclass(frozen=True, kw_only=True)
class Design:
    encoder: EncoderDesign | Callable[..., nn.Module] | None  # None beside a pretrained one.
    combine: str
    shared: Sequence[str]
    embed_width: int
    width: int
    dropout: float
    lstm_dropout: float
    label_smoothing: float
    loss_per_step: bool
    init_range: float | None

    def initialize(self, network: nn.Module) -> None:
        if self.init_range is not None:
            for parameter in network.parameters():
                nn.init.uniform_(parameter, -self.init_range, self.init_range)
