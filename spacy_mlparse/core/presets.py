"""The presets: spaCy training configs that ship with the package."""

from pathlib import Path
from typing import Any

from thinc.api import Config

PRESETS = {
    path.stem: path for path in sorted((Path(__file__).parents[1] / "configs").glob("*.cfg"))
}


def default_settings(preset: str, component: str) -> dict[str, Any]:
    """A component's settings in a preset, to serve as its factory's defaults."""
    settings = dict(Config().from_disk(PRESETS[preset])["components"][component])
    del settings["factory"]
    return settings
