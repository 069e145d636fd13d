"""New training sentences from old ones, by swapping words and phrases that play the same part."""

import random
from array import array
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..ud.sentence import Sentences, Word, depths

OPEN_CLASSES = frozenset({"ADJ", "NOUN", "NUM", "PROPN", "VERB"})
# A phrase that opens with one of these goes only where the same word stood.
LINKING_CLASSES = frozenset({"ADP", "CCONJ", "CONJ", "PART", "PUNCT", "SCONJ"})
LONGEST_PHRASE = 12

# For each word: form, UPOS, features, head and label. Heads count from 1; 0 is outside.
Phrase = tuple[tuple[str, str | None, str | None, int, str | None], ...]


def _word_role(word: Word) -> Hashable:
    return word.upos, word.feats, word.deprel, word.form[0].isupper()


def _phrases(words: Sequence[Word]) -> Iterator[tuple[int, range, Hashable]]:
    """Yield the top word, extent and role of each short subtree that has no gap."""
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


def _as_phrase(words: Sequence[Word], top: int, start: int) -> Phrase:
    """Renumber the words from index `start` of a sentence, of which `top` is the head."""
    return tuple(
        (w.form, w.upos, w.feats, 0 if i == top else (w.head or 0) - start, w.deprel)
        for i, w in enumerate(words, start)
    )


def _is_complete(words: Sequence[Word]) -> bool:
    annotated = all(word.head is not None and word.deprel and word.upos for word in words)
    return annotated and None not in depths([word.head for word in words])


class _Choices:
    """Places in a corpus, by role. Arrays keep them small, as a large corpus has millions."""

    def __init__(self) -> None:
        # A row for each place: hashes of its role and content, its sentence, its top word, and
        # the start and end of its words.
        self._rows = array("q")

    def add(self, role: Hashable, content: Hashable, sentence: int, *place: int) -> None:
        self._rows.extend((hash(role), hash((role, content)), sentence, *place))

    def finish(self) -> None:
        """Keep each content's first place, in the corpus's order, which no hash seed can change."""
        rows = np.frombuffer(self._rows, np.int64).reshape(-1, 6)
        rows = rows[np.sort(np.unique(rows[:, 1], return_index=True)[1])]
        rows = rows[rows[:, 0].argsort(kind="stable")]
        self._rows, self._places = array("q"), rows[:, 2:].astype(np.int32)
        self._roles, starts = np.unique(rows[:, 0], return_index=True)
        self._edges = np.append(starts, len(rows))

    def draw(self, role: Hashable, rng: random.Random) -> list[int] | None:
        """Return a random place that has this role; None if there is none."""
        index = self._roles.searchsorted(key := hash(role))
        if index == len(self._roles) or self._roles[index] != key:
            return None
        return self._places[rng.randrange(*self._edges[index : index + 2].tolist())].tolist()


class Augmenter:
    """Swaps words and phrases for others of one language's sentences that play the same part.

    Drawing among distinct ones favours rare words, of which new text has the most.
    """

    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences
        self._forms, self._phrases = _Choices(), _Choices()
        for number in range(len(sentences)):
            if _is_complete(words := sentences.words(number)):
                for place, word in enumerate(words):
                    if word.upos in OPEN_CLASSES:
                        self._forms.add(
                            _word_role(word), word.form, number, place, place, place + 1
                        )
                for top, extent, role in _phrases(words):
                    phrase = _as_phrase(words[extent.start : extent.stop], top, extent.start)
                    self._phrases.add(role, phrase, number, top, extent.start, extent.stop)
        self._forms.finish()
        self._phrases.finish()

    def vary(self, words: list[Word], rng: random.Random, rate: float) -> list[Word]:
        """Return a sentence with swaps at this `rate`. A partly annotated one gets none."""
        if not _is_complete(words):
            return words
        words = self._swap_phrases(words, rng, rate)
        for word in words:
            is_drawn = word.upos in OPEN_CLASSES and rng.random() < rate
            if is_drawn and (place := self._forms.draw(_word_role(word), rng)):
                word.form = self._sentences.words(place[0], *place[2:])[0].form
        return words

    def _swap_phrases(self, words: Sequence[Word], rng: random.Random, rate: float) -> list[Word]:
        drawn = [phrase for phrase in _phrases(words) if rng.random() < rate]
        rng.shuffle(drawn)
        swaps: dict[int, tuple[int, Phrase]] = {}
        taken: set[int] = set()
        for top, extent, role in drawn:
            if taken.isdisjoint(extent) and (place := self._phrases.draw(role, rng)):
                taken.update(extent)
                source, its_top, start, end = place
                found = self._sentences.words(source, start, end)
                swaps[extent.start] = top, _as_phrase(found, its_top, start)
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


class Augmenters(dict[str, Augmenter]):
    """Each language's augmenter, made when it is first needed."""

    def __init__(self, by_language: Mapping[str, Sentences]) -> None:
        self.by_language = by_language

    def __missing__(self, lang: str) -> Augmenter:
        self[lang] = Augmenter(self.by_language.get(lang, Sentences()))
        return self[lang]

    def __reduce__(self) -> tuple:
        return type(self), (self.by_language,)  # Another process has other hashes.
