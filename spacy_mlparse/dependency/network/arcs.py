"""Scorers, which choose heads, and labellers, which name arcs.

A scorer maps [batch, nodes, n_in] to [batch, dependent, head] scores. A labeller maps the states
of dependents and of their heads, each [arcs, n_in], to [arcs, n_labels] scores.
"""

import torch
from torch import Tensor, nn

from .taggers import SentenceDropout


class AdditiveScorer(nn.Module):
    """The paper's scorer: v . tanh(A dependent + B head)."""

    # Pairs are expanded a block of dependents at a time, so a long sentence fits in memory.
    PAIRS_AT_ONCE = 2**15

    def __init__(self, n_in: int, *, width: int) -> None:
        super().__init__()
        self.dependent = nn.Linear(n_in, width)
        self.head = nn.Linear(n_in, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        heads = self.head(states)[:, None]
        rows = max(1, self.PAIRS_AT_ONCE // (states.shape[0] * states.shape[1]))
        blocks = self.dependent(states)[:, :, None].split(rows, dim=1)
        return torch.cat([self.score((block + heads).tanh()) for block in blocks], 1).squeeze(-1)


class BilinearScorer(nn.Module):
    """f(dependent) . U g(head), plus a learned bias for the signed distance between them."""

    def __init__(self, n_in: int, *, width: int, max_distance: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(
            SentenceDropout(dropout),
            nn.Linear(n_in, 2 * width),
            nn.GELU(),
            SentenceDropout(dropout),
        )
        self.bilinear = nn.Linear(width, width)
        # The last entry is for arcs from the root, which have no length.
        self.distance_bias = nn.Parameter(torch.zeros(2 * max_distance + 2))
        self.max_distance = max_distance
        self.scale = width**-0.5

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.project(states).chunk(2, dim=-1)
        scores = (self.bilinear(dependents) * self.scale) @ heads.transpose(1, 2)
        nodes = torch.arange(states.shape[1], device=states.device)
        distances = (nodes - nodes[:, None]).clamp(-self.max_distance, self.max_distance)
        distances[:, 0] = self.max_distance + 1
        bias = self.distance_bias.index_select(0, distances.flatten() + self.max_distance)
        return scores + bias.view_as(distances)


class MaxoutLabeller(nn.Module):
    """The paper's labeller: maxout units over A dependent + B head."""

    def __init__(
        self, n_in: int, n_labels: int, *, width: int, pieces: int, dropout: float
    ) -> None:
        super().__init__()
        self.dependent = nn.Linear(n_in, width * pieces)
        self.head = nn.Linear(n_in, width * pieces, bias=False)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, n_labels))
        self.pieces = pieces

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        hidden = self.dependent(dependents) + self.head(heads)
        return self.output(hidden.unflatten(1, (-1, self.pieces)).amax(2))


class ProductLabeller(nn.Module):
    """A linear layer over f(dependent), g(head) and their product."""

    def __init__(self, n_in: int, n_labels: int, *, width: int, dropout: float) -> None:
        super().__init__()
        self.dependent = nn.Sequential(nn.Linear(n_in, width), nn.GELU(), nn.Dropout(dropout))
        self.head = nn.Sequential(nn.Linear(n_in, width), nn.GELU(), nn.Dropout(dropout))
        self.output = nn.Linear(3 * width, n_labels)

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        dependents, heads = self.dependent(dependents), self.head(heads)
        return self.output(torch.cat([dependents, heads, dependents * heads], dim=1))
