"""A parser's vocabularies, grammar and lexicon, and the tokenised questions that it reads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

from ...forms.nodes import NUMBER, Node, unquoted, untyped
from ...forms.notations import family_of, reads_back
from ...forms.notations.sql import PATTERNS, can_copy, column_of
from ...forms.numbers import find_numbers, read_number, scan_numbers
from ...forms.tokens import (
    LONGEST_NAME,
    Interval,
    Keys,
    QuestionToken,
    check_length,
    cut_tokens,
    is_unspaced,
    keys_in,
    keys_of,
    occurrences,
    overlap,
    text_in,
    tidy,
)
from ...util.codes import NO_LANGUAGE
from ...util.inventories import index_of
from ..items import Entity
from ..symbols import CALL
from .formats import COPY, LiteralFormat, LiteralKind
from .grammar import Grammar
from .lexicon import Entry, Lexicon, Matches
from .whole_words import widened, with_punctuation, with_whole_numbers


class Utterance(NamedTuple):
    """A tokenised question in one language, with its gazetteer matches."""

    lang: str
    tokens: list[QuestionToken]
    keys: Keys
    matches: Matches
    context: Any = None  # [tokens + 1, width], from a pretrained encoder.
    number_lang: str | None = None  # That of its number words; None if they are not to be read.
    # The text, and its tokens' offsets. Augmentation does not update them.
    text: str = ""
    offsets: Sequence[Interval] = ()
    now: datetime | None = None  # What its times count from. Training needs none.
    is_reordered: bool = False  # In training: whether it stands in for another language.

    @property
    def true_lang(self) -> str:
        """The language in which its numbers and times are read."""
        return self.number_lang or self.lang

    @property
    def is_english(self) -> bool:
        return self.true_lang.partition("-")[0] in ("en", NO_LANGUAGE) and not self.is_reordered

    def spells(self, span: Interval, label: str, kind: LiteralKind) -> bool:
        """Return whether a span has the words of a leaf, or its number in any spelling."""
        core = kind.core(label)
        if self.keys[span[0] : span[1]] == keys_of(core):
            return True
        if not kind.is_number or self.number_lang is None:
            return False
        return _equals(read_number(text_in(self.tokens, span), self.number_lang), core)

    def numbers(self) -> dict[Interval, str | None]:
        """Return the span of each number, with its plain digits if they are certain."""
        opening = self.text[: self.offsets[0][0]] if self.offsets else ""
        return find_numbers(self.tokens, self.true_lang, opening)

    def find(self, label: str, kind: LiteralKind) -> list[Interval]:
        """Return the maximal spans that express a leaf, literally or by a known name.

        Args:
            kind: The leaf's kind, which tells its quotes and type from its text.
        """
        core = keys_of(kind.core(label))
        spans = set(occurrences(self.keys, core))
        if kind.is_number and self.number_lang is not None:
            numbers = self.numbers()
            read = {span for span, digits in numbers.items() if _equals(digits, kind.core(label))}
            # Failing that, the "5k" of a race becomes a name of 5.
            spans = read or {with_whole_numbers(span, numbers) for span in spans}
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


def _equals(digits: str | None, other: str) -> bool:
    return digits is not None and Decimal(digits) == Decimal(other)


def _spells_number(entry: Entry, kind: LiteralKind) -> bool:
    """Return whether a name is just a spelling of the number that it stands for."""
    core = kind.core(entry.constant or "")
    return bool(NUMBER.fullmatch(core)) and _equals(read_number(entry.name, entry.lang), core)


def read_question(
    lang: str,
    text: str,
    entities: Sequence[Entity],
    lexicon: Lexicon,
    slots_of_type: Mapping[str, tuple[str, ...]],
    *,
    number_lang: str | None,
) -> Utterance:
    """Tokenise a question, and find the known names in it.

    Args:
        entities: Entities from an earlier component, which count as matches too.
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
    return Utterance(lang, tokens, keys, matches, None, number_lang, text, places)


