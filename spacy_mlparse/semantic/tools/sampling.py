"""The lessons with which a user's examples adapt the pretrained parser.

The examples show only what to do. So each batch also has requests to refuse and real turns, which
are made from them, or the parser would forget those.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from random import Random

import numpy as np

from ...forms.notations import read_form
from ...forms.tokens import keys_of
from ...util.errors import logger
from ...util.randomness import draw
from ..pointer.calls.augmentation import CallAugmenter
from ..pointer.domain import Utterance
from ..pointer.training_data import FEWEST_REPLAYED, Replayed
from ..pointer.values import TrainingPair
from ..refusals import NO_FUNCTION, UNEXPLAINED
from .catalogue import Catalogue, Function
from .examples import commands_in
from .lessons import Lesson, Value
from .near_misses import actions_of, near_misses
from .qualifiers import with_condition, with_restriction
from .variations import (
    as_statement,
    joined,
    unfinished,
    varied,
    with_exception,
    with_narrower_schema,
    with_second_value,
    with_unknown_value,
)

MOST_OTHERS = 12
# For each example in a batch, about this many lessons of each other kind.
VARIED_SHARE, NEAR_MISS_SHARE, OFF_TOPIC_SHARE, DESCRIBED_SHARE = 0.35, 0.3, 0.2, 0.2
NARROWED_SHARE, REFUSED_SHARE = 0.08, 0.4
MOST_NEAR_MISSES = 700
# A function to which the parser gives a near miss with this probability may really serve it.
PLAUSIBLE = 0.25

# Gives each utterance's probability of each function.
Judge = Callable[[Sequence[Utterance]], Sequence[np.ndarray]]


class LessonSampler:
    """Draws training batches.

    Args:
        judge: The parser as it is before training; None if it is not pretrained.
    """

    def __init__(
        self, catalogue: Catalogue, data: Replayed, swap_rate: float, judge: Judge | None
    ) -> None:
        self.domain, self.functions = catalogue.domain, catalogue.functions
        self.data, self._augmenter = data, CallAugmenter(catalogue.domain, swap_rate=swap_rate)
        self._commands: dict[tuple[str, ...], list[TrainingPair]] = {}
        requests, examples = defaultdict(list), [*data.new, *data.earlier]
        for command in (part for example in examples for part in self._split(example)):
            requests[self._name(command)].append(command.text)
        if unusable := [example.text for example in examples if not self._split(example)]:
            logger.warning(
                f"{len(unusable):,} example(s) are not learned, such as {unusable[0][:60]!r}: each "
                "needs words of its own for each call, and no call within a call."
            )
        self._has_no_lists = all(len(self._split(example)) <= 1 for example in examples)
        self._described = [each for each in data.described if self._name(each) not in requests]
        self._near_misses = list(self._find_near_misses(requests, judge))

    def _split(self, example: TrainingPair) -> list[TrainingPair]:
        if (key := example[:3]) not in self._commands or example.entities:
            self._commands[key] = commands_in(example, self.domain.notation) or []
        return self._commands[key]

    def _name(self, command: TrainingPair) -> str:
        return read_form(self.domain.notation, command.form).label

    def _find_near_misses(
        self, requests: dict[str, list[str]], judge: Judge | None
    ) -> Iterator[Lesson]:
        rng, functions = Random(0), list(self.functions.values())
        pairs = [
            (f, text) for f in functions for text in near_misses(f, requests.get(f.name, []), rng)
        ]
        pairs = rng.sample(pairs, min(len(pairs), MOST_NEAR_MISSES))
        utterances = [self.domain.read("en", text) for _, text in pairs]
        verdicts = (judge or partial(_by_words, functions, requests))(utterances)
        for (near, _), utterance, probs in zip(pairs, utterances, verdicts, strict=True):
            unlikely = [f for f, prob in zip(functions, probs, strict=True) if prob < PLAUSIBLE]
            others = rng.sample(unlikely, min(len(unlikely), MOST_OTHERS // 2))
            # Its name says what it does, or else the parser must agree.
            if judge is None:
                yield from [Lesson(utterance, None)] * bool(
                    actions_of(near) and len(unlikely) == len(functions)
                )
            elif actions_of(near) or near in unlikely:
                yield Lesson(utterance, None, [near, *(f for f in others if f is not near)])

    def _lesson(self, command: TrainingPair, rng: Random) -> Lesson:
        utterance, name, found = self._augmenter.varied(command, rng)
        function = self.functions[name]
        arguments = (function.argument_at(place) for place, _, _ in found)
        values = [Value(a.place, *v[1:]) for a, v in zip(arguments, found, strict=True) if a]
        others = [other for other in self.functions.values() if other is not function]
        return Lesson(utterance, function, draw(others, MOST_OTHERS, rng), values)

    def sample(self, new: Sequence[TrainingPair], rng: Random) -> list[Lesson]:
        """Return the lessons of a batch that has these examples."""
        examples = [*new, *draw(self.data.earlier, max(len(new), FEWEST_REPLAYED), rng)]
        size = len(examples)
        commands = [part for example in examples for part in self._split(example)]
        commands += draw(self._described, DESCRIBED_SHARE * size, rng)
        plain = [self._lesson(command, rng) for command in commands]
        made: list[Lesson] = []
        for _ in range(3 * len(plain)):
            if len(made) < math.ceil(VARIED_SHARE * size) and (
                found := varied(rng.choice(plain), rng.choice(plain), rng)
            ):
                made.append(found)
        for text in draw(self.data.off_topic, OFF_TOPIC_SHARE * size, rng):
            offered = draw(list(self.functions.values()), 4 * MOST_OTHERS, rng)
            made.append(
                Lesson(self.domain.read(examples[0].lang, text), None, offered, refusal=NO_FUNCTION)
            )
        narrowed = (
            with_narrower_schema(e, rng) if rng.random() < NARROWED_SHARE else e for e in plain
        )
        return [*narrowed, *made, *draw(self._near_misses, NEAR_MISS_SHARE * size, rng)]

    def refusals(
        self, examples: Sequence[TrainingPair], rng: Random
    ) -> list[tuple[Utterance, str]]:
        """Return requests that a parser with no turns of its own is to refuse, each with why."""
        known = [e for e in examples if e[:3] in self._commands]
        commands = [
            part
            for example in draw(known, REFUSED_SHARE * len(known), rng)
            for part in self._split(example)
        ]
        made = [
            (e.utterance, e.refusal)
            for e in draw(self._near_misses, NEAR_MISS_SHARE / 2 * len(known), rng)
        ]
        plain = [self._lesson(command, rng) for command in commands]
        kinds = (
            [as_statement] * 5
            + [with_exception, with_second_value, with_unknown_value]
            + [with_condition, with_restriction, unfinished]
            + [joined] * self._has_no_lists
        )
        for lesson in plain:
            found = rng.choice(kinds)(lesson, rng.choice(plain), rng)
            if found and found.function is None:
                made.append((found.utterance, found.refusal))
            # With its whole schema, the function may explain what a narrower one does not.
            elif found and found.leftover and found.function == lesson.function:
                made.append((found.utterance, UNEXPLAINED))
        return made


def _by_words(
    functions: Sequence[Function],
    requests: Mapping[str, list[str]],
    utterances: Sequence[Utterance],
) -> list[np.ndarray]:
    """Implement `Judge`: a function may serve a request if its texts have all its long words."""
    texts = ((*f.description.texts, *requests.get(f.name, ())) for f in functions)
    words = [{key.removesuffix("s") for text in some for key in keys_of(text)} for some in texts]
    asked = ({key.removesuffix("s") for key in u.keys if len(key) > 3} for u in utterances)
    return [np.array([keys <= known for known in words], float) for keys in asked]
