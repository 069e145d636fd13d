"""A question's logical form as HTML, with its copied values and the decoder's attention."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..forms.nodes import Attention, Node
from ..pipeline.origin import doc_language
from ..pipeline.pipe import network_pipes
from ..semantic.pipe import SemanticParser
from ..semantic.questions import Question, make_questions
from ..semantic.view import VALUES, check_translations
from ..util.codes import NO_LANGUAGE
from .pages import macro

MAX_ATTENTION_CELLS = 5000


def draw_form(question: Doc | Span, nlp: Language | None, *, shows_text: bool) -> Markup:
    """Draw the logical form of a parsed Doc or sentence, or say that the parser abstained.

    Args:
        question: It has at least one candidate form.
        nlp: The pipeline that parsed it, which attention needs.
        shows_text: Whether to show the question, with its copied values marked.
    """
    pipes = network_pipes(nlp).values() if nlp else ()
    parsers = [pipe for pipe in pipes if isinstance(pipe, SemanticParser)][::-1]
    tree = question._.logical_tree
    given = check_translations(question.doc._.ml_translations)
    asked = [make_questions([question], parser)[0] for parser in parsers]
    used = _translations_used(asked) if asked else given
    read_as = next(filter(None, (q.lang for q in asked)), None)
    return macro("forms.html", "answer")(
        text=question.text if shows_text else None,
        pieces=mark_values(question),
        lang=language_of(question),
        read_as=None if read_as in (language_of(question), NO_LANGUAGE) else read_as,
        translations=used,
        unused=[lang for lang, text in given.items() if text not in used.values()],
        tree=tree,
        candidates=question._.logical_forms,
        missing=question._.ml_missing,
        refusal=question._.ml_refusal,
        rows=list(_outline(tree)) if tree else [],
        attention=_attention(question, parsers),
    )


def language_of(text: Doc | Span) -> str | None:
    """Return the language of a Doc or sentence: the given, the detected or the pipeline's."""
    return text.doc._.ml_lang or text._.ml_detected_lang or doc_language(text.doc)


def mark_values(holder: Doc | Span) -> list[tuple[str, str | None]]:
    """Cut a text into pieces, each with the argument that it was copied to, or None.

    Of values that overlap, the first and longest is marked.
    """
    span, pieces, done = holder[:], [], 0
    text = span.text
    for value in sorted(span.doc.spans.get(VALUES, ()), key=lambda v: (v.start, -v.end)):
        start, end = value.start_char - span.start_char, value.end_char - span.start_char
        if done <= start and end <= len(text):
            pieces += [(text[done:start], None), (text[start:end], value.label_)]
            done = end
    return [*pieces, (text[done:], None)]


def _translations_used(asked: Sequence[Question]) -> dict[str, str]:
    """Return the translations that the parsers read beside the question, by language."""
    return {lang: text for q in asked for lang, text in q.sources.items() if lang != q.lang}


def _outline(node: Node, depth: int = 0) -> Iterator[tuple[int, str]]:
    """Yield the depth and label of each node, in preorder."""
    yield depth, node.label or "()"
    for child in node.children:
        yield from _outline(child, depth + 1)


def _attention(question: Doc | Span, parsers: Sequence[SemanticParser]) -> dict[str, Attention]:
    """Return attention by source language, from the first of the parsers that gives any.

    A table that is empty or has over `MAX_ATTENTION_CELLS` cells is left out.
    """
    found = next(filter(None, (parser.attention(question) for parser in parsers)), {})
    return {
        lang: attention
        for lang, attention in found.items()
        if 0 < len(attention.words) * len(attention.weights) <= MAX_ATTENTION_CELLS
    }
