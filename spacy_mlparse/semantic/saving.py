"""Serialising the semantic parser, with its current settings and without its questions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.util import load_config

from ..forms.tokens import is_unspaced
from ..language.detection import count_ngrams
from ..pipeline.pipe import NetworkPipe
from ..storage.model_file import pack, unpack
from ..util.errors import logger
from .items import Item
from .model import SEQ2TREE, decoder_of
from .pointer.privacy import read_examples, without_questions, write_examples

# After the component's name, this names the file that lies beside its pipeline.
EXAMPLES_SUFFIX = ".examples.safetensors"


class SavingPipe(NetworkPipe):
    """The serialisation of `SemanticParser`."""

    configured: dict[str, Any]  # The `changeable_settings` that it was made with.

    def changeable_settings(self) -> dict[str, Any]:
        """Return the settings that users can change through the attributes of the same names."""
        raise NotImplementedError

    def _changed_settings(self) -> dict[str, Any]:
        settings = self.changeable_settings().items()
        return {name: value for name, value in settings if value != self.configured[name]}

    @property
    def _keeps_questions(self) -> bool:
        return decoder_of(self.shim.inventory) != SEQ2TREE

    def ngram_counts(self, data: Sequence[Item]) -> Mapping[str, Any]:
        """Count each language's words in sorted order, since n-grams across words show order."""
        words: dict[str, list[str]] = defaultdict(list)
        for item in data:
            for lang, text in self.texts_of(item):
                words[lang] += "".join(f" {c}" if is_unspaced(c) else c for c in text).split()
        return {lang: count_ngrams(sorted(found)) for lang, found in words.items()}

    def _stored_state(self) -> dict[str, Any]:
        state = super()._stored_state()
        return without_questions(state) if self._keeps_questions else state

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        changed = self._changed_settings()
        super().to_disk(path, exclude=exclude)
        _amend_config(Path(path), changed)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        state = self._stored_state()
        if changed := self._changed_settings():
            state["changed_settings"] = changed
        return pack(self.shim.kind, state)

    def to_bytes_with_examples(self) -> bytes:
        """Serialise the parser with its examples, for a checkpoint."""
        return pack(self.shim.kind, super()._stored_state())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "SavingPipe":
        state = unpack(self.shim.kind, bytes_data)
        changed = state.pop("changed_settings", {})
        self._restore(state)
        for name in self.configured.keys() & changed.keys():
            setattr(self, name, changed[name])
        return self

    def save_examples(self, folder: str | Path) -> None:
        """Write the examples that are replayed when the parser is trained further.

        Args:
            folder: The parent of the pipeline's folder.
        """
        if "examples" in self.shim.inventory:
            write_examples(Path(folder) / f"{self.name}{EXAMPLES_SUFFIX}", self.shim.inventory)

    def load_examples(self, pipeline: str | Path, *, warn: bool = False) -> None:
        """Read the examples that `save_examples` wrote beside a pipeline.

        Args:
            pipeline: That pipeline's folder.
            warn: Whether to warn if there are none.
        """
        if not self._keeps_questions:
            return
        path = Path(pipeline).resolve().parent / f"{self.name}{EXAMPLES_SUFFIX}"
        self.shim.update_inventory(**read_examples(path, self.shim.inventory))
        if warn and "examples" not in self.shim.inventory:
            logger.warning(
                f"{pipeline} does not have its {path.name} beside it, so the parser may forget "
                "what the new examples leave out. Grow it from its training folder, or train on "
                "the earlier examples too."
            )


def _amend_config(folder: Path, changed: Mapping[str, Any]) -> None:
    """Put changed settings in the config that spaCy has just saved, and take off-topic texts out.

    spaCy saves the settings that a component was made with. The changes go into the config, and
    not beside the weights, so that the overrides of `spacy.load` still have the last word.

    Args:
        folder: The component's folder, which need not be in a pipeline's.
        changed: The settings that differ from those that it was made with.
    """
    path = folder.parent / "config.cfg"
    if not (path.is_file() and (folder.parent / "meta.json").is_file()):
        return
    config = load_config(path)
    initial = config["initialize"]["components"].get(folder.name, {})
    has_texts = isinstance(initial.get("off_topic"), list)
    if folder.name in config["components"] and (changed or has_texts):
        config["components"][folder.name].update(changed)
        if has_texts:
            del initial["off_topic"]
        config.to_disk(path)
