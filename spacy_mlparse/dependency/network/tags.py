"""The tag predictor: one softmax for UPOS, and one for each morphological feature."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.layers import Linear
from ...nn.tensors import pad
from ...ud.sentence import Word
from ...util.inventories import index_of, look_up
from ..inventory import UPOS

IGNORED = -100
MOST_NAMES_KEPT = 2**14


class TagPredictor(nn.Module):
    slots: Tensor
    category_of: Tensor

    def __init__(self, n_in: int, tags: Sequence[str]) -> None:
        super().__init__()
        self.output = Linear(n_in, len(tags))
        self.index = index_of(tags)
        self.tags = list(tags)
        members = defaultdict(list)
        for tag, number in self.index.items():
            members[tag.partition("=")[0]].append(number)
        self.categories = index_of(members)
        # Each category's outputs, as a row padded with a number past the last output.
        slots = pad(list(members.values()), torch.device("cpu"), fill=len(tags))
        self.register_buffer("slots", slots, persistent=False)
        category_of = torch.tensor([self.categories[tag.partition("=")[0]] for tag in tags])
        self.register_buffer("category_of", category_of, persistent=False)
        self._names: dict[bytes, tuple[str | None, str]] = {}
        self._targets: dict[tuple[str | None, str | None], np.ndarray] = {}

    def inherit(self, earlier: "TagPredictor") -> None:
        """New tags start unlikely, and a new feature starts absent."""
        for row in self.slots.tolist():
            members = [number for number in row if number < len(self.tags)]
            known = [number for number in members if number < len(earlier.tags)] or members[:1]
            self.output.start_unlikely([n for n in members if n not in known], known)

    def _grouped(self, scores: Tensor) -> Tensor:
        """[words, tags] to [words, categories, most values]."""
        padded = nn.functional.pad(scores, (0, 1), value=-torch.inf)
        return padded.index_select(1, self.slots.flatten()).unflatten(1, self.slots.shape)

    def _target(self, word: Word) -> np.ndarray:
        """The right output for each category; IGNORED where the word is not annotated."""
        key = (word.upos, word.feats)
        if key not in self._targets:
            tags = [f"{UPOS}={word.upos}"] if word.upos else []
            if word.feats is not None:
                tags += [f"{name}=" for name in self.categories if name != UPOS]
                tags += filter(None, word.feats.split("|"))
            target = np.full(len(self.categories), IGNORED)
            for tag in tags:
                number = look_up(self.index, tag, "tag")
                target[self.categories[tag.partition("=")[0]]] = number
            self._targets[key] = target
        return self._targets[key]

    def loss(self, states: Tensor, words: Sequence[Word]) -> Tensor:
        """The negative log-likelihood, summed over words and categories."""
        targets = torch.from_numpy(np.stack([self._target(w) for w in words])).to(states.device)
        scores = self.output(states).float()
        losses = self._grouped(scores).logsumexp(2) - scores.gather(1, targets.clamp(min=0))
        return (losses * (targets != IGNORED)).sum()

    def predict(self, states: Tensor) -> list[tuple[str | None, str]]:
        """Each word's UPOS and features."""
        scores = self.output(states).float()
        # Comparing with the maxima is vectorised, whereas argmax is not.
        best = self._grouped(scores).amax(2).index_select(1, self.category_of)
        chosen = np.packbits((scores == best).cpu().numpy(), axis=1)
        rows = chosen.view(f"V{chosen.shape[1]}").ravel().tolist()
        if len(self._names) > MOST_NAMES_KEPT:
            self._names = {}
        names = self._names
        names.update({row: self._name(row) for row in set(rows) if row not in names})
        return [names[row] for row in rows]

    def _name(self, chosen: bytes) -> tuple[str | None, str]:
        numbers = np.flatnonzero(np.unpackbits(np.frombuffer(chosen, np.uint8)))
        values = dict(self.tags[number].split("=", 1) for number in numbers[::-1])
        upos = values.pop(UPOS, None)
        names = sorted((name for name, value in values.items() if value), key=str.lower)
        return upos, "|".join(f"{name}={values[name]}" for name in names)
