"""Training requests with their right answers, and the batches that are made of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...forms.schema.places import Place
from ...forms.tokens import LONGEST_NAME, Interval
from ..pointer.domain import Utterance
from ..refusals import NO_FUNCTION, NOT_A_COMMAND
from .catalogue import Argument, Description, Function
from .features import INSIDE, JOINER, OPENING, Requests, RowMaker, Rows, batch_requests

IGNORED = -100
_REFUSALS = NO_FUNCTION, NOT_A_COMMAND


class Value(NamedTuple):
    """A value of a call, and the words that give it."""

    place: Place  # That of its `Argument`.
    label: str | None  # None for an invented one.
    span: Interval | None  # None if it is not known which words give it.


class Lesson(NamedTuple):
    """A request, the functions on offer, and the right answer."""

    utterance: Utterance
    function: Function | None  # The one that it calls.
    others: Sequence[Function] = ()
    values: Sequence[Value] = ()
    refusal: str = NO_FUNCTION  # Why it calls none.
    leftover: Interval | None = None  # Words that ask for more than the call gives.
    joints: Sequence[Interval] = ()  # The words, if any, before each command but the first.
    has_values: bool = True  # False if only its function was labelled.

    @property
    def offered(self) -> list[Function]:
        return [*filter(None, [self.function]), *self.others]

    def values_of(self, argument: Argument) -> list[Value]:
        return [value for value in self.values if value.place == argument.place]


class Batch(NamedTuple):
    """What `ToolNetwork.loss` takes. In a table of places, -1 is padding."""

    requests: Requests
    turns: np.ndarray  # [requests, positions]
    functions: Rows
    offered: np.ndarray  # [requests, most functions]: their places in `functions`.
    chosen: np.ndarray  # [requests]: one of the two refusals, or 2 for the first function.
    arguments: Rows | None
    gold_spans: np.ndarray  # [arguments, positions, longest name]
    takes_spans: np.ndarray  # [arguments]: whether each takes a list.
    taken: np.ndarray  # [arguments, positions]: in a leftover's row, whether a span has each word.
    options: Rows | None
    rivals: np.ndarray  # [arguments with options, most options + 1]: their places in `options`.
    gold_options: np.ndarray  # In the same shape.
    takes_options: np.ndarray  # [arguments with options]: whether each takes a list.


def make_batch(lessons: Sequence[Lesson], make_rows: RowMaker) -> Batch:
    """Turn lessons, whose utterances have their `context`, into arrays."""
    utterances = [lesson.utterance for lesson in lessons]
    requests = batch_requests(utterances)
    size = requests.vectors.shape[1]

    def rows(descriptions: Sequence[Sequence[Description]]) -> Rows | None:
        pairs = list(zip(utterances, descriptions, strict=True))
        return make_rows(pairs, size) if any(descriptions) else None

    offered = [[function.description for function in lesson.offered] for lesson in lessons]
    arguments: list[list[Description]] = [[] for _ in lessons]
    options: list[list[Description]] = [[] for _ in lessons]
    spans: list[tuple[np.ndarray, bool]] = []
    taken: list[np.ndarray] = []
    picks: list[tuple[list[bool], bool]] = []
    for number, lesson in enumerate(lessons):
        if (function := lesson.function) is None or not lesson.has_values:
            continue
        arguments[number] = [function.leftover, *(a.description for a in function.arguments)]
        spans.append((_mask([lesson.leftover] if lesson.leftover else [], size), False))
        taken += [_taken(lesson, size), *[np.full(size, IGNORED)] * len(function.arguments)]
        for argument in function.arguments:
            values = lesson.values_of(argument)
            spans.append(_gold_spans(argument, values, size))
            if argument.options:
                options[number] += [argument.none_of_them, *argument.options.values()]
                picks.append((_gold_options(argument, values), argument.is_list))
    functions = rows(offered)
    assert functions is not None
    rivals = _places([len(gold) for gold, _ in picks])
    gold_options = np.zeros(rivals.shape, bool)
    gold_options[rivals >= 0] = [is_gold for gold, _ in picks for is_gold in gold]
    return Batch(
        requests,
        np.stack([_turns(lesson, size) for lesson in lessons]),
        functions,
        _places(list(map(len, offered))),
        np.array([2 if lesson.function else _REFUSALS.index(lesson.refusal) for lesson in lessons]),
        rows(arguments),
        np.array([mask for mask, _ in spans]),
        np.array([is_list for _, is_list in spans]),
        np.array(taken),
        rows(options),
        rivals,
        gold_options,
        np.array([is_list for _, is_list in picks]),
    )


def _places(sizes: Sequence[int]) -> np.ndarray:
    is_present = np.arange(max(sizes, default=0)) < np.array(sizes)[:, None]
    return np.where(is_present, is_present.cumsum().reshape(is_present.shape) - 1, -1)


def _mask(spans: Sequence[Interval], size: int) -> np.ndarray:
    mask = np.zeros((size, min(size, LONGEST_NAME)), bool)
    mask[0, 0] = not spans
    for start, end in spans:
        mask[start + 1, min(end - start, LONGEST_NAME) - 1] = True
    return mask


def _gold_spans(argument: Argument, values: Sequence[Value], size: int) -> tuple[np.ndarray, bool]:
    spans = [value.span for value in values if value.span]
    if len(spans) == len(values):
        return _mask(spans, size), argument.is_list
    anywhere = _mask([], size) | True
    anywhere[0, 0] = all(value.label in argument.options for value in values)
    return anywhere, False


def _taken(lesson: Lesson, size: int) -> np.ndarray:
    taken, spans = np.full(size, IGNORED), [value.span for value in lesson.values]
    if all(spans):
        taken[1 : 1 + len(lesson.utterance.tokens)] = 0
        for start, end in filter(None, [*spans, lesson.leftover]):
            taken[1 + start : 1 + end] = 1
    return taken


def _gold_options(argument: Argument, values: Sequence[Value]) -> list[bool]:
    labels = {value.label for value in values}
    is_gold = [label in labels for label in argument.options]
    return [not any(is_gold), *is_gold]


def _turns(lesson: Lesson, size: int) -> np.ndarray:
    turns = np.full(size, IGNORED)
    # Nothing says where the commands of a refused request begin.
    if lesson.function or lesson.refusal == NOT_A_COMMAND:
        turns[1 : 1 + len(lesson.utterance.tokens)] = INSIDE
    for start, end in lesson.joints:
        turns[1 + start : 1 + end], turns[1 + end] = JOINER, OPENING
    return turns
