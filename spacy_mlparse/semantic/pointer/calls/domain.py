"""The domain of a parser whose forms obey a schema."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ....forms.nodes import NUMBER, Node, keyword_name, quote_of, quoted, unquoted
from ....forms.notations.typed import leaf, literal_label
from ....forms.numbers import read_number
from ....forms.schema.checking import Schema
from ....forms.schema.parts import closed_set, with_closed_sets
from ....forms.schema.places import Place, with_positions
from ....forms.schema.times import measure_at, read_argument, stored_arguments
from ....forms.times import find_measures, locate_time, read_measure
from ....forms.tokens import Interval, Keys, keys_of, overlap
from ....util.codes import NO_LANGUAGE
from ..domain import Domain, Utterance
from ..lexicon import Entry
from .grammar import CallFrame, CallGrammar, slot_at


class CallDomain(Domain):
    """A `Domain` whose grammar is a schema's."""

    has_schema = True

    def _read_grammar(self, inventory: Mapping[str, Any]) -> None:
        rules = inventory["grammar"]
        self._live = {
            name: [row["constant"] for row in rows]
            for name, rows in inventory.get("live", {}).items()
        }
        self.schema = Schema(
            [
                tool | {"parameters": with_closed_sets(tool["parameters"], self._live)}
                for tool in inventory["schema"]
            ]
        )
        self.grammar = self.loose_grammar = CallGrammar(
            inventory["symbols"], rules["places"], self.schema, rules["most_nodes"]
        )
        self._overlapping = set(rules["overlapping"])
        self.times = stored_arguments(rules)
        self.measures = {
            place: measure
            for place in self.grammar.choices
            if (measure := measure_at(self.schema, place))
        }
        self.copy_symbols = {
            (slot_at(place), self.formats[symbol].kind): symbol
            for place, symbols in self.grammar.choices.items()
            for symbol in symbols
            if symbol in self.formats
        }

    def _type_of(self, slot: str) -> str:
        label = super()._type_of(slot)
        return keyword_name(label) or label

    def _given(self, rows: Sequence[Mapping[str, Any]], learned: Sequence[Entry]) -> list[Entry]:
        """Add the members of closed sets, which count as names of their slots."""
        members = {
            Entry(value, quoted(value), NO_LANGUAGE, (slot_at(place),), 0): None
            for place in self.grammar.choices
            for keys, value in _members(self.schema, place).items()
            if keys and slot_at(place) in self.slots
        }
        return [*super()._given(rows, learned), *members]

    def may_overlap(self, slot: str) -> bool:
        return slot in self._overlapping

    def may_write(self, utterance: Utterance, label: str, frame: CallFrame) -> bool:
        """Keep `minutes=20` from "20 seconds", and a closed set's 20 from "twenty and a half"."""
        if quote_of(label) and self._is_live(frame.place):
            return not self.schema.fault(frame.place, leaf(label))
        if not NUMBER.fullmatch(label):
            return True
        if said := self._measures(utterance, frame.place):
            return any(digits and Decimal(digits) == Decimal(label) for digits in said.values())
        if not any(map(closed_set, self.schema.at(frame.place))):
            return True
        numbers, lang = utterance.numbers(), utterance.true_lang
        words = (token.text for span in numbers for token in utterance.tokens[slice(*span)])
        return label in numbers.values() or all(read_number(w, lang) != label for w in words)

    def _is_live(self, place: Place) -> bool:
        return bool(self._live) and self._type_of(slot_at(place)).lower() in self._live

    def live_labels(self, place: Place) -> list[str] | None:
        """Return the live values that replace a place's closed set; None if none do."""
        if not self._is_live(place) or not any(map(closed_set, self.schema.at(place))):
            return None
        return list(dict.fromkeys(map(quoted, _members(self.schema, place).values())))

    def _measures(self, utterance: Utterance, place: Place) -> dict[Interval, str | None]:
        """Apply `find_measures`, if a place's argument has a unit."""
        if (measure := self.measures.get(place)) is None:
            return {}
        return find_measures(utterance.text, measure.unit, utterance.true_lang, measure.others)

    def may_leave_out(
        self, utterance: Utterance, span: Interval, symbol: int, frame: CallFrame
    ) -> bool:
        """Allow it for a time, a live value, a quantity with a unit, and a required number."""
        place = frame.place
        if not place or keyword_name(place[-1]) is None:
            return False
        if not self.formats[symbol].kind.is_number:
            return place in self.times or self._is_live(place)
        characters = self.offsets(utterance, span)
        if any(overlap(characters, other) for other in self._measures(utterance, place)):
            return True
        name, above = self.schema.name_of(place[:-1], place[-1]), self.schema.at(place[:-1])
        is_required = all(name in choice.get("required", ()) for choice in above)
        return span in utterance.numbers() and (is_required or place in self.measures)

    def value_offsets(self, utterance: Utterance, span: Interval, frame: CallFrame) -> Interval:
        characters = self.offsets(utterance, span)
        if argument := self.times.get(frame.place):
            return locate_time(utterance.text, characters, argument.format, utterance.true_lang)
        return characters

    def argument(self, frame: CallFrame) -> str:
        return self.schema.argument(frame.place)

    def missing(self, tree: Node) -> tuple[str, ...]:
        return self.schema.missing(with_positions(tree))

    def copy(self, utterance: Utterance, span: Interval, symbol: int, frame: Any) -> str | None:
        place, slot, fmt = frame.place, slot_at(frame.place), self.formats[symbol]
        text, lang = utterance.text, utterance.true_lang
        if place in self.times and not fmt.kind.is_number:
            assert utterance.now is not None
            at = self.offsets(utterance, span)
            return read_argument(
                self.schema, place, self.times[place], text, lang, utterance.now, at
            )
        entries = [e for e in utterance.matches.get(span, ()) if not e.slots or slot in e.slots]
        label = self._leaf(utterance, span, fmt, slot, entries)
        if place in self.measures and fmt.kind.is_number:
            unit, others = self.measures[place]
            label = read_measure(text, self.offsets(utterance, span), label, unit, lang, others)
        return label and _valid_label(self.schema, place, label)


@lru_cache(maxsize=2**14)
def _valid_label(schema: Schema, place: Place, label: str) -> str | None:
    """Return a copied leaf as its place's type or closed set writes it; None if it has no way."""
    if quote_of(label) and schema.takes_any_string(place):
        return label
    try:
        value = leaf(label).value
        if quote_of(label) and schema.fault(place, leaf(label)):
            value = _members(schema, place).get(keys_of(unquoted(label)), value)
        label = literal_label(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    except (ValueError, OverflowError):  # A number with thousands of digits.
        return None
    return None if schema.fault(place, leaf(label)) else label


@lru_cache(maxsize=2**10)
def _members(schema: Schema, place: Place) -> dict[Keys, str]:
    values = (value for option in schema.at(place) for value in closed_set(option) or ())
    return {keys_of(value): value for value in values if isinstance(value, str)}
