"""Where the decoder looks as it writes a given form."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ..nodes import Attention, Node
from ..steps import CALL
from .grammar import END
from .search import BeamSearch, Choice, Hypothesis


class Retracing(BeamSearch):
    """The search for one question, held to the steps of one form."""

    def attention(self, tree: Node) -> dict[str, Attention]:
        """Nothing, if the search has no way to write the form."""
        if any(n.is_call and CALL + n.label not in self.grammar.index for n in tree.walk()):
            return {}
        self.looks = []
        self._wanted = iter(steps := list(self._steps(tree)))
        if not self.run()[0]:
            return {}
        # [nodes, sources, positions], as a mean over the decoder's layers.
        looks = torch.stack(self.looks)[:, :, 0].unflatten(0, (len(steps), -1)).mean(1)
        looks = looks[[node is not None for node in steps]]
        return {
            reading.lang: Attention(
                [piece.text for piece in reading.pieces],
                looks[:, source, 1 : len(reading.pieces) + 1].tolist(),
            )
            for source, reading in enumerate(self.questions[0])
        }

    def _steps(self, node: Node) -> Iterator[Node | None]:
        """None stands for END."""
        yield node
        for child in node.children:
            yield from self._steps(child)
        if node.is_call:
            most = self.grammar.arities[self.grammar.index[CALL + node.label]][-1]
            yield from [None] * (len(node.children) < most)

    def _choose(
        self,
        beam: Sequence[Hypothesis],
        numbers: Sequence[int],
        ranked: Any,
        pointed: Any,
        room: int,
    ) -> list[Choice]:
        node = next(self._wanted)
        return [
            choice
            for choice in super()._choose(beam, numbers, ranked, pointed, room=sys.maxsize)
            if self._writes(choice, node)
        ]

    def _writes(self, choice: Choice, node: Node | None) -> bool:
        if node is None or choice.symbol == END:
            return node is None and choice.symbol == END
        return (choice.label, choice.symbol in self.grammar.arities) == (node.label, node.is_call)
