"""Dilated convolutions over character n-grams, in plain PyTorch."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..language.branches import find_donor, heirs
from ..language.network import Network, PerLanguage
from ..nn.layers import Linear
from ..nn.tensors import copy_leading, device_of
from ..util.inventories import index_of, look_up
from .characters import LONGEST_NGRAM, Characters, Kind, hash_ngrams, read_characters
from .inventory import Inventory, Item
from .lexicon import LONGEST_WORD, match_words
from .marks import Start, mark_paragraph

COLUMNS = LONGEST_NGRAM + 4
CHARACTERS_AT_ONCE = 4096
LANGUAGE_DROPOUT = 0.1
# A treebank of a script without spaces may have none between sentences, but users' text does.
SPACED_SENTENCES = 0.5


class Text(NamedTuple):
    lang: str
    characters: Characters
    own_lengths: np.ndarray | None = None  # In training; see `match_words`.


class Convolutions(nn.Module):
    """From [characters, COLUMNS] to [characters, starts + contraction], less `reach` at each end.

    The columns are the n-grams, the lengths of two known words, the kind and the language.
    """

    def __init__(
        self,
        inventory: Inventory,
        *,
        ngram_width: int,
        width: int,
        dilations: Sequence[int],
        ngram_dropout: float,
        dropout: float,
    ) -> None:
        super().__init__()
        # Row 0, for what is unknown, stays zero. So a row that is added later changes nothing.
        self.ngrams = nn.Parameter(torch.zeros(1 + len(inventory["ngrams"]), ngram_width))
        self.languages = nn.Parameter(torch.zeros(1 + len(inventory["languages"]), ngram_width))
        self.kinds = nn.Parameter(0.3 * torch.randn(len(Kind), ngram_width))
        self.lengths = nn.Parameter(0.3 * torch.randn(LONGEST_WORD + 1, ngram_width))
        self.project = Linear(COLUMNS * ngram_width, width)
        self.layers = nn.ModuleList(Linear(3 * width, width) for _ in dilations)
        self.normalize = nn.LayerNorm(width)
        self.output = Linear(width, len(Start) + 1)
        self.dilations = dilations
        self.reach = sum(dilations)
        self.ngram_dropout = ngram_dropout
        self.dropout = dropout

    def forward(self, stream: Tensor) -> Tensor:
        ngrams = stream[:, :LONGEST_NGRAM]
        if self.training:
            rates = torch.full((LONGEST_NGRAM,), self.ngram_dropout, device=stream.device)
            rates[0] /= 5  # A character itself is seldom unknown.
            # Other scripts have no known words to fall back on.
            is_uncased = (stream[:, -2:-1] == Kind.UNCASED) | (stream[:, -2:-1] == Kind.MARK)
            rates = torch.where(is_uncased, rates, rates / 2)
            ngrams = ngrams * (torch.rand(ngrams.shape, device=stream.device) >= rates)
        embed = nn.functional.embedding
        parts = (
            embed(ngrams, self.ngrams, padding_idx=0).flatten(1),
            embed(stream[:, LONGEST_NGRAM:-2], self.lengths).flatten(1),
            embed(stream[:, -2], self.kinds),
            embed(stream[:, -1], self.languages, padding_idx=0),
        )
        states = self.project(torch.cat(parts, dim=1))
        for layer, step in zip(self.layers, self.dilations, strict=True):
            middle = states[step:-step]
            found = layer(torch.cat([states[: -2 * step], middle, states[2 * step :]], 1)).relu()
            if self.training:  # One mask for all characters costs next to nothing.
                found = found * nn.functional.dropout(torch.ones_like(found[0]), self.dropout)
            states = middle + found
        return self.output(self.normalize(states)).float()


class SegmenterNetwork(Network):
    """The texts of a batch run as one stream, parted by as much as a character can see."""

    def __init__(self, inventory: Inventory, **settings: Any) -> None:
        super().__init__(inventory)
        self.language_index = index_of(self.languages)
        keys = inventory["ngrams"].numpy()
        order = np.argsort(keys)
        # A last key above all others keeps each search in range.
        self.keys = np.append(keys[order], np.iinfo(np.int64).max)
        self.rows = np.append(order + 1, 0)
        self.words = inventory["words"].numpy().T.copy()
        self.scorer = PerLanguage(
            lambda: Convolutions(inventory, **settings),
            n_languages=len(self.languages),
            shared=True,
            branches=inventory["branches"],
        )
        self.reach = self.scorer.of(0).reach

    def inherit(self, earlier: "SegmenterNetwork") -> None:
        copy_leading(self.detector, earlier.detector.state_dict())
        donor = find_donor(self.scorer.routes, earlier.scorer.routes)
        for copy, source in heirs(self.scorer, earlier.scorer, donor):
            copy_leading(copy, source.state_dict())

    def _stream(self, texts: Sequence[Text]) -> Tensor:
        gap = np.zeros((self.reach, COLUMNS), dtype=np.int64)
        parts = [gap]
        for lang, characters, own_lengths in texts:
            keys = hash_ngrams(characters.letters)
            places = np.searchsorted(self.keys, keys)
            rows = self.rows[places] * (self.keys[places] == keys)
            is_hidden = self.training and torch.rand(()) < LANGUAGE_DROPOUT
            language = np.full(len(rows), 0 if is_hidden else 1 + self.language_index[lang])
            lengths = match_words(self.words, characters, own_lengths)
            parts += [np.column_stack([rows, lengths, characters.kinds, language]), gap]
        return torch.from_numpy(np.concatenate(parts)).to(device_of(self))

    def _scores(self, texts: Sequence[Text]) -> list[Tensor]:
        languages = (look_up(self.language_index, text.lang, "language") for text in texts)
        found: dict[int, Tensor] = {}
        for scorer, own in self.scorer.group(languages).items():
            stream, margins = self._stream([texts[place] for place in own]), 2 * self.reach
            blocks = [
                scorer(stream[start : start + CHARACTERS_AT_ONCE + margins])
                for start in range(0, len(stream) - margins, CHARACTERS_AT_ONCE)
            ]
            sizes = [n for place in own for n in (len(texts[place].characters.kinds), self.reach)]
            found.update(zip(own, torch.cat(blocks).split(sizes[:-1])[::2], strict=True))
        return [found[place] for place in range(len(texts))]

    def loss(self, batch: Sequence[Item]) -> Tensor:
        """The loss for each token, on a paragraph of each language's sentences."""
        by_language = defaultdict(list)
        for item in batch:
            by_language[item.lang].append(item.sentence)
        texts, answers = [], []
        for lang, sentences in by_language.items():
            spaced = (torch.rand(len(sentences)) < SPACED_SENTENCES).tolist()
            text, marks = mark_paragraph(sentences, spaced)
            characters = read_characters(text)
            *answer, own_lengths = marks[:, characters.offsets]
            texts.append(Text(lang, characters, own_lengths))
            answers.append(answer)
        scores = torch.cat(self._scores(texts))
        starts, contracted = torch.from_numpy(np.concatenate(answers, axis=1)).to(scores.device)
        begins_token = starts >= Start.TOKEN
        total = nn.functional.cross_entropy(scores[:, :-1], starts, reduction="sum")
        total = total + nn.functional.binary_cross_entropy_with_logits(
            scores[:, -1], contracted.float(), begins_token.float(), reduction="sum"
        )
        return total / begins_token.sum()

    def predict(self, batch: Sequence[Text]) -> list[np.ndarray]:
        """For each text, [characters, 5]: each `Start`'s probability, then a contraction's."""
        if not batch:
            return []
        scores = torch.cat(by_text := self._scores(batch))
        probs = torch.cat([scores[:, :-1].softmax(1), scores[:, -1:].sigmoid()], 1).cpu().numpy()
        return np.split(probs, np.cumsum([len(own) for own in by_text[:-1]], dtype=int))
