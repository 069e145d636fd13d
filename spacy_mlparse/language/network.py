"""The base of every network, and parts that languages may or may not share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from ..nn.tensors import copy_leading
from .detection import LanguageDetector


class Network(nn.Module):
    """A network whose `forward` takes tensors and gives scores.

    Args:
        inventory: The JSON record of its languages, symbols and labels, which sizes it.
            Inventories only grow at their ends, so an older network's tensors are the leading
            slices of a grown one's.
    """

    # False where reduced precision pays only in training.
    predicts_reduced = True

    def __init__(self, inventory: Mapping[str, Any]) -> None:
        super().__init__()
        self.inventory = inventory
        self.languages: list[str] = inventory["languages"]
        self.detector = LanguageDetector(n_languages=len(self.languages))

    def inherit(self, earlier: Any) -> None:
        """Take the weights of a network whose inventory this one's extends."""
        copy_leading(self, earlier.state_dict())

    def loss(self, batch: Any) -> Tensor:
        """Return the mean loss on a batch of features and their targets."""
        raise NotImplementedError


class PerLanguage(nn.Module):
    """One copy of a part for each language, or a copy that they share.

    Args:
        build: Makes one copy.
        shared: Whether languages share a copy.
        branches: Each language's group, from 0. A copy is shared only within a group.
    """

    def __init__(
        self,
        build: Callable[[], nn.Module],
        *,
        n_languages: int,
        shared: bool,
        branches: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.shared = shared
        self.routes = list((branches or [0] * n_languages) if shared else range(n_languages))
        self.copies = nn.ModuleList(build() for _ in set(self.routes))

    def of(self, language: int) -> Any:
        """Return the copy that serves the language with this number."""
        return self.copies[self.routes[language]]

    def group(self, languages: Iterable[int]) -> dict[Any, list[int]]:
        """Return each copy that `languages` need, with the places in it that the copy serves."""
        places = defaultdict(list)
        for place, language in enumerate(languages):
            places[self.of(language)].append(place)
        return places
