"""A tree as the decoder's steps.

Each subtree is a sequence: its function, its arguments (a leaf, or SUBTREE for one to expand),
then END. A step needs only the state of one earlier step: the one before it, or for a subtree's
first step the one that emitted its SUBTREE. So all steps at the same distance from the start,
across subtrees and examples, form a wave that runs at once.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..util.inventories import look_up
from .forms import MOST_ARGUMENTS
from .nodes import Node

END, SUBTREE, START_TREE, START_SUBTREE, RESERVED = range(5)
CALL, LEAF = "call:", "leaf:"


def symbol_of(node: Node) -> str:
    return (CALL if node.is_call else LEAF) + node.label


def count_waves(node: Node) -> int:
    below = (i + count_waves(child) for i, child in enumerate(node.children, 2) if child.is_call)
    return max([len(node.children) + 2, *below])


class Steps(NamedTuple):
    """One entry for each step."""

    wave: np.ndarray
    previous: np.ndarray  # The step whose state it continues; -1 for the first.
    given: np.ndarray
    wanted: np.ndarray
    place: np.ndarray  # Its subtree's breadth-first rank and its position there, as one number.


def tree_to_steps(tree: Node, index: Mapping[str, int]) -> Steps:
    rows: list[tuple[int, ...]] = []
    queue = [(tree, 0, -1)]
    for rank, (node, wave, previous) in enumerate(queue):
        given = START_SUBTREE if rank else START_TREE
        for position, item in enumerate([node, *node.children, None]):
            if item is None:
                wanted = END
            elif position and item.is_call:
                wanted = SUBTREE
                queue.append((item, wave + position + 1, len(rows)))
            else:
                wanted = look_up(index, symbol_of(item), "symbol")
            place = rank * (MOST_ARGUMENTS + 2) + position
            rows.append((wave + position, previous, given, wanted, place))
            previous, given = len(rows) - 1, wanted
    return Steps(*np.array(rows).T)


def steps_of_nodes(tree: Node) -> list[int]:
    """For each node of `tree.walk()`, the step that writes its label."""
    steps: dict[tuple[int, ...], int] = {}
    queue: list[tuple[Node, tuple[int, ...]]] = [(tree, ())]
    first = 0
    for node, path in queue:
        steps[path] = first
        for position, child in enumerate(node.children, 1):
            steps[(*path, position)] = first + position
            if child.is_call:
                queue.append((child, (*path, position)))
        first += len(node.children) + 2
    return [steps[path] for path in sorted(steps)]


def sequences_to_tree(
    sequences: Mapping[int, Sequence[tuple[int, int]]], root: int, symbols: Sequence[str]
) -> Node:
    """`sequences` gives each subtree's (symbol, the subtree that a SUBTREE opened), without END."""

    def node_of(symbol: int, children: tuple[Node, ...] = ()) -> Node:
        name = symbols[symbol - RESERVED]
        return Node(name.partition(":")[2], children, name.startswith(CALL))

    (function, _), *arguments = sequences[root]
    children = (
        sequences_to_tree(sequences, opened, symbols) if symbol == SUBTREE else node_of(symbol)
        for symbol, opened in arguments
    )
    return node_of(function, tuple(children))
