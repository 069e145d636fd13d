"""From questions and forms to the tensors that the tree decoder's network takes."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...nn.tensors import chunk_by_length, pad
from ...util.inventories import index_of, look_up
from ..items import Item, Sources
from ..notations import read_form
from ..settings import PARTS, NgramEncoderSettings, Seq2TreeSettings
from .inventory import Inventory, split_words
from .steps import RESERVED, Steps, tree_to_steps

BOS, EOS, UNKNOWN, RESERVED_WORDS = range(4)
CHARACTERS_AT_ONCE = 40_000

# Each text with the number of its language.
Texts = Sequence[tuple[int, str]]


class WordGroup(NamedTuple):
    """The texts of one language."""

    language: int
    words: Tensor  # [texts, positions]: BOS, the words in reverse, and EOS.
    lengths: Tensor  # [texts]


class WordBatch(NamedTuple):
    """The input of `PerLanguageEncoder`."""

    groups: list[WordGroup]
    text_order: Tensor  # [texts]: each text's row once the groups are concatenated.


class NgramBatch(NamedTuple):
    """The input of `NgramEncoder`. Each distinct token is one bag of n-grams."""

    ngrams: Tensor  # [n-grams]: all bags, one after another.
    offsets: Tensor  # [bags + 1]: where each bag starts, and where the last ends.
    tokens: Tensor  # [texts, tokens]: each token's bag. Bag 0 is empty, and pads.
    languages: Tensor  # [texts]
    lengths: Tensor  # [texts]: the tokens, plus one for the language embedding.


class SourceBatch(NamedTuple):
    """Questions that use the same decoder and output layer."""

    texts: WordBatch | NgramBatch
    questions: Tensor  # [texts]: the question that each text belongs to.
    slots: Tensor  # [texts]: its place among that question's sources.
    shape: tuple[int, int]  # The numbers of questions and slots.
    language: int  # Picks the decoder and the output layer.


class TreeBatch(NamedTuple):
    """The steps of gold trees. `inputs` and `previous` are sorted by level, the rest by tree."""

    level_sizes: list[int]
    inputs: Tensor  # [steps]: the symbol that each step reads.
    previous: Tensor  # [steps]: the row of the level before, or the question, that it continues.
    tree_order: Tensor  # [steps]: each step's position in the order by level.
    owners: Tensor  # [steps]: its tree.
    targets: Tensor  # [steps]: the symbol to write.


class Batch(NamedTuple):
    """A training batch."""

    chunks: list[tuple[SourceBatch, TreeBatch]]
    n_trees: int
    step_counts: Tensor  # [all steps]: how many trees have a step at the same `Steps.place`.


class WordFeaturizer:
    """Numbers the frequent words of each language, for `PerLanguageEncoder`."""

    def __init__(self, inventory: Inventory) -> None:
        self.indexes = [
            index_of(inventory["frequent_words"][lang], RESERVED_WORDS)
            for lang in inventory["languages"]
        ]

    def word_positions(self, text: str) -> list[tuple[int, str]]:
        """Return the position of each word's encoder state, with the word."""
        words = split_words(text)
        return [(len(words) - index, word) for index, word in enumerate(words)]

    def batch(self, texts: Texts, device: torch.device) -> WordBatch:
        """Group texts by language, and number their words."""
        order = sorted(range(len(texts)), key=lambda index: texts[index][0])
        groups = []
        for language, indices in groupby(order, key=lambda index: texts[index][0]):
            rows = [self._number(*texts[index]) for index in indices]
            lengths = torch.tensor([len(row) for row in rows], device=device)
            groups.append(WordGroup(language, pad(rows, device), lengths))
        return WordBatch(groups, torch.tensor(order, device=device).argsort())

    def _number(self, language: int, text: str) -> list[int]:
        index = self.indexes[language]
        return [BOS, *(index.get(word, UNKNOWN) for word in split_words(text)[::-1]), EOS]


@lru_cache(maxsize=2**16)
def _token_ngrams(word: str) -> tuple[tuple[str, ...], ...]:
    """Split punctuation and ideographs off a word, and list each token with its n-grams."""
    spaced = "".join(
        f" {c} "
        if unicodedata.category(c)[0] in "PS" or unicodedata.east_asian_width(c) == "W"
        else c
        for c in word
    )
    bounded = [f"<{token}>" for token in spaced.split()]
    return tuple(
        tuple(dict.fromkeys([t, *(t[i : i + n] for n in (3, 4) for i in range(len(t) - n + 1))]))
        for t in bounded
    )


def _bags_in(text: str) -> list[tuple[str, ...]]:
    return [bag for word in split_words(text) for bag in _token_ngrams(word)]


