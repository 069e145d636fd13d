"""Learning a domain from examples: its symbols, grammar, literal formats and names."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict, cast

from ...forms.nodes import Node, untyped
from ...forms.notations import (
    choose_notation,
    family_of,
    is_typed,
    read_form,
    reads_back,
    recognize_notation,
)
from ...forms.notations.sql import can_copy
from ...forms.schema.checking import Tool
from ...forms.tokens import keys_of
from ...util.codes import NO_LANGUAGE
from ...util.errors import MLParseError
from ...util.inventories import extended
from ...util.text import hash_text
from ..backend import Extras, Options
from ..items import Item
from ..languages import languages_in
from ..symbols import LEAF, symbol_of
from .calls.inventory import CallLearner, check_examples, obeying
from .domain import Utterance, read_question
from .formats import LiteralFormat, LiteralKind, count_formats
from .grammar import RESERVED_SYMBOLS, Rules, find_binders, slots_of
from .lexicon import Entry, Lexicon
from .ngrams import features_of
from .privacy import fallback_leaf, split_phrases, with_copyable_values, without_rare_runs
from .values import TrainingPair, Value, align, learn_names, pairs_except, pairs_in
from .whole_words import find_cuts

MOST_NEW_FEATURES = 30_000
MOST_HELD_OUT_KEPT = 500
# A slot with fewer bare constants than this is a plain choice among symbols.
FEWEST_LISTED = 4


class Inventory(TypedDict, total=False):
    """The record that sizes the network. Numbered lists grow only at their ends.

    A pipeline is saved without the entries that `privacy.PRIVATE` names.
    """

    languages: list[str]
    readable: list[str]  # Those, or for `xx` the detected ones, and any that its encoder knows.
    notation: str | None
    is_text: bool
    has_tags: bool  # As a schema implies. See `domain.has_tags`.
    features: list[str]
    symbols: list[str]
    slots: list[str]  # Those that names may be copied into.
    grammar: Mapping[str, Any]  # `Rules`, or what `CallLearner` gives.
    lexicon: list[dict[str, Any]]  # The user's rows.
    live: dict[str, list[dict[str, Any]]]  # Such rows from `set_values`, by lowercase argument.
    learned: list[Any]  # The fields of an `Entry` for each name in the examples.
    examples: list[list[str]]  # Language, text and form, to replay when the parser grows.
    context_width: int  # Of an encoder that is trained with the parser, in place of n-grams.
    pretrained: Mapping[str, Any] | None  # Frozen vectors, as in `NgramEncoderSettings`.
    pretrained_width: int
    phrases: list[Any]  # As `learned`, but only for training: from `split_phrases`.
    calibration: Any  # [2, 3]: the curves for one source, and for several.
    meanings: Mapping[str, Any]  # With a sentence encoder: from `extend_meanings`.
    request_vectors: Mapping[str, Any]  # Of single requests. Any take the place of `meanings`.
    similarity_floor: float  # From `choose_floor`.
    cuts: list[str] | None  # From `find_cuts`. None turns off whole words and number words.
    held_out: list[list[str]]  # Dev examples, on which a grown parser is calibrated again.
    off_topic: list[str]
    threshold: float  # Chosen on the dev examples.
    # Only with a typed notation.
    gives_reasons: bool  # Whether it learns why a request is to be refused.
    domain_margin: float  # From `choose_domain_margin`.
    schema: list[Tool]
    given: list[Tool]  # Those of `schema` that were not inferred.
    described: list[list[str]]  # Examples made from their descriptions.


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
        cuts=[],
        pretrained=None,
        pretrained_width=0,
        threshold=0.0,
        domain_margin=0.0,
        similarity_floor=0.0,
    )


def extend_inventory(
    known: Mapping[str, Any] | None,
    items: Sequence[Item],
    extras: Extras,
    options: Options,
    context_width: int,
) -> Inventory:
    """Add what training items show of a domain to an inventory.

    Args:
        extras: The lexicon rows, tools and off-topic requests to add.
        options: Its `notation` counts only for a new inventory.
        context_width: The size of a pretrained encoder's vectors; 0 if there is none.
    """
    known, new = known or empty_inventory(), pairs_in(items)
    notation = _notation_of([e.form for e in new], known, options.notation, bool(extras.tools))
    new = [with_copyable_values(example, notation) for example in new]
    earlier = pairs_except(known.get("examples", ()), new) if options.keep_examples else []
    held_out = pairs_except(known.get("held_out", ()), new)
    if is_typed(notation):
        tools = check_examples(notation, new, known, extras.tools)
        earlier, held_out = (obeying(notation, pairs, tools) for pairs in (earlier, held_out))
    elif extras.tools:
        raise MLParseError(
            f"A schema is for forms in the notation python or json, but these are in {notation}. "
            "Write them as in f(x=1)."
        )
    examples = new + earlier
    trees = [read_form(notation, example.form) for example in examples]
    rows = with_names(known["lexicon"], extras.names)
    given = Lexicon(Entry(r["name"], r["constant"], r["lang"] or NO_LANGUAGE, (), 0) for r in rows)
    utterances = [
        read_question(e.lang, e.text, e.entities, given, {}, number_lang=e.lang) for e in examples
    ]
    sizes = (len(list(tree.walk())) for tree in trees)
    most_nodes = max([known["grammar"]["most_nodes"], *sizes])
    if is_typed(notation):
        learner = CallLearner(known, notation, tools)
        learner.count(utterances, trees, len(new))
        entries, values = learner.finish(new[0].lang, most_nodes), learner.values
    else:
        entries, values = _learn_trees(known, notation, utterances, trees)
        entries["grammar"]["most_nodes"] = most_nodes

    off_topic = extended(known.get("off_topic", ()), extras.off_topic)
    others = [*off_topic, *(text for _, text, _ in entries.get("described", ()))]
    texts = [*(utterance.keys for utterance in utterances), *map(keys_of, others)]
    counts = Counter(f for keys in texts for token in features_of(keys) for f in token)
    commonest = without_rare_runs(
        (feature for feature, _ in counts.most_common()),
        [*(utterance.keys for utterance in utterances), *map(keys_of, off_topic)],
    )
    features = [] if context_width else commonest[:MOST_NEW_FEATURES]
    earlier_phrases = known.get("phrases", ())
    names = learn_names([*known["learned"], *earlier_phrases], values)
    learned, phrases = split_phrases(names, values, earlier_phrases)
    strings = (v for v in values if v.is_spelt and not v.kind.is_number)
    cuts = find_cuts((value.utterance.tokens, value.spans) for value in strings)
    grown = {
        **known,
        **entries,
        "languages": extended(known["languages"], (example.lang for example in new)),
        "readable": extended(known.get("readable", ()), languages_in(e[:2] for e in examples)),
        "notation": notation,
        "features": extended(known["features"], features),
        "symbols": extended(known["symbols"], entries["symbols"]),
        "slots": extended(known["slots"], entries["slots"]),
        "lexicon": rows,
        "learned": learned,
        "phrases": phrases,
        "cuts": sorted({*(known["cuts"] or ()), *cuts}),
        "examples": to_keep(examples, options.keep_examples),
        "held_out": to_keep(held_out, options.keep_examples),
        "off_topic": sorted(off_topic, key=hash_text)[: options.keep_examples],
        "context_width": context_width,
    }
    return cast(Inventory, grown)


def held_out_rows(items: Sequence[Item], options: Options) -> list[list[str]]:
    """Return the dev examples to keep, on which a grown parser is calibrated again."""
    return to_keep(pairs_in(items), min(options.keep_examples, MOST_HELD_OUT_KEPT))


def with_live(
    inventory: Mapping[str, Any], known: Collection[str], argument: str, rows: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return an inventory's `live` with new rows for one of the `known` arguments."""
    if argument.lower() not in known:
        raise MLParseError(f"No argument {argument!r} takes values. These do: {sorted(known)}.")
    return {**inventory.get("live", {}), argument.lower(): rows}


