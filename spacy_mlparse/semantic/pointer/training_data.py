"""What a parser trains on: new examples, those that it kept, and those made from its schema."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...util.inventories import extended
from ..backend import Extras, Options
from ..items import Item
from .calls.inventory import obeying
from .privacy import with_copyable_values
from .values import TrainingPair, pairs_except, pairs_in

# In each batch, so that a handful of new examples cannot make the parser forget.
FEWEST_REPLAYED = 48


class Replayed(NamedTuple):
    """What a parser trains on, besides the examples of a batch."""

    new: Sequence[TrainingPair]
    earlier: Sequence[TrainingPair]  # Those that it kept from earlier training.
    described: Sequence[TrainingPair]  # Made from a schema.
    off_topic: Sequence[str]  # The user's requests that are to get no form.


def replayed(
    known: Mapping[str, Any] | None,
    grown: Mapping[str, Any],
    items: Sequence[Item],
    extras: Extras,
    options: Options,
) -> Replayed:
    """Gather the training data, given the arguments and the result of `extend_inventory`."""
    new, earlier = [with_copyable_values(pair, grown["notation"]) for pair in pairs_in(items)], []
    if known and options.keep_examples:
        earlier = pairs_except(known.get("examples", ()), new)
        earlier = obeying(known["notation"], earlier, grown.get("given", ()))
    described = [TrainingPair(*row) for row in grown.get("described", ())]
    off_topic = extended(known.get("off_topic", ()) if known else (), extras.off_topic)
    return Replayed(new, earlier, described, off_topic)
