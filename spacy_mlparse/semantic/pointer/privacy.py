"""Keeping training questions out of a saved pipeline, and in a file of the training folder."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...forms.nodes import Node, quote_of, quoted, unquoted
from ...forms.notations import get_notation, read_form
from ...forms.tokens import LONGEST_NAME, Keys, keys_of, locate_tokens, occurrences, tokenize
from ...storage.model_file import read_state, write_state
from .lexicon import Entry
from .ngrams import features_of, is_syllable_run
from .values import TrainingPair, Value

# A run of words is saved only if this many different questions have it.
FEWEST_TO_SHARE = 3
LONGEST_RARE_NAME = 3  # In tokens.
# The entries of an inventory that are not saved with a pipeline.
PRIVATE = ("examples", "held_out", "off_topic", "described", "phrases", "request_vectors")
_KIND = "set of kept examples"
_EMBEDDINGS = "encoder.words.weight"  # A row for each of the inventory's `features`.


def without_rare_runs(features: Iterable[str], questions: Iterable[Keys]) -> list[str]:
    """Drop rare n-grams of syllables, from which a question could be pieced together."""
    counts = Counter(
        feature for keys in set(questions) for feature in set().union(*features_of(keys))
    )
    return [f for f in features if counts[f] >= FEWEST_TO_SHARE or not is_syllable_run(f)]


def _is_phrase(keys: Keys, questions: Collection[Keys], *, is_copied: bool) -> bool:
    """Tell whether a name is rare free text or a whole question, given those that have it."""
    is_free_text = is_copied and len(keys) > LONGEST_RARE_NAME
    return len(questions) < FEWEST_TO_SHARE and (is_free_text or keys in questions)


def fallback_leaf(values: Sequence[Value]) -> str:
    """Return the leaf that finishes a form when the question has nothing to copy into a slot.

    It is the commonest of the slot's `values`, or only its first word if it quotes a question.
    """
    counts = Counter(value.label for value in values)
    best = max(values, key=lambda value: (counts[value.label], -len(value.label)))
    questions = {value.utterance.keys for value in values if value.label == best.label}
    text, is_copied = best.kind.core(best.label), best.is_spelt and not best.kind.is_bare
    if is_copied and _is_phrase(keys_of(text), questions, is_copied=True):
        return best.kind.wrap(tokenize(text)[0].text)
    return best.label


def with_copyable_values(pair: TrainingPair, notation: str) -> TrainingPair:
    """Cut each value that is too long to copy, in the question and in the form alike.

    Otherwise it would become an output symbol, which a saved pipeline holds word for word.
    """
    text = pair.text
    if len(keys_of(text)) <= LONGEST_NAME:
        return pair

    def cut(node: Node) -> Node:
        nonlocal text
        if node.is_call:
            return replace(node, children=tuple(map(cut, node.children)))
        value, quote = unquoted(node.label), quote_of(node.label)
        keys = keys_of(value)
        if len(keys) <= LONGEST_NAME or not occurrences(keys_of(pair.text), keys):
            return node
        for start, end in occurrences(keys_of(text), keys)[:1]:
            places = locate_tokens(text)
            text = text[: places[start + LONGEST_NAME - 1][1]] + text[places[end - 1][1] :]
        value = value[: locate_tokens(value)[LONGEST_NAME - 1][1]]
        return replace(node, label=quoted(value, quote) if quote else value)

    form = get_notation(notation).write(cut(read_form(notation, pair.form)))
    return pair if text == pair.text else TrainingPair(pair.lang, text, form)


def split_phrases(
    names: Sequence[Any], values: Sequence[Value], earlier: Sequence[Any]
) -> tuple[list[Any], list[Any]]:
    """Split learned names into those to save and private phrases, such as rare free text.

    Args:
        names: The fields of each `Entry`.
        values: The values in the examples at hand.
        earlier: The phrases of the parser that grows, whose questions may not be at hand.
    """
    questions: dict[Keys, set[Keys]] = defaultdict(set)
    for value in values:
        if value.spans:
            questions[keys_of(value.name)].add(value.utterance.keys)
    earlier_keys = {keys_of(name) for name, *_ in earlier}

    def is_phrase(entry: Entry) -> bool:
        if (keys := keys_of(entry.name)) not in questions:
            return keys in earlier_keys
        return _is_phrase(keys, questions[keys], is_copied=not entry.constant_differs)

    saved: list[Any] = []
    phrases: list[Any] = []
    for fields in names:
        (phrases if is_phrase(Entry(*fields)) else saved).append(fields)
    return saved, phrases


def without_questions(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return a network's state as a pipeline saves it.

    Its tables are sorted, since their order of insertion shows the word order of questions.
    """
    full = state["inventory"]
    inventory = {key: value for key, value in full.items() if key not in PRIVATE}
    order = sorted(range(len(full["features"])), key=full["features"].__getitem__)
    inventory["features"] = [full["features"][row] for row in order]
    weights = {n: w[order] if n == _EMBEDDINGS else w for n, w in state["weights"].items()}
    # The sort is stable, so entries with one name keep their precedence.
    inventory["learned"] = sorted(full["learned"], key=lambda row: (-row[4], keys_of(row[0])))
    if "usage" in full["grammar"]:
        phrases = {constant for _, constant, *_ in full.get("phrases", ())}
        usage = [
            [place, uses, branches, _anonymous(leaves, phrases), _anonymous(unspelt, set())]
            for place, uses, branches, leaves, unspelt in full["grammar"]["usage"]
        ]
        inventory["grammar"] = {**full["grammar"], "usage": usage}
    return {**state, "inventory": inventory, "weights": weights}


def _anonymous(counts: Mapping[str, int], phrases: set[str]) -> dict[str, int]:
    """Sort a place's values, and rename the phrases. Growing infers the place's type from them."""
    hidden = [label for label in counts if label in phrases and label.startswith('"')]
    renamed = {label: f'"text {number}"' for number, label in enumerate(hidden)}
    return dict(sorted((renamed.get(label, label), count) for label, count in counts.items()))


def write_examples(path: Path, inventory: Mapping[str, Any]) -> None:
    """Write what growing needs besides the saved pipeline."""
    entries = {key: inventory[key] for key in (*PRIVATE, "grammar") if key in inventory}
    write_state(path, _KIND, {"of": _fingerprint(inventory), "entries": entries})


def read_examples(path: Path, inventory: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries that `write_examples` wrote; none if they are another parser's."""
    if not path.exists():
        return {}
    state = read_state(path, _KIND)
    return state["entries"] if state["of"] == _fingerprint(inventory) else {}


def _fingerprint(inventory: Mapping[str, Any]) -> str:
    tables = [sorted(inventory[key]) for key in ("languages", "features", "symbols", "slots")]
    tables.append(sorted(name for name, *_ in inventory["learned"]))
    return hashlib.sha256(json.dumps(tables).encode()).hexdigest()
