"""From a preset, files and overrides to a training config."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.util import load_config
from thinc.api import Config

from ..core.codes import NO_LANGUAGE
from ..core.corpus import Source
from ..core.errors import MLParseError
from ..core.presets import PRESETS
from ..corpora import DEPPARSER, parser_for_all


def make_config(
    preset_or_path: str | None,
    *,
    train: Sequence[Source],
    dev: Sequence[Source],
    init: Path | None,
    overrides: Mapping[str, Any],
) -> Config:
    kind = parser_for_all([*train, *dev])
    choice = preset_or_path or ("dep" if kind == DEPPARSER else "sem")
    if choice not in PRESETS and not Path(choice).is_file():
        raise MLParseError(f"--config must be {', '.join(PRESETS)} or a file, but got {choice!r}.")
    config = load_config(PRESETS.get(choice, choice))
    name = _component_of(config, kind)
    if name is None:
        raise MLParseError(f"{train[0].path} is data for {kind}, which {choice} does not have.")
    config.setdefault("paths", {}).update(
        train=[str(source) for source in train], dev=[str(source) for source in dev] or None
    )
    if init is not None:
        _grow_from(init, config, name, kind)
    elif choice in PRESETS:
        config["nlp"]["lang"] = _pipeline_lang(train)
    # spaCy's defaults are filled in first, so that any of its settings can be overridden.
    filled = load_config(spacy.language.DEFAULT_CONFIG_PATH).merge(config)
    for setting in overrides:
        _check_section(filled, setting)
    return Config().from_str(filled.to_str(), interpolate=False, overrides=dict(overrides))


def _component_of(config: Config, kind: str) -> str | None:
    components = config.get("components", {})
    return next((n for n, c in components.items() if c.get("factory", n) == kind), None)


def _grow_from(init: Path, config: Config, name: str, kind: str) -> None:
    """Take the architecture from the pipeline in `init`, and have its weights loaded."""
    if not (init / "config.cfg").is_file():
        raise MLParseError(f"--init needs a trained pipeline, but {init} has no config.cfg.")
    earlier = load_config(init / "config.cfg", interpolate=True)
    if _component_of(earlier, kind) != name:
        raise MLParseError(f"The pipeline in {init} has no {kind} component named {name}.")
    config["components"][name]["model"] = earlier["components"][name]["model"]
    settings = config.setdefault("initialize", {}).setdefault("components", {})
    settings.setdefault(name, {})["init_from"] = str(init)


def _pipeline_lang(train: Sequence[Source]) -> str:
    """The data's only language, if spaCy can tokenise it here; otherwise the neutral one."""
    lang, *others = {source.lang for source in train}
    if lang is None or others:
        return NO_LANGUAGE
    try:
        spacy.blank(lang)
    except ImportError:
        return NO_LANGUAGE
    return lang


def _check_section(config: Config, setting: str) -> None:
    """spaCy checks a function's settings against its signature, but ignores other stray ones."""
    section, _, key = setting.partition(".")
    if key and "." not in key and key not in config.get(section, {}):
        known = ", ".join(config.get(section, {}))
        raise MLParseError(f"There is no setting {setting}. [{section}] has: {known}.")
