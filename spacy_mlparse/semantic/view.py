"""The Doc extensions of the semantic parser. They store only plain values, so they travel."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from spacy.tokens import Doc

from ..core.codes import normalize_lang
from ..core.errors import MLParseError
from ..core.extensions import extension_key
from .forms import NOTATIONS, Node, read_form, recognize_notation


def _get_forms(doc: Doc) -> list[dict[str, Any]]:
    return list(doc.user_data.get(extension_key("logical_forms"), ()))


def _get_tree(doc: Doc) -> Node | None:
    form = doc._.logical_form
    if form is None:
        return None
    return read_form(doc._.ml_notation or recognize_notation([form]), form)


for _name in ("logical_form", "logical_form_prob", "ml_translations", "ml_notation", "ml_id"):
    Doc.set_extension(_name, default=None, force=True)
Doc.set_extension("logical_forms", getter=_get_forms, force=True)
Doc.set_extension("logical_tree", getter=_get_tree, force=True)


def check_translations(translations: object) -> dict[str, str]:
    """The translations that have any text, under normalised codes."""
    if translations is None:
        return {}
    if not isinstance(translations, Mapping) or not all(
        isinstance(text, str) for text in translations.values()
    ):
        raise MLParseError(
            f'Translations must look like {{"en": "some text"}}, but got {translations!r}.'
        )
    return {normalize_lang(code): text for code, text in translations.items() if text.strip()}


def write_forms(doc: Doc, candidates: Iterable[tuple[Node, float]], notation: str) -> None:
    """Set the results from trees and their log-probabilities, best first."""
    probs: dict[str, float] = {}
    for tree, log_prob in candidates:
        probs.setdefault(NOTATIONS[notation].write(tree), math.exp(log_prob))
    doc._.logical_form, doc._.logical_form_prob = next(iter(probs.items()), (None, None))
    doc._.ml_notation = notation
    forms = [{"form": form, "prob": prob} for form, prob in probs.items()]
    doc.user_data[extension_key("logical_forms")] = forms
