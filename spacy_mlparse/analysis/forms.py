"""Comparing predicted logical forms with gold ones."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from spacy.training import Example

from ..forms.matching import canonical
from ..forms.nodes import LIST, Node
from ..pipeline.pipe import NetworkPipe
from ..semantic.scores import COMMUTATIVE
from ..semantic.view import NO_FORM, best_tree
from .comparison import MAX_CASES, NOTHING, Comparison, Comparisons

OUTCOMES = ("right", "wrong", "refused")
ANY_FUNCTION = "(all)"


class WrongForm(NamedTuple):
    """A question with its gold form, and the wrong or withheld prediction with its probability."""

    lang: str
    text: str
    gold: Node
    predicted: Node | None
    prob: float
    is_withheld: bool


def count_outcomes(
    examples: Sequence[Example], parser: NetworkPipe
) -> dict[str, dict[str, Counter[str]]]:
    """Count the `OUTCOMES` at the parser's threshold, by language and by the gold form's function.

    A list of calls counts under each of its functions. Rows to which no form is right count under
    `NO_FORM`, and all the others also under `ANY_FUNCTION`.
    """
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for example in examples:
        scores = parser.score([example], main_lang=None, score_withheld=False)
        (lang,), gold = scores["exact_match_per_lang"], example.reference._.logical_tree
        outcome = "right" if scores["exact_match"] else "wrong"
        outcome = "refused" if example.predicted._.logical_form is None else outcome
        names = {NO_FORM}
        if gold is not None:
            calls = gold.children if gold.label == LIST else [gold]
            names = {ANY_FUNCTION, *(call.label for call in calls)}
        for name in names:
            counts[lang][name][outcome] += 1
    return counts


def outcome_shares(counts: Mapping[str, Counter[str]]) -> dict[str, dict[str, float]]:
    """Return each function's `count` and its `OUTCOMES` as percentages, with the totals last."""
    names = sorted(counts, key=lambda name: (name == NO_FORM, name == ANY_FUNCTION, name))
    return {
        name: {"count": total, **{key: 100 * counts[name][key] / total for key in OUTCOMES}}
        for name in names
        for total in [counts[name].total()]
    }


def compare_forms(
    examples: Sequence[Example], parser: NetworkPipe
) -> tuple[dict[str, Comparison], list[WrongForm]]:
    """Compare predicted logical forms with their references.

    A function counts as correct if both forms contain it, in any position. A form that is below
    the threshold is compared too.

    Args:
        examples: The examples, with their predictions.
        parser: The semantic parser, whose scorer decides exact match.

    Returns:
        The comparisons by language, and the wrong forms with the highest probability.
    """
    groups, cases = Comparisons(), []
    for example in examples:
        gold, predicted = example.reference._.logical_tree, best_tree(example.predicted)
        scoring: dict[str, Any] = {"main_lang": None}
        if gold is None:  # No form is right, so a withheld one is no error.
            gold, predicted = Node(NO_FORM), example.predicted._.logical_tree
            scoring["score_withheld"] = False
        ((lang, scores),) = parser.score([example], **scoring)["exact_match_per_lang"].items()
        gold_calls, predicted_calls = (
            Counter(node.label for node in (tree.walk() if tree else ()) if node.is_call)
            for tree in (gold, predicted)
        )
        for group in groups.of(lang):
            group.labels["functions"].add(gold_calls, predicted_calls, gold_calls & predicted_calls)
            if not scores["exact_match"]:
                group.add_error("symbols", *_first_difference(gold, predicted))
        if not scores["exact_match"]:
            prob = example.predicted._.logical_form_prob or 0.0
            is_withheld = example.predicted._.logical_form is None
            cases.append(
                WrongForm(lang, example.reference.text, gold, predicted, prob, is_withheld)
            )
    return groups.for_report(), sorted(cases, key=lambda case: -case.prob)[:MAX_CASES]


def _first_difference(*trees: Node | None) -> tuple[str, str]:
    """Return the first pair of labels that differ between two canonicalised trees.

    Equal trees count as wrong only where a threshold withheld the prediction.
    """
    ordered = (tree and canonical(tree, COMMUTATIVE, rename_variables=False) for tree in trees)
    labels = ([node.label for node in tree.walk()] if tree else [] for tree in ordered)
    pairs = zip_longest(*labels, fillvalue=NOTHING)
    return next(((one, other) for one, other in pairs if one != other), ("(any)", "(withheld)"))
