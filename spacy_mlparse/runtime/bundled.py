"""Where the bundled weights are, and what can be known of them without loading them."""

from functools import cache
from pathlib import Path
from typing import Any

from thinc.api import Config

from . import storage

FOLDER = Path(__file__).parents[1] / "pretrained"


def read_config() -> Config:
    return Config().from_disk(FOLDER / "config.cfg")


@cache
def read_inventory(kind: str) -> dict[str, Any]:
    return storage.read_header(FOLDER / kind / storage.WEIGHTS_FILE)["inventory"]


def read_state(kind: str) -> dict[str, Any]:
    """Return a component's weights with their architecture, which need not be its default."""
    state = storage.read_state(FOLDER / kind / storage.WEIGHTS_FILE, kind)
    return {**state, "architecture": read_config()["components"][kind]["model"]}
