"""Whether a run carries on from its checkpoint, and with which config.

A resumed run uses the config in its checkpoint. Only what the user chose has to be the same, so a
preset may change in the meantime.
"""

import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from spacy.util import dict_to_dot
from thinc.api import Config

from ..data.cache import file_checksum
from ..encoding.checkpoint import has_accurate_extra
from ..formats.sources import find_sources
from ..semantic.model import SENTENCE_ENCODER, TOOLS
from ..storage.model_file import CHECKPOINT
from ..util.errors import MLParseError
from .config import LIMITS, drop_unused_components
from .folder import holds_a_run
from .saving import Choices, read_checkpoint

# Settings are named by how they end. These name files, which a resumed run must find unchanged.
FILE_SETTINGS = ("paths.train", "paths.dev", ".lexicon", ".tools", ".off_topic")
# What the options of `mlparse train` set.
OPTION_SETTINGS = (
    *FILE_SETTINGS,
    ".init_from",
    ".default_treebanks",
    ".teacher.model",
    ".model_labelled",
    ".encoding",
    ".text_column",
    ".form_column",
)
# A run may be resumed with other values of these. The two limits change together.
MAY_CHANGE = (LIMITS, ("training.patience",), ("training.eval_frequency",))


def file_checksums(config: Config) -> dict[str, str]:
    """Return a checksum of each file that a config trains on, by its path."""
    return {
        str(source.path): file_checksum(source.path)[:16]
        for name, paths in dict_to_dot(config.interpolate()).items()
        if name.endswith(FILE_SETTINGS) and (name.startswith("paths.") or isinstance(paths, str))
        for source in find_sources(paths)
    }


def allowed_architectures(output: Path, *, resume: bool, is_asked: bool) -> set[str]:
    """Return those that read the sentence encoder which a run may use. A resumed run decides.

    Args:
        is_asked: Whether the command asks for that encoder.
    """
    both = {SENTENCE_ENCODER, TOOLS}
    if resume and (output / CHECKPOINT).exists():
        with suppress(MLParseError):  # `starting_point` reports it.
            config = read_checkpoint(output / CHECKPOINT)["run"]["config"]
            return {name for name in both if name in dict_to_dot(config).values()}
    return both if is_asked or has_accurate_extra() else set()


def starting_point(
    output: Path, config: Config, choices: Choices, *, resume: bool, force: bool
) -> tuple[Config, dict[str, Any] | None]:
    """Return the config to train with, and the checkpoint to resume, if any."""
    if resume and (output / CHECKPOINT).exists():
        try:
            checkpoint = read_checkpoint(output / CHECKPOINT)
        except MLParseError as error:
            if not force:
                raise MLParseError(f"{error} Or start over with --force.") from None
            print(f"{output / CHECKPOINT} cannot be read, so the run starts over.", file=sys.stderr)
            return config, None
        run = checkpoint["run"]
        if (change := _first_change(run, config, choices)) is None:
            return _config_for_resume(run, config, choices), checkpoint
        reason = "Cannot resume {}: {} was {!r}, and is now {!r}.".format(output, *change)
        if not force:
            raise MLParseError(f"{reason} Repeat its command, or start over with --force.")
        print(f"{reason} So the run starts over.", file=sys.stderr)
    elif not force and holds_a_run(output):
        carry_on = "--resume to carry on, or " if (output / CHECKPOINT).exists() else ""
        raise MLParseError(f"{output} already holds a model. Use {carry_on}--force to replace it.")
    return config, None


def _is_chosen(setting: str, *all_choices: Choices) -> bool:
    """Tell whether the user gave a setting its value, in any of these commands."""
    return setting.endswith(OPTION_SETTINGS) or any(
        choices["preset"] is None
        or f"{setting}.".startswith(tuple(f"{name}." for name in choices["overrides"]))
        for choices in all_choices
    )


def _first_change(
    run: dict[str, Any], config: Config, choices: Choices
) -> tuple[str, Any, Any] | None:
    """Return something that the user has changed since `run` began, and its old and new value."""
    presets = run["choices"]["preset"], choices["preset"]
    if all(presets) and presets[0] != presets[1]:
        return "the preset", *presets
    stored = Config(run["config"], is_interpolated=False).interpolate()
    # A run that began without a segmenter or a lemmatizer goes on without.
    config = drop_unused_components(config, stored["nlp"]["pipeline"])
    before, now = dict_to_dot(stored), dict_to_dot(config.interpolate())
    for name in sorted({*before, *now}.difference(*MAY_CHANGE)):
        old, new = before.get(name), now.get(name)
        # The config's parser may change a float's last digit.
        is_close = isinstance(old, float) and isinstance(new, float) and math.isclose(old, new)
        if old != new and not is_close and _is_chosen(name, run["choices"], choices):
            return name, old, new
    before, now = run["checksums"], file_checksums(config)
    for path in sorted({*before, *now}):
        if before.get(path) != now.get(path):
            return f"the checksum of {path}", before.get(path), now.get(path)
    return None


def _config_for_resume(run: dict[str, Any], config: Config, choices: Choices) -> Config:
    """Return the stored config, with the length and the evaluations that are now asked for."""
    stored = Config(run["config"], is_interpolated=False)
    for names in MAY_CHANGE:
        is_chosen = any(_is_chosen(name, run["choices"], choices) for name in names)
        for key in (name.removeprefix("training.") for name in names):
            if is_chosen or key not in stored["training"]:
                stored["training"][key] = config.interpolate()["training"][key]
    return stored
