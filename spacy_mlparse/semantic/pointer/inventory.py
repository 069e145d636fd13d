"""Learning a domain from examples: its symbols, its grammar, its styles and its names."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from ...util.codes import NO_LANGUAGE
from ...util.inventories import extended
from ..forms import read_form, reads_back, recognize_notation
from ..inventory import Entity, Item
from ..nodes import Node, untyped
from ..steps import LEAF, symbol_of
from .alignment import Aligner, as_whole_words
from .domain import Reading, read_question
from .grammar import RESERVED_SYMBOLS, Rules, find_binders, slots_of
from .lexicon import Entry, Lexicon
from .pieces import Keys, Span, features_of, keys_of, occurrences, overlap, text_in
from .styles import COPY, Kind, Style, count_styles

MOST_NEW_FEATURES = 30_000
# A slot with fewer bare constants than this is a plain choice among symbols.
FEWEST_LISTED = 4
# Where a language spells a constant out this often, the other questions just lack it.
MOSTLY_SPELT = 0.8


class Inventory(TypedDict):
    languages: list[str]
    notation: str | None
    is_text: bool
    features: list[str]
    symbols: list[str]
    slots: list[str]  # Those that names may be copied into.
    grammar: Rules
    lexicon: list[dict[str, Any]]  # The user's rows.
    learned: list[Any]  # The fields of an `Entry` for each name in the examples.
    examples: list[list[str]]  # Language, text and form, to rehearse when the parser grows.
    context_width: int


class Example(NamedTuple):
    lang: str
    text: str
    form: str
    entities: Sequence[Entity] = ()


def examples_in(items: Sequence[Item]) -> list[Example]:
    return [
        Example(lang, text, item.form, () if rank else item.entities)
        for item in items
        for rank, (lang, text) in enumerate(item.sources.items())
    ]


def examples_to_rehearse(known: Mapping[str, Any], new: Sequence[Example]) -> list[Example]:
    """Those kept from earlier training, unless a new one has the same question."""
    asked = {(example.lang, keys_of(example.text)) for example in new}
    kept = (Example(lang, text, form) for lang, text, form in known["examples"])
    return [example for example in kept if (example.lang, keys_of(example.text)) not in asked]


@dataclass
class Value:
    """A leaf of one example that is no variable, and where its question says it."""

    reading: Reading
    slot: str
    label: str
    kind: Kind
    spans: list[Span]

    @property
    def is_spelt(self) -> bool:
        core = keys_of(self.kind.core(self.label))
        return any(self.reading.keys[start:end] == core for start, end in self.spans)

    @property
    def name(self) -> str:
        return text_in(self.reading.pieces, self.spans[0])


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
    known = known or empty_inventory()
    new = examples_in(items)
    examples = new + (examples_to_rehearse(known, new) if keep_examples else [])
    notation = known["notation"] or recognize_notation((e.form for e in examples), notation)
    trees = [read_form(notation, example.form) for example in examples]
    is_text = known["is_text"] or _leaves_hold_spaces(notation, trees)
    binders, variables = find_binders(set(trees))
    variables.update(known["grammar"]["variables"])

    rows = with_names(known["lexicon"], names)
    given = Lexicon(Entry(r["name"], r["constant"], r["lang"] or NO_LANGUAGE, (), 0) for r in rows)
    readings = [read_question(e.lang, e.text, e.entities, given, {}) for e in examples]
    questions = [
        [
            Value(reading, slot, node.label, kind, reading.find(node.label, kind))
            for slot, node in slots_of(tree)
            if not node.is_call and untyped(node.label) not in variables
            for kind in [Kind.of(node.label, is_text)]
        ]
        for reading, tree in zip(readings, trees, strict=True)
    ]
    styles = _choose_styles([value for values in questions for value in values], known)
    questions = [[v for v in values if (v.slot, v.kind) in styles] for values in questions]
    _align(readings, questions)
    values = [value for values in questions for value in values]

    rules = _extend_rules(known["grammar"], set(trees), values, styles)
    rules["binders"] = sorted({*binders, *known["grammar"]["binders"]})
    rules["variables"] = sorted(variables)
    counts = Counter(f for r in readings for piece in features_of(r.keys) for f in piece)
    features = [] if context_width else [f for f, _ in counts.most_common(MOST_NEW_FEATURES)]
    examples.sort(key=lambda e: zlib.crc32(e.text.encode(errors="replace")))
    return Inventory(
        languages=extended(known["languages"], (example.lang for example in new)),
        notation=notation,
        is_text=is_text,
        features=extended(known["features"], features),
        symbols=extended(known["symbols"], sorted(set().union(*rules["children"].values()))),
        slots=extended(known["slots"], sorted(slot for slot, _ in styles)),
        grammar=rules,
        lexicon=rows,
        learned=_learn_names(known["learned"], values),
        examples=[[e.lang, e.text, e.form] for e in examples[:keep_examples]],
        context_width=context_width,
    )


def with_names(rows: Sequence[dict[str, Any]], new: Sequence[dict[str, Any]]) -> list[Any]:
    """A lexicon with more rows. One that is given again moves to the end, where it counts most."""
    latest_first = {tuple(row.values()): row for row in reversed([*rows, *new])}
    return list(latest_first.values())[::-1]


def _leaves_hold_spaces(notation: str, trees: Sequence[Node]) -> bool:
    function = next((tree.label for tree in trees if tree.is_call), None)
    leaf = Node("two words")
    return reads_back(notation, leaf if function is None else Node(function, (leaf,)))


def _choose_styles(
    values: Sequence[Value], known: Mapping[str, Any]
) -> dict[tuple[str, Kind], Style]:
    """For each slot and kind of leaf that takes names, how they are written."""
    groups = defaultdict(list)
    for value in values:
        groups[value.slot, value.kind].append(value)
    votes = {
        (slot, kind): count_styles(kind, {(v.name, v.label) for v in group if v.spans})
        for (slot, kind), group in groups.items()
    }
    overall: Counter[Style] = sum(votes.values(), Counter())
    styles = {}
    for (slot, kind), group in groups.items():
        spelt = {value.label for value in group if value.is_spelt}
        own = votes[slot, kind]
        # A few bare words may be in the questions by chance, but hardly a number or a typed name.
        if not kind.is_bare or len(spelt) >= (1 if kind.is_number or kind.suffix else 2):
            styles[slot, kind] = max(own, key=lambda style: (own[style], overall[style]))
        elif len({value.label for value in group}) >= FEWEST_LISTED or any(
            value.spans and not value.is_spelt for value in group
        ):
            styles[slot, kind] = Style(kind, None, "_")
    for slot in known["slots"]:
        for symbol in known["grammar"]["children"][slot]:
            if symbol.startswith(COPY):
                style = Style.from_symbol(symbol)
                styles[slot, style.kind] = style
    return styles


def _align(readings: Sequence[Reading], questions: Sequence[Sequence[Value]]) -> None:
    """Give spans to the values that have none, where the other questions show one."""
    by_lang = defaultdict(list)
    for reading, values in zip(readings, questions, strict=True):
        by_lang[reading.lang].append((reading, values))
    for own in by_lang.values():
        uses = Counter(value.label for _, values in own for value in values)
        found = Counter(value.label for _, values in own for value in values if value.spans)
        if found == uses:
            continue
        aligner = Aligner([(r.keys, {value.label for value in values}) for r, values in own])
        for reading, values in own:
            for value in sorted(values, key=lambda value: -uses[value.label]):
                if value.spans or found[value.label] >= MOSTLY_SPELT * uses[value.label]:
                    continue
                taken = [span for v in values if v.label != value.label for span in v.spans]
                if keys_of(value.label) and (
                    span := aligner.find(reading.keys, value.label, taken)
                ):
                    value.spans = [as_whole_words(reading.pieces, span)]
        _prefer_usual_names([value for _, values in own for value in values if value.spans])


def _prefer_usual_names(values: Sequence[Value]) -> None:
    """Where a guessed name overlaps one that is commoner for its constant, take that one."""
    guessed = [value for value in values if not value.is_spelt]
    names: dict[str, Counter[Keys]] = defaultdict(Counter)
    for value in guessed:
        names[value.label][keys_of(value.name)] += 1
    for value in guessed:
        usual = (keys for keys, _ in names[value.label].most_common())
        spans = (span for keys in usual for span in occurrences(value.reading.keys, keys))
        value.spans = [next((s for s in spans if overlap(s, value.spans[0])), value.spans[0])]


def _learn_names(known: Sequence[Any], values: Sequence[Value]) -> list[Any]:
    """Entries for the values that their questions name, the commonest first."""
    entries = {(e[2], keys_of(e[0]), e[1]): Entry(*e) for e in known}
    groups = defaultdict(list)
    for value in values:
        if value.spans:
            groups[value.reading.lang, keys_of(value.name), value.label].append(value)
    for key, group in groups.items():
        earlier = entries.get(key, Entry("", None, "", (), 0))
        slots = tuple(extended(earlier.slots, (value.slot for value in group)))
        entries[key] = Entry(group[0].name, key[2], key[0], slots, max(earlier.uses, len(group)))
    return [list(entry) for entry in sorted(entries.values(), key=lambda entry: -entry.uses)]


def _extend_rules(
    known: Mapping[str, Any],
    trees: Collection[Node],
    values: Sequence[Value],
    styles: Mapping[tuple[str, Kind], Style],
) -> Rules:
    arities = defaultdict(set, {function: set(n) for function, n in known["arities"].items()})
    children = defaultdict(set, {slot: set(own) for slot, own in known["children"].items()})
    in_slot: dict[str, Counter[str]] = defaultdict(Counter)
    for value in values:
        in_slot[value.slot][LEAF + value.label] += 1
        children[value.slot].add(styles[value.slot, value.kind].symbol)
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
