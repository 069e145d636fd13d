"""A log-linear choice among a word's candidate lemmas, on hashed features."""

import torch
from torch import Tensor, nn

from ..language.network import Network
from .features import Batch, Choices, Featurizer
from .inventory import Inventory

# A lemma that was seen starts far ahead, so that a few updates already give a fair lemmatizer.
FIRST_TRUST = 3.0


class LemmatizerNetwork(Network):
    """One weight for each of `buckets` hashes, and two for a lemma that training has seen."""

    def __init__(self, inventory: Inventory, *, buckets: int, dropout: float) -> None:
        super().__init__(inventory)
        self.weights = nn.Parameter(torch.zeros(buckets))
        self.trust = nn.Parameter(torch.full((2,), FIRST_TRUST))
        self.dropout = dropout
        self.featurizer = Featurizer(inventory, buckets)

    def forward(self, choices: Choices) -> Tensor:
        """Return [words, most candidates] scores, with minus infinity past a word's last."""
        ids, is_present, is_attested, is_candidate = choices
        weights = self.weights.index_select(0, ids.flatten()).view_as(ids) * is_present
        scores = nn.functional.dropout(weights, self.dropout, self.training).sum(1)
        scores = scores + (is_attested * self.trust).sum(1)
        return scores.new_full(is_candidate.shape, -torch.inf).masked_scatter(is_candidate, scores)

    def loss(self, batch: Batch) -> Tensor:
        """Return the loss for each word."""
        scores = self(batch.choices)
        right = scores.masked_fill(~batch.is_right, -torch.inf)
        return (scores.logsumexp(1) - right.logsumexp(1)).mean()
