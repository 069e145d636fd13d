"""From characters to the array that the network reads, and training batches of it."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..util.inventories import index_of, look_up
from ..util.search import HashSearch
from .characters import LONGEST_NGRAM, Characters, hash_ngrams, read_characters
from .design import Design
from .lexicon import LONGEST_WORD, match_words, with_counts
from .orthography import CLASSES, find_words, look_up_words, stop_distances
from .paragraphs import Paragraph
from .targets import Start, label_paragraph

# The n-grams that end at a character, the lengths of two known words, its kind, and its language
# (which in training tells of the treebank too).
COLUMNS = LONGEST_NGRAM + 4
# No known word ends where a word begins, or begins where one ends, and none does so at a space.
# So in those places the two columns of lengths hold the classes of `orthography`, from these on.
BEGINNINGS, ENDINGS, DISTANCES, LENGTH_ROWS = (LONGEST_WORD + 1 + n * CLASSES for n in range(4))
CHARACTERS_AT_ONCE = 1024
KEY_BITS = 64
LANGUAGE_DROPOUT = 0.06
# A treebank of a script without spaces may have none between sentences, but users' text does.
SPACED_SENTENCES = 0.5


class Text(NamedTuple):
    """A text to segment.

    Attributes:
        gold_lengths: In training, what `match_words` takes.
        hides_language: In training, whether the network is not told the language.
        treebank: In training, its number from 1, or 0 for the language's default.
    """

    lang: str
    characters: Characters
    gold_lengths: np.ndarray | None = None
    hides_language: bool = False
    treebank: int = 0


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


def blocks_of(columns: Any, reach: int) -> list[Any]:
    """Cut a stream's columns into blocks that overlap by what a character sees to both sides."""
    starts = range(0, len(columns) - 2 * reach, CHARACTERS_AT_ONCE)
    return [columns[start : start + CHARACTERS_AT_ONCE + 2 * reach] for start in starts]


def _spread(keys: np.ndarray) -> np.ndarray:
    """Map the keys of n-grams one to one onto numbers that are spread evenly."""
    return keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


class Featurizer:
    """Numbers characters by an inventory. `reach` is how many the network sees to each side."""

    def __init__(self, inventory: Any, design: Design) -> None:
        self.language_index = index_of(inventory["languages"])
        self.treebank_index = index_of(["", *inventory["treebanks"]])
        self.branches, self.reach = inventory["branches"], sum(design.dilations)
        keys = _spread(inventory["ngrams"])
        order = np.argsort(keys)
        self._find_ngrams, self._rows = HashSearch(keys[order], KEY_BITS), np.append(order + 1, 0)
        self._words = [with_counts(table).T.copy() for table in inventory["words"]]
        self._classes = inventory.get("word_classes", {})
        self._cased_lexicons = inventory.get("cased_lexicons", ())

    def are_known(self, lang: str, keys: np.ndarray) -> np.ndarray:
        """Tell which words are common in a language, given their keys from `find_words`."""
        return look_up_words(self._classes.get(lang, keys[:0]), keys) >= 0

    def streams(self, texts: Sequence[Text]) -> list[Stream]:
        """Return a stream for each branch that the texts' languages are in."""
        by_branch = defaultdict(list)
        for place, text in enumerate(texts):
            language = look_up(self.language_index, text.lang, "language")
            by_branch[self.branches[language]].append(place)
        return [self._stream(texts, branch, members) for branch, members in by_branch.items()]

    def _stream(self, texts: Sequence[Text], branch: int, members: Sequence[int]) -> Stream:
        chosen = [texts[place] for place in members]
        sizes = [len(text.characters.kinds) for text in chosen]
        columns = np.zeros((sum(sizes) + self.reach * (len(chosen) + 1), COLUMNS), np.int64)
        start = self.reach
        letters = np.zeros(len(columns), np.int64)
        for text, size in zip(chosen, sizes, strict=True):
            rows, characters = columns[start : start + size], text.characters
            keys = _spread(hash_ngrams(characters.letters))
            rows[:, :LONGEST_NGRAM] = self._rows.take(self._find_ngrams(keys))
            rows[:, LONGEST_NGRAM:-2] = match_words(
                self._words[branch],
                characters,
                text.gold_lengths,
                text.lang in self._cased_lexicons,
            )
            letters[start : start + size] = characters.letters
            rows[:, -2] = characters.kinds
            rows[:, -1] = 0 if text.hides_language else 1 + self.language_index[text.lang]
            rows[:, -1] += text.treebank * (1 + len(self.language_index))
            start += size + self.reach
        if self._classes:
            self._add_classes(columns, letters, {t.lang for t in chosen})
        places = np.arange(sum(sizes)) + self.reach * np.arange(len(chosen)).repeat(sizes)
        return Stream(self.language_index[chosen[0].lang], tuple(members), columns, places)

    def _add_classes(self, columns: np.ndarray, letters: np.ndarray, langs: set[str]) -> None:
        """Fill in the classes of words and spaces."""
        kinds, lengths = columns[:, -2].copy(), columns[:, LONGEST_NGRAM:-2]
        firsts, lasts, keys = find_words(letters, kinds)
        spaces, distances = stop_distances(letters, kinds)
        lengths[spaces] = DISTANCES + distances
        sources = columns[firsts, -1] % (1 + len(self.language_index))
        for lang in langs & self._classes.keys():
            (words,) = (sources == 1 + self.language_index[lang]).nonzero()
            codes = look_up_words(self._classes[lang], keys[words])
            is_known = codes >= 0
            words, (beginnings, endings) = words[is_known], np.divmod(codes[is_known], CLASSES)
            lengths[firsts[words], 0] = BEGINNINGS + beginnings
            lengths[lasts[words], 1] = ENDINGS + endings

    def batch(self, paragraphs: Sequence[Paragraph], rng: random.Random) -> Batch:
        """Make a training batch."""
        texts, answers = [], []
        for lang, treebank, sentences, has_real_tokens in paragraphs:
            is_spaced = rng.random() < SPACED_SENTENCES
            text, labels = label_paragraph(sentences, [is_spaced] * len(sentences))
            characters = read_characters(text)
            labels = labels[:, characters.offsets]
            if not has_real_tokens:
                labels[0, labels[0] != Start.SENTENCE], labels[2:] = Start.UNKNOWN, 0
            labels[1, (labels[0] < Start.TOKEN) | (not has_real_tokens)] = Start.UNKNOWN
            is_hidden = rng.random() < LANGUAGE_DROPOUT
            source = self.treebank_index[treebank]
            texts.append(Text(lang, characters, labels[2:], is_hidden, source))
            answers.append(labels[:2])
        streams = self.streams(texts)
        ordered = [answers[place] for stream in streams for place in stream.members]
        return Batch(streams, *np.concatenate(ordered, axis=1))
