"""Exact match per language, as the paper scores it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from statistics import fmean
from typing import Any

from spacy.training import Example
from spacy.util import registry

from ..forms.matching import canonical
from ..forms.nodes import Node
from ..forms.notations import read_form, recognize_notation
from ..forms.schema.places import Place
from ..forms.schema.times import TimeArgument, with_standard_times
from ..pipeline.languages import example_lang
from ..util.errors import MLParseError
from ..util.metrics import overall_scores
from .view import NO_FORM, best_form, check_translations, now_of

COMMUTATIVE = ("and", "or")


def forms_match(
    gold: str,
    found: str,
    notation: str,
    commutative: Collection[str],
    rename_variables: bool = False,
    standardize: Callable[[Node], Node] = lambda tree: tree,
) -> bool:
    """Return whether two forms have the same canonical tree.

    Args:
        commutative: The functions whose order of arguments does not count.
        rename_variables: Whether the names of variables do not count either.
        standardize: Rewrites each tree first.
    """
    try:
        trees = [standardize(read_form(notation, form)) for form in (gold, found)]
    except MLParseError:
        return False  # A form in another notation than the parser's is one that it cannot give.
    first, second = (canonical(t, commutative, rename_variables=rename_variables) for t in trees)
    return first == second


def _with_times(times: Mapping[Place, TimeArgument] | None, example: Example, tree: Node) -> Node:
    if not times:
        return tree
    return with_standard_times(tree, times, example_lang(example), now_of(example.predicted))


def score_examples(
    examples: Iterable[Example],
    *,
    main_lang: str | None = None,
    commutative: Collection[str] = COMMUTATIVE,
    rename_variables: bool = False,
    score_withheld: bool = False,
    times: Mapping[Place, TimeArgument] | None = None,
    **_: Any,
) -> dict[str, Any]:
    """Score exact match by language.

    Args:
        examples: Parsed examples. One with translations counts under a key such as "de+en".
        main_lang: The language that gives the overall score; None for the mean.
        score_withheld: Whether the best form counts even if it was below the threshold. Examples
            that are to get no form are then left out.
        times: The arguments whose values are compared as times, and not as strings.

    Returns:
        `exact_match` and `exact_match_per_lang`.
    """
    outcomes = defaultdict(list)
    for example in examples:
        gold, predicted = example.reference._.logical_form, example.predicted
        if gold is None or (gold == NO_FORM and score_withheld):
            continue
        languages = {example_lang(example), *check_translations(predicted._.ml_translations)}
        found = best_form(predicted) if score_withheld else predicted._.logical_form
        notation = predicted._.ml_notation or recognize_notation([gold])
        if found is None or gold == NO_FORM:
            matched = found is None and gold == NO_FORM
        else:
            standardize = partial(_with_times, times, example)
            matched = forms_match(gold, found, notation, commutative, rename_variables, standardize)
        outcomes["+".join(sorted(languages))].append(matched)
    per_lang = {lang: {"exact_match": fmean(matches)} for lang, matches in outcomes.items()}
    return {
        **overall_scores(per_lang, ["exact_match"], main_lang),
        "exact_match_per_lang": per_lang,
    }


@registry.scorers("spacy_mlparse.ExactMatchScorer.v1")
def create_scorer(
    main_lang: str | None, commutative: list[str], rename_variables: bool = False
) -> Callable[..., dict[str, Any]]:
    """Return `score_examples` with these settings."""
    return partial(
        score_examples,
        main_lang=main_lang,
        commutative=commutative,
        rename_variables=rename_variables,
    )