def _notation_of(
    forms: Sequence[str], known: Mapping[str, Any], setting: str | None, has_tools: bool
) -> str:
    """Return the notation of a new parser, or check that new forms suit an earlier one's."""
    if not known["notation"]:
        notation = choose_notation(forms, setting)
        is_positional = has_tools and setting is None and family_of(notation) == "calls"
        return choose_notation(forms, "python") if is_positional else notation
    earlier, new = family_of(known["notation"]), family_of(recognize_notation(forms, setting))
    # These would read a keyword or a query as plain symbols, without an error.
    is_plain = earlier in ("calls", "sexpr") and not all(form.endswith("()") for form in forms)
    if is_plain and new in ("python", "json", "sql"):
        raise MLParseError(
            f"The parser to grow has the notation {earlier}, but the new forms are in {new}. "
            "Write them as the earlier ones are, or train a new parser on all the examples."
        )
    return known["notation"]


def to_keep(examples: Sequence[TrainingPair], most: int) -> list[list[str]]:
    """Return the rows of an arbitrary but fixed choice of the examples."""
    chosen = sorted(examples, key=lambda example: hash_text(example.text))[:most]
    return [[example.lang, example.text, example.form] for example in chosen]


def _learn_trees(
    known: Mapping[str, Any], notation: str, utterances: Sequence[Utterance], trees: Sequence[Node]
) -> tuple[dict[str, Any], list[Value]]:
    """Return the inventory's entries for a notation that has no schema, and the forms' values."""
    is_sql = family_of(notation) == "sql"
    is_text = known["is_text"] or (not is_sql and _leaves_hold_spaces(notation, trees))
    binders, variables = find_binders(set() if is_sql else set(trees))
    variables.update(known["grammar"]["variables"])
    questions = [
        [
            Value(utterance, slot, node.label, kind, utterance.find(node.label, kind))
            for slot, node in slots_of(tree)
            if not node.is_call and untyped(node.label) not in variables
            # A question may supply a query's literals, but never its tables or columns.
            if not is_sql or can_copy(node.label)
            for kind in [LiteralKind.of(node.label, is_text)]
        ]
        for utterance, tree in zip(utterances, trees, strict=True)
    ]
    formats = _choose_formats([value for values in questions for value in values], known)
    questions = [[v for v in values if (v.slot, v.kind) in formats] for values in questions]
    align(utterances, questions)
    values = [value for values in questions for value in values]
    rules = _extend_rules(known["grammar"], set(trees), values, formats)
    rules["binders"] = sorted({*binders, *known["grammar"]["binders"]})
    rules["variables"] = sorted(variables)
    return {
        "is_text": is_text,
        # TOP's leaves are all spans of the request. A parser that grows keeps its network.
        "has_tags": known.get("has_tags", not known["notation"] and family_of(notation) == "top"),
        "grammar": rules,
        "symbols": sorted(set().union(*rules["children"].values())),
        "slots": sorted(slot for slot, _ in formats),
    }, values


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
        counts = votes[slot, kind]
        # One bare word may be in its question by coincidence, unlike a number or a typed name.
        if not kind.is_bare or len(spelt) >= (1 if kind.is_number or kind.suffix else 2):
            formats[slot, kind] = max(counts, key=lambda fmt: (counts[fmt], overall[fmt]))
        elif len({value.label for value in group}) >= FEWEST_LISTED or any(
            value.spans and not value.is_spelt for value in group
        ):
            formats[slot, kind] = LiteralFormat(kind, None, "_")
    for slot in known["slots"]:
        for fmt in LiteralFormat.among(known["grammar"]["children"][slot]):
            formats[slot, fmt.kind] = fmt
    return formats


