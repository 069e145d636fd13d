"""The settings of `spacy_mlparse.DependencyParser.v1`, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import nn

PARTS = ("reader", "tagger", "tag_predictor", "parser")


@dataclass(frozen=True)
class Part:
    """A module's class and its settings. Calling it with the sizes of its input builds one."""

    module: type[nn.Module]
    settings: Mapping[str, Any]

    def __call__(self, *sizes: Any) -> nn.Module:
        return self.module(*sizes, **self.settings)

    def as_config(self) -> dict[str, Any]:
        return {"@architectures": f"spacy_mlparse.{self.module.__name__}.v1", **self.settings}


@dataclass(frozen=True, kw_only=True)
class Design:
    """docs/dependency.md explains each setting."""

    reader: Part
    tagger: Part
    scorer: Part
    labeller: Part
    shared: Sequence[str]
    tag_layer: int | None
    head_weight: float
    label_weight: float
    tag_weight: float
    average_tag_losses: bool
    loss_per_sentence: bool
    init_std: float | None
    language_dropout: float

    def as_config(self) -> dict[str, Any] | None:
        """Return the `model` section that gives this design; None if a part is not one of ours."""
        parts = {name: getattr(self, name) for name in ("reader", "tagger", "scorer", "labeller")}
        if not all(isinstance(part, Part) for part in parts.values()):
            return None
        sections = {name: part.as_config() for name, part in parts.items()}
        return {"@architectures": "spacy_mlparse.DependencyParser.v1", **vars(self), **sections}
