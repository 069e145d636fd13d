"""Parsed Docs as HTML."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from markupsafe import Markup
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..dependency.pipe import DependencyParser
from ..pipeline.pipe import network_pipes
from ..pipeline.words import parsed_sentences
from ..semantic import view as forms
from ..semantic.nodes import Attention, Node
from ..semantic.pipe import SemanticParser
from ..ud.sentence import Sentence
from .pages import fill
from .trees import draw_tree, is_right_to_left

MAX_ATTENTION_CELLS = 5000


class Html(str):
    """A string that a notebook displays as HTML."""

    def _repr_html_(self) -> str:
        """Return the markup, for IPython's rich display."""
        return str(self)


def render(docs: Doc | Iterable[Doc], nlp: Language | None = None) -> Html:
    """Draw dependency trees and logical forms as HTML.

    Args:
        docs: A parsed Doc, or several.
        nlp: The pipeline that parsed them. If given, the forms' attention is drawn too.
    """
    sections = (draw_doc(doc, nlp) for doc in ([docs] if isinstance(docs, Doc) else docs))
    return Html("".join(fill("fragment.html", sections=sections)))


def draw_doc(doc: Doc, nlp: Language | None, max_trees: int = 1) -> Markup:
    """Draw one Doc as an HTML section.

    Args:
        doc: A parsed Doc.
        nlp: The pipeline that parsed it, which attention and alternative trees need.
        max_trees: How many of each sentence's best trees to show.
    """
    sentences, questions = parsed_sentences(doc), [*forms.parsed_sentences(doc)] or (doc,)
    others = best_trees(doc, nlp, max_trees) if nlp and max_trees > 1 else []
    values = {
        "text": doc.text,
        "lang": doc._.ml_lang or doc._.ml_detected_lang,
        "is_detected": not doc._.ml_lang,
        "sentences": [
            {
                "text": sentence.text,
                "tree": draw_tree(sentence.words),
                "others": list(_other_trees(sentence, others[number] if others else [])),
            }
            for number, sentence in enumerate(sentences)
        ],
        "questions": [
            _question(question, nlp) for question in questions if question._.logical_forms
        ],
    }
    return Markup("".join(fill("doc.html", is_right_to_left=is_right_to_left, **values)))


def best_trees(doc: Doc, nlp: Language, k: int) -> list[list[dict[str, Any]]]:
    """Return each sentence's `k` best trees, from the last dependency parser that gives any."""
    parsers = (p for p in network_pipes(nlp).values() if isinstance(p, DependencyParser))
    return next(filter(None, (parser.best_trees(doc, k) for parser in reversed([*parsers]))), [])


def _other_trees(sentence: Sentence, trees: list[dict[str, Any]]) -> Iterator[tuple[float, Markup]]:
    """Yield the probability and drawing of each tree but the sentence's own.

    Arcs whose heads differ from the sentence's are highlighted.
    """
    words = sentence.words
    for tree in trees:
        arcs = list(zip(words, tree["heads"], tree["deprels"], strict=True))
        if changed := [index for index, (word, head, _) in enumerate(arcs) if word.head != head]:
            other = [replace(w, head=head, deprel=label, head_prob=None) for w, head, label in arcs]
            yield tree["prob"], draw_tree(other, changed)


def _question(question: Doc | Span, nlp: Language | None) -> dict[str, Any]:
    """Collect the template's values for a question's logical form. Attention needs `nlp`."""
    tree = question._.logical_tree
    return {
        "text": question.text if isinstance(question, Span) else None,
        "tree": tree,
        "candidates": question._.logical_forms,
        "rows": list(_outline(tree)) if tree else [],
        "attention": _attention(question, nlp) if nlp else {},
    }


def _outline(node: Node, depth: int = 0) -> Iterator[tuple[int, str]]:
    """Yield the depth and label of each node, in preorder."""
    yield depth, node.label or "()"
    for child in node.children:
        yield from _outline(child, depth + 1)


def _attention(question: Doc | Span, nlp: Language) -> dict[str, Attention]:
    """Return attention by source language, from the last semantic parser that gives any.

    A table that is empty or has over `MAX_ATTENTION_CELLS` cells is left out.
    """
    parsers = (p for p in network_pipes(nlp).values() if isinstance(p, SemanticParser))
    found = next(filter(None, (parser.attention(question) for parser in reversed([*parsers]))), {})
    return {
        lang: attention
        for lang, attention in found.items()
        if 0 < len(attention.words) * len(attention.weights) <= MAX_ATTENTION_CELLS
    }
