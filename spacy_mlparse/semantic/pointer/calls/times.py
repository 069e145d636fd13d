"""Times and numbers with units, as the pointer decoder finds and copies them."""

from decimal import Decimal

from ....forms.nodes import Node
from ....forms.schema.checking import Schema
from ....forms.schema.places import Place, with_positions
from ....forms.schema.times import (
    Request,
    TimeArgument,
    format_at,
    measure_at,
    with_spoken_times,
)
from ....forms.times import find_measures
from ....forms.tokens import Interval, overlap
from ..domain import Utterance
from ..formats import LiteralKind


def request_of(utterance: Utterance, tree: Node) -> Request:
    return Request(utterance.text, utterance.true_lang, with_positions(tree))


class ValueFinder:
    """Finds the spans of a training form's values, also of those that are not spelt out.

    Args:
        times: The arguments that take times, besides those that the schema gives a format.
    """

    def __init__(self, schema: Schema, times: dict[Place, TimeArgument]) -> None:
        self.schema, self.times = schema, times

    def format_for(self, place: Place) -> str | None:
        """Return the format of the times at a place, or None if it takes none."""
        return self.times[place].format if place in self.times else format_at(self.schema, place)

    def spoken(self, utterance: Utterance, tree: Node) -> tuple[Node, list[str]]:
        """Apply `with_spoken_times`. The form that it returns is `with_positions`."""
        return with_spoken_times(request_of(utterance, tree), self.format_for)

    def find(self, utterance: Utterance, place: Place, label: str) -> list[Interval]:
        """Return the spans that express a leaf. That of `minutes=30` may be "half an" hour."""
        kind = LiteralKind.of(label, False)
        spans = utterance.find(label, kind)
        if not kind.is_number or not (measure := measure_at(self.schema, place)):
            return spans
        found = find_measures(utterance.text, measure.unit, utterance.true_lang, measure.others)
        for characters, digits in found.items():
            inside = [n for n, at in enumerate(utterance.offsets) if overlap(at, characters)]
            whole = inside[0], inside[-1] + 1
            is_value = digits is not None and Decimal(digits) == Decimal(label)
            if is_value and not any(overlap(whole, span) for span in spans):
                # The last word, which is mostly the unit, is left out as it is after a number.
                spans.append((whole[0], max(whole[0] + 1, whole[1] - 1)))
        return sorted(spans)
