"""All that a parser knows of its domain besides weights, and questions as it reads them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ...util.codes import NO_LANGUAGE
from ...util.errors import MLParseError
from ...util.inventories import index_of
from ..forms import reads_back
from ..inventory import Entity
from ..nodes import Node, unquoted, untyped
from ..steps import CALL
from .grammar import Grammar
from .lexicon import Entry, Lexicon, Marks
from .pieces import (
    Keys,
    Piece,
    Span,
    cut_pieces,
    keys_in,
    keys_of,
    locate_pieces,
    occurrences,
    overlap,
    text_in,
)
from .styles import COPY, Kind, Style

MOST_PIECES = 2000
LONGEST_NAME = 48  # In pieces.


class Reading(NamedTuple):
    """A question in one language."""

    lang: str
    pieces: list[Piece]
    keys: Keys
    marks: Marks
    context: Tensor | None = None  # [pieces + 1, width], from a pretrained encoder.

    def find(self, label: str, kind: Kind) -> list[Span]:
        """The spans that say a leaf, in its own words or by a known name."""
        core = keys_of(kind.core(label))
        spans = set(occurrences(self.keys, core))
        for span, entries in self.marks.items():
            constants = (keys_of(unquoted(e.constant)) for e in entries if e.constant)
            if core and not {core, keys_of(label)}.isdisjoint(constants):
                spans.add(span)
        return sorted(
            (start, end)
            for start, end in spans
            if end - start <= LONGEST_NAME
            and not any(s <= start and end <= e for s, e in spans - {(start, end)})
        )


def check_length(text: str) -> list[Span]:
    """Where the pieces of a question are, if they are not too many."""
    places = locate_pieces(text)
    if len(places) > MOST_PIECES:
        raise MLParseError(
            f"The question that begins {text[:40]!r} has {len(places):,} words, but the limit is "
            f"{MOST_PIECES:,}. Split it, or set `per_sentence` to parse each of its sentences."
        )
    return places


def read_question(
    lang: str,
    text: str,
    entities: Sequence[Entity],
    lexicon: Lexicon,
    slots_of_type: Mapping[str, tuple[str, ...]],
) -> Reading:
    places = check_length(text)
    pieces = cut_pieces(text, places)
    keys = keys_in(pieces)
    marks = lexicon.find(lang, keys)
    for entity in entities:
        inside = [i for i, place in enumerate(places) if overlap(place, entity[:2])]
        if inside:
            span, slots = (inside[0], inside[-1] + 1), slots_of_type.get(entity.label.lower(), ())
            marks.setdefault(span, []).insert(0, Entry("", entity.constant, lang, slots, 0))
    return Reading(lang, pieces, keys, marks)


class Domain:
    def __init__(self, inventory: Mapping[str, Any]) -> None:
        self.notation: str = inventory["notation"]
        self.is_text: bool = inventory["is_text"]
        self.features = index_of(inventory["features"])
        self.slots = index_of(inventory["slots"])
        self.grammar = grammar = Grammar(inventory["symbols"], inventory["grammar"], strict=True)
        self.loose_grammar = Grammar(inventory["symbols"], inventory["grammar"], strict=False)
        self.styles = {
            number: Style.from_symbol(symbol)
            for symbol, number in grammar.index.items()
            if symbol.startswith(COPY)
        }
        # For a slot and a kind of leaf, the symbol that copies one.
        self.copiers = {
            (slot, self.styles[number].kind): number
            for slot in self.slots
            for number in map(grammar.index.__getitem__, inventory["grammar"]["children"][slot])
            if number in self.styles
        }
        # A type is the name of a function, and stands for the first of its slots that takes names.
        self.slots_of_type = {
            slot.partition(CALL)[2].lower(): (slot,) for slot in sorted(self.slots, reverse=True)
        }
        self.slots_of_type.pop("", None)
        learned = [Entry(n, c, lang, tuple(s), k) for n, c, lang, s, k in inventory["learned"]]
        self.lexicon = Lexicon(
            [*self._given(inventory["lexicon"], learned), *learned], self.features
        )

    def _given(self, rows: Sequence[Mapping[str, Any]], learned: Sequence[Entry]) -> list[Entry]:
        """The user's entries, the latest first. One with no type stands where its constant did."""
        seen_in: dict[Keys, dict[str, None]] = defaultdict(dict)
        for entry in learned:
            seen_in[keys_of(unquoted(str(entry.constant)))].update(dict.fromkeys(entry.slots))
        return [
            Entry(
                row["name"],
                row["constant"],
                row["lang"] or NO_LANGUAGE,
                self.slots_of_type.get((row["type"] or "").lower())
                or tuple(seen_in.get(keys_of(unquoted(row["constant"])), ())),
                0,
            )
            for row in reversed(rows)
        ]

    def read(self, lang: str, text: str, entities: Sequence[Entity] = ()) -> Reading:
        return read_question(lang, text, entities, self.lexicon, self.slots_of_type)

    def copy(self, reading: Reading, span: Span, symbol: int, slot: str) -> str | None:
        """The leaf that a span gives in a slot, if the notation can write it."""
        label = self._leaf(reading, span, self.styles[symbol], slot)
        if not label or untyped(label) in self.grammar.variable_names:
            return None
        function = slot.partition(CALL)[2]
        tree = Node(function, (Node(label),)) if CALL in slot else Node(label)
        return label if reads_back(self.notation, tree) else None

    def _leaf(self, reading: Reading, span: Span, style: Style, slot: str) -> str | None:
        def fit(entry: Entry) -> int:
            if entry.uses:
                return int(slot in entry.slots)
            return 3 if slot in entry.slots else 0 if entry.slots else 2

        # The sort is stable: entities come first, then the latest names, then the commonest.
        for entry in sorted(reading.marks.get(span, ()), key=fit, reverse=True):
            # Out of its slot, a learned name serves only where its own letters could not.
            needs_fit = style.case is None or (entry.uses and entry.name.isascii())
            if entry.constant is None or (needs_fit and not fit(entry)):
                continue
            as_typed = entry.name.lower() == style.kind.core(entry.constant).lower()
            if entry.uses and as_typed and style.case == "typed":
                break
            if label := style.dress(entry.constant):
                return label
        return style.spell(text_in(reading.pieces, span))
