"""The tag predictor: one softmax for UPOS, and one for each morphological feature."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...nn.layers import Linear
from ...nn.tensors import pad


class TagPredictor(nn.Module):
    """A linear layer whose outputs are normalised within their categories.

    Args:
        n_in: The width of the states.
        members: The outputs of each category.
    """

    slots: Tensor
    category_of: Tensor

    def __init__(self, n_in: int, members: Sequence[list[int]]) -> None:
        super().__init__()
        self.members = members
        n_tags = sum(map(len, members))
        self.output = Linear(n_in, n_tags)
        # Each category's outputs, as a row padded with a number past the last output.
        slots = pad(members, torch.device("cpu"), fill=n_tags)
        self.register_buffer("slots", slots, persistent=False)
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
        padded = nn.functional.pad(scores.T, (0, 0, 0, 1), value=-torch.inf)
        grouped = padded.index_select(0, self.slots.flatten()).unflatten(0, self.slots.shape)
        return scores - grouped.logsumexp(1).index_select(0, self.category_of).T
