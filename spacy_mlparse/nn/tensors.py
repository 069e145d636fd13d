"""Padding, masking, chunking and copying tensors."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn


def draw_rng() -> random.Random:
    """A generator seeded from torch's, whose state checkpoints keep."""
    return random.Random(int(torch.randint(2**62, ())))


def copy_leading(target: nn.Module, source: Mapping[str, Tensor]) -> None:
    """Copy each tensor of `source` into the leading slice of its namesake in `target`."""
    tensors = target.state_dict()
    for name, tensor in source.items():
        tensors[name][tuple(slice(size) for size in tensor.shape)] = tensor


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def pad(rows: Sequence[Sequence[int]], device: torch.device, fill: int = 0) -> Tensor:
    """Rows of integers as one [rows, longest] tensor."""
    array = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(array).to(device)


def length_mask(lengths: Tensor, width: int) -> Tensor:
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def chunk_by_length(
    lengths: Sequence[int],
    groups: Sequence[int],
    budget: int,
    most_padding: float = math.inf,
    most_in_a_row: float = math.inf,
) -> Iterator[list[int]]:
    """Indices in chunks of one group, longest first, each at most `budget` items when padded.

    Padding is limited in all, and in one row. Whatever is longer than the budget stands alone.
    """
    chunk: list[int] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lambda i: (groups[i], -lengths[i])):
        if chunk:
            longest = lengths[chunk[0]]
            gap = longest - lengths[index]
            padding += gap
            full = (len(chunk) + 1) * longest > budget or padding > most_padding
            if full or gap > most_in_a_row or groups[index] != groups[chunk[0]]:
                yield chunk
                chunk, padding = [], 0
        chunk.append(index)
    if chunk:
        yield chunk
