"""Exact match per language, as the paper scores it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from statistics import fmean
from typing import Any

from spacy.training import Example
from spacy.util import registry

from ..core.errors import MLParseError
from ..core.languages import example_lang
from ..core.scores import overall_scores
from .forms import in_canonical_order, read_form, recognize_notation
from .view import check_translations

COMMUTATIVE = ("and", "or")


def forms_match(gold: str, found: str, notation: str, commutative: Collection[str]) -> bool:
    """Equal trees, but for the order under commutative operators. Variables are not renamed."""
    try:
        trees = [read_form(notation, form) for form in (gold, found)]
    except MLParseError:
        return False  # A form in another notation than the parser's is one that it cannot give.
    return in_canonical_order(trees[0], commutative) == in_canonical_order(trees[1], commutative)


def score_examples(
    examples: Iterable[Example],
    *,
    main_lang: str | None = None,
    commutative: Collection[str] = COMMUTATIVE,
    **_: Any,
) -> dict[str, Any]:
    """A multi-source example counts under its languages joined, such as "de+en"."""
    outcomes = defaultdict(list)
    for example in examples:
        gold, predicted = example.reference._.logical_form, example.predicted
        if gold is None:
            continue
        languages = {example_lang(example), *check_translations(predicted._.ml_translations)}
        found = predicted._.logical_form
        notation = predicted._.ml_notation or recognize_notation([gold])
        matched = found is not None and forms_match(gold, found, notation, commutative)
        outcomes["+".join(sorted(languages))].append(matched)
    per_lang = {lang: {"exact_match": fmean(matches)} for lang, matches in outcomes.items()}
    return {
        **overall_scores(per_lang, ["exact_match"], main_lang),
        "exact_match_per_lang": per_lang,
    }


@registry.scorers("spacy_mlparse.ExactMatchScorer.v1")
def create_scorer(main_lang: str | None, commutative: list[str]) -> Callable[..., dict[str, Any]]:
    return partial(score_examples, main_lang=main_lang, commutative=commutative)
