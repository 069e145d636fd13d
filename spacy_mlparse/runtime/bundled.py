"""Where the bundled weights are, and what can be known of them without loading them.

The default model's files are in `FOLDER`. Any other has a subfolder, with what it does not share.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from thinc.api import Config

from . import storage

FOLDER = Path(__file__).parents[1] / "pretrained"
DEFAULT = "fast"
# In the inventory of a model that picks languages with the shipped table as well as its own counts.
USES_TABLE = "uses_language_table"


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


@cache
def read_inventory(kind: str) -> dict[str, Any]:
    return storage.read_header(FOLDER / kind / storage.WEIGHTS_FILE)["inventory"]


def read_state(kind: str, model: str = DEFAULT) -> dict[str, Any]:
    """Return a component's weights with their architecture, which need not be its default."""
    state = storage.read_state(_path(model, kind, storage.WEIGHTS_FILE), kind)
    state["inventory"][USES_TABLE] = True
    return {**state, "architecture": read_config(model)["components"][kind]["model"]}
