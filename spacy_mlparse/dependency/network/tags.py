"""The tag predictor: one softmax for UPOS, and one for each morphological feature."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...nn.layers import Linear


class TagPredictor(nn.Module):
    """A linear layer whose outputs are normalised within their categories.

    Args:
        n_in: The width of the states.
        members: The outputs of each category.
    """

    category_of: Tensor

    def __init__(self, n_in: int, members: Sequence[list[int]]) -> None:
        super().__init__()
        self.members = members
        n_tags = sum(map(len, members))
        self.output = Linear(n_in, n_tags)
        owners = sorted((tag, category) for category, own in enumerate(members) for tag in own)
        self.register_buffer("category_of", torch.tensor(owners)[:, 1], persistent=False)

    def inherit(self, earlier: "TagPredictor") -> None:
        """Start the tags that `earlier` lacks as unlikely, and a new feature as absent."""
        for members in self.members:
            known = [tag for tag in members if tag < earlier.output.out_features] or members[:1]
            self.output.start_unlikely([tag for tag in members if tag not in known], known)

    def forward(self, states: Tensor) -> Tensor:
        """Map [words, n_in] to [words, tags] scores."""
        return self.output(states).float()

    def log_probs(self, scores: Tensor) -> Tensor:
        """Normalise [words, tags] scores within each category."""
        # Padding every category to the largest would cost ten times as much with many languages.
        by_tag, shape = scores.T.contiguous(), (len(self.members), len(scores))
        owners = self.category_of[:, None].expand_as(by_tag)
        highest = by_tag.new_full(shape, -torch.inf).scatter_reduce(
            0, owners, by_tag.detach(), "amax"
        )
        shifted = by_tag - highest.index_select(0, self.category_of)
        sums = by_tag.new_zeros(shape).index_add(0, self.category_of, shifted.exp())
        return (shifted - sums.log().index_select(0, self.category_of)).T
