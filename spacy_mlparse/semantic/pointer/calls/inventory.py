"""Learning a domain of calls: its schema, and the symbols that may stand at each place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ....forms.nodes import LIST, OBJECT, Node, keyword_label, quote_of
from ....forms.notations import get_notation, read_form
from ....forms.notations.typed import data_tree, is_function, leaf, literal_label
from ....forms.schema.checking import Schema, Tool
from ....forms.schema.descriptions import described_examples
from ....forms.schema.inference import infer_tools
from ....forms.schema.parts import closed_set, types_of
from ....forms.schema.places import TOP, Place, Usage, enter, places_of, with_positions
from ....forms.schema.reading import tools_for
from ....forms.schema.times import TimeArgument, learn_arguments, stored_arguments
from ....forms.tokens import overlap
from ....util.errors import MLParseError, all_at_once, located, logger
from ...symbols import CALL, LEAF, symbol_of
from ..domain import Utterance, read_question
from ..formats import LiteralFormat, LiteralKind, count_formats
from ..grammar import RESERVED_SYMBOLS
from ..lexicon import Lexicon
from ..values import TrainingPair, Value, align
from .grammar import slot_at
from .spans import choose_spans, is_copyable
from .times import ValueFinder, request_of

STRING, NUMBER = LiteralKind.of('""', False), LiteralKind.of("0", False)
_KIND_OF = {"string": STRING, "integer": NUMBER, "number": NUMBER}


def check_examples(
    notation: str, examples: Sequence[TrainingPair], known: Mapping[str, Any], new: Sequence[Tool]
) -> list[Tool]:
    """Return all the tools that were ever given, or raise an error for examples that break them.

    Args:
        new: The tools that are given now. With any, every function must be given or known.
    """
    tools = {tool["name"]: tool for tool in [*known.get("given", ()), *tools_for(notation, new)]}
    inferred = [{**tool, "parameters": {}} for tool in known.get("schema", ())]
    schema = Schema([*inferred, *tools.values()])  # type: ignore[list-item]
    with all_at_once() as report:
        for example in examples if tools else ():
            with located(f"The form of {example.text[:60]!r}", report):
                tree = with_positions(read_form(notation, example.form))
                schema.check(tree, only_known=bool(new))
    return list(tools.values())


def obeying(
    notation: str, examples: Sequence[TrainingPair], tools: Sequence[Tool]
) -> list[TrainingPair]:
    """Return the earlier examples that still obey a schema, which may have changed."""
    schema, kept = Schema(tools), []
    if not tools:
        return list(examples)
    for example in examples:
        with suppress(MLParseError):
            schema.check(with_positions(read_form(notation, example.form)), only_known=False)
            kept.append(example)
    return kept


def with_only_tools(inventory: Mapping[str, Any], tools: Sequence[Tool]) -> dict[str, Any]:
    """Return an inventory whose grammar has just these tools, with what it has learned of them."""
    names, rules = {tool["name"] for tool in tools}, inventory["grammar"]
    usage = [row for row in rules.get("usage", ()) if row[0] and row[0][0] in names]
    known = {**inventory, "grammar": {**rules, "usage": usage}}
    learner = CallLearner(known, inventory["notation"], tools)
    learner.count([], [], 0)
    entries = learner.finish(None, rules["most_nodes"])
    return {**inventory, **entries, "symbols": [*RESERVED_SYMBOLS, *entries["symbols"]]}


class CallLearner:
    """Learns the parts of an inventory that belong to the typed notations.

    Args:
        given: The tools that the user gave. The other functions are inferred.
    """

    def __init__(self, known: Mapping[str, Any], notation: str, given: Sequence[Tool]) -> None:
        self.known, self.notation, self.given = known, notation, given
        self.usage: dict[Place, Usage] = defaultdict(Usage)
        for place, uses, *counts in known["grammar"].get("usage", ()):
            self.usage[tuple(place)] = Usage(uses, *map(Counter, counts))
        self.overlapping = set(known["grammar"].get("overlapping", ()))
        self.times = stored_arguments(known["grammar"])
        self.values: list[Value] = []

    def count(self, utterances: Sequence[Utterance], trees: Sequence[Node], n_new: int) -> None:
        """Find the examples' `values` in their questions, and count the first `n_new` forms."""
        schema, pairs = Schema(self.given), list(zip(utterances, trees, strict=True))
        self.times = learn_arguments(schema, [request_of(*pair) for pair in pairs], self.times)
        self.finder = finder = ValueFinder(schema, self.times)
        spoken = [finder.spoken(*pair) for pair in pairs]
        _warn_of_unread(
            [
                (u.text, left[0])
                for u, (_, left) in zip(utterances, spoken[:n_new], strict=False)
                if left
            ]
        )
        nodes = [list(places_of(tree)) for tree, _ in spoken]
        questions = [
            [
                Value(utterance, slot_at(place), label, kind, finder.find(utterance, place, label))
                for place, node in placed
                if not node.is_call and is_copyable(label := node.label)
                for kind in [LiteralKind.of(label, False)]
            ]
            for utterance, placed in zip(utterances, nodes, strict=True)
        ]
        for number, (placed, values) in enumerate(zip(nodes, questions, strict=True)):
            spelt = {value.label for value in values if value.spans}
            for place, node in placed:
                self._count(place, node, node.label in spelt, is_new=number < n_new)
            chosen = zip(values, choose_spans([value.spans for value in values]), strict=True)
            spans = [(value.slot, span) for value, span in chosen if span]
            self.overlapping.update(
                slot for slot, span in spans if sum(overlap(span, s) for _, s in spans) > 1
            )
        align(utterances, questions)
        self.values = [value for values in questions for value in values]

    def _count(self, place: Place, node: Node, is_spelt: bool, *, is_new: bool) -> None:
        usage = self.usage[place]
        if node.is_call:
            usage.branches[node.label] += is_new
            self.usage[enter(place, node.label)].uses += is_new
            return
        usage.leaves[node.label] += is_new
        if not is_spelt:
            usage.unspelt[node.label] += is_new

    def finish(self, lang: str | None, most_nodes: int) -> dict[str, Any]:
        """Return the inventory's entries, with the `symbols` and `slots` that they need.

        Args:
            lang: The language of the schema's descriptions. None makes no examples of them.
            most_nodes: The size of the largest form.
        """
        inferred = infer_tools(self.usage, {place: a.format for place, a in self.times.items()})
        tools = {tool["name"]: tool for tool in [*inferred, *self.given]}
        self.schema = Schema(list(tools.values()))
        self.formats = self._choose_formats()
        self.places: dict[Place, set[str]] = {}
        self._visit(TOP)
        times = {
            place: self.times.get(place, TimeArgument(fmt))
            for place in self.places
            if (fmt := self.finder.format_for(place))
        }
        writer = get_notation(self.notation)
        usage, names = sorted(self.usage.items()), Lexicon([])
        return {
            "schema": list(tools.values()),
            "given": list(self.given),
            "described": [
                [lang, text, writer.write(tree)]
                for tool in self.given
                if lang
                for text, tree in described_examples(self.schema, tool, self.usage, lang)
                if self._can_write(read_question(lang, text, (), names, {}, number_lang=lang), tree)
            ],
            "grammar": {
                "places": [
                    [list(p), sorted(symbols)] for p, symbols in sorted(self.places.items())
                ],
                "usage": [
                    [list(p), u.uses, *map(dict, (u.branches, u.leaves, u.unspelt))]
                    for p, u in usage
                ],
                "overlapping": sorted(self.overlapping),
                "times": [[list(place), *argument] for place, argument in sorted(times.items())],
                "most_nodes": most_nodes,
            },
            "symbols": sorted(set().union(*self.places.values())),
            "slots": sorted({slot_at(p) for p in self.places if any(self._kinds(p))}),
        }

    def _can_write(self, utterance: Utterance, tree: Node) -> bool:
        """Return whether each node of a form has a symbol at its place, or can be copied there."""
        tree, unread = self.finder.spoken(utterance, tree)
        for place, node in places_of(tree):
            kind = LiteralKind.of(node.label, False)
            is_found = not node.is_call and utterance.find(node.label, kind)
            if is_found and is_copyable(node.label):
                if kind not in self._kinds(place):
                    return False
            elif symbol_of(node) not in self.places.get(place, ()):
                return False
        return not unread

    def _choose_formats(self) -> dict[tuple[str, LiteralKind], LiteralFormat]:
        """Choose each slot's case of strings. They stay as typed unless the forms show another."""
        pairs = defaultdict(set)
        for value in self.values:
            if value.kind == STRING and value.is_spelt:
                pairs[value.slot].add((value.name, value.label))
        votes = {slot: count_formats(STRING, spelt) for slot, spelt in pairs.items()}
        formats = {
            (slot, STRING): max(counts, key=lambda fmt: (counts[fmt], fmt.case == "typed"))
            for slot, counts in votes.items()
        }
        for place, symbols in self.known["grammar"].get("places", ()):
            for fmt in LiteralFormat.among(symbols):
                formats[slot_at(tuple(place)), fmt.kind] = fmt
        return formats

    def _visit(self, place: Place) -> None:
        """Find the symbols of a place, and of those within it."""
        if place in self.places:
            return
        self.places[place] = symbols = set()
        for label in self._branches(place):
            inside = enter(place, label)
            self._visit(inside)
            if self.schema.at(inside) and (self.places[inside] or not label.endswith("=")):
                symbols.add(CALL + label)
        if _takes_values(place):
            valid = (
                text for text in self._leaves(place) if not self.schema.fault(place, leaf(text))
            )
            symbols.update(LEAF + label for label in valid)
            for kind in self._kinds(place):
                as_typed = LiteralFormat(kind, "typed", " ")
                symbols.add(self.formats.get((slot_at(place), kind), as_typed).symbol)

    def _branches(self, place: Place) -> Iterator[str]:
        """Yield the labels of the inner nodes that the forms or the schema have at a place."""
        seen = self.usage.get(place, Usage()).branches
        yield from (label for label in seen if self.schema.at(enter(place, label)))
        if not _takes_values(place):
            # An inferred positional argument has no name that could be written.
            yield from (keyword_label(n) for n in self.schema.names(place) if f"{n}=" not in seen)
        elif set(place) <= {LIST}:
            if not (seen or place) or any(label != LIST for label in seen):
                yield from (tool["name"] for tool in self.given)
        elif place[0] in {tool["name"] for tool in self.given}:
            for option in self.schema.at(place):
                yield from [LIST] * ("array" in types_of(option))
                yield from [OBJECT] * ("object" in types_of(option) and "properties" in option)

    def _leaves(self, place: Place) -> Iterator[str]:
        """Yield the leaves that need a symbol, as copying does not always give them."""
        usage = self.usage.get(place, Usage())
        if self.finder.format_for(place):  # No time is learned by heart.
            yield from (label for label in usage.unspelt if not quote_of(label))
            return
        yield from usage.unspelt
        seen = {repr(leaf(label).value) for label in usage.unspelt}
        for option in self.schema.at(place):
            values = closed_set(option) or [True, False] * ("boolean" in types_of(option))
            scalars = (value for value in values if not data_tree(value).is_call)
            yield from (literal_label(value) for value in scalars if repr(value) not in seen)

    def _kinds(self, place: Place) -> set[LiteralKind]:
        """Return the kinds of leaves that may be copied to a place."""
        if not _takes_values(place):
            return set()
        labels = self.usage.get(place, Usage()).leaves
        kinds = {LiteralKind.of(label, False) for label in labels if is_copyable(label)}
        if place and place[0] in {tool["name"] for tool in self.given}:
            for option in self.schema.at(place):
                named = types_of(option) or ["string"] * (not kinds)
                kinds.update(_KIND_OF[name] for name in named if name in _KIND_OF)
                numbers = [v for v in closed_set(option) or () if type(v) in (int, float)]
                kinds.update([NUMBER] * bool(numbers))
        return kinds


def _warn_of_unread(unread: Sequence[tuple[str, str]]) -> None:
    """Report the examples, each a request with a time, whose time is left out."""
    if unread:
        text, value = unread[0]
        logger.warning(
            f"{len(unread):,} example(s) have a time that their words cannot be read as, such as "
            f"{value!r} for {text[:60]!r}. They are learned without it."
        )


def _takes_values(place: Place) -> bool:
    """Return whether values stand at a place, and not keywords."""
    return not place or not (is_function(place[-1]) or place[-1] == OBJECT)
