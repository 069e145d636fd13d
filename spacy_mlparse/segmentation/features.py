"""From characters to the array that the network reads, and training batches of it."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..ud.sentence import TrainingSentence
from ..util.inventories import index_of, look_up
from .characters import LONGEST_NGRAM, Characters, hash_ngrams, read_characters
from .inventory import Inventory
from .lexicon import match_words
from .targets import label_paragraph

# The n-grams that end at a character, the lengths of two known words, its kind and its language.
COLUMNS = LONGEST_NGRAM + 4
LANGUAGE_DROPOUT = 0.1
# A treebank of a script without spaces may have none between sentences, but users' text does.
SPACED_SENTENCES = 0.5


class Text(NamedTuple):
    """A text to segment.

    Attributes:
        own_lengths: In training, what `match_words` takes.
        hides_language: In training, whether the network is not told the language.
    """

    lang: str
    characters: Characters
    own_lengths: np.ndarray | None = None
    hides_language: bool = False


class Stream(NamedTuple):
    """Texts of one branch in a row, with gaps as wide as a character can see around each.

    Attributes:
        language: One whose weights serve them all.
        members: The texts' places in the batch.
        columns: [characters and gaps, COLUMNS]
        places: [characters], where each is among the outputs, which lack the outer gaps.
    """

    language: int
    members: tuple[int, ...]
    columns: Any
    places: Any


class Batch(NamedTuple):
    """Streams and, for all their characters in order, each one's `Start` and a contraction flag."""

    streams: list[Stream]
    starts: Any
    contracted: Any


class Featurizer:
    """Numbers characters by an inventory. `reach` is how many the network sees to each side."""

    def __init__(self, inventory: Inventory, reach: int) -> None:
        self.language_index = index_of(inventory["languages"])
        self.branches, self.reach = inventory["branches"], reach
        keys = inventory["ngrams"].numpy()
        order = np.argsort(keys)
        # A last key above all others keeps each search in range.
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._rows = np.append(order + 1, 0)
        self._words = inventory["words"].numpy().T.copy()

    def streams(self, texts: Sequence[Text]) -> list[Stream]:
        """Return a stream for each branch that the texts' languages are in."""
        by_branch = defaultdict(list)
        for place, text in enumerate(texts):
            language = look_up(self.language_index, text.lang, "language")
            by_branch[self.branches[language]].append(place)
        return [self._stream(texts, members) for members in by_branch.values()]

    def _stream(self, texts: Sequence[Text], members: Sequence[int]) -> Stream:
        own = [texts[place] for place in members]
        sizes = [len(text.characters.kinds) for text in own]
        places = np.arange(sum(sizes)) + self.reach * np.arange(len(own)).repeat(sizes)
        languages = [
            0 if text.hides_language else 1 + self.language_index[text.lang] for text in own
        ]
        keys = np.concatenate([hash_ngrams(text.characters.letters) for text in own])
        # Searching in order is several times as quick, and most n-grams come again and again.
        distinct, inverse = np.unique(keys, return_inverse=True)
        found = np.searchsorted(self._keys, distinct)
        rows = self._rows[found] * (self._keys[found] == distinct)
        columns = np.zeros((sum(sizes) + self.reach * (len(own) + 1), COLUMNS), np.int64)
        columns[places + self.reach] = np.column_stack(
            [
                rows[inverse].reshape(keys.shape),
                np.concatenate(
                    [match_words(self._words, t.characters, t.own_lengths) for t in own]
                ),
                np.concatenate([text.characters.kinds for text in own]),
                np.repeat(languages, sizes),
            ]
        )
        return Stream(self.language_index[own[0].lang], tuple(members), columns, places)

    def batch(self, items: Sequence[TrainingSentence], rng: random.Random) -> Batch:
        """Make a training batch, with one paragraph of each language's sentences."""
        by_language = defaultdict(list)
        for item in items:
            by_language[item.lang].append(item.sentence)
        texts, answers = [], []
        for lang, sentences in by_language.items():
            spaced = [rng.random() < SPACED_SENTENCES for _ in sentences]
            text, labels = label_paragraph(sentences, spaced)
            characters = read_characters(text)
            *answer, own_lengths = labels[:, characters.offsets]
            texts.append(Text(lang, characters, own_lengths, rng.random() < LANGUAGE_DROPOUT))
            answers.append(answer)
        streams = self.streams(texts)
        ordered = [answers[place] for stream in streams for place in stream.members]
        return Batch(streams, *np.concatenate(ordered, axis=1))
