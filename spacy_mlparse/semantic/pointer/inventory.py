"""Learning a domain from examples: its symbols, grammar, literal formats and names."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from ...util.codes import NO_LANGUAGE
from ...util.inventories import extended
from ...util.text import hash_text
from ..items import Entity, Item
from ..nodes import Node, untyped
from ..notations import read_form, reads_back, recognize_notation
from ..symbols import LEAF, symbol_of
from ..tokens import Interval, Keys, keys_of, occurrences, overlap, text_in
from .alignment import Aligner, as_whole_words
from .domain import Utterance, read_question
from .formats import COPY, LiteralFormat, LiteralKind, count_formats
from .grammar import RESERVED_SYMBOLS, Rules, find_binders, slots_of
from .lexicon import Entry, Lexicon
from .ngrams import features_of

MOST_NEW_FEATURES = 30_000
# A slot with fewer bare constants than this is a plain choice among symbols.
FEWEST_LISTED = 4
# Where a language spells a constant out this often, the other questions just lack it.
MOSTLY_SPELT = 0.8


class Inventory(TypedDict):
    """The record that is saved with the weights. Numbered lists grow only at their ends."""

    languages: list[str]
    notation: str | None
    is_text: bool
    features: list[str]
    symbols: list[str]
    slots: list[str]  # Those that names may be copied into.
    grammar: Rules
    lexicon: list[dict[str, Any]]  # The user's rows.
    learned: list[Any]  # The fields of an `Entry` for each name in the examples.
    examples: list[list[str]]  # Language, text and form, to replay when the parser grows.
    context_width: int


class TrainingPair(NamedTuple):
    """A question in one language, and its form."""

    lang: str
    text: str
    form: str
    entities: Sequence[Entity] = ()


def pairs_in(items: Sequence[Item]) -> list[TrainingPair]:
    """Return a pair for each source of each item."""
    return [
        TrainingPair(lang, text, item.form, () if rank else item.entities)
        for item in items
        for rank, (lang, text) in enumerate(item.sources.items())
    ]


def pairs_to_replay(known: Mapping[str, Any], new: Sequence[TrainingPair]) -> list[TrainingPair]:
    """Return the examples that an inventory kept, except those whose question is in `new`."""
    asked = {(example.lang, keys_of(example.text)) for example in new}
    kept = (TrainingPair(lang, text, form) for lang, text, form in known["examples"])
    return [example for example in kept if (example.lang, keys_of(example.text)) not in asked]


@dataclass
class Value:
    """A leaf of one example that is not a variable, and the spans that express it."""

    utterance: Utterance
    slot: str
    label: str
    kind: LiteralKind
    spans: list[Interval]

    @property
    def is_spelt(self) -> bool:
        """Whether the question has the leaf's own words."""
        core = keys_of(self.kind.core(self.label))
        return any(self.utterance.keys[start:end] == core for start, end in self.spans)

    @property
    def name(self) -> str:
        """The text of its first span."""
        return text_in(self.utterance.tokens, self.spans[0])


def empty_inventory() -> Inventory:
    return Inventory(
        languages=[],
        notation=None,
        is_text=False,
        features=[],
        symbols=RESERVED_SYMBOLS,
        slots=[],
        grammar=Rules(arities={}, children={}, binders=[], variables=[], most_nodes=0),
        lexicon=[],
        learned=[],
        examples=[],
        context_width=0,
    )


