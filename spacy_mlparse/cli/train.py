import sys
from pathlib import Path
from typing import Annotated

import torch
import typer
from spacy.cli._util import parse_config_overrides

from ..pretrained.loading import pipeline_in
from ..runtime.devices import use_gpu
from ..runtime.storage import MODEL_BEST
from ..training import loop
from ..training.config import make_config
from ..util.errors import MLParseError
from ..util.files import UTF8
from ..util.presets import PRESETS
from ..util.sources import find_sources
from .options import Code, Encoding, Force, GpuId, import_code

FILES = "[LANG=]FILE"


def train(
    context: typer.Context,
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The folder to train into.")],
    train: Annotated[list[str], typer.Option(metavar=FILES, help="Training data. May repeat.")],
    dev: Annotated[
        list[str] | None,
        typer.Option(metavar=FILES, help="Dev data. May repeat. By default, part of --train."),
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="PRESET|PATH", help=f"{', '.join(PRESETS)}, or a file.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Train this long, with the schedule fitted to it.")
    ] = None,
    init: Annotated[Path | None, typer.Option(help="A trained pipeline to start from.")] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="For questions: a table of names and their constants.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on from OUT's checkpoint.")
    ] = False,
    encoding: Encoding = UTF8,
    force: Force = False,
    seed: Annotated[int | None, typer.Option(help="The random seed.")] = None,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Train a parser; the annotation picks which. --section.key VALUE overrides a setting."""
    if minutes is not None and not minutes > 0:
        raise MLParseError(f"--minutes must be above 0, but got {minutes}.")
    if str(output).startswith("--"):
        raise MLParseError(f"Expected the output folder, but got {output}. Put OUT first.")
    if context.args and not context.args[0].startswith("--"):
        raise MLParseError(
            f"Unexpected {context.args[0]!r}. Put --train or --dev before each file."
        )
    for name in (argument.partition("=")[0] for argument in context.args):
        if name.startswith("--") and "." not in name:
            raise MLParseError(f"There is no option {name}. See `mlparse train --help`.")
    # Private to spaCy, which has no public parser of overrides. Sharing it keeps their syntax, and
    # SPACY_CONFIG_OVERRIDES, exactly as in `spacy train`.
    overrides = parse_config_overrides(list(context.args))
    if seed is not None:
        overrides["system.seed"] = seed
    import_code(code)
    use_gpu(gpu_id)
    full_config = make_config(
        config,
        train=find_sources(train, encoding=encoding),
        dev=find_sources(dev, encoding=encoding),
        init=init and pipeline_in(init),
        lexicon=lexicon,
        overrides=overrides,
    )
    # Idle weights' moments decay into subnormal numbers, on which a step takes four times as long.
    torch.set_flush_denormal(True)
    try:
        run = loop.train(
            full_config, output, minutes=minutes, resume=resume, force=force, gpu_id=gpu_id
        )
    finally:
        torch.set_flush_denormal(False)
    summary = f"{run.step} steps in {run.seconds / 60:.1f} minutes"
    print(f"{summary}. {output / MODEL_BEST} is from step {run.best_step}.", file=sys.stderr)
