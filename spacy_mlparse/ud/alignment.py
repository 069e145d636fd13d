"""Pairs a system's words with gold words over the same text, by the rules of CoNLL 2018."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .sentence import Sentence, Word


@dataclass(eq=False, slots=True)
class WordSpan:
    """A word, and its token's stretch of the text, counted without spaces."""

    word: Word
    start: int
    end: int
    in_multiword: bool
    head: "WordSpan | None" = None

    @property
    def normalized_form(self) -> str:
        """As the official scorer has it: only a token's own form loses its spaces."""
        form = self.word.form.lower()
        return form if self.in_multiword else "".join(form.split())


class TextSpans:
    """Where the sentences, tokens and words of one analysis lie in the text."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences: set[tuple[int, int]] = set()
        self.tokens: set[tuple[int, int]] = set()
        self.words: list[WordSpan] = []
        end = 0
        for sentence in sentences:
            sentence_start, spans = end, []
            for token in sentence.tokens:
                start, end = end, end + len("".join(token.surface.form.split()))
                self.tokens.add((start, end))
                spans += [WordSpan(word, start, end, token.is_multiword) for word in token.words]
            for item in spans:
                if item.word.head and item.word.head <= len(spans):
                    item.head = spans[item.word.head - 1]
            self.sentences.add((sentence_start, end))
            self.words += spans


def align(gold: list[WordSpan], system: list[WordSpan]) -> Iterator[tuple[WordSpan, WordSpan]]:
    """Words pair up by equal stretches, or around multiword tokens by their spellings."""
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
    """Move on through both sides in text order, until no word is left that the region holds."""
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
