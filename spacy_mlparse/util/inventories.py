"""Numbering the items of an inventory: languages, characters, labels and symbols."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from .errors import MLParseError

T = TypeVar("T")


def extended(known: Iterable[T], new: Iterable[T]) -> list[T]:
    """Return `known` followed by the items of `new` that it lacks, so that indices are kept."""
    return list(dict.fromkeys([*known, *new]))


def index_of(items: Iterable[T], start: int = 0) -> dict[T, int]:
    """Map each item to its position, counting from `start`."""
    return {item: index for index, item in enumerate(items, start)}


def look_up(index: Mapping[T, int], item: T, what: str) -> int:
    """Return the index of a language, label or symbol that the training data uses.

    Args:
        index: The inventory, from `index_of`.
        item: The item to find.
        what: Its kind, such as "label", for the error message.

    Raises:
        MLParseError: The model was initialised without the item.
    """
    if item not in index:
        raise MLParseError(
            f"The model has no {what} {item!r}, since it was initialised without it. "
            "Initialise it with all the training data, or grow it with `mlparse train --init`."
        )
    return index[item]