def extend_inventory(
    known: Mapping[str, Any] | None,
    items: Sequence[Item],
    *,
    notation: str | None,
    names: Sequence[dict[str, Any]],
    keep_examples: int,
    context_width: int,
) -> Inventory:
    """Add what training items show of a domain to an inventory.

    Args:
        known: The inventory so far, or None.
        items: The training items.
        notation: The component's `notation` setting, which counts only for a new inventory.
        names: Lexicon rows to add.
        keep_examples: How many examples to keep for replay.
        context_width: The size of a pretrained encoder's vectors; 0 if there is none.
    """
    known = known or empty_inventory()
    new = pairs_in(items)
    examples = new + (pairs_to_replay(known, new) if keep_examples else [])
    notation = known["notation"] or recognize_notation((e.form for e in examples), notation)
    trees = [read_form(notation, example.form) for example in examples]
    is_text = known["is_text"] or _leaves_hold_spaces(notation, trees)
    binders, variables = find_binders(set(trees))
    variables.update(known["grammar"]["variables"])

    rows = with_names(known["lexicon"], names)
    given = Lexicon(Entry(r["name"], r["constant"], r["lang"] or NO_LANGUAGE, (), 0) for r in rows)
    utterances = [read_question(e.lang, e.text, e.entities, given, {}) for e in examples]
    questions = [
        [
            Value(utterance, slot, node.label, kind, utterance.find(node.label, kind))
            for slot, node in slots_of(tree)
            if not node.is_call and untyped(node.label) not in variables
            for kind in [LiteralKind.of(node.label, is_text)]
        ]
        for utterance, tree in zip(utterances, trees, strict=True)
    ]
    formats = _choose_formats([value for values in questions for value in values], known)
    questions = [[v for v in values if (v.slot, v.kind) in formats] for values in questions]
    _align(utterances, questions)
    values = [value for values in questions for value in values]

    rules = _extend_rules(known["grammar"], set(trees), values, formats)
    rules["binders"] = sorted({*binders, *known["grammar"]["binders"]})
    rules["variables"] = sorted(variables)
    counts = Counter(f for r in utterances for token in features_of(r.keys) for f in token)
    features = [] if context_width else [f for f, _ in counts.most_common(MOST_NEW_FEATURES)]
    examples.sort(key=lambda e: hash_text(e.text))
    return Inventory(
        languages=extended(known["languages"], (example.lang for example in new)),
        notation=notation,
        is_text=is_text,
        features=extended(known["features"], features),
        symbols=extended(known["symbols"], sorted(set().union(*rules["children"].values()))),
        slots=extended(known["slots"], sorted(slot for slot, _ in formats)),
        grammar=rules,
        lexicon=rows,
        learned=_learn_names(known["learned"], values),
        examples=[[e.lang, e.text, e.form] for e in examples[:keep_examples]],
        context_width=context_width,
    )


def with_names(rows: Sequence[dict[str, Any]], new: Sequence[dict[str, Any]]) -> list[Any]:
    """Append lexicon rows. A repeated row moves to the end, where it takes precedence."""
    latest_first = {tuple(row.values()): row for row in reversed([*rows, *new])}
    return list(latest_first.values())[::-1]


def _leaves_hold_spaces(notation: str, trees: Sequence[Node]) -> bool:
    function = next((tree.label for tree in trees if tree.is_call), None)
    leaf = Node("two words")
    return reads_back(notation, leaf if function is None else Node(function, (leaf,)))


def _choose_formats(
    values: Sequence[Value], known: Mapping[str, Any]
) -> dict[tuple[str, LiteralKind], LiteralFormat]:
    """Choose the literal format of each slot and kind of leaf that takes names."""
    groups = defaultdict(list)
    for value in values:
        groups[value.slot, value.kind].append(value)
    votes = {
        (slot, kind): count_formats(kind, {(v.name, v.label) for v in group if v.spans})
        for (slot, kind), group in groups.items()
    }
    overall: Counter[LiteralFormat] = sum(votes.values(), Counter())
    formats = {}
    for (slot, kind), group in groups.items():
        spelt = {value.label for value in group if value.is_spelt}
        own = votes[slot, kind]
        # One bare word may be in its question by coincidence, unlike a number or a typed name.
        if not kind.is_bare or len(spelt) >= (1 if kind.is_number or kind.suffix else 2):
            formats[slot, kind] = max(own, key=lambda fmt: (own[fmt], overall[fmt]))
        elif len({value.label for value in group}) >= FEWEST_LISTED or any(
            value.spans and not value.is_spelt for value in group
        ):
            formats[slot, kind] = LiteralFormat(kind, None, "_")
    for slot in known["slots"]:
        for symbol in known["grammar"]["children"][slot]:
            if symbol.startswith(COPY):
                fmt = LiteralFormat.from_symbol(symbol)
                formats[slot, fmt.kind] = fmt
    return formats


