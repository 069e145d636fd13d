"""Random numbers for training."""

import math
import random
from collections.abc import Sequence
from typing import TypeVar

from thinc.compat import torch

T = TypeVar("T")


def draw_rng() -> random.Random:
    """Return a generator that is seeded from PyTorch's, whose state checkpoints keep."""
    return random.Random(int(torch.randint(2**62, ())))


def draw(items: Sequence[T], most: float, rng: random.Random) -> list[T]:
    """Return a sample of `most` items, rounded up, or of all if they are fewer."""
    return rng.sample(items, min(len(items), math.ceil(most)))
