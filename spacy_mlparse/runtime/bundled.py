"""Where the bundled weights are, and what can be known of them without loading them.

The default model's files are in `FOLDER`. Any other has a subfolder, with what it does not share,
and its weights are gzipped: that halves their vocabularies, but slows a start.
"""

import gzip
import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..util.errors import MLParseError, located
from . import storage

FOLDER = Path(__file__).parents[1] / "pretrained"
DEFAULT = "fast"
GZIPPED_FILE = f"{storage.WEIGHTS_FILE}.gz"
# In the inventory of a model that picks languages with the shipped table as well as its own counts.
USES_TABLE = "uses_language_table"
# A model's other components may leave out their language detector, and take this one's.
DETECTOR_OWNER, DETECTOR = "ml_segmenter", "detector.counts"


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


def models_with(lang: str) -> list[str]:
    """Return the names of the models that were trained on a language."""
    return [name for name in model_names() if lang in read_meta(name).get("training_words", ())]


def _read_weights(kind: str, model: str) -> dict[str, Any]:
    if not (path := FOLDER / model / kind / GZIPPED_FILE).exists():
        return storage.read_state(FOLDER / kind / storage.WEIGHTS_FILE, kind)
    with located(str(path)):
        try:
            return storage.unpack(kind, gzip.decompress(path.read_bytes()))
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise MLParseError("This is damaged. Install spacy-mlparse again.") from None


def read_state(kind: str, model: str = DEFAULT) -> dict[str, Any]:
    """Return a component's weights with their architecture, which need not be its default."""
    state = _read_weights(kind, model)
    state["inventory"][USES_TABLE] = True
    if DETECTOR not in state["weights"]:
        owner = _read_weights(DETECTOR_OWNER, model)
        rows = list(map(owner["inventory"]["languages"].index, state["inventory"]["languages"]))
        state["weights"][DETECTOR] = owner["weights"][DETECTOR].float()[rows]
    return {**state, "architecture": read_config(model)["components"][kind]["model"]}
