"""New training sentences from old ones, by swapping words and phrases that play the same part."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from ..ud.sentence import Word, depths

OPEN_CLASSES = frozenset({"ADJ", "NOUN", "NUM", "PROPN", "VERB"})
# A phrase that opens with one of these goes only where the same word stood.
LINKING_CLASSES = frozenset({"ADP", "CCONJ", "CONJ", "PART", "PUNCT", "SCONJ"})
LONGEST_PHRASE = 12

# For each word: form, UPOS, features, head and label. Heads count from 1; 0 is outside.
Phrase = tuple[tuple[str, str | None, str | None, int, str | None], ...]


def _word_role(word: Word) -> Hashable:
    return word.upos, word.feats, word.deprel, word.form[0].isupper()


def _phrases(words: Sequence[Word]) -> Iterator[tuple[int, range, Hashable]]:
    """The top word, extent and role of each short subtree that has no gap."""
    heads = [word.head or 0 for word in words]
    first, last, size = list(range(len(words))), list(range(len(words))), [1] * len(words)
    for index, head in enumerate(heads):
        while head:
            first[head - 1] = min(first[head - 1], index)
            last[head - 1] = max(last[head - 1], index)
            size[head - 1] += 1
            head = heads[head - 1]
    for top, word in enumerate(words):
        extent = range(first[top], last[top] + 1)
        if heads[top] and 1 < size[top] == len(extent) <= LONGEST_PHRASE:
            opening = words[extent.start]
            link = opening.form if opening.upos in LINKING_CLASSES else None
            shape = (heads[top] > top + 1, link, min(len(extent) // 3, 2))
            yield top, extent, (word.deprel, word.upos, word.feats, *shape)


def _is_complete(words: Sequence[Word]) -> bool:
    annotated = all(word.head is not None and word.deprel and word.upos for word in words)
    return annotated and None not in depths([word.head for word in words])


class Substitutes:
    """The distinct words and phrases of one language's sentences, by the part that they play.

    Drawing among distinct ones favours rare words, of which new text has the most.
    """

    def __init__(self, sentences: Iterable[Sequence[Word]]) -> None:
        forms: dict[Hashable, dict[str, None]] = defaultdict(dict)
        phrases: dict[Hashable, dict[Phrase, None]] = defaultdict(dict)
        for words in filter(_is_complete, sentences):
            for word in words:
                if word.upos in OPEN_CLASSES:
                    forms[_word_role(word)][word.form] = None
            for top, extent, role in _phrases(words):
                phrase = tuple(
                    (
                        w.form,
                        w.upos,
                        w.feats,
                        0 if i == top else (w.head or 0) - extent.start,
                        w.deprel,
                    )
                    for i, w in zip(extent, words[extent.start : extent.stop], strict=True)
                )
                phrases[role][phrase] = None
        self.forms = {role: list(found) for role, found in forms.items()}
        self.phrases = {role: list(found) for role, found in phrases.items()}

    def vary(self, words: list[Word], rng: random.Random, rate: float) -> list[Word]:
        """A copy of a sentence with some swaps. A partly annotated one gets none."""
        if not _is_complete(words):
            return words
        words = self._swap_phrases(words, rng, rate)
        for word in words:
            if (forms := self.forms.get(_word_role(word))) and rng.random() < rate:
                word.form = rng.choice(forms)
        return words

    def _swap_phrases(self, words: Sequence[Word], rng: random.Random, rate: float) -> list[Word]:
        drawn = [p for p in _phrases(words) if rng.random() < rate and p[2] in self.phrases]
        rng.shuffle(drawn)
        swaps: dict[int, tuple[int, Phrase]] = {}
        taken: set[int] = set()
        for top, extent, role in drawn:
            if taken.isdisjoint(extent):
                taken.update(extent)
                swaps[extent.start] = top, rng.choice(self.phrases[role])
        varied: list[Word] = []
        numbers: dict[int | None, int] = {0: 0}
        outward = []  # Words whose heads still have their old numbers.
        for index, word in enumerate(words):
            if index in swaps:
                (top, phrase), offset = swaps[index], len(varied)
                for form, upos, feats, head, deprel in phrase:
                    new_head = offset + head if head else words[top].head
                    varied.append(Word(form, upos=upos, feats=feats, head=new_head, deprel=deprel))
                    outward += [] if head else [varied[-1]]
            elif index not in taken:
                varied.append(replace(word))
                outward.append(varied[-1])
                numbers[index + 1] = len(varied)
        for word in outward:
            word.head = numbers[word.head]
        return varied