def _align(utterances: Sequence[Utterance], questions: Sequence[Sequence[Value]]) -> None:
    """Find spans for the values that have none, from co-occurrence in the other questions."""
    by_lang = defaultdict(list)
    for utterance, values in zip(utterances, questions, strict=True):
        by_lang[utterance.lang].append((utterance, values))
    for own in by_lang.values():
        uses = Counter(value.label for _, values in own for value in values)
        found = Counter(value.label for _, values in own for value in values if value.spans)
        if found == uses:
            continue
        aligner = Aligner([(r.keys, {value.label for value in values}) for r, values in own])
        for utterance, values in own:
            for value in sorted(values, key=lambda value: -uses[value.label]):
                if value.spans or found[value.label] >= MOSTLY_SPELT * uses[value.label]:
                    continue
                taken = [span for v in values if v.label != value.label for span in v.spans]
                if keys_of(value.label) and (
                    span := aligner.find(utterance.keys, value.label, taken)
                ):
                    value.spans = [as_whole_words(utterance.tokens, span)]
        _prefer_usual_names([value for _, values in own for value in values if value.spans])


def _prefer_usual_names(values: Sequence[Value]) -> None:
    """Replace a guessed name by an overlapping one that is commoner for its constant."""
    guessed = [value for value in values if not value.is_spelt]
    names: dict[str, Counter[Keys]] = defaultdict(Counter)
    for value in guessed:
        names[value.label][keys_of(value.name)] += 1
    for value in guessed:
        usual = (keys for keys, _ in names[value.label].most_common())
        spans = (span for keys in usual for span in occurrences(value.utterance.keys, keys))
        value.spans = [next((s for s in spans if overlap(s, value.spans[0])), value.spans[0])]


def _learn_names(known: Sequence[Any], values: Sequence[Value]) -> list[Any]:
    """Add an entry for each value that has a span to the `known` ones, and sort by frequency."""
    entries = {(e[2], keys_of(e[0]), e[1]): Entry(*e) for e in known}
    groups = defaultdict(list)
    for value in values:
        if value.spans:
            groups[value.utterance.lang, keys_of(value.name), value.label].append(value)
    for key, group in groups.items():
        earlier = entries.get(key, Entry("", None, "", (), 0))
        slots = tuple(extended(earlier.slots, (value.slot for value in group)))
        entries[key] = Entry(group[0].name, key[2], key[0], slots, max(earlier.uses, len(group)))
    return [list(entry) for entry in sorted(entries.values(), key=lambda entry: -entry.uses)]


def _extend_rules(
    known: Mapping[str, Any],
    trees: Collection[Node],
    values: Sequence[Value],
    formats: Mapping[tuple[str, LiteralKind], LiteralFormat],
) -> Rules:
    """Add the arities and children that the trees show. The caller sets binders and variables."""
    arities = defaultdict(set, {function: set(n) for function, n in known["arities"].items()})
    children = defaultdict(set, {slot: set(own) for slot, own in known["children"].items()})
    in_slot: dict[str, Counter[str]] = defaultdict(Counter)
    for value in values:
        in_slot[value.slot][LEAF + value.label] += 1
        children[value.slot].add(formats[value.slot, value.kind].symbol)
        # A leaf that its questions always spell out needs no symbol.
        if not value.is_spelt:
            children[value.slot].add(LEAF + value.label)
    for slot, counts in in_slot.items():
        # This one lets a form be finished when the question has nothing to copy.
        children[slot].add(counts.most_common(1)[0][0])
    for tree in trees:
        for slot, node in slots_of(tree):
            if symbol_of(node) not in in_slot[slot]:
                children[slot].add(symbol_of(node))
            if node.is_call:
                arities[symbol_of(node)].add(len(node.children))
    return Rules(
        arities={function: sorted(arities[function]) for function in sorted(arities)},
        children={slot: sorted(children[slot]) for slot in sorted(children)},
        binders=[],
        variables=[],
        most_nodes=max([known["most_nodes"], *(len(list(tree.walk())) for tree in trees)]),
    )
