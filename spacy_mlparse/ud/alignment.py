"""Aligning system words with gold words over the same text, by the rules of CoNLL 2018."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..util.text import fold
from .sentence import Sentence, Word


@dataclass(eq=False, slots=True)
class WordSpan:
    """A syntactic word with its position in the text. Instances compare by identity.

    Attributes:
        word: The word.
        start: The character offset at which its token starts, not counting whitespace.
        end: The offset at which its token ends, exclusive.
        in_multiword: Whether the token is a multiword token.
        head: Its head, or None if that is the root, missing or out of range.
    """

    word: Word
    start: int
    end: int
    in_multiword: bool
    head: "WordSpan | None" = None

    @property
    def normalized_form(self) -> str:
        """Return the composed lower-case form to align by.

        As in the official scorer, a word of a multiword token keeps its spaces, and others lose
        them.
        """
        form = fold(self.word.form)
        return form if self.in_multiword else "".join(form.split())


class TextSpans:
    """The character spans of the sentences, tokens and words of one analysis of a text.

    Offsets count decomposed characters and no whitespace, so two analyses of the same text can be
    compared however each has its accents and spaces.
    """

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences: set[tuple[int, int]] = set()
        self.tokens: set[tuple[int, int]] = set()
        self.words: list[WordSpan] = []
        end = 0
        for sentence in sentences:
            sentence_start, spans = end, []
            for token in sentence.tokens:
                form = unicodedata.normalize("NFD", token.surface.form)
                start, end = end, end + len("".join(form.split()))
                self.tokens.add((start, end))
                spans += [WordSpan(word, start, end, token.is_multiword) for word in token.words]
            for item in spans:
                if item.word.head and item.word.head <= len(spans):
                    item.head = spans[item.word.head - 1]
            self.sentences.add((sentence_start, end))
            self.words += spans


def align(gold: list[WordSpan], system: list[WordSpan]) -> Iterator[tuple[WordSpan, WordSpan]]:
    """Yield aligned (gold, system) words, in text order.

    Words align if their spans are equal. Around multiword tokens, they align by the longest common
    subsequence of their forms.
    """
    g = s = 0
    while g < len(gold) and s < len(system):
        gold_span, system_span = gold[g], system[s]
        if gold_span.in_multiword or system_span.in_multiword:
            # A plain word that began before the multiword token stays out of its region.
            g += not gold_span.in_multiword and gold_span.start < system_span.start
            s += not system_span.in_multiword and system_span.start < gold_span.start
            limit = (gold_span if gold_span.in_multiword else system_span).end
            gold_end, system_end = _region_ends((gold, system), [g, s], limit)
            yield from _common_subsequence(gold[g:gold_end], system[s:system_end])
            g, s = gold_end, system_end
        elif (gold_span.start, gold_span.end) == (system_span.start, system_span.end):
            yield gold_span, system_span
            g, s = g + 1, s + 1
        elif gold_span.start <= system_span.start:
            g += 1
        else:
            s += 1


def _region_ends(sides: tuple[list[WordSpan], ...], cursors: list[int], limit: int) -> list[int]:
    """Find where a multiword region ends, advancing through both sides in text order.

    Args:
        sides: The gold words and the system words.
        cursors: The index of the region's first word on each side. It is changed in place.
        limit: The region's end offset, which overlapping multiword tokens extend.

    Returns:
        The index of the first word after the region, on each side.
    """
    while True:
        next_words = {n: side[cursors[n]] for n, side in enumerate(sides) if cursors[n] < len(side)}
        if not any(
            w.start < limit if w.in_multiword else w.end <= limit for w in next_words.values()
        ):
            return cursors
        side = min(next_words, key=lambda n: next_words[n].start)
        if next_words[side].in_multiword:
            limit = max(limit, next_words[side].end)
        cursors[side] += 1


def _common_subsequence(
    gold: list[WordSpan], system: list[WordSpan]
) -> Iterator[tuple[WordSpan, WordSpan]]:
    """Yield the (gold, system) pairs of a longest common subsequence of normalised forms."""
    # best[g][s] is the number of pairs that gold[g:] and system[s:] can make.
    best = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for g in reversed(range(len(gold))):
        for s in reversed(range(len(system))):
            same = gold[g].normalized_form == system[s].normalized_form
            best[g][s] = best[g + 1][s + 1] + 1 if same else max(best[g + 1][s], best[g][s + 1])
    g = s = 0
    while best[g][s]:
        if gold[g].normalized_form == system[s].normalized_form:
            yield gold[g], system[s]
            g, s = g + 1, s + 1
        elif best[g + 1][s] == best[g][s]:
            g += 1
        else:
            s += 1
