"""Readers: from a word's characters to its vector."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.layers import Linear
from ...nn.tensors import device_of, pad
from ...util.inventories import index_of
from ...util.text import fold
from ..inventory import Inventory
from ..letters import plain_letter

# A language's number and a word's form. The root is the pseudo-word with no form.
Spelling = tuple[int, str]
ROOT_FORM = ""


class Characters(nn.Module):
    """A vector for each character: its own, plus one for its plain letter if those are shared."""

    PADDING, UNKNOWN, ROOT, RESERVED = range(4)
    letter_of: Tensor

    def __init__(self, characters: Sequence[str], width: int, *, share_letters: bool) -> None:
        super().__init__()
        self.index = index_of(characters, self.RESERVED)
        self.own = nn.Parameter(torch.randn(self.RESERVED + len(characters), width))
        self.letters = None
        if share_letters:
            plain = [*range(self.RESERVED), *map(plain_letter, characters)]
            numbers = index_of(dict.fromkeys(plain))
            letter_of = torch.tensor([numbers[letter] for letter in plain])
            self.register_buffer("letter_of", letter_of, persistent=False)
            self.letters = nn.Embedding(len(numbers), width)
            self.own.data *= 0.1

    def forward(self) -> Tensor:
        """[characters, width]"""
        return self.own if self.letters is None else self.own + self.letters(self.letter_of)

    def inherit(self, earlier: "Characters") -> None:
        """New characters start as what they were: unknown."""
        table, known = self(), len(earlier.own)
        self.own[known:] += table[self.UNKNOWN] - table[known:]


class Filters(nn.Module):
    """R[w, i] = max over positions of (C_w * F_i), where C_w has its language's fence marks.

    Words are lower-cased. One of more than `max_chars` characters loses its middle.
    """

    WORDS_AT_ONCE = 512

    def __init__(
        self,
        inventory: Inventory,
        *,
        char_width: int,
        counts: dict[int, int],
        max_chars: int,
        share_letters: bool = False,
        char_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.characters = Characters(
            inventory["characters"], char_width, share_letters=share_letters
        )
        self.first_fence = len(self.characters.own)
        self.char_dropout = char_dropout
        self.fences = nn.Embedding(2 * len(inventory["languages"]), char_width)
        self.banks = nn.ModuleList(Linear(size * char_width, n) for size, n in counts.items())
        self.sizes = list(counts)
        self.width = sum(counts.values())
        self.max_chars = max_chars

    def _spell(self, language: int, form: str) -> list[int]:
        form = fold(form)
        if len(form) > self.max_chars:
            kept = (self.max_chars - 1) // 2  # Endings say more about syntax than beginnings.
            form = form[:kept] + form[kept - self.max_chars :]
        opening, index = self.first_fence + 2 * language, self.characters.index
        letters = [index.get(character, Characters.UNKNOWN) for character in form]
        return [opening, *(letters or [Characters.ROOT]), opening + 1]

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        """[words, width]"""
        spelt = [self._spell(*word) for word in words]
        table = torch.cat([self.characters(), self.fences.weight])
        if torch.is_autocast_enabled(table.device.type):
            table = table.to(torch.get_autocast_dtype(table.device.type))
        # Words of one length go together: no padding is multiplied, and none can win the maximum.
        order = sorted(range(len(spelt)), key=lambda index: len(spelt[index]))
        pooled = [
            self._pool([spelt[index] for index in order[start : start + self.WORDS_AT_ONCE]], table)
            for start in range(0, len(order), self.WORDS_AT_ONCE)
        ]
        original = torch.from_numpy(np.argsort(order)).to(table.device)
        return torch.cat(pooled).index_select(0, original)

    def _pool(self, spelt: Sequence[list[int]], table: Tensor) -> Tensor:
        shapes = [(len(list(run)), size) for size, run in groupby(map(len, spelt))]
        ids = pad(spelt, table.device)
        present = ids != Characters.PADDING
        if self.training and self.char_dropout:
            hidden = torch.rand(ids.shape, device=ids.device) < self.char_dropout
            is_letter = (ids >= Characters.RESERVED) & (ids < self.first_fence)
            ids = ids.masked_fill(hidden & is_letter, Characters.UNKNOWN)
        pooled = []
        for size, bank in zip(self.sizes, self.banks, strict=True):
            windows = nn.functional.pad(ids, ((size - 1) // 2, size // 2)).unfold(1, size, 1)
            responses = bank(nn.functional.embedding(windows[present], table).flatten(1))
            runs = responses.split([count * length for count, length in shapes])
            maxima = [run.unflatten(0, s).amax(1) for run, s in zip(runs, shapes, strict=True)]
            pooled.append(torch.cat(maxima))
        return torch.cat(pooled, dim=1)


class FilterbankReader(nn.Module):
    """The paper's reader: filters of several lengths, tanh, a projection, then ReLU layers."""

    def __init__(
        self,
        inventory: Inventory,
        *,
        char_width: int,
        filters: list[int],
        width: int,
        depth: int,
        max_chars: int,
        he_init: bool,
    ) -> None:
        super().__init__()
        counts = dict(enumerate(filters, 1))
        self.filters = Filters(inventory, char_width=char_width, counts=counts, max_chars=max_chars)
        hidden = [layer for _ in range(depth) for layer in (Linear(width, width), nn.ReLU())]
        self.layers = nn.Sequential(nn.Tanh(), Linear(self.filters.width, width), *hidden)
        self.width = width
        if he_init:
            self._keep_words_apart()

    def _keep_words_apart(self) -> None:
        """PyTorch's initial weights shrink the signal at each layer, until biases drown it."""
        self.filters.characters.own.data *= 0.1
        self.filters.fences.weight.data *= 0.1
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.kaiming_normal_(module.weight)
                nn.init.zeros_(module.bias)

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        return self.layers(self.filters(words))


