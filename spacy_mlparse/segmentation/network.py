"""Dilated convolutions over character n-grams, in plain PyTorch."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..language.branches import find_donor, pair_copies
from ..language.network import Network, PerLanguage
from ..nn.layers import Linear
from ..nn.tensors import copy_leading
from .characters import LONGEST_NGRAM, Kind
from .features import COLUMNS, Batch, Featurizer, Stream
from .inventory import Inventory
from .lexicon import LONGEST_WORD
from .targets import Start

CHARACTERS_AT_ONCE = 1024


def blocks_of(columns: Any, reach: int) -> list[Any]:
    """Cut a stream's columns into blocks that overlap by what a character sees to both sides."""
    starts = range(0, len(columns) - 2 * reach, CHARACTERS_AT_ONCE)
    return [columns[start : start + CHARACTERS_AT_ONCE + 2 * reach] for start in starts]


class Convolutions(nn.Module):
    """Maps [characters, COLUMNS] to the scores of each `Start` and of a contraction.

    The result lacks `reach` characters at each end.

    Args:
        ngram_width: The width of each column's vector.
        dilations: For each layer, how far apart its three inputs are.
        ngram_dropout: The chance that training hides an n-gram of a script without case.
    """

    def __init__(
        self,
        inventory: Inventory,
        *,
        ngram_width: int,
        width: int,
        dilations: Sequence[int],
        ngram_dropout: float,
        dropout: float,
    ) -> None:
        super().__init__()
        # Row 0, for what is unknown, stays zero. So a row that is added later changes nothing.
        self.ngrams = nn.Parameter(torch.zeros(1 + len(inventory["ngrams"]), ngram_width))
        self.languages = nn.Parameter(torch.zeros(1 + len(inventory["languages"]), ngram_width))
        self.kinds = nn.Parameter(0.3 * torch.randn(len(Kind), ngram_width))
        self.lengths = nn.Parameter(0.3 * torch.randn(LONGEST_WORD + 1, ngram_width))
        self.project = Linear(COLUMNS * ngram_width, width)
        self.layers = nn.ModuleList(Linear(3 * width, width) for _ in dilations)
        self.normalize = nn.LayerNorm(width)
        self.output = Linear(width, len(Start) + 1)
        self.dilations = dilations
        self.reach = sum(dilations)
        self.ngram_dropout = ngram_dropout
        self.dropout = dropout

    def forward(self, stream: Tensor) -> Tensor:
        *_, states = self.states(stream)
        return self.output(self.normalize(states)).float()

    def states(self, stream: Tensor) -> Iterator[Tensor]:
        """Yield the [characters, width] input of each layer, and then the last one's output."""
        ngrams = stream[:, :LONGEST_NGRAM]
        if self.training:
            rates = torch.full((LONGEST_NGRAM,), self.ngram_dropout, device=stream.device)
            rates[0] /= 5  # A character itself is seldom unknown.
            # Other scripts have no known words to fall back on.
            is_uncased = (stream[:, -2:-1] == Kind.UNCASED) | (stream[:, -2:-1] == Kind.MARK)
            rates = torch.where(is_uncased, rates, rates / 2)
            ngrams = ngrams * (torch.rand(ngrams.shape, device=stream.device) >= rates)
        embed = nn.functional.embedding
        parts = (
            embed(ngrams, self.ngrams, padding_idx=0).flatten(1),
            embed(stream[:, LONGEST_NGRAM:-2], self.lengths).flatten(1),
            embed(stream[:, -2], self.kinds),
            embed(stream[:, -1], self.languages, padding_idx=0),
        )
        states = self.project(torch.cat(parts, dim=1))
        for layer, step in zip(self.layers, self.dilations, strict=True):
            yield states
            middle = states[step:-step]
            found = layer(torch.cat([states[: -2 * step], middle, states[2 * step :]], 1)).relu()
            if self.training:  # One mask for all characters costs next to nothing.
                found = found * nn.functional.dropout(torch.ones_like(found[0]), self.dropout)
            states = middle + found
        yield states


class SegmenterNetwork(Network):
    """The convolutions, with a copy for each branch. `settings` are theirs."""

    def __init__(self, inventory: Inventory, **settings: Any) -> None:
        super().__init__(inventory)
        self.scorer = PerLanguage(
            lambda: Convolutions(inventory, **settings),
            n_languages=len(self.languages),
            shared=True,
            branches=inventory["branches"],
        )
        self.featurizer = Featurizer(inventory, self.scorer.of(0).reach)

    def inherit(self, earlier: "SegmenterNetwork") -> None:
        copy_leading(self.detector, earlier.detector.state_dict())
        donor = find_donor(self.scorer.routes, earlier.scorer.routes)
        for copy, source in pair_copies(self.scorer, earlier.scorer, donor):
            copy_leading(copy, source.state_dict())

    def forward(self, stream: Stream) -> Tensor:
        """Return [characters, 5] scores: of each `Start`, then of a contraction."""
        scorer = self.scorer.of(stream.language)
        scores = torch.cat([scorer(block) for block in blocks_of(stream.columns, scorer.reach)])
        return scores.index_select(0, stream.places)

    def loss(self, batch: Batch) -> Tensor:
        """Return the loss for each token."""
        scores = torch.cat([self(stream) for stream in batch.streams])
        begins_token = batch.starts >= Start.TOKEN
        total = nn.functional.cross_entropy(scores[:, :-1], batch.starts, reduction="sum")
        total = total + nn.functional.binary_cross_entropy_with_logits(
            scores[:, -1], batch.contracted.float(), begins_token.float(), reduction="sum"
        )
        return total / begins_token.sum()
