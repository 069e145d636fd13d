"""Deeper lessons from shallow ones: one question takes the place of a name in another.

It needs forms that all have one wrapper, as in `reply(...)`, since what such a form wraps is a
thing that another form can speak of.
"""

from collections.abc import Sequence
from random import Random

import numpy as np

from .domain import Reading
from .grammar import ROOT, Grammar
from .lessons import Lesson
from .pieces import keys_in


def with_nesting(
    lessons: Sequence[Lesson], grammar: Grammar, rate: float, chance: Random
) -> list[Lesson]:
    wrapper, *others = grammar.children[ROOT, 0]
    if others or grammar.arities.get(wrapper) != [1] or grammar.variables:
        return list(lessons)
    return [
        _nested(outer, lessons, grammar, chance) if chance.random() < rate else outer
        for outer in lessons
    ]


def _nested(outer: Lesson, lessons: Sequence[Lesson], grammar: Grammar, chance: Random) -> Lesson:
    """The name goes together with the function that gives its type, as in `town('Graz')`."""
    if len(outer.copies) != 1:
        return outer
    ((step, spans),) = outer.copies.items()
    if step < 2 or len(spans) != 1 or grammar.arities[outer.steps[step, 0]] != [1]:
        return outer
    function, position, _ = outer.steps[step - 1]
    fitting = [
        inner
        for inner in lessons
        if inner is not outer
        and inner.reading.lang == outer.reading.lang
        and len(inner.steps) > 2
        and inner.steps[1, 2] in grammar.children[function, position]
    ]
    if not fitting:
        return outer
    inner, (start, end) = chance.choice(fitting), spans[0]
    steps = np.concatenate([outer.steps[: step - 1], inner.steps[1:], outer.steps[step + 1 :]])
    steps[step - 1, :2] = function, position
    copies = {
        own + step - 2: [(s + start, e + start) for s, e in found]
        for own, found in inner.copies.items()
    }
    return Lesson(_spliced(outer.reading, inner.reading, start, end), steps, copies)


def _spliced(outer: Reading, inner: Reading, start: int, end: int) -> Reading:
    pieces = [*outer.pieces[:start], *inner.pieces, *outer.pieces[end:]]
    growth = len(pieces) - len(outer.pieces)
    marks = {
        **{(s, e): own for (s, e), own in outer.marks.items() if e <= start},
        **{(s + start, e + start): own for (s, e), own in inner.marks.items()},
        **{(s + growth, e + growth): own for (s, e), own in outer.marks.items() if s >= end},
    }
    return Reading(outer.lang, pieces, keys_in(pieces), marks)
