"""Noun chunks from Universal Dependencies labels, which spaCy's own iterators misread."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy.tokens import Doc, Span, Token

from ..pipeline.extensions import extension_key

Chunks = Iterator[tuple[int, int, int]]

NOMINALS = frozenset({"NOUN", "PROPN", "PRON"})
# The last few are spaCy's English labels, for a parser that was trained on those.
MODIFIERS = frozenset(
    {"amod", "clf", "compound", "det", "flat", "goeswith", "nummod", "nmod:poss", "poss", "predet"}
)
WITHIN_MODIFIERS = MODIFIERS | {"advmod", "case", "cc", "conj", "fixed", "mark:rel", "punct"}


class NounChunks:
    """Leaves a Doc that another parser parsed to the iterator that its language had."""

    def __init__(self, earlier: Callable[[Doc | Span], Chunks] | None) -> None:
        self.earlier = earlier

    def __call__(self, doclike: Doc | Span) -> Chunks:
        doc = doclike.doc
        word = next((token for token in doclike if not token.is_space), None)
        is_ours = word is None or extension_key("ml_head_prob", word.idx) in doc.user_data
        if self.earlier is not None and not is_ours:
            return self.earlier(doclike)
        return find_chunks(doclike)


def install_noun_chunks(vocab: Any) -> NounChunks:
    """Set our iterator on a vocabulary, since one that is set on a Doc stays in its process."""
    if not isinstance(vocab.get_noun_chunks, NounChunks):
        vocab.get_noun_chunks = NounChunks(vocab.get_noun_chunks)
    return vocab.get_noun_chunks


def find_chunks(doclike: Doc | Span) -> Chunks:
    """Yield each noun or pronoun with the modifiers that adjoin it, but no preposition."""
    doc, span = doclike.doc, doclike[:]
    if not doc.has_annotation("DEP"):
        raise ValueError("Noun chunks need a dependency parse: add ml_depparser to the pipeline.")
    label, free = doc.vocab.strings.add("NP"), span.start
    nominals = [(token, _members(token)) for token in span if token.pos_ in NOMINALS]
    absorbed = {index for _, members in nominals for index in members}
    for head, members in nominals:
        if head.i in absorbed or head.i < free:
            continue
        start = _reach(head, members, range(head.i - 1, free - 1, -1))
        free = _reach(head, members, range(head.i + 1, span.end)) + 1
        yield start, free, label


def _has_label(token: Token, labels: frozenset[str]) -> bool:
    return token.dep_ in labels or token.dep_.partition(":")[0] in labels


def _members(head: Token) -> set[int]:
    waiting = [child for child in head.children if _has_label(child, MODIFIERS)]
    for token in waiting:
        waiting += [child for child in token.children if _has_label(child, WITHIN_MODIFIERS)]
    return {token.i for token in waiting}


def _reach(head: Token, members: set[int], outward: range) -> int:
    """Return the farthest of `members` that `outward` reaches over only punctuation and space."""
    farthest = head.i
    for token in map(head.doc.__getitem__, outward):
        if token.is_space or token.dep_ == "punct":
            continue
        if token.i not in members:
            break
        farthest = token.i
    return farthest