class CommonWords(nn.Module):
    """A vector for each common word, which leaves the filters free for the rare ones."""

    DROPOUT = 0.25

    def __init__(self, words: Sequence[str], *, word_width: int, width: int) -> None:
        super().__init__()
        self.index = index_of(words, 1)
        # Zeros, so that a word that is added later starts as what it was: unknown.
        self.vectors = nn.Parameter(torch.zeros(1 + len(words), word_width))
        self.project = Linear(word_width, width, bias=False)

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        numbers = [self.index.get(fold(form), 0) for _, form in words]
        ids = torch.tensor(numbers, device=self.vectors.device)
        if self.training:
            ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.DROPOUT)
        return self.project(nn.functional.embedding(ids, self.vectors, padding_idx=0))


class ConvReader(nn.Module):
    """Filters of one length and a projection, plus vectors for the language and letter case."""

    def __init__(
        self,
        inventory: Inventory,
        *,
        char_width: int,
        window: int,
        filters: int,
        width: int,
        max_chars: int,
        share_letters: bool,
        char_dropout: float,
        word_width: int = 0,
    ) -> None:
        super().__init__()
        self.filters = Filters(
            inventory,
            char_width=char_width,
            counts={window: filters},
            max_chars=max_chars,
            share_letters=share_letters,
            char_dropout=char_dropout,
        )
        self.project = Linear(filters, width)
        self.languages = nn.Embedding(len(inventory["languages"]), width)
        self.cases = nn.Embedding(3, width)
        for table in (self.languages, self.cases):
            nn.init.normal_(table.weight, std=0.1)
        self.common = None
        if word_width:
            self.common = CommonWords(inventory["words"], word_width=word_width, width=width)
        self.normalize = nn.LayerNorm(width)
        self.width = width

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        facts = [
            (language, form[:1].isupper() + (len(form) > 1 and form.isupper()))
            for language, form in words
        ]
        language, case = torch.tensor(facts, device=device_of(self)).T
        spelling = self.project(self.filters(words).relu())
        if self.common is not None:
            spelling = spelling + self.common(words)
        marks = self.languages(language) + self.cases(case)
        return self.normalize(spelling + marks.to(spelling.dtype))


class ContextProjection(nn.Module):
    """Brings an outside encoder's word vectors to the reader's width. The root gets none."""

    def __init__(self, n_in: int, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(0.1), Linear(n_in, width), nn.LayerNorm(width))

    def forward(self, sentences: list[Tensor]) -> Tensor:
        """[words, n_in] for each sentence, to [batch, nodes, width]."""
        projected = self.project(nn.utils.rnn.pad_sequence(sentences, batch_first=True))
        return nn.functional.pad(projected, (0, 0, 1, 0))