def has_tags(inventory: Mapping[str, Any]) -> bool:
    """Return whether a network tags each token with its slot, and reads capitals and stops."""
    return "schema" in inventory or inventory.get("has_tags", False)


class Domain:
    """An inventory's vocabularies, grammar, literal formats and lexicon, indexed for use."""

    has_schema = False
    grammar: Any  # A `Grammar`, or a `CallGrammar`.
    loose_grammar: Any

    def __init__(self, inventory: Mapping[str, Any]) -> None:
        self.notation: str = inventory["notation"]
        self.is_text: bool = inventory["is_text"]
        self.has_tags = has_tags(inventory)
        self.languages = index_of(inventory["languages"])
        self.features = index_of(inventory["features"])
        self.slots = index_of(inventory["slots"])
        self.cuts: Sequence[str] | None = inventory["cuts"]
        self.formats = {
            number: LiteralFormat.from_symbol(symbol)
            for number, symbol in enumerate(inventory["symbols"])
            if symbol.startswith(COPY)
        }
        self._read_grammar(inventory)
        # A type is the name of a function, and stands for the first of its slots that takes names.
        self.slots_of_type = {
            self._type_of(slot).lower(): (slot,) for slot in sorted(self.slots, reverse=True)
        }
        self.slots_of_type.pop("", None)
        # A lookup table only marks names, so its "Jo" must not replace a "Joe" that matches it.
        self._lookups = {
            (r["name"], r["constant"]) for r in inventory["lexicon"] if "as_typed" in r
        }
        learned = [Entry(n, c, lang, tuple(s), k) for n, c, lang, s, k in inventory["learned"]]
        rows = chain(inventory["lexicon"], *inventory.get("live", {}).values())
        self.lexicon = Lexicon([*self._given(list(rows), learned), *learned], self.features)

    def _read_grammar(self, inventory: Mapping[str, Any]) -> None:
        self.grammar = grammar = Grammar(inventory["symbols"], inventory["grammar"], strict=True)
        self.loose_grammar = Grammar(inventory["symbols"], inventory["grammar"], strict=False)
        # For a slot and a kind of leaf, the symbol that copies one.
        self.copy_symbols = {
            (slot, self.formats[number].kind): number
            for slot in self.slots
            for number in map(grammar.index.__getitem__, inventory["grammar"]["children"][slot])
            if number in self.formats
        }

    def _type_of(self, slot: str) -> str:
        return slot.partition(CALL)[2]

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

    def read(
        self, lang: str, text: str, entities: Sequence[Entity] = (), true_lang: str | None = None
    ) -> Utterance:
        """Apply `read_question`. `true_lang` is the text's language, if the network lacks it."""
        number_lang = None if self.cuts is None else true_lang or lang
        return read_question(
            lang, text, entities, self.lexicon, self.slots_of_type, number_lang=number_lang
        )

    def may_overlap(self, slot: str) -> bool:
        """Return whether a value may share words with another, as none does in TOP."""
        return not self.has_tags

    def may_write(self, utterance: Utterance, label: str, frame: Any) -> bool:
        """Return whether a leaf may be written by its symbol, and not copied."""
        return True

    def may_leave_out(self, utterance: Utterance, span: Interval, symbol: int, frame: Any) -> bool:
        """Return whether an argument whose span gives no leaf is left out, and named as missing."""
        return False

    def value_offsets(self, utterance: Utterance, span: Interval, frame: Any) -> Interval:
        """Return the character offsets of the words from which a copied span's leaf was made."""
        return self.offsets(utterance, span)

    def argument(self, frame: Any) -> str:
        """Return the name of the argument that a partial form's next value fills."""
        label = self.grammar.labels[frame.symbol]
        if family_of(self.notation) != "sql":
            return label
        if label in (*PATTERNS, ","):
            return self.argument(frame.parent)
        return column_of(label, len(frame.arguments))

    def missing(self, tree: Node) -> tuple[str, ...]:
        """Return the required arguments that a form lacks."""
        return ()

    def whole_span(self, utterance: Utterance, span: Interval, symbol: int) -> Interval:
        """Widen a span that is to be copied to whole numbers and words, unless it is a name."""
        if self.formats[symbol].kind.is_number:
            return with_whole_numbers(span, utterance.numbers())
        entries = utterance.matches.get(span, ())
        if self.cuts is None or any(not entry.uses or entry.constant_differs for entry in entries):
            return span
        # Without spaces, the numerals of two words may meet: 周一 and 十点 are no 一十.
        spaced = [n for n in utterance.numbers() if not is_unspaced(utterance.keys[n[0]])]
        return widened(utterance.tokens, with_whole_numbers(span, spaced), self.cuts)

    def offsets(self, utterance: Utterance, span: Interval) -> Interval:
        """Return the character offsets of a copied span, with the punctuation that it needs."""
        start, end = utterance.offsets[span[0]][0], utterance.offsets[span[1] - 1][1]
        if self.cuts is None:
            return start, end
        # The point of ".99" is in no token.
        numbers = scan_numbers(utterance.text, utterance.true_lang)
        is_in_number = any(number.start == start - 1 and number.end > start for number in numbers)
        start -= is_in_number and not utterance.text[start - 1].isalnum()
        return with_punctuation(utterance.text, start, end)

    def copy(self, utterance: Utterance, span: Interval, symbol: int, frame: Any) -> str | None:
        """Make the leaf that copying a span gives.

        Args:
            symbol: The copy symbol, which gives the literal format.
            frame: The partial form that the leaf will extend.

        Returns:
            The leaf's label, or None if the span gives none that the notation can write.
        """
        slot, entries = self.grammar.slot(frame), utterance.matches.get(span, ())
        label = self._leaf(utterance, span, self.formats[symbol], slot, entries)
        if not label or untyped(label) in self.grammar.variable_names:
            return None
        if family_of(self.notation) == "sql":
            return label if can_copy(label) else None
        function = slot.partition(CALL)[2]
        tree = Node(function, (Node(label),)) if CALL in slot else Node(label)
        return label if reads_back(self.notation, tree) else None

    def _leaf(
        self,
        utterance: Utterance,
        span: Interval,
        fmt: LiteralFormat,
        slot: str,
        entries: Sequence[Entry],
    ) -> str | None:
        """Format the constant of the best of `entries`, or failing that the span's own text."""

        def fit(entry: Entry) -> int:
            if entry.uses:
                return int(slot in entry.slots)
            return 3 if slot in entry.slots else 0 if entry.slots else 2

        numbers = utterance.numbers() if fmt.kind.is_number else {}
        if fmt.kind.is_number:
            # Not by a corrected typo: "eighty" is one letter away from "eight".
            keys = utterance.keys[slice(*span)]
            entries = [entry for entry in entries if keys_of(entry.name) in (keys, ())]
        if span in numbers:
            # Names are matched without punctuation, so a known "99" would stand for ".99".
            entries = [entry for entry in entries if not _spells_number(entry, fmt.kind)]
        # The sort is stable: entities come first, then the latest names, then the commonest.
        for entry in sorted(entries, key=fit, reverse=True):
            # A learned name is used outside its slots only if the text cannot be the leaf.
            needs_fit = fmt.case is None or (entry.uses and entry.name.isascii())
            if entry.constant is None or (needs_fit and not fit(entry)):
                continue
            if fmt.case and not entry.uses and (entry.name, entry.constant) in self._lookups:
                break
            as_typed = entry.name.lower() == fmt.kind.core(entry.constant).lower()
            if entry.uses and as_typed and fmt.case == "typed":
                break
            if label := fmt.format_constant(entry.constant):
                return label
        if fmt.kind.is_number:
            return fmt.format_text(numbers.get(span) or "")
        if fmt.kind.is_bare:
            return fmt.format_text(text_in(utterance.tokens, span))
        return fmt.format_text(tidy(utterance.text[slice(*self.offsets(utterance, span))]))
