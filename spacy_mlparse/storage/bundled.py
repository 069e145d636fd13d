"""Where the bundled weights are, and what can be known of them without loading them.

The default model's files are in `FOLDER`. Any other has a subfolder, with what it does not share.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from thinc.api import Config

from ..ud.validity import RULES
from . import model_file
from .specialists import Entry

FOLDER = Path(__file__).parents[1] / "pretrained"
DEFAULT = "fast"
# The language detector's counts by language. All components share them, so their files have none.
NGRAM_COUNTS = FOLDER / "ngram_counts.safetensors"
# In a folder beside a component's weights, the list of its specialists.
SPECIALISTS = Path("specialists", "index.json")
# The Chinese treebanks put a numeral under its classifier throughout, which no repair undoes well.
UNFOLLOWED_RULES = {("zh", "classifiers")}


def model_names() -> list[str]:
    return [DEFAULT, *sorted(path.parent.name for path in FOLDER.glob("*/config.cfg"))]


def is_model(name: str | Path) -> bool:
    """Tell whether a name is a bundled model's. A pipeline's folder of that name wins."""
    return str(name) in model_names() and not (Path(name) / "config.cfg").is_file()


def _path(model: str, *parts: str) -> Path:
    path = FOLDER.joinpath(model, *parts)
    return path if path.exists() else FOLDER.joinpath(*parts)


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


def weights_path(kind: str, model: str = DEFAULT) -> Path:
    return _path(model, kind, model_file.WEIGHTS_FILE)


@cache
def read_inventory(kind: str, model: str = DEFAULT) -> dict[str, Any]:
    """Return the inventory of a bundled component, without its arrays."""
    return model_file.read_header(weights_path(kind, model))["inventory"]


def specialists(kind: str, model: str = DEFAULT) -> list[Entry]:
    index = weights_path(kind, model).parent / SPECIALISTS
    return json.loads(index.read_bytes()) if index.is_file() else []


def specialists_languages() -> set[str]:
    return {lang for entry in specialists("ml_depparser") for lang in entry["languages"]}


@cache
def _ngram_counts(languages: tuple[str, ...]) -> np.ndarray:
    counts = model_file.read_state(NGRAM_COUNTS, NGRAM_COUNTS.stem)
    return np.stack([counts[lang] for lang in languages])


def constraints(languages: Iterable[str]) -> dict[str, list[str]]:
    """Return for each language the rules that the bundled parsers' trees follow."""
    return {lang: [r for r in RULES if (lang, r) not in UNFOLLOWED_RULES] for lang in languages}


def read_state(kind: str, model: str = DEFAULT) -> dict[str, Any]:
    state = model_file.read_state(weights_path(kind, model), kind)
    inventory = state["inventory"]
    if kind == "ml_depparser":
        inventory["constraints"] = constraints(inventory["languages"])
    inventory["ngram_counts"] = _ngram_counts(tuple(inventory["languages"]))
    return {**state, "specialists": specialists(kind, model)}
