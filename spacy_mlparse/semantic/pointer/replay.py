"""Sampling a training batch: new, replayed, schema-made and nested examples, and negatives."""

from collections.abc import Sequence
from random import Random
from typing import Any

from ...util.randomness import draw
from ..refusals import LEARNED
from ..tools.catalogue import Catalogue
from ..tools.examples import commands_in
from ..tools.sampling import LessonSampler
from .augmentation import Augmenter, Sample
from .calls.augmentation import CallAugmenter
from .calls.domain import CallDomain
from .domain import Domain
from .nesting import with_nesting
from .training_data import FEWEST_REPLAYED, Replayed
from .values import TrainingPair

NESTED_FOR_EACH_SWAPPED = 0.8
# For each example in a batch, at most this many are made from a schema, and this many off-topic.
DESCRIBED_SHARE = 0.2
OFF_TOPIC_SHARE = 0.2


class ReplaySampler:
    """Mixes earlier examples into each batch, so that a growing parser does not forget them."""

    def __init__(self, data: Replayed | None = None) -> None:
        self._data = data or Replayed([], [], [], [])
        self._lessons: LessonSampler | None = None
        self._augmenter: Augmenter | None = None
        self._domain: Domain | None = None  # The network's, when the augmenter was made.

    def sample(
        self, network: Any, new: Sequence[TrainingPair], swap_rate: float, rng: Random
    ) -> Sample:
        """Make the augmented instances and negatives of one batch.

        Args:
            network: A `PointerNetwork`.
            new: The batch's own examples.
            swap_rate: The share of names to replace. It also scales the rate of nesting.
        """
        # Loading weights or adding names makes a new domain.
        if self._augmenter is None or self._domain is not network.domain:
            self._domain, inventory = network.domain, network.inventory
            # Phrases are swapped in like other names, so that the parser learns to copy long ones.
            names = [*inventory["learned"], *inventory.get("phrases", ())]
            domain = type(network.domain)({**inventory, "learned": names})
            kind: Any = CallAugmenter if isinstance(domain, CallDomain) else Augmenter
            self._augmenter = kind(domain, swap_rate=swap_rate)
            self._lessons = None
            if inventory.get("gives_reasons") and (plain := self._plain(inventory["notation"])):
                catalogue = Catalogue({**inventory, "learned": names}, inventory["schema"])
                self._lessons = LessonSampler(catalogue, plain, swap_rate, None)
        domain = self._augmenter.domain
        n_old = min(max(len(new), FEWEST_REPLAYED), len(self._data.earlier))
        examples = [*new, *rng.sample(self._data.earlier, n_old)]
        described = draw(self._data.described, DESCRIBED_SHARE * len(examples), rng)
        instances, negatives, _ = self._augmenter.augment([*examples, *described], rng)
        for text in draw(self._data.off_topic, OFF_TOPIC_SHARE * len(examples), rng):
            negatives.append(domain.read(rng.choice(examples).lang, text))
        rate = NESTED_FOR_EACH_SWAPPED * swap_rate
        refused = self._lessons.refusals(examples, rng) if self._lessons else []
        negatives += [
            u._replace(lang=examples[0].lang) if u.lang not in domain.languages else u
            for u, _ in refused
        ]
        reasons = [LEARNED.index(reason) for _, reason in refused]
        return Sample(with_nesting(instances, domain.grammar, rate, rng), negatives, reasons)

    def _plain(self, notation: str) -> Replayed | None:
        """Return the examples from which requests to refuse can be made; None if there are none."""
        found = [e for e in (*self._data.new, *self._data.earlier) if commands_in(e, notation)]
        return Replayed(found, [], [], []) if found else None
