"""Where the bundled weights are, and what can be known of them without loading them.

The default model's files are in `FOLDER`. Any other has a subfolder, with what it does not share.
Weights are gzipped, which halves their vocabularies.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from thinc.api import Config

from ..util.errors import MLParseError, located
from . import storage

FOLDER = Path(__file__).parents[1] / "pretrained"
DEFAULT = "fast"
GZIPPED_FILE = f"{storage.WEIGHTS_FILE}.gz"
# In the inventory of a model that picks languages with the shipped table as well as its own counts.
USES_TABLE = "uses_language_table"
# The other components leave out their language detector, and take this one's.
DETECTOR_OWNER, DETECTOR = "ml_segmenter", "detector.counts"
# The detector's counts for languages that only the default parser has, as they have no treebank.
ADDED_LANGUAGES = FOLDER / "added_languages.safetensors"
SEGMENTER_LANGUAGES = "scorer.copies.0.languages"


def model_names() -> list[str]:
    return [DEFAULT, *sorted(path.parent.name for path in FOLDER.glob("*/config.cfg"))]


def is_model(name: str | Path) -> bool:
    """Tell whether a name is a bundled model's. A pipeline's folder of that name wins."""
    return str(name) in model_names() and not (Path(name) / "config.cfg").is_file()


def _path(model: str, *parts: str) -> Path:
    own = FOLDER.joinpath(model, *parts)
    return own if own.exists() else FOLDER.joinpath(*parts)


def read_config(model: str = DEFAULT) -> Config:
    return Config().from_disk(_path(model, "config.cfg"))


def read_meta(model: str = DEFAULT) -> dict[str, Any]:
    return json.loads(_path(model, "meta.json").read_bytes())


def meta_of(source: str) -> dict[str, Any]:
    """Return the meta of a bundled model or of a pipeline's folder; nothing if it has none."""
    if is_model(source):
        return read_meta(source)
    path = Path(source) / "meta.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def models_with(lang: str) -> list[str]:
    """Return the names of the models that were trained on a language."""
    return [name for name in model_names() if lang in read_meta(name).get("training_words", ())]


@contextmanager
def _open_weights(kind: str, model: str) -> Iterator[gzip.GzipFile]:
    path = _path(model, kind, GZIPPED_FILE)
    with located(str(path)):
        try:
            with gzip.open(path) as stream:
                yield stream
        except (EOFError, OSError, zlib.error):
            raise MLParseError("This is damaged. Install spacy-mlparse again.") from None


def _read_weights(kind: str, model: str) -> dict[str, Any]:
    with _open_weights(kind, model) as stream:
        return storage.unpack(kind, stream.read())


@cache
def _detector() -> dict[str, torch.Tensor]:
    """Return each language's n-gram counts, which all components share."""
    owner = _read_weights(DETECTOR_OWNER, DEFAULT)
    counts = zip(owner["inventory"]["languages"], owner["weights"][DETECTOR], strict=True)
    return {**{lang: own.clone() for lang, own in counts}, **_added_languages()}


@cache
def _added_languages() -> dict[str, torch.Tensor]:
    return storage.read_state(ADDED_LANGUAGES, ADDED_LANGUAGES.stem)


def _with_added_languages(inventory: dict[str, Any]) -> dict[str, Any]:
    """Return the inventory of a segmenter or a lemmatizer, with the default parser's languages."""
    added = [lang for lang in _added_languages() if lang not in inventory["languages"]]
    grown = {**inventory, "languages": inventory["languages"] + added}
    if "contractions" in inventory:
        grown["branches"] = inventory["branches"] + [0] * len(added)
        grown["contractions"] = {**{lang: {} for lang in added}, **inventory["contractions"]}
    return grown


@cache
def read_inventory(kind: str) -> dict[str, Any]:
    """Return the inventory of a component of the default model, without its tensors."""
    with _open_weights(kind, DEFAULT) as stream:
        return _with_added_languages(storage.unpack_header(stream)["inventory"])


def read_state(kind: str, model: str = DEFAULT) -> dict[str, Any]:
    """Return a component's weights with their architecture, which need not be its default."""
    state = _read_weights(kind, model)
    inventory, weights = state["inventory"], state["weights"]
    if model == DEFAULT:
        inventory = _with_added_languages(inventory)
    if (vectors := weights.get(SEGMENTER_LANGUAGES)) is not None:
        # It has learned to read zeros as "any language".
        lacking = 1 + len(inventory["languages"]) - len(vectors)
        weights[SEGMENTER_LANGUAGES] = torch.nn.functional.pad(vectors, (0, 0, 0, lacking))
    weights[DETECTOR] = torch.stack([_detector()[lang].float() for lang in inventory["languages"]])
    return {
        "inventory": {**inventory, USES_TABLE: True},
        "weights": weights,
        "architecture": read_config(model)["components"][kind]["model"],
    }
