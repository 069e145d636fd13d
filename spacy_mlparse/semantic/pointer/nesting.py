"""Deeper training instances from shallow ones: a question replaces a name in another.

This needs forms that all have one wrapper, as in `reply(...)`. What such a form wraps can then be
an argument in another form.
"""

from collections.abc import Sequence
from random import Random

import numpy as np

from ...forms.tokens import keys_in
from .augmentation import Instance
from .domain import Utterance
from .grammar import ROOT, Grammar


def with_nesting(
    instances: Sequence[Instance], grammar: Grammar, rate: float, rng: Random
) -> list[Instance]:
    """Nest other instances of the batch into a share of the instances.

    Args:
        grammar: Says where an inner form fits.
        rate: The probability of trying to nest into an instance.

    Returns:
        As many instances as were given.
    """
    if not isinstance(grammar, Grammar):
        return list(instances)
    wrapper, *others = grammar.children[ROOT, 0]
    if others or grammar.arities.get(wrapper) != [1] or grammar.variables:
        return list(instances)
    return [
        _nested(outer, instances, grammar, rng) if rng.random() < rate else outer
        for outer in instances
    ]


def _nested(
    outer: Instance, instances: Sequence[Instance], grammar: Grammar, rng: Random
) -> Instance:
    """Replace the only name in `outer`, with its type as in `town('Graz')`, by an instance."""
    if len(outer.copies) != 1:
        return outer
    ((step, spans),) = outer.copies.items()
    if step < 2 or len(spans) != 1 or grammar.arities[outer.steps[step, 0]] != [1]:
        return outer
    function, position, _ = outer.steps[step - 1]
    fitting = [
        inner
        for inner in instances
        if inner is not outer
        and inner.utterance.lang == outer.utterance.lang
        and len(inner.steps) > 2
        and inner.steps[1, 2] in grammar.children[function, position]
    ]
    if not fitting:
        return outer
    inner, (start, end) = rng.choice(fitting), spans[0]
    steps = np.concatenate([outer.steps[: step - 1], inner.steps[1:], outer.steps[step + 1 :]])
    steps[step - 1, :2] = function, position
    copies = {
        inner_step + step - 2: [(s + start, e + start) for s, e in found]
        for inner_step, found in inner.copies.items()
    }
    tags = [((s + start, e + start), slot) for (s, e), slot in inner.tags]
    return Instance(_spliced(outer.utterance, inner.utterance, start, end), steps, copies, tags)


def _spliced(outer: Utterance, inner: Utterance, start: int, end: int) -> Utterance:
    """Replace the tokens of `outer` from `start` to `end` by those of `inner`."""
    tokens = [*outer.tokens[:start], *inner.tokens, *outer.tokens[end:]]
    growth = len(tokens) - len(outer.tokens)
    matches = {
        **{(s, e): found for (s, e), found in outer.matches.items() if e <= start},
        **{(s + start, e + start): found for (s, e), found in inner.matches.items()},
        **{(s + growth, e + growth): found for (s, e), found in outer.matches.items() if s >= end},
    }
    return outer._replace(tokens=tokens, keys=keys_in(tokens), matches=matches)