def _extend_rules(
    known: Mapping[str, Any],
    trees: Collection[Node],
    values: Sequence[Value],
    formats: Mapping[tuple[str, LiteralKind], LiteralFormat],
) -> Rules:
    """Add the arities and children that the trees show. The callers set the other rules."""
    arities = defaultdict(set, {function: set(n) for function, n in known["arities"].items()})
    children = defaultdict(set, {slot: set(symbols) for slot, symbols in known["children"].items()})
    in_slot = defaultdict(list)
    for value in values:
        in_slot[value.slot].append(value)
        children[value.slot].add(formats[value.slot, value.kind].symbol)
        # A leaf that its questions always spell out needs no symbol.
        if not value.is_spelt:
            children[value.slot].add(LEAF + value.label)
    for slot, group in in_slot.items():
        children[slot].add(LEAF + fallback_leaf(group))
    copied = {(value.slot, LEAF + value.label) for value in values}
    for tree in trees:
        for slot, node in slots_of(tree):
            if (slot, symbol_of(node)) not in copied:
                children[slot].add(symbol_of(node))
            if node.is_call:
                arities[symbol_of(node)].add(len(node.children))
    return Rules(
        arities={function: sorted(arities[function]) for function in sorted(arities)},
        children={slot: sorted(children[slot]) for slot in sorted(children)},
        binders=[],
        variables=[],
        most_nodes=0,
    )
