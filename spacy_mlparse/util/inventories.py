"""Numbering the items of an inventory: languages, characters, labels and symbols."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from .errors import MLParseError

T = TypeVar("T")


def extended(known: Iterable[T], new: Iterable[T]) -> list[T]:
    """`known`, followed by those of `new` that it lacks."""
    return list(dict.fromkeys([*known, *new]))


def index_of(items: Iterable[T], start: int = 0) -> dict[T, int]:
    return {item: index for index, item in enumerate(items, start)}


def look_up(index: Mapping[T, int], item: T, what: str) -> int:
    """The number of a language, label or symbol that training data uses."""
    if item not in index:
        raise MLParseError(
            f"The model has no {what} {item!r}, since it was initialised without it. "
            "Initialise it with all the training data, or grow it with `mlparse train --init`."
        )
    return index[item]
