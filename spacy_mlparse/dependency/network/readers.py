"""Readers: from a word's characters to its vector."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor, nn

from ...core.network import device_of, index_of, pad
from ..inventory import Inventory, fold

# A language's number and a word's form. The root is the pseudo-word with no form.
Spelling = tuple[int, str]
ROOT_FORM = ""


class Filters(nn.Module):
    """R[w, i] = max over positions of (C_w * F_i), where C_w has its language's fence marks.

    Words are lower-cased. One of more than `max_chars` characters loses its middle.
    """

    PADDING, UNKNOWN, ROOT, RESERVED = range(4)

    def __init__(
        self, inventory: Inventory, *, char_width: int, counts: dict[int, int], max_chars: int
    ) -> None:
        super().__init__()
        self.index = index_of(inventory["characters"], self.RESERVED)
        self.characters = nn.Embedding(self.RESERVED + len(self.index), char_width)
        self.fences = nn.Embedding(2 * len(inventory["languages"]), char_width)
        self.banks = nn.ModuleList(nn.Linear(size * char_width, n) for size, n in counts.items())
        self.sizes = list(counts)
        self.width = sum(counts.values())
        self.max_chars = max_chars

    def _spell(self, language: int, form: str) -> list[int]:
        form = fold(form)
        if len(form) > self.max_chars:
            kept = (self.max_chars - 1) // 2  # Endings say more about syntax than beginnings.
            form = form[:kept] + form[kept - self.max_chars :]
        opening = self.characters.num_embeddings + 2 * language
        letters = [self.index.get(character, self.UNKNOWN) for character in form]
        return [opening, *(letters or [self.ROOT]), opening + 1]

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        """[words, width]"""
        spelt = [self._spell(*word) for word in words]
        table = torch.cat([self.characters.weight, self.fences.weight])
        # Words of one length go together: no padding is multiplied, and none can win the maximum.
        order = sorted(range(len(spelt)), key=lambda index: len(spelt[index]))
        shapes = [(len(list(run)), size) for size, run in groupby(len(spelt[i]) for i in order)]
        ids = pad([spelt[index] for index in order], table.device)
        present = ids != self.PADDING
        pooled = []
        for size, bank in zip(self.sizes, self.banks, strict=True):
            windows = nn.functional.pad(ids, ((size - 1) // 2, size // 2)).unfold(1, size, 1)
            responses = bank(nn.functional.embedding(windows[present], table).flatten(1))
            runs = responses.split([count * length for count, length in shapes])
            maxima = [
                run.unflatten(0, s).max(1).values for run, s in zip(runs, shapes, strict=True)
            ]
            pooled.append(torch.cat(maxima))
        original = torch.tensor(order, device=table.device).argsort()
        return torch.cat(pooled, dim=1).index_select(0, original)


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
    ) -> None:
        super().__init__()
        counts = dict(enumerate(filters, 1))
        self.filters = Filters(inventory, char_width=char_width, counts=counts, max_chars=max_chars)
        hidden = [layer for _ in range(depth) for layer in (nn.Linear(width, width), nn.ReLU())]
        self.layers = nn.Sequential(nn.Tanh(), nn.Linear(self.filters.width, width), *hidden)
        self.width = width

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        return self.layers(self.filters(words))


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
    ) -> None:
        super().__init__()
        counts = {window: filters}
        self.filters = Filters(inventory, char_width=char_width, counts=counts, max_chars=max_chars)
        self.project = nn.Linear(filters, width)
        self.languages = nn.Embedding(len(inventory["languages"]), width)
        self.cases = nn.Embedding(3, width)
        for table in (self.languages, self.cases):
            nn.init.normal_(table.weight, std=0.1)
        self.normalize = nn.LayerNorm(width)
        self.width = width

    def forward(self, words: Sequence[Spelling]) -> Tensor:
        facts = [
            (language, form[:1].isupper() + (len(form) > 1 and form.isupper()))
            for language, form in words
        ]
        language, case = torch.tensor(facts, device=device_of(self)).T
        spelling = self.project(self.filters(words).relu())
        return self.normalize(spelling + self.languages(language) + self.cases(case))
