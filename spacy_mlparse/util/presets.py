"""The presets: spaCy training configs that ship with the package."""

import copy
from functools import cache
from pathlib import Path
from typing import Any

from thinc.api import Config

PRESETS = {
    path.stem: path for path in sorted((Path(__file__).parents[1] / "configs").glob("*.cfg"))
}


@cache
def _read(preset: str) -> Config:
    """Load a preset by name. The result is cached, so copy it before changing it."""
    return Config().from_disk(PRESETS[preset])


def default_settings(preset: str, component: str) -> dict[str, Any]:
    """Return a copy of a component's settings in a preset, to serve as its factory's defaults."""
    settings = copy.deepcopy(_read(preset)["components"][component])
    del settings["factory"]
    return settings
