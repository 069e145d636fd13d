"""What the bridge expects of a network, and helpers for building one."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from .detection import LanguageDetector
from .errors import MLParseError

T = TypeVar("T")


class Network(nn.Module):
    """A network sized by an inventory: the JSON record of its languages, symbols and labels.

    Inventories only grow at their ends, so an older network's tensors are the leading slices of
    a grown one's.
    """

    # False where reduced precision pays only in training.
    predicts_reduced = True

    def __init__(self, inventory: Mapping[str, Any]) -> None:
        super().__init__()
        self.inventory = inventory
        self.languages: list[str] = inventory["languages"]
        self.detector = LanguageDetector(n_languages=len(self.languages))

    def inherit(self, earlier: Any) -> None:
        """Take the weights of a network whose inventory this one's extends."""
        copy_leading(self, earlier.state_dict())

    def loss(self, batch: Any) -> Tensor:
        raise NotImplementedError

    def predict(self, batch: Any) -> Any:
        raise NotImplementedError


class PerLanguage(nn.Module):
    """One copy of a part for each language, or a copy that they share.

    `branches` numbers groups of languages, from 0. Then a copy is shared only within a group.
    """

    def __init__(
        self,
        build: Callable[[], nn.Module],
        *,
        n_languages: int,
        shared: bool,
        branches: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.shared = shared
        self.routes = list((branches or [0] * n_languages) if shared else range(n_languages))
        self.copies = nn.ModuleList(build() for _ in set(self.routes))

    def of(self, language: int) -> Any:
        return self.copies[self.routes[language]]

    def group(self, languages: Iterable[int]) -> dict[Any, list[int]]:
        """The places in `languages` that each copy serves."""
        places = defaultdict(list)
        for place, language in enumerate(languages):
            places[self.of(language)].append(place)
        return places


def draw_chance() -> random.Random:
    """A generator seeded from torch's, whose state checkpoints keep."""
    return random.Random(int(torch.randint(2**62, ())))


def extended(known: Iterable[T], new: Iterable[T]) -> list[T]:
    """`known`, followed by those of `new` that it lacks."""
    return list(dict.fromkeys([*known, *new]))


def index_of(items: Iterable[T], start: int = 0) -> dict[T, int]:
    return {item: index for index, item in enumerate(items, start)}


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


def look_up(index: Mapping[T, int], item: T, what: str) -> int:
    """The number of a language, label or symbol that training data uses."""
    if item not in index:
        raise MLParseError(
            f"The model has no {what} {item!r}, since it was initialised without it. "
            "Initialise it with all the training data, or grow it with `mlparse train --init`."
        )
    return index[item]
