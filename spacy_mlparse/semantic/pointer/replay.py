"""What goes into a training batch: new examples, replayed earlier ones, and nested ones."""

from collections.abc import Sequence
from random import Random

from .augmentation import Augmenter, Sample
from .domain import Domain
from .inventory import TrainingPair
from .nesting import with_nesting

NESTED_FOR_EACH_SWAPPED = 0.8
# In each batch, so that a handful of new examples cannot make the parser forget.
FEWEST_REPLAYED = 48


class ReplaySampler:
    """Mixes earlier examples into each batch, so that a growing parser does not forget them.

    Args:
        earlier: The examples that the parser kept from earlier training.
    """

    def __init__(self, earlier: Sequence[TrainingPair] = ()) -> None:
        self._earlier = earlier
        self._augmenter: Augmenter | None = None

    def sample(
        self, domain: Domain, new: Sequence[TrainingPair], swap_rate: float, rng: Random
    ) -> Sample:
        """Make the augmented instances and negatives of one batch.

        Args:
            domain: The network's domain.
            new: The batch's own examples.
            swap_rate: The share of names to replace. It also scales the rate of nesting.
            rng: The source of randomness.
        """
        # Loading weights or adding names makes a new domain.
        if self._augmenter is None or self._augmenter.domain is not domain:
            self._augmenter = Augmenter(domain, swap_rate=swap_rate)
        n_old = min(max(len(new), FEWEST_REPLAYED), len(self._earlier))
        old = rng.sample(self._earlier, n_old)
        instances, negatives = self._augmenter.augment([*new, *old], rng)
        rate = NESTED_FOR_EACH_SWAPPED * swap_rate
        return Sample(with_nesting(instances, domain.grammar, rate, rng), negatives)
