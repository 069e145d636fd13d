"""What a parser knows of its domain besides weights, and questions as it reads them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ...util.codes import NO_LANGUAGE
from ...util.inventories import index_of
from ..items import Entity
from ..nodes import Node, unquoted, untyped
from ..notations import reads_back
from ..symbols import CALL
from ..tokens import (
    LONGEST_NAME,
    Interval,
    Keys,
    QuestionToken,
    check_length,
    cut_tokens,
    keys_in,
    keys_of,
    occurrences,
    overlap,
    text_in,
)
from .formats import COPY, LiteralFormat, LiteralKind
from .grammar import Grammar
from .lexicon import Entry, Lexicon, Matches


class Utterance(NamedTuple):
    """A tokenised question in one language, with its gazetteer matches."""

    lang: str
    tokens: list[QuestionToken]
    keys: Keys
    matches: Matches
    context: Tensor | None = None  # [tokens + 1, width], from a pretrained encoder.

    def find(self, label: str, kind: LiteralKind) -> list[Interval]:
        """Return the maximal spans that express a leaf, literally or by a known name.

        Args:
            label: The leaf as the form has it.
            kind: Its kind, which tells its quotes and type from its text.
        """
        core = keys_of(kind.core(label))
        spans = set(occurrences(self.keys, core))
        for span, entries in self.matches.items():
            constants = (keys_of(unquoted(e.constant)) for e in entries if e.constant)
            if core and not {core, keys_of(label)}.isdisjoint(constants):
                spans.add(span)
        return sorted(
            (start, end)
            for start, end in spans
            if end - start <= LONGEST_NAME
            and not any(s <= start and end <= e for s, e in spans - {(start, end)})
        )


def read_question(
    lang: str,
    text: str,
    entities: Sequence[Entity],
    lexicon: Lexicon,
    slots_of_type: Mapping[str, tuple[str, ...]],
) -> Utterance:
    """Tokenise a question, and find the known names in it.

    Args:
        lang: Its language.
        text: Its text.
        entities: Entities from an earlier component, which count as matches too.
        lexicon: The known names.
        slots_of_type: The slots that each lowercased entity label stands for.
    """
    places = check_length(text)
    tokens = cut_tokens(text, places)
    keys = keys_in(tokens)
    matches = lexicon.find(lang, keys)
    for entity in entities:
        inside = [i for i, place in enumerate(places) if overlap(place, entity[:2])]
        if inside:
            span, slots = (inside[0], inside[-1] + 1), slots_of_type.get(entity.label.lower(), ())
            matches.setdefault(span, []).insert(0, Entry("", entity.constant, lang, slots, 0))
    return Utterance(lang, tokens, keys, matches)


class Domain:
    """An inventory's vocabularies, grammar, literal formats and lexicon, indexed for use."""

    def __init__(self, inventory: Mapping[str, Any]) -> None:
        self.notation: str = inventory["notation"]
        self.is_text: bool = inventory["is_text"]
        self.languages = index_of(inventory["languages"])
        self.features = index_of(inventory["features"])
        self.slots = index_of(inventory["slots"])
        self.grammar = grammar = Grammar(inventory["symbols"], inventory["grammar"], strict=True)
        self.loose_grammar = Grammar(inventory["symbols"], inventory["grammar"], strict=False)
        self.formats = {
            number: LiteralFormat.from_symbol(symbol)
            for symbol, number in grammar.index.items()
            if symbol.startswith(COPY)
        }
        # For a slot and a kind of leaf, the symbol that copies one.
        self.copy_symbols = {
            (slot, self.formats[number].kind): number
            for slot in self.slots
            for number in map(grammar.index.__getitem__, inventory["grammar"]["children"][slot])
            if number in self.formats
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
        """Make entries of the user's rows, latest first. Untyped ones get the constant's slots."""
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

    def read(self, lang: str, text: str, entities: Sequence[Entity] = ()) -> Utterance:
        """Apply `read_question` with this domain's lexicon."""
        return read_question(lang, text, entities, self.lexicon, self.slots_of_type)

    def copy(self, utterance: Utterance, span: Interval, symbol: int, slot: str) -> str | None:
        """Make the leaf that copying a span gives.

        Args:
            utterance: The question to copy from.
            span: The tokens to copy.
            symbol: The copy symbol, which gives the literal format.
            slot: The slot that the leaf will fill.

        Returns:
            The leaf's label, or None if the span gives none that the notation can write.
        """
        label = self._leaf(utterance, span, self.formats[symbol], slot)
        if not label or untyped(label) in self.grammar.variable_names:
            return None
        function = slot.partition(CALL)[2]
        tree = Node(function, (Node(label),)) if CALL in slot else Node(label)
        return label if reads_back(self.notation, tree) else None

    def _leaf(
        self, utterance: Utterance, span: Interval, fmt: LiteralFormat, slot: str
    ) -> str | None:
        """Format the constant of the span's best match, or failing that the span's own text."""

        def fit(entry: Entry) -> int:
            if entry.uses:
                return int(slot in entry.slots)
            return 3 if slot in entry.slots else 0 if entry.slots else 2

        # The sort is stable: entities come first, then the latest names, then the commonest.
        for entry in sorted(utterance.matches.get(span, ()), key=fit, reverse=True):
            # A learned name is used outside its slots only if the text cannot be the leaf.
            needs_fit = fmt.case is None or (entry.uses and entry.name.isascii())
            if entry.constant is None or (needs_fit and not fit(entry)):
                continue
            as_typed = entry.name.lower() == fmt.kind.core(entry.constant).lower()
            if entry.uses and as_typed and fmt.case == "typed":
                break
            if label := fmt.format_constant(entry.constant):
                return label
        return fmt.format_text(text_in(utterance.tokens, span))
