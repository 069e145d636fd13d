"""Scorers, which choose heads, and labellers, which name arcs.

A scorer maps [batch, nodes, n_in] to [batch, dependent, head] scores. A labeller maps the states
of dependents and of their heads, each [arcs, n_in], to [arcs, n_labels] scores, last of all
through its `output` layer.
"""

import torch
from torch import Tensor, nn

from ...nn.blocks import pair_offsets
from ...nn.layers import Linear, MeasuredLinear, QuickDropout
from ...nn.tagger import SentenceDropout


def sums_between(ends: Tensor, passed: Tensor, is_rightward: Tensor) -> Tensor:
    """Return at [batch, i, j] the sum of `ends[i] . passed[k]` over the k between i and j.

    Args:
        ends, passed: [batch, nodes, width]
        is_rightward: [nodes, nodes], true where i < j. The result means nothing where i = j.
    """
    through = passed.cumsum(1)
    before = through - passed
    rightward = ends @ before.transpose(1, 2) - (ends * through).sum(2, keepdim=True)
    leftward = (ends * before).sum(2, keepdim=True) - ends @ through.transpose(1, 2)
    return torch.where(is_rightward, rightward, leftward)


class BilinearScorer(nn.Module):
    """f(dependent) . U g(head), plus each one's score for the distance and the words between them.

    The last two terms let a word want the nearest noun, say, without the tagger having to count.

    Args:
        width: That of f and g.
        max_distance: Longer arcs share one score for each direction.
    """

    BETWEEN_WIDTH = 16
    BETWEEN_SCALE = 0.05  # Many words' terms add up, so each starts small.

    def __init__(self, n_in: int, *, width: int, max_distance: int, dropout: float) -> None:
        super().__init__()
        self.sizes = [width] * 2 + [self.BETWEEN_WIDTH] * 4
        self.project = Linear(n_in, sum(self.sizes))
        self.dropout = SentenceDropout(dropout)
        # The last distance is for arcs from the root, which have no length.
        n_distances = 2 * max_distance + 2
        self.dependent = Linear(width, width + n_distances)
        self.head = Linear(width, n_distances)
        self.width = width
        self.max_distance = max_distance

    def forward(self, states: Tensor) -> Tensor:
        *hidden, dependent_ends, head_ends, for_dependent, for_head = self.project.in_parts(
            self.dropout(states), self.sizes
        )
        dependents, heads = (self.dropout(nn.functional.gelu(each)) for each in hidden)
        sizes = [self.width, self.head.out_features]
        queries, dependent_distances = self.dependent.in_parts(dependents, sizes)
        head_distances, offsets = self.head(heads), pair_offsets(states)
        is_word = offsets[:1] > 0
        distances = offsets.clamp(-self.max_distance, self.max_distance) + self.max_distance
        distances = torch.where(is_word, distances, 2 * self.max_distance + 1)
        with torch.autocast(states.device.type, enabled=False):
            scores = queries.float() @ heads.float().transpose(1, 2) * self.width**-0.5
            sides = (dependent_ends, for_dependent), (head_ends, for_head)
            between = [
                sums_between(ends.float(), passed.float(), offsets > 0) for ends, passed in sides
            ]
        scores = scores + dependent_distances.float().gather(2, distances.expand_as(scores))
        by_head = head_distances.float().gather(2, distances.t().expand_as(scores)).transpose(1, 2)
        scale = is_word * self.BETWEEN_SCALE
        return scores + by_head + (between[0] + between[1].transpose(1, 2)) * scale


class Labeller(nn.Module):
    """Base class of the labellers."""

    output: Linear

    def inherit(self, earlier: "Labeller") -> None:
        """Start the labels that `earlier` lacks as unlikely."""
        labels, known = list(range(self.output.out_features)), earlier.output.out_features
        self.output.start_unlikely(labels[known:], labels[:known])


class ProductLabeller(Labeller):
    """A linear layer over f(dependent), g(head) and their product."""

    def __init__(self, n_in: int, n_labels: int, *, width: int, dropout: float) -> None:
        super().__init__()
        self.dependent = nn.Sequential(Linear(n_in, width), nn.GELU(), QuickDropout(dropout))
        self.head = nn.Sequential(Linear(n_in, width), nn.GELU(), QuickDropout(dropout))
        self.output = MeasuredLinear(3 * width, n_labels)

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        dependents, heads = self.dependent(dependents), self.head(heads)
        return self.output(torch.cat([dependents, heads, dependents * heads], dim=1))
