"""Encoders: from texts, each with its language's number, to states that the decoder can read."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...nn.layers import QuickDropout
from ...nn.recurrent import Bidirectional
from ...nn.tensors import device_of, pad
from ...util.inventories import index_of
from ..design import EncoderDesign
from ..inventory import Inventory, split_words
from .cell import LSTMCell, Recurrence


class Encoded(NamedTuple):
    states: Tensor  # [texts, words, width]
    lengths: Tensor  # [texts]
    hidden: Tensor  # [texts, width]: with `cell`, the decoder's first state.
    cell: Tensor


class _LanguageEncoder(nn.Module):
    """One LSTM over a start mark, the words reversed, and an end mark."""

    START, END, UNKNOWN, RESERVED = range(4)

    def __init__(
        self,
        words: Sequence[str],
        n_out: int,
        *,
        embed_width: int,
        width: int,
        embed_dropout: float,
        lstm_dropout: float,
    ) -> None:
        super().__init__()
        self.index = index_of(words, self.RESERVED)
        self.embed = nn.Embedding(self.RESERVED + len(words), embed_width)
        self.dropout = QuickDropout(embed_dropout)
        self.lstm = LSTMCell(n_in=embed_width, n_recurrent=width, width=width, dropout=lstm_dropout)
        # Section 3.1's projections, for an encoder that is not as wide as the decoder.
        self.for_attention, self.for_hidden, self.for_cell = (
            nn.Identity() if width == n_out else nn.Linear(width, n_out) for _ in range(3)
        )

    def forward(self, texts: Sequence[str]) -> Encoded:
        rows = [
            [
                self.START,
                *(self.index.get(w, self.UNKNOWN) for w in split_words(text)[::-1]),
                self.END,
            ]
            for text in texts
        ]
        steps = pad(rows, device_of(self)).T
        inputs = self.dropout(self.embed(steps.flatten()))
        run = Recurrence(self.lstm, inputs, [len(rows)] * len(steps))
        hidden = cell = inputs.new_zeros(len(rows), self.lstm.width)
        history = []
        for _ in range(len(steps)):
            hidden, cell = run.step(hidden, cell)
            history.append((hidden, cell))
        states, cells = (torch.stack(part, dim=1) for part in zip(*history, strict=True))
        lengths = torch.tensor([len(row) for row in rows], device=states.device)
        last = (torch.arange(len(rows), device=states.device), lengths - 1)
        return Encoded(
            self.for_attention(states),
            lengths,
            self.for_hidden(states[last]),
            self.for_cell(cells[last]),
        )


class PerLanguageEncoder(nn.Module):
    """The paper's encoders. `sizes` gives a language its own `embed_width` or `width`."""

    def __init__(
        self,
        inventory: Inventory,
        n_out: int,
        *,
        embed_width: int,
        width: int,
        sizes: Mapping[str, Mapping[str, int]],
        embed_dropout: float,
        lstm_dropout: float,
    ) -> None:
        super().__init__()
        self.copies = nn.ModuleList(
            _LanguageEncoder(
                inventory["frequent_words"][lang],
                n_out,
                **{"embed_width": embed_width, "width": width, **sizes.get(lang, {})},
                embed_dropout=embed_dropout,
                lstm_dropout=lstm_dropout,
            )
            for lang in inventory["languages"]
        )

    def placed_words(self, text: str) -> list[tuple[int, str]]:
        """Each word, and the position of its state."""
        words = split_words(text)
        return [(len(words) - index, word) for index, word in enumerate(words)]

    def forward(self, texts: Sequence[tuple[int, str]]) -> Encoded:
        order = sorted(range(len(texts)), key=lambda index: texts[index][0])
        parts = [
            self.copies[language]([texts[index][1] for index in indices])
            for language, indices in groupby(order, key=lambda index: texts[index][0])
        ]
        longest = max(part.states.shape[1] for part in parts)
        parts = [
            part._replace(
                states=nn.functional.pad(part.states, (0, 0, 0, longest - part.states.shape[1]))
            )
            for part in parts
        ]
        original = torch.tensor(order, device=device_of(self)).argsort()
        return Encoded(*(torch.cat(f).index_select(0, original) for f in zip(*parts, strict=True)))


