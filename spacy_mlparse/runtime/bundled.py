"""Where the bundled weights are, and what can be known of them without loading them."""

from functools import cache
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..util.errors import located
from .storage import WEIGHTS_FILE, read_header, unpack

FOLDER = Path(__file__).parents[1] / "pretrained"


def read_config() -> Config:
    return Config().from_disk(FOLDER / "config.cfg")


@cache
def read_inventory(kind: str) -> dict[str, Any]:
    return read_header(FOLDER / kind / WEIGHTS_FILE)["inventory"]


def read_state(kind: str) -> dict[str, Any]:
    """Return a component's weights with their architecture, which need not be its default."""
    path = FOLDER / kind / WEIGHTS_FILE
    with located(str(path)):
        state = unpack(kind, path.read_bytes())
    return {**state, "architecture": read_config()["components"][kind]["model"]}
