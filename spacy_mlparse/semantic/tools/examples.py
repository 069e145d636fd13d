"""Which training examples the tool parser can learn from, as one command with one call each."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...forms.nodes import LIST, OBJECT, Node, unquoted
from ...forms.notations import get_notation, is_typed, read_form, recognize_notation
from ...forms.notations.typed import is_function
from ...forms.tokens import Interval, keys_of, locate_tokens, occurrences
from ...util.codes import NO_LANGUAGE
from ..pointer.values import TrainingPair
from ..view import NO_FORM
from .phrases import phrases

# The share of examples with several calls whose commands cannot be told apart.
MOST_UNUSABLE = 0.05


def suits_tool_parser(examples: Sequence[tuple[str, str]]) -> bool:
    """Tell whether it can learn from these requests and forms."""
    pairs = [TrainingPair(NO_LANGUAGE, text, form) for text, form in examples if form != NO_FORM]
    if not pairs:
        return False
    notation = recognize_notation(pair.form for pair in pairs)
    if not is_typed(notation) or not all(is_plain(read_form(notation, p.form)) for p in pairs):
        return False
    return sum(not commands_in(pair, notation) for pair in pairs) <= MOST_UNUSABLE * len(pairs)


def is_plain(tree: Node) -> bool:
    """Tell whether a form is a call with keywords or a list of those, with no call within a call.

    A list within a call must hold plain values.
    """
    calls = tree.children if tree.label == LIST else (tree,)
    return (
        tree.is_typed
        and bool(calls)
        and all(c.is_call and is_function(c.label) and _has_plain_members(c) for c in calls)
    )


def _has_plain_members(node: Node) -> bool:
    if any(child.keyword is None for child in node.children):
        return False
    values = (child.children[0] for child in node.children)
    return all(
        _has_plain_members(value)
        if value.label == OBJECT
        else value.label == LIST and not any(item.is_call for item in value.children)
        for value in values
        if value.is_call
    )


def commands_in(example: TrainingPair, notation: str) -> list[TrainingPair] | None:
    """Cut an example into one for each of its calls; None if its words do not show where."""
    tree = read_form(notation, example.form)
    if not is_plain(tree):
        return None
    if tree.label != LIST:
        return [example]
    keys, places, cuts = keys_of(example.text), locate_tokens(example.text), [(0, 0)]
    for before, after in pairwise(tree.children):
        earliest = max(
            [
                cuts[-1][1],
                *(places[end - 1][1] for _, end in _first_spans(keys, before, places, cuts[-1][1])),
            ]
        )
        latest = min(
            [
                len(example.text),
                *(places[start][0] for start, _ in _first_spans(keys, after, places, earliest)),
            ]
        )
        # With no words of its own before its values, a command shares the other's verb.
        if not (joint := _joiner().search(example.text, earliest, latest)) or not keys_of(
            example.text[joint.end() : latest]
        ):
            return None
        cuts.append(joint.span())
    edges = pairwise([*cuts, (len(example.text), 0)])
    texts = [example.text[start:end].strip() for (_, start), (end, _) in edges]
    forms = map(get_notation(notation).write, tree.children)
    parts = [
        TrainingPair(example.lang, text, form) for text, form in zip(texts, forms, strict=True)
    ]
    return parts if all(map(keys_of, texts)) else None


def _first_spans(
    keys: tuple[str, ...], call: Node, places: list[Interval], start: int
) -> Iterator[Interval]:
    """Yield the first tokens, from a character on, that spell each value of a call."""
    for node in (node for node in call.walk() if not node.is_call):
        spans = occurrences(keys, keys_of(unquoted(node.label)))
        yield from [span for span in spans if places[span[0]][0] >= start][:1]


def _joiner() -> re.Pattern[str]:
    words = {joiner.strip(",.， ") for some in phrases()["joiners"].values() for joiner in some}
    # A word of one letter is as likely an article.
    longest_first = sorted(
        (word for word in words if word[1:] or word in "yи"), key=len, reverse=True
    )
    listed = "|".join(map(re.escape, filter(None, longest_first)))
    return re.compile(rf"[,.;]? (?:{listed}),? |[,.;] ", re.IGNORECASE)
