"""What goes into a training batch: new examples, earlier ones to rehearse, and nested ones."""

from collections.abc import Sequence
from random import Random

from .domain import Domain
from .inventory import Example
from .lessons import Batch, Teacher
from .nesting import with_nesting

NESTED_FOR_EACH_SWAPPED = 0.8
# In a batch, so that a handful of new examples cannot wear away what the parser knew.
FEWEST_REHEARSED = 48


class Course:
    def __init__(self, earlier: Sequence[Example] = ()) -> None:
        self._earlier = earlier
        self._teacher: Teacher | None = None

    def batch(
        self, domain: Domain, new: Sequence[Example], swap_rate: float, chance: Random
    ) -> Batch:
        # Loading weights or adding names makes a new domain.
        if self._teacher is None or self._teacher.domain is not domain:
            self._teacher = Teacher(domain, swap_rate=swap_rate)
        n_old = min(max(len(new), FEWEST_REHEARSED), len(self._earlier))
        old = chance.sample(self._earlier, n_old)
        lessons, gibberish = self._teacher.batch([*new, *old], chance)
        rate = NESTED_FOR_EACH_SWAPPED * swap_rate
        return Batch(with_nesting(lessons, domain.grammar, rate, chance), gibberish)
