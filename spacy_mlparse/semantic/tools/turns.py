"""Requests that hold several commands, and replies that complete an earlier call."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...forms.nodes import LIST, Candidate, Node
from ...forms.notations import read_form
from ...forms.notations.typed import branch
from ...forms.schema.places import TOP
from ...forms.tokens import Interval
from ...util.errors import MLParseError, located
from ..pointer.domain import Utterance
from .catalogue import Catalogue
from .features import JOINER, OPENING

MOST_COMMANDS = 10
_BETWEEN_COMMANDS = " \t\n,;，"


def find_commands(utterance: Utterance, turns: np.ndarray) -> tuple[list[Interval], float]:
    """Return the characters of each command, and the probability that they are the right ones."""
    opens, text, offsets = turns[1:, OPENING], utterance.text, utterance.offsets
    starts = [0, *(1 + np.flatnonzero(opens > 0.5)).tolist()]
    if len(starts) > MOST_COMMANDS:
        return [(0, len(text))], 0.0
    commands = []
    for start, end in pairwise([*starts, len(offsets)]):
        while start + 1 < end < len(offsets) and turns[end - 1, JOINER] > 0.5:
            end -= 1
        first, last = (
            offsets[n][0] if 0 < n < len(offsets) else len(text) * bool(n) for n in (start, end)
        )
        commands.append((first, first + len(text[first:last].rstrip(_BETWEEN_COMMANDS))))
    return commands, float(np.maximum(opens, 1 - opens).min(initial=1.0))


def as_list(calls: Sequence[Candidate], starts: Sequence[int]) -> Candidate:
    """Join the best call of each command, given its first character. One refusal refuses all."""
    values = (
        value._replace(start=value.start + start, end=value.end + start)
        for call, start in zip(calls, starts, strict=True)
        for value in call.values
    )
    weakest = min(calls, key=lambda call: call.log_prob)
    return weakest._replace(
        tree=branch(LIST, (call.tree for call in calls)),
        values=tuple(values),
        missing=tuple(dict.fromkeys(name for call in calls for name in call.missing)),
    )


class Pending:
    """A value of `ml_pending`.

    Attributes:
        call: The first of its calls that lacks a required argument, or else the last.
        asked: What that lacks.
    """

    def __init__(self, form: str, catalogue: Catalogue) -> None:
        self.domain = domain = catalogue.domain
        with located("`ml_pending`"):
            self.tree = read_form(domain.notation, form)
            self.calls = self.tree.children if self.tree.label == LIST else (self.tree,)
            for call in self.calls or [self.tree]:
                if call.label not in catalogue.functions or any(
                    c.keyword is None for c in call.children
                ):
                    raise MLParseError(f"{form[:80]!r} is not a call of a tool with keywords.")
                if fault := domain.schema.fault(TOP, call):
                    raise MLParseError(f"this breaks the schema: {fault}.")
        self.call = next((call for call in self.calls if domain.missing(call)), self.calls[-1])
        self.asked = domain.missing(self.call)

    def completed(self, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """Put each candidate that completes the call back among the calls that it was with."""
        for candidate in candidates:
            if self.tree.label == LIST and candidate.tree.label == self.call.label:
                calls: list[Node] = [candidate.tree if c is self.call else c for c in self.calls]
                tree = branch(LIST, calls)
                missing = tuple(dict.fromkeys([*candidate.missing, *self.domain.missing(tree)]))
                candidate = candidate._replace(tree=tree, missing=missing)
            yield candidate
