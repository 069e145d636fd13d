"""Active learning: picking uncertain and diverse sentences for correction.

A word's doubt is the probability that its head or its label is wrong. A sentence is worth the
doubt of its words, and a word counts for less each time that a picked sentence has had it.
The words of a request share the doubt about its form.
"""

import heapq
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from ..forms.tokens import keys_of
from ..ud.sentence import Sentence
from ..util.text import fold

T = TypeVar("T")

# Only the most doubtful sentences are kept to pick from, so that memory stays constant.
POOL_PER_PICK = 50
SMALLEST_POOL = 5000


class Method(NamedTuple):
    """How sentences are weighed. benchmarks/review.py compares settings on dev data.

    Attributes:
        length_power: Doubt is divided by the sentence's length to this power. At 0 the longest
            sentences win, and at 1 the shortest.
        repeat_weight: What is left of a word's doubt after each pick that has the word.
    """

    length_power: float = 0.5
    repeat_weight: float = 0.5


# Labelling a request takes about as long whatever its length, and gives one form.
FOR_REQUESTS = Method(length_power=1)


class Doubts(NamedTuple):
    """A sentence's folded forms, and the doubt of each."""

    forms: tuple[str, ...]
    doubts: tuple[float, ...]

    @classmethod
    def of(cls, sentence: Sentence) -> "Doubts":
        """Measure a parsed sentence. What has no probability counts as certain."""
        words = sentence.words
        doubts = (1 - _or_one(word.head_prob) * _or_one(word.label_prob) for word in words)
        return cls(tuple(fold(word.form) for word in words), tuple(doubts))

    @classmethod
    def of_request(cls, text: str, prob: float) -> "Doubts":
        """Measure a request, given the probability of its best form.

        The doubt is highest at even odds: what is plainly off topic teaches as little as what is
        plainly right.
        """
        keys = keys_of(text)
        return cls(keys, (prob * (1 - prob),) * len(keys))

    def worth(self, seen: Counter[str], method: Method) -> float:
        """Return the sentence's worth, given how many picked sentences have had each form."""
        by_form: dict[str, float] = {}
        for form, doubt in zip(self.forms, self.doubts, strict=True):
            # A row of dashes is no more to learn from than one dash.
            by_form[form] = max(doubt, by_form.get(form, 0))
        total = sum(doubt * method.repeat_weight ** seen[form] for form, doubt in by_form.items())
        return total / len(self.forms) ** method.length_power


def _or_one(prob: float | None) -> float:
    return 1 if prob is None else prob


def pick(candidates: Iterable[tuple[Doubts, T]], count: int, method: Method = Method()) -> list[T]:  # noqa: B008
    """Pick sentences greedily, and never the same words twice.

    Args:
        candidates: A stream of each sentence's doubts, with what to return for it.
        count: How many to pick, if there are so many.
        method: How to weigh them.

    Returns:
        The picks, the most valuable first. Of equals, the earlier is taken.
    """
    pool = _most_doubtful(candidates, max(SMALLEST_POOL, POOL_PER_PICK * count), method)
    queue = [(-worth, -earliness, doubts, item) for worth, earliness, doubts, item in pool]
    heapq.heapify(queue)
    seen: Counter[str] = Counter()
    picked: list[T] = []
    # Lazy greedy selection: worth only falls, so a sentence that leads after rescoring is best.
    while queue and len(picked) < count:
        _, number, doubts, item = heapq.heappop(queue)
        entry = -doubts.worth(seen, method), number, doubts, item
        if queue and queue[0] < entry:
            heapq.heappush(queue, entry)
        else:
            picked.append(item)
            seen.update(set(doubts.forms))
    return picked


def _most_doubtful(
    candidates: Iterable[tuple[Doubts, T]], size: int, method: Method
) -> list[tuple[float, int, Doubts, T]]:
    """Return the `size` best distinct sentences, each after its worth and its negated number."""
    pool: list[tuple[float, int, Doubts, T]] = []
    kept: set[tuple[str, ...]] = set()
    nothing: Counter[str] = Counter()
    for number, (doubts, item) in enumerate(candidates):
        if doubts.forms not in kept:
            kept.add(doubts.forms)
            heapq.heappush(pool, (doubts.worth(nothing, method), -number, doubts, item))
            if len(pool) > size:
                kept.remove(heapq.heappop(pool)[2].forms)
    return pool
