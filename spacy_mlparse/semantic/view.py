"""The semantic parser's extensions. They store only plain values, so that Docs serialise."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

from ..forms.nodes import Candidate, Node
from ..forms.notations import get_notation, read_form, recognize_notation
from ..util.codes import normalize_lang
from ..util.dates import parse_iso
from ..util.errors import MLParseError
from .items import Entity
from .refusals import UNSURE

VALUES = "ml_values"
# In `user_data`, lexicon rows that came in a file with the examples. One Doc carries them all.
NAMES = "ml_names"
# The `logical_form` of an example to which no form is the right answer.
NO_FORM = "null"


def _key(holder: Doc | Span, name: str) -> Any:
    return holder._._get_key(name)


def _get_list(name: str, holder: Doc | Span) -> list[Any]:
    """Return a stored list, which serialising may have made a tuple."""
    return list(holder.doc.user_data.get(_key(holder, name), ()))


def best_form(holder: Doc | Span) -> str | None:
    """Return the likeliest form, even if it is below the threshold."""
    return holder._.logical_form or next((c["form"] for c in holder._.logical_forms), None)


def best_tree(holder: Doc | Span) -> Node | None:
    """Return the tree of `best_form`."""
    return _read(holder, best_form(holder))


def _get_tree(holder: Doc | Span) -> Node | None:
    return _read(holder, holder._.logical_form)


def _read(holder: Doc | Span, form: str | None) -> Node | None:
    if form is None or form == NO_FORM:
        return None
    return read_form(holder._.ml_notation or recognize_notation([form]), form)


for _name in ("ml_translations", "ml_id", "ml_now", "ml_tools", "ml_pending"):
    Doc.set_extension(_name, default=None, force=True)
for _holder in (Doc, Span):
    for _name in ("logical_form", "logical_form_prob", "ml_notation", "ml_refusal"):
        _holder.set_extension(_name, default=None, force=True)
    for _name in ("logical_forms", "ml_missing"):
        _holder.set_extension(_name, getter=partial(_get_list, _name), force=True)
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


def check_now(now: object) -> datetime | None:
    """Check a value of `ml_now`, and return its time."""
    found = None if now is None else parse_iso(str(now).strip())
    if now is not None and found is None:
        raise MLParseError(
            f'`now` must be an ISO 8601 time such as "2026-03-15T09:30:00", but got {now!r}.'
        )
    return found


def check_pending(pending: object) -> str | None:
    """Check a value of `ml_pending`."""
    if pending is not None and not isinstance(pending, str):
        raise MLParseError(f"`ml_pending` must be a `logical_form`, but got {pending!r:.80}.")
    return pending or None


def now_of(doc: Doc) -> datetime:
    """Return the time that a Doc's "tomorrow" counts from: its `ml_now`, or the local time."""
    return check_now(doc._.ml_now) or datetime.now().replace(microsecond=0)


def parsed_sentences(doc: Doc) -> list[Span]:
    """Return the sentences that were parsed by themselves, with `per_sentence`."""
    if not doc.has_annotation("SENT_START") or doc._.ml_notation is None:
        return []
    return [sentence for sentence in doc.sents if sentence._.ml_notation is not None]


def names_in(doc: Doc) -> list[dict[str, Any]]:
    """Return the lexicon rows that a Doc carries."""
    return list(doc.user_data.get(NAMES, ()))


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
    holder: Doc | Span, candidates: Sequence[Candidate], notation: str, threshold: float = 0.0
) -> None:
    """Set the logical form extensions.

    Args:
        candidates: The forms, best first.
        threshold: Below this probability, `logical_form` is None.
    """
    probs: dict[str, float] = {}
    notation = (candidates[0].notation if candidates else None) or notation
    for tree, log_prob, *_ in candidates:
        probs.setdefault(get_notation(notation).write(tree), math.exp(log_prob))
    form, prob = next(iter(probs.items()), (None, None))
    extensions = holder._
    extensions.logical_form = None if prob is None or prob < threshold else form
    extensions.logical_form_prob, extensions.ml_notation = prob, notation
    is_refused = candidates and extensions.logical_form is None
    extensions.ml_refusal = (candidates[0].refusal or UNSURE) if is_refused else None
    forms = [{"form": form, "prob": prob} for form, prob in probs.items()]
    holder.doc.user_data[_key(holder, "logical_forms")] = forms
    missing = () if extensions.logical_form is None else candidates[0].missing
    holder.doc.user_data[_key(holder, "ml_missing")] = list(missing)


def value_spans(holder: Doc | Span, candidate: Candidate) -> list[Span]:
    """Return the tokens that cover each value that a form copied, labelled with its argument."""
    offset = holder.start_char if isinstance(holder, Span) else 0
    spans = (
        holder.doc.char_span(offset + start, offset + end, label, alignment_mode="expand")
        for start, end, label in sorted(candidate.values)
    )
    return [span for span in spans if span is not None]
