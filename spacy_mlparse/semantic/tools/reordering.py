"""Makes an encoded English lesson stand in for one in another language.

The encoder gives a word and its translation like vectors. What English examples cannot show is
another order of words, and vectors that are only nearly the same.
"""

from itertools import pairwise
from random import Random

import numpy as np

from ...forms.tokens import Interval, keys_in
from .lessons import Lesson

SHARE = 0.35
MIRRORED_SHARE = 0.3  # Such an order is like that of Turkish or Hindi.
SHIFT = 1.2  # The deviation of a phrase's place.
NOISE = 0.5  # Against the deviation of the vectors.


def at_times_foreign(lesson: Lesson, rng: Random) -> Lesson:
    """Return a lesson that has its `context`, at times reordered and blurred. Values stay whole."""
    utterance = lesson.utterance
    if not utterance.is_english or lesson.joints or rng.random() >= SHARE:
        return lesson
    spans = [*filter(None, [lesson.leftover, *(v.span for v in lesson.values)]), *utterance.matches]
    inner = {place for start, end in spans for place in range(start + 1, end)}
    phrases = list(pairwise(n for n in range(len(utterance.tokens) + 1) if n not in inner))
    direction = -1 if rng.random() < MIRRORED_SHARE else 1
    keys = [rng.gauss(direction * number, SHIFT) for number in range(len(phrases))]
    order = [n for _, phrase in sorted(zip(keys, phrases, strict=True)) for n in range(*phrase)]

    def moved(span: Interval) -> Interval:
        return (start := order.index(span[0])), start + span[1] - span[0]

    context = utterance.context[[0, *(n + 1 for n in order)]]
    noise = np.random.default_rng(rng.getrandbits(64)).standard_normal(
        (len(context) + 1, context.shape[1]), np.float32
    )
    tokens = [utterance.tokens[n] for n in order]
    utterance = utterance._replace(
        tokens=tokens,
        keys=keys_in(tokens),
        matches={moved(span): entries for span, entries in utterance.matches.items()},
        # A language shifts all its words alike, and each word has its own error too.
        context=context + NOISE * context.std() * (noise[1:] + noise[0]) / np.float32(2**0.5),
        is_reordered=True,
    )
    return lesson._replace(
        utterance=utterance,
        values=[value._replace(span=value.span and moved(value.span)) for value in lesson.values],
        leftover=lesson.leftover and moved(lesson.leftover),
    )
