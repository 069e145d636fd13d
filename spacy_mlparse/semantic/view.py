"""The semantic parser's extensions. They store only plain values, so that Docs serialise."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from spacy.tokens import Doc, Span

from ..util.codes import normalize_lang
from ..util.errors import MLParseError
from .items import Entity
from .nodes import Candidate, Node
from .notations import get_notation, read_form, recognize_notation


def _forms_key(holder: Doc | Span) -> Any:
    return holder._._get_key("logical_forms")


def _get_forms(holder: Doc | Span) -> list[dict[str, Any]]:
    return list(holder.doc.user_data.get(_forms_key(holder), ()))


def _get_tree(holder: Doc | Span) -> Node | None:
    form = holder._.logical_form
    if form is None:
        return None
    return read_form(holder._.ml_notation or recognize_notation([form]), form)


for _name in ("ml_translations", "ml_id"):
    Doc.set_extension(_name, default=None, force=True)
for _holder in (Doc, Span):
    for _name in ("logical_form", "logical_form_prob", "ml_notation"):
        _holder.set_extension(_name, default=None, force=True)
    _holder.set_extension("logical_forms", getter=_get_forms, force=True)
    _holder.set_extension("logical_tree", getter=_get_tree, force=True)


def check_translations(translations: object) -> dict[str, str]:
    """Check a value of `ml_translations`. Return its non-blank texts by normalised code."""
    if translations is None:
        return {}
    if not isinstance(translations, Mapping) or not all(
        isinstance(text, str) for text in translations.values()
    ):
        raise MLParseError(
            f'Translations must look like {{"en": "some text"}}, but got {translations!r}.'
        )
    return {normalize_lang(code): text for code, text in translations.items() if text.strip()}


def parsed_sentences(doc: Doc) -> list[Span]:
    """Return the sentences that were parsed by themselves, with `per_sentence`."""
    if not doc.has_annotation("SENT_START") or doc._.ml_notation is None:
        return []
    return [sentence for sentence in doc.sents if sentence._.ml_notation is not None]


def entities_in(holder: Doc | Span) -> list[Entity]:
    """Return the entities. A constant is the ID from an EntityRuler, or else an EntityLinker."""
    offset = holder.start_char if isinstance(holder, Span) else 0
    return [
        Entity(
            entity.start_char - offset,
            entity.end_char - offset,
            entity.label_,
            entity.id_ or (entity.kb_id_ if entity.kb_id_ != "NIL" else "") or None,
        )
        for entity in holder.ents
    ]


def write_forms(
    holder: Doc | Span, candidates: Iterable[Candidate], notation: str, threshold: float = 0.0
) -> None:
    """Set the logical form extensions.

    Args:
        holder: The Doc or sentence to annotate.
        candidates: Its forms, best first.
        notation: The name of the notation to write them in.
        threshold: Below this probability, `logical_form` is None.
    """
    probs: dict[str, float] = {}
    for tree, log_prob in candidates:
        probs.setdefault(get_notation(notation).write(tree), math.exp(log_prob))
    form, prob = next(iter(probs.items()), (None, None))
    extensions = holder._
    extensions.logical_form = None if prob is None or prob < threshold else form
    extensions.logical_form_prob, extensions.ml_notation = prob, notation
    forms = [{"form": form, "prob": prob} for form, prob in probs.items()]
    holder.doc.user_data[_forms_key(holder)] = forms
