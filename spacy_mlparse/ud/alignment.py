"""Pairs a system's words with gold words over the same text, by the rules of CoNLL 2018."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .sentence import Sentence, Word


@dataclass(eq=False, slots=True)
class Placed:
    """A word, and its token's stretch of the text, counted without spaces."""

    word: Word
    start: int
    end: int
    in_multiword: bool
    head: "Placed | None" = None

    @property
    def spelling(self) -> str:
        """As the official scorer has it: only a token's own form loses its spaces."""
        form = self.word.form.lower()
        return form if self.in_multiword else "".join(form.split())


class Layout:
    """Where the sentences, tokens and words of one analysis lie in the text."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences: set[tuple[int, int]] = set()
        self.tokens: set[tuple[int, int]] = set()
        self.words: list[Placed] = []
        end = 0
        for sentence in sentences:
            sentence_start, placed = end, []
            for token in sentence.tokens:
                start, end = end, end + len("".join(token.surface.form.split()))
                self.tokens.add((start, end))
                placed += [Placed(word, start, end, token.is_multiword) for word in token.words]
            for item in placed:
                if item.word.head and item.word.head <= len(placed):
                    item.head = placed[item.word.head - 1]
            self.sentences.add((sentence_start, end))
            self.words += placed


def align(gold: list[Placed], system: list[Placed]) -> Iterator[tuple[Placed, Placed]]:
    """Words pair up by equal stretches, or around multiword tokens by their spellings."""
    g = s = 0
    while g < len(gold) and s < len(system):
        ours, theirs = gold[g], system[s]
        if ours.in_multiword or theirs.in_multiword:
            # A plain word that began before the multiword token stays out of its region.
            g += not ours.in_multiword and ours.start < theirs.start
            s += not theirs.in_multiword and theirs.start < ours.start
            limit = (ours if ours.in_multiword else theirs).end
            gold_end, system_end = _region_ends((gold, system), [g, s], limit)
            yield from _common_subsequence(gold[g:gold_end], system[s:system_end])
            g, s = gold_end, system_end
        elif (ours.start, ours.end) == (theirs.start, theirs.end):
            yield ours, theirs
            g, s = g + 1, s + 1
        elif ours.start <= theirs.start:
            g += 1
        else:
            s += 1


def _region_ends(sides: tuple[list[Placed], ...], cursors: list[int], limit: int) -> list[int]:
    """Move on through both sides in text order, until no word is left that the region holds."""
    while True:
        waiting = {n: side[cursors[n]] for n, side in enumerate(sides) if cursors[n] < len(side)}
        if not any(w.start < limit if w.in_multiword else w.end <= limit for w in waiting.values()):
            return cursors
        side = min(waiting, key=lambda n: waiting[n].start)
        if waiting[side].in_multiword:
            limit = max(limit, waiting[side].end)
        cursors[side] += 1


def _common_subsequence(
    gold: list[Placed], system: list[Placed]
) -> Iterator[tuple[Placed, Placed]]:
    # best[g][s] is the number of pairs that gold[g:] and system[s:] can make.
    best = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for g in reversed(range(len(gold))):
        for s in reversed(range(len(system))):
            same = gold[g].spelling == system[s].spelling
            best[g][s] = best[g + 1][s + 1] + 1 if same else max(best[g + 1][s], best[g][s + 1])
    g = s = 0
    while best[g][s]:
        if gold[g].spelling == system[s].spelling:
            yield gold[g], system[s]
            g, s = g + 1, s + 1
        elif best[g + 1][s] == best[g][s]:
            g += 1
        else:
            s += 1
