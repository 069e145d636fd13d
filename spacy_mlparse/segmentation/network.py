"""Dilated convolutions over character n-grams, in plain PyTorch."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..language.branches import find_donor
from ..nn.int8 import Int8Linear, measured_layers, normalized_bound
from ..nn.layers import Linear, MeasuredLinear, table_rows
from ..nn.network import Network, PerLanguage, Steps
from ..nn.tensors import copy_leading
from .characters import LONGEST_NGRAM, Kind
from .features import COLUMNS, LENGTH_ROWS, Batch, Stream, blocks_of
from .inventory import Inventory
from .lexicon import LONGEST_WORD
from .targets import Start

# The states have no bound of their own. So for int8 they are measured on this many random
# characters, and may be this much larger than the largest seen there before they are clipped.
CHARACTERS_MEASURED = 1000
HEADROOM = 1.25


def _with_classes(lengths: Tensor) -> Tensor:
    """Add the rows that a table of lengths lacks for classes. They start as that for no length."""
    return torch.cat([lengths, lengths[:1].expand(LENGTH_ROWS - len(lengths), -1)])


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
        inventory: Any,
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
        self.treebanks = None
        if treebanks := inventory.get("treebanks"):
            self.treebanks = nn.Parameter(torch.zeros(1 + len(treebanks), ngram_width))
        self.kinds = nn.Parameter(0.3 * torch.randn(Kind.COUNT, ngram_width))
        self.lengths = nn.Parameter(0.3 * torch.randn(LONGEST_WORD + 1, ngram_width))
        if "word_classes" in inventory:
            self.lengths = nn.Parameter(_with_classes(self.lengths.data))
        self.project = Linear(COLUMNS * ngram_width, width)
        self.layers = nn.ModuleList(MeasuredLinear(3 * width, width) for _ in dilations)
        self.normalize = nn.LayerNorm(width)
        self.output = Linear(width, Start.COUNT + 1)
        self.dilations = dilations
        self.reach = sum(dilations)
        self.ngram_dropout = ngram_dropout
        self.dropout = dropout

    @torch.no_grad()
    def measure(self) -> None:
        """Set the layers' bounds, unless the weights have not changed since they were set."""
        layers: Any = self.layers
        if not layers[0].bound:
            tables = (
                [self.ngrams] * LONGEST_NGRAM + [self.lengths] * 2 + [self.kinds, self.languages]
            )
            shape = CHARACTERS_MEASURED + 2 * self.reach, COLUMNS
            sample = np.random.RandomState(0).randint(
                list(map(len, tables)), size=shape, dtype=np.int64
            )
            inputs = self.states(torch.from_numpy(sample).to(self.ngrams.device))
            for layer, seen in zip(layers, inputs, strict=False):
                # Rounding makes a bound the same on processors whose last digits differ.
                layer.bound.fill_(float(f"{HEADROOM * seen.abs().max().item() + 1e-6:.2g}"))

    def int8_layers(self) -> Iterator[tuple[nn.Module, nn.Module]]:
        self.measure()
        tables = self.ngrams, self.lengths, self.kinds, self.languages
        yield self.project, Int8Linear(self.project, max(t.abs().max().item() for t in tables))
        yield from measured_layers(self)
        yield self.output, Int8Linear(self.output, normalized_bound(self.normalize))

    def forward(self, stream: Tensor) -> Tensor:
        *_, states = self.states(stream)
        return self.output(self.normalize(states)).float()

    def _sources(self, numbers: Tensor) -> Tensor:
        """Return the vectors of languages, to which training adds those of treebanks."""
        embed, size = partial(nn.functional.embedding, padding_idx=0), self.languages.shape[0]
        if self.treebanks is None or not self.training:
            return embed(numbers, self.project.prepare(self.languages))
        return embed(numbers % size, self.languages) + embed(numbers // size, self.treebanks)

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
        embed, prepare = nn.functional.embedding, self.project.prepare
        parts = (
            table_rows(prepare(self.ngrams), ngrams).flatten(1),
            embed(stream[:, LONGEST_NGRAM:-2], prepare(self.lengths)).flatten(1),
            embed(stream[:, -2], prepare(self.kinds)),
            self._sources(stream[:, -1]),
        )
        layers: Any = self.layers
        states = self.project(torch.cat(parts, dim=1))
        for layer, step in zip(layers, self.dilations, strict=True):
            yield states
            inputs, middle = layer.prepare(states), states[step:-step]
            # Each slice costs training a whole tensor of gradients.
            centre = middle if self.training else inputs[step:-step]
            taps = inputs[: -2 * step], centre, inputs[2 * step :]
            found = layer(torch.cat(taps, 1)).relu()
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

    @torch.no_grad()
    def inherit(self, earlier: "SegmenterNetwork") -> None:
        donor = find_donor(self.scorer.routes, earlier.scorer.routes)
        for copy, source in self.scorer.pair_with(earlier.scorer, donor):
            source.measure()  # The larger tables would give a frozen branch other bounds.
            copy_leading(copy, {**source.state_dict(), "lengths": _with_classes(source.lengths)})

    def steps(self) -> Steps:
        return {"score": {"columns": torch.zeros(2 * self.scorer.of(0).reach + 2, COLUMNS).long()}}

    def int8_layers(self) -> Iterator[tuple[nn.Module, nn.Module]]:
        copies: Any = self.scorer.copies
        return (pair for copy in copies for pair in copy.int8_layers())

    def score(self, language: int, columns: Tensor) -> Tensor:
        """Return the result of the convolutions that serve `language`."""
        return self.scorer.of(language)(columns)

    def forward(self, stream: Stream) -> Tensor:
        """Return [characters, 5] scores: of each `Start`, then of a contraction."""
        scorer = self.scorer.of(stream.language)
        scores = torch.cat([scorer(block) for block in blocks_of(stream.columns, scorer.reach)])
        return scores.index_select(0, stream.places)

    def loss(self, batch: Batch) -> Tensor:
        """Return the loss for each token."""
        scores = torch.cat([self(stream) for stream in batch.streams])
        has_flag = batch.contracted != Start.UNKNOWN
        log_probs = scores[:, :-1].log_softmax(1)
        total = nn.functional.nll_loss(
            log_probs, batch.starts, ignore_index=Start.UNKNOWN, reduction="sum"
        )
        # Raw text has only this term, and it gives a treebank's few sentence ends more weight.
        goes_on = log_probs[:, : Start.SENTENCE].logsumexp(1)
        is_start = batch.starts == Start.SENTENCE
        total = total - torch.where(is_start, log_probs[:, Start.SENTENCE], goes_on).sum()
        total = total + nn.functional.binary_cross_entropy_with_logits(
            scores[:, -1], batch.contracted.float(), has_flag.float(), reduction="sum"
        )
        return total / (batch.starts >= Start.TOKEN).sum()
