"""The lookup tables between strings and a dependency network's numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

from .bundles import Bundles
from .calibration import ArcCalibration
from .context import ContextEncoder
from .design import PARTS, Design
from .features import Featurizer
from .tags import TagSet
from .targets import Batch, BatchMaker, Instance
from .xpos import XposTagger


class Vocabulary:
    """All that features and decoding need of a parser's inventory.

    Attributes:
        shares_all: Whether the languages of a branch share every part of the network.
        encoder: What adds a frozen encoder's vectors to sentences, if the reader has one.
    """

    def __init__(self, inventory: Any, design: Design) -> None:
        self.languages: list[str] = inventory["languages"]
        self.branches: list[int] = inventory["branches"]
        self.labels: list[str] = inventory["labels"]
        self.tags = TagSet(inventory["tags"])
        self.bundles = Bundles(inventory, self.tags.firsts)
        self.xpos = XposTagger(inventory["xpos"])
        self.calibration = ArcCalibration(inventory)
        self.encoder = ContextEncoder(*design.frozen_encoder) if design.frozen_encoder else None
        has_tags = design.tag_layer is not None and inventory["tags"]
        self.shares_all = set(PARTS) - set(design.shared) <= (
            set() if has_tags else {"tag_predictor"}
        )
        self.featurizer = Featurizer(
            inventory,
            max_chars=design.reader.settings["max_chars"],
            routes=self.branches if self.shares_all else range(len(self.languages)),
            has_subwords=design.reader.settings.get("subwords", False),
        )
        self._batch_maker = BatchMaker(self.featurizer, self.tags, inventory)

    def branch_mates(self, languages: Iterable[int]) -> list[int]:
        """Return all languages that share weights with any of `languages`."""
        branches = {self.branches[language] for language in languages}
        return [language for language, branch in enumerate(self.branches) if branch in branches]

    def make_batch(self, instances: Sequence[Instance], device: str) -> Batch:
        """Turn training instances into the network's arrays. An encoder runs on `device`."""
        if self.encoder is not None:
            texts = self.encoder([each.text for each in instances], device, "auto", keep=True)
            pairs = zip(instances, texts, strict=True)
            instances = [instance._replace(context=text.context) for instance, text in pairs]
        return self._batch_maker(instances)
