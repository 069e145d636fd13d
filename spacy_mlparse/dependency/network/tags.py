"""The tag predictor: one softmax for UPOS, and one for each morphological feature."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ...core.network import index_of, look_up, pad
from ..inventory import UPOS
from ..sentence import Word

IGNORED = -100


class TagPredictor(nn.Module):
    slots: Tensor

    def __init__(self, n_in: int, tags: Sequence[str]) -> None:
        super().__init__()
        self.output = nn.Linear(n_in, len(tags))
        self.index = index_of(tags)
        self.tags = list(tags)
        members = defaultdict(list)
        for tag, number in self.index.items():
            members[tag.partition("=")[0]].append(number)
        self.categories = index_of(members)
        # Each category's outputs, as a row padded with a number past the last output.
        slots = pad(list(members.values()), torch.device("cpu"), fill=len(tags))
        self.register_buffer("slots", slots, persistent=False)
        self._targets: dict[tuple[str | None, str | None], np.ndarray] = {}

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
        choices = self._grouped(self.output(states)).argmax(2)
        rows = list(map(tuple, self.slots.T.gather(0, choices).tolist()))
        names = {row: self._name(row) for row in set(rows)}
        return [names[row] for row in rows]

    def _name(self, row: tuple[int, ...]) -> tuple[str | None, str]:
        values = dict(self.tags[number].split("=", 1) for number in row)
        upos = values.pop(UPOS, None)
        names = sorted((name for name, value in values.items() if value), key=str.lower)
        return upos, "|".join(f"{name}={values[name]}" for name in names)