class NgramFeaturizer:
    """Numbers the character n-grams of all languages, for `NgramEncoder`."""

    def __init__(self, inventory: Inventory) -> None:
        ngrams = (n for word in inventory["words"] for bag in _token_ngrams(word) for n in bag)
        self.index = index_of(dict.fromkeys(ngrams))

    def word_positions(self, text: str) -> list[tuple[int, str]]:
        """Return the position of each token's encoder state, with the token."""
        return list(enumerate((bag[0][1:-1] for bag in _bags_in(text)), 1))

    def batch(self, texts: Texts, device: torch.device) -> NgramBatch:
        """Turn each distinct token of the texts into a bag of its known n-grams."""
        distinct: dict[tuple[str, ...], int] = {(): 0}
        rows = [[distinct.setdefault(bag, len(distinct)) for bag in _bags_in(t)] for _, t in texts]
        bags = [[self.index[n] for n in bag if n in self.index] for bag in distinct]
        return NgramBatch(
            torch.tensor([n for bag in bags for n in bag], dtype=torch.long, device=device),
            torch.tensor([0, *accumulate(map(len, bags))], device=device),
            pad(rows, device),
            torch.tensor([language for language, _ in texts], device=device),
            torch.tensor([len(row) + 1 for row in rows], device=device),
        )


def batch_trees(trees: Sequence[Steps], device: torch.device) -> TreeBatch:
    """Sort the steps of several trees by level, so that each level can run at once."""
    steps = Steps(*map(np.concatenate, zip(*trees, strict=True)))
    sizes = np.array([len(tree.level) for tree in trees])
    owners = np.repeat(np.arange(len(trees)), sizes)
    order = np.argsort(steps.level, kind="stable")
    position = np.argsort(order)
    level_sizes = np.bincount(steps.level)
    row_in_level = position - (level_sizes.cumsum() - level_sizes)[steps.level]
    previous = steps.previous + (sizes.cumsum() - sizes)[owners]
    rows = np.where(steps.level == 0, owners, row_in_level[previous])
    columns = np.stack([steps.last_symbol[order], rows[order], position, owners, steps.target])
    return TreeBatch(level_sizes.tolist(), *torch.from_numpy(columns).to(device))


class Featurizer:
    """The vocabularies of one network, which turn questions and forms into its batches.

    Args:
        inventory: The network's languages, words and symbols.
        settings: Its settings, which say how texts are read and sources combined.
    """

    def __init__(self, inventory: Inventory, settings: Seq2TreeSettings) -> None:
        self.settings = settings
        self.language_index = index_of(inventory["languages"])
        self.symbols = inventory["symbols"]
        self.symbol_index = index_of(self.symbols, RESERVED)
        self.notation = str(inventory["notation"])
        # Room for forms well beyond the largest seen, and an end to those that would run on.
        self.most_levels = 2 * inventory["most_waves"] + 10
        has_ngrams = isinstance(settings.encoder, NgramEncoderSettings)
        self.texts = NgramFeaturizer(inventory) if has_ngrams else WordFeaturizer(inventory)
        self._steps: dict[str, Steps] = {}

    def decoder_inputs(self, questions: Sequence[Sources]) -> list[tuple[int, Sources]]:
        """List what to decode, with its question's index: all sources, or for ranking each."""
        if self.settings.combine != "ranking":
            return list(enumerate(questions))
        return [(n, {lang: q[lang]}) for n, q in enumerate(questions) for lang in q]

    def chunks(
        self, questions: Sequence[Sources], device: torch.device
    ) -> Iterator[tuple[list[int], SourceBatch]]:
        """Batch questions of similar length that use the same decoder and output layer.

        Args:
            questions: For each tree to decode, its texts by language.
            device: Where to put the tensors.

        Yields:
            The indices of a chunk's questions, and their batch.
        """
        texts = [
            [(look_up(self.language_index, lang, "language"), text) for lang, text in q.items()]
            for q in questions
        ]
        per_slot = self.settings.combine == "sentence"
        shares_all = set(self.settings.shared) == set(PARTS)
        paths = [0 if shares_all else sources[0][0] for sources in texts]
        lengths = [max(map(len, sources.values())) for sources in questions]
        for chunk in chunk_by_length(lengths, paths, CHARACTERS_AT_ONCE):
            places = [
                (row, language if per_slot else rank)
                for row, index in enumerate(chunk)
                for rank, (language, _) in enumerate(texts[index])
            ]
            n_slots = len(self.language_index) if per_slot else max(s for _, s in places) + 1
            rows, slots = torch.tensor(places, device=device).T
            batch = self.texts.batch([text for index in chunk for text in texts[index]], device)
            yield chunk, SourceBatch(batch, rows, slots, (len(chunk), n_slots), paths[chunk[0]])

    def make_batch(self, items: Sequence[Item], device: torch.device) -> Batch:
        """Turn questions and their gold forms into a training batch on `device`."""
        inputs = self.decoder_inputs([item.sources for item in items])
        chunks, places = [], []
        for chunk, sources in self.chunks([own for _, own in inputs], device):
            trees = [self._steps_of(items[inputs[index][0]].form) for index in chunk]
            chunks.append((sources, batch_trees(trees, device)))
            places += [tree.place for tree in trees]
        place = np.concatenate(places)
        return Batch(chunks, len(inputs), torch.from_numpy(np.bincount(place)[place]).to(device))

    def _steps_of(self, form: str) -> Steps:
        if form not in self._steps:
            self._steps[form] = tree_to_steps(read_form(self.notation, form), self.symbol_index)
        return self._steps[form]
