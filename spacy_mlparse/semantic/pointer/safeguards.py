"""What keeps a pointer decoder from answering a request that it cannot read or may not serve."""

from collections.abc import Mapping
from typing import Any

from ...forms.nodes import LIST, Candidate
from ...forms.schema.reading import read_tools
from ...forms.tokens import keys_of
from ..languages import readability
from ..questions import Question
from ..refusals import NO_FUNCTION, UNKNOWN_LANGUAGE, scaled
from ..tools.offers import check_size, listed
from .domain import Domain
from .ngrams import whole_word


def offered_names(question: Question) -> set[str] | None:
    """Return the names in a question's `ml_tools`; None if it has none."""
    if (tools := question.holder.doc._.ml_tools) is None:
        return None
    check_size(given := listed(tools))
    defined = [item for item in given if not isinstance(item, str)]
    names = {item for item in given if isinstance(item, str)}
    return names | {tool["name"] for tool in (read_tools(defined) if defined else ())}


def guarded(
    inventory: Mapping[str, Any], domain: Domain, question: Question, candidates: list[Candidate]
) -> list[Candidate]:
    """Make a question's forms unlikely if its language is unknown or the best is not on offer."""
    if not candidates:
        return candidates
    if (names := offered_names(question)) is not None:
        best = candidates[0].tree
        calls = best.children if best.label == LIST else [best]
        candidates = scaled(candidates, all(call.label in names for call in calls), NO_FUNCTION)
    keys = keys_of(next(iter(question.sources.values())))
    # A name may look foreign, so the words that it knows outweigh detection.
    if 2 * sum(whole_word(key) in domain.features for key in keys) >= len(keys):
        return candidates
    return scaled(candidates, readability(inventory, question), UNKNOWN_LANGUAGE)
