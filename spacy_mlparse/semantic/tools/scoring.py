"""Runs the network's steps for one request."""

from collections.abc import Sequence

import numpy as np

from ...runtime.engine import Engine
from ...util.arrays import softmax, split_by_sizes
from ..pointer.domain import Utterance
from .catalogue import Description, Function
from .features import RowMaker, batch_requests
from .rivalry import with_rivalry


class RequestScorer:
    """Reads an utterance that has its `context`.

    Attributes:
        turns: [tokens, `TURNS`] probabilities.
    """

    def __init__(self, engine: Engine, make_rows: RowMaker, utterance: Utterance) -> None:
        self.engine, self.make_rows, self.utterance = engine, make_rows, utterance
        request = batch_requests([utterance])
        self._states, turns, self._statement = engine.run("read", 0, **request._asdict())
        self._lengths, self.turns = request.lengths, softmax(turns[0, 1:])

    def _run(self, step: str, descriptions: Sequence[Description]) -> list[np.ndarray]:
        rows = self.make_rows([(self.utterance, descriptions)], self._states.shape[1])
        read = {"states": self._states, "lengths": self._lengths}
        return [a.astype(np.float64) for a in self.engine.run(step, 0, **read, **rows._asdict())]

    def functions(self, functions: Sequence[Function]) -> np.ndarray:
        """Return the probabilities of no such function, of no command, and of each function."""
        (scores,) = self._run("score_functions", [function.description for function in functions])
        return softmax(np.concatenate([[0.0], self._statement[0], scores]))

    def spans(self, function: Function) -> np.ndarray:
        """Return [1 + arguments, positions, longest name] scores. The leftover's come first."""
        arguments = (argument.description for argument in function.arguments)
        spans, taken = self._run("score_spans", [function.leftover, *arguments])
        are_lists = np.array([False, *(argument.is_list for argument in function.arguments)])
        return np.concatenate([spans[:1], with_rivalry(spans, taken[0], are_lists)[1:]])

    def options(self, function: Function) -> list[np.ndarray]:
        """Return each argument's scores of none of its options, and of each. They may be empty."""
        groups = [
            [argument.none_of_them, *argument.options.values()] if argument.options else []
            for argument in function.arguments
        ]
        described = [description for group in groups for description in group]
        scores = self._run("score_options", described)[0] if described else np.zeros(0)
        return split_by_sizes(scores, map(len, groups))
