"""From a request's scores to ranked calls, and the reason for which each may be refused."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...forms.nodes import Candidate, CopiedValue, Node
from ...forms.notations import reads_back
from ...forms.notations.typed import branch, leaf
from ...forms.schema.places import TOP
from ...forms.tokens import overlap
from ...util.arrays import softmax
from ..pointer.calls.domain import CallDomain
from ..pointer.calls.grammar import CallFrame
from ..refusals import NO_FUNCTION, NOT_A_COMMAND, UNEXPLAINED, UNSURE
from .arguments import Filler, Filling
from .catalogue import Argument, Function
from .scoring import RequestScorer

# A function or a form that is this many times less likely than the best is dropped.
HOPELESS_FUNCTION, HOPELESS_FORM = 30, 1000
LEAST_PROB = 1e-30
SPARE_PARTIALS = 7  # A later argument may have the better claim to some words.


class Partial(NamedTuple):
    """The fillings of some of a function's arguments."""

    prob: float
    fillings: tuple[tuple[Argument, Filling], ...] = ()

    def clashes(self, domain: CallDomain, argument: Argument, filling: Filling) -> bool:
        """Tell whether a filling takes words that another argument has."""
        return not all(map(domain.may_overlap, argument.description.listed_as)) and any(
            span and other and overlap(span, other)
            for _, span in filling.values
            for _, earlier in self.fillings
            for _, other in earlier.values
        )


def decode(
    scorer: RequestScorer,
    domain: CallDomain,
    functions: Sequence[Function],
    probs: np.ndarray,
    width: int,
    pending: Node | None = None,
) -> list[Candidate]:
    """Return up to `width` calls, best first.

    Args:
        probs: The result of `RequestScorer.functions` for these functions.
        pending: An earlier call, to which a call of the same function adds.
    """
    doubts = {NO_FUNCTION: probs[0], NOT_A_COMMAND: probs[1], UNEXPLAINED: 0.0}
    found, of_functions = [], probs[len(probs) - len(functions) :]
    for number in np.argsort(-of_functions)[:width].tolist():
        function, prob = functions[number], float(of_functions[number])
        if prob * HOPELESS_FUNCTION < of_functions.max():
            break
        spans, best = scorer.spans(function), 0.0
        explained = float(softmax(spans[0].ravel())[0])
        doubts[UNEXPLAINED] += prob * (1 - explained)
        earlier = pending if pending and pending.label == function.name else None
        for partial in _search(scorer, domain, function, spans[1:], width):
            joint = prob * explained * partial.prob
            if any(filling.is_unexplained for _, filling in partial.fillings):
                doubts[UNEXPLAINED] += joint
                joint = LEAST_PROB
            if candidate := _candidate(scorer, domain, function, partial, earlier):
                # A reply that adds nothing was not understood.
                joint = LEAST_PROB if candidate.tree == earlier else max(joint, LEAST_PROB)
                found.append(candidate._replace(log_prob=math.log(joint)))
                best = max(best, joint)
    found.sort(key=lambda candidate: -candidate.log_prob)
    if not found:
        found = [
            Candidate(branch(functions[int(of_functions.argmax())].name, []), math.log(LEAST_PROB))
        ]
    doubts[UNSURE] = 1 - sum(doubts.values())
    floor, refusal = (
        found[0].log_prob - math.log(HOPELESS_FORM),
        max(doubts, key=doubts.__getitem__),
    )
    return [c._replace(refusal=refusal) for c in found[:width] if c.log_prob >= floor]


def _search(
    scorer: RequestScorer, domain: CallDomain, function: Function, spans: np.ndarray, width: int
) -> list[Partial]:
    """Return the likeliest fillings of all arguments, of those in which no two share words."""
    beam = [Partial(1.0)]
    for argument, *scores in zip(function.arguments, spans, scorer.options(function), strict=True):
        fillings, longer, clashing = Filler(domain, scorer.utterance, argument)(*scores), [], 0.0
        for partial in beam:
            for filling in fillings:
                prob = partial.prob * filling.prob
                if partial.clashes(domain, argument, filling):
                    clashing += prob
                else:
                    longer.append(Partial(prob, (*partial.fillings, (argument, filling))))
        allowed = max(1 - clashing / (sum(each.prob for each in beam) or 1), LEAST_PROB)
        best = sorted(longer, key=lambda partial: -partial.prob)[: width + SPARE_PARTIALS]
        beam = [partial._replace(prob=partial.prob / allowed) for partial in best]
    return [partial._replace(prob=min(1.0, partial.prob)) for partial in beam[:width]]


def _candidate(
    scorer: RequestScorer,
    domain: CallDomain,
    function: Function,
    partial: Partial,
    earlier: Node | None,
) -> Candidate | None:
    """Write a call, with its arguments in the request's order; None if it breaks the schema."""
    filled = sorted(
        ((argument, filling) for argument, filling in partial.fillings if filling.values),
        key=lambda pair: pair[1].values[0][1] or (math.inf,),
    )
    paths = list(_paths_in(earlier)) if earlier else []
    for argument, filling in filled:
        is_single = argument.may_be_single and len(filling.values) == 1
        place = argument.place[1:-1] if is_single else argument.place[1:]
        start = argument.place[1:-1] if argument.is_list else place
        paths = [(p, nodes) for p, nodes in paths if p[: len(start)] != start]
        paths.append((place, [leaf(label) for label, _ in filling.values]))
    tree = _tree(function.name, paths)
    if domain.schema.fault(TOP, tree) or not reads_back(domain.notation, tree):
        return None
    values = tuple(
        CopiedValue(
            *domain.value_offsets(scorer.utterance, span, CallFrame(0, (), a.place, None)), a.name
        )
        for a, filling in filled
        for _, span in filling.values
        if span
    )
    unread = (argument.name for argument, filling in partial.fillings if filling.is_unread)
    return Candidate(tree, 0.0, values, tuple(dict.fromkeys([*domain.missing(tree), *unread])))


def _paths_in(
    node: Node, above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Node]]]:
    """Yield the labels down to each value or list in a call, with the nodes that stand there."""
    for child in node.children:
        (value,) = child.children
        if value.children and all(member.keyword is not None for member in value.children):
            yield from _paths_in(value, (*above, child.label, value.label))
        else:
            yield (*above, child.label), [value]


def _tree(label: str, paths: Sequence[tuple[tuple[str, ...], Any]]) -> Node:
    """Undo `_paths_in`."""
    leaves = [node for path, nodes in paths if not path for node in nodes]
    below = dict.fromkeys(path[0] for path, _ in paths if path)
    inner = (_tree(top, [(p[1:], n) for p, n in paths if p[:1] == (top,)]) for top in below)
    return branch(label, [*leaves, *inner])
