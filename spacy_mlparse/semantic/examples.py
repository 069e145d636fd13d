"""Training examples from Docs that have a question and a form."""

import re
from collections.abc import Iterable

from spacy.tokens import Doc
from spacy.training import Example

from ..forms.schema.times import implied_now
from ..util.codes import NO_LANGUAGE
from ..util.errors import MLParseError
from .view import NO_FORM, check_translations


def make_examples(docs: list[Doc], *, multi_source: bool) -> list[Example]:
    """Make training or test examples from annotated Docs.

    Args:
        docs: Reference Docs, each with a form. With `multi_source`, their translations are set.
        multi_source: Whether Docs that share an id become one example, with translations.

    Returns:
        Examples whose predicted Docs hold only the input.
    """
    references: list[Doc] = []
    by_id: dict[str, Doc] = {}
    for doc in docs:
        first = doc if doc._.ml_id is None else by_id.setdefault(doc._.ml_id, doc)
        translations = check_translations(first._.ml_translations)
        is_new_language = doc._.ml_lang not in (None, first._.ml_lang, *translations)
        if multi_source and is_new_language:
            first._.ml_translations = {**translations, doc._.ml_lang: doc.text}
        else:
            references.append(doc)
    examples = []
    for reference in references:
        words, spaces = [t.text for t in reference], [bool(t.whitespace_) for t in reference]
        predicted = Doc(reference.vocab, words=words, spaces=spaces)
        predicted._.ml_lang = reference._.ml_lang
        predicted._.ml_now = reference._.ml_now or _implied_now(reference)
        if reference._.ml_tools is not None or reference._.ml_pending:
            predicted._.ml_tools, predicted._.ml_pending = (
                reference._.ml_tools,
                reference._.ml_pending,
            )
        if multi_source:
            predicted._.ml_translations = reference._.ml_translations
        examples.append(Example(predicted, reference))
    return examples


def _implied_now(reference: Doc) -> str | None:
    """Return a time from which an example's "tomorrow" is the date in its form."""
    values = re.findall(r"""["'](\d[\d:+TZ.-]{3,40})["']""", reference._.logical_form or "")
    now = values and implied_now(reference.text, values, reference._.ml_lang or NO_LANGUAGE)
    return now.isoformat() if now else None


def texts_with_no_form(examples: Iterable[Example]) -> list[str]:
    """Return the requests of the training examples to which no form is right."""
    texts, has_forms = [], False
    for reference in (example.reference for example in examples):
        if reference._.logical_form == NO_FORM:
            texts.append(reference.text)
        has_forms = has_forms or reference._.logical_form not in (None, NO_FORM)
    if texts and not has_forms:
        raise MLParseError("The form of every training example is null. Add some that have one.")
    return texts


def calibration_examples(examples: Iterable[Example]) -> list[Example]:
    """Return each annotated question by itself, and then each set of translations together."""
    references = [eg.reference for eg in examples if eg.reference._.logical_form is not None]
    together = make_examples([doc.copy() for doc in references], multi_source=True)
    alone = make_examples(references, multi_source=False)
    return alone + [example for example in together if example.predicted._.ml_translations]