@lru_cache(maxsize=2**16)
def _pieces(word: str) -> tuple[tuple[str, ...], ...]:
    """The features of each piece of a word, where a punctuation mark or an ideograph is a piece."""
    spaced = "".join(
        f" {c} "
        if unicodedata.category(c)[0] in "PS" or unicodedata.east_asian_width(c) == "W"
        else c
        for c in word
    )
    fenced = [f"<{piece}>" for piece in spaced.split()]
    return tuple(
        tuple(dict.fromkeys([f, *(f[i : i + n] for n in (3, 4) for i in range(len(f) - n + 1))]))
        for f in fenced
    )


class NgramEncoder(nn.Module):
    """One BiLSTM for all languages: a language mark, then each word as a bag of its n-grams."""

    def __init__(self, inventory: Inventory, n_out: int, design: EncoderDesign) -> None:
        super().__init__()
        embed_width, width, word_dropout, dropout, _ = design
        features = (f for word in inventory["words"] for piece in _pieces(word) for f in piece)
        self.index = index_of(dict.fromkeys(features))
        self.embed = nn.EmbeddingBag(len(self.index), embed_width, mode="sum")
        nn.init.normal_(self.embed.weight, std=0.3)
        self.languages = nn.Embedding(len(inventory["languages"]), embed_width)
        self.word_dropout = word_dropout
        self.dropout = nn.Dropout(dropout)
        self.lstm = Bidirectional(nn.LSTM, n_in=embed_width, width=width // 2)
        n_states = width // 2 * 2
        self.for_attention = nn.Identity() if n_states == n_out else nn.Linear(n_states, n_out)
        self.for_start = nn.Linear(n_states, 2 * n_out)

    def placed_words(self, text: str) -> list[tuple[int, str]]:
        pieces = (piece[0][1:-1] for word in split_words(text) for piece in _pieces(word))
        return list(enumerate(pieces, 1))

    def forward(self, texts: Sequence[tuple[int, str]]) -> Encoded:
        device = device_of(self)
        # The empty bag holds the place of the language mark, and of padding.
        distinct: dict[tuple[str, ...], int] = {(): 0}
        rows = [
            [0]
            + [distinct.setdefault(p, len(distinct)) for w in split_words(t) for p in _pieces(w)]
            for _, t in texts
        ]
        bags = [[self.index[f] for f in piece if f in self.index] for piece in distinct]
        flat = torch.tensor(
            [number for bag in bags for number in bag], dtype=torch.long, device=device
        )
        offsets = torch.tensor([0, *accumulate(map(len, bags))], device=device)
        vectors = self.embed(flat, offsets[:-1]) * offsets.diff().clamp(min=1)[:, None] ** -0.5
        words = nn.functional.embedding(pad(rows, device)[:, 1:], vectors)
        if self.training:
            words = words * (torch.rand_like(words[..., :1]) >= self.word_dropout)
        marks = self.languages(torch.tensor([[language] for language, _ in texts], device=device))
        lengths = torch.tensor([len(row) for row in rows], device=device)
        rightward, leftward = self.lstm(self.dropout(torch.cat([marks, words], dim=1)), lengths)
        ends = [rightward[torch.arange(len(rows), device=device), lengths - 1], leftward[:, 0]]
        hidden, cell = self.for_start(self.dropout(torch.cat(ends, dim=1))).chunk(2, dim=1)
        states = self.for_attention(self.dropout(torch.cat([rightward, leftward], dim=2)))
        return Encoded(states, lengths, hidden.tanh(), cell)
