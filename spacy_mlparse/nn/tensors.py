"""Padding, masking, chunking, copying and moving tensors."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def draw_rng() -> random.Random:
    """Return a generator that is seeded from PyTorch's, whose state checkpoints keep."""
    return random.Random(int(torch.randint(2**62, ())))


def copy_leading(target: nn.Module, source: Mapping[str, Tensor]) -> None:
    """Copy each tensor of `source` into the leading slice of its namesake in `target`."""
    tensors = target.state_dict()
    for name, tensor in source.items():
        tensors[name][tuple(slice(size) for size in tensor.shape)] = tensor


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def as_tensors(features: Any, device: torch.device) -> Any:
    """Copy nested lists and named tuples, with each array turned into a tensor on `device`."""
    if isinstance(features, np.ndarray):
        return torch.from_numpy(features).to(device)
    if isinstance(features, list):
        return [as_tensors(item, device) for item in features]
    if hasattr(features, "_make"):
        return features._make(as_tensors(field, device) for field in features)
    return features


def pad(rows: Sequence[Sequence[int]], device: torch.device, fill: int = 0) -> Tensor:
    """Turn rows of integers into one [rows, longest] tensor."""
    array = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(array).to(device)


def length_mask(lengths: Tensor, width: int) -> Tensor:
    """Map [rows] lengths to a [rows, width] mask that is true within each length."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def chunk_by_length(
    lengths: Sequence[int],
    groups: Sequence[int],
    budget: int,
    most_padding: float = math.inf,
    most_in_a_row: float = math.inf,
) -> Iterator[list[int]]:
    """Yield the indices of sequences in chunks that can be padded together, longest first.

    Args:
        lengths: Each sequence's length.
        groups: Each sequence's group. A chunk holds only one.
        budget: The most items in a padded chunk. A longer sequence stands alone.
        most_padding: The most padding in a chunk.
        most_in_a_row: The most padding for one sequence.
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
