"""Small operations on NumPy arrays and lists."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

S = TypeVar("S", list[Any], np.ndarray)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(scores / 2)) / 2


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    """Turn scores into probabilities that sum to 1 along an axis."""
    shares = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return shares / shares.sum(axis=axis, keepdims=True)


def split_by_sizes(items: S, sizes: Iterable[int]) -> list[S]:
    """Cut a list, or an array along its first axis, into consecutive parts of these sizes."""
    return [items[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def columns_of(rows: Sequence[Sequence[Any]], width: int) -> list[list[Any]]:
    """Transpose rows. `zip(*rows)` makes an iterator for each, and so sets off the collector."""
    return [list(map(itemgetter(column), rows)) for column in range(width)]
