import sys
from pathlib import Path
from typing import Annotated

import typer
from spacy.cli._util import parse_config_overrides
from thinc.api import Config

from ..data.corpora import SEMPARSER
from ..formats.sources import find_sources
from ..pretrained.loading import pipeline_in
from ..runtime.devices import require_torch, use_gpu
from ..runtime.threads import flushing_subnormals
from ..storage.model_file import MODEL_BEST
from ..util.errors import MLParseError
from ..util.files import UTF8
from ..util.presets import PRESETS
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
    init: Annotated[
        Path | None,
        typer.Option(help="A bundled model (fast, accurate) or a pipeline to start from."),
    ] = None,
    default_treebank: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help="Whose conventions to follow. May repeat."),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A parser whose scores to imitate.")
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option(metavar=FILES, help="Raw text for --teacher to label. May repeat."),
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="For questions: a table of names and their constants.")
    ] = None,
    schema: Annotated[
        Path | None, typer.Option(help="For calls: the tools' definitions, in JSON Schema.")
    ] = None,
    off_topic: Annotated[
        Path | None, typer.Option(help="For questions: requests that are to get no form.")
    ] = None,
    text_column: Annotated[
        str | None, typer.Option(help="For questions: their column's header, or its number.")
    ] = None,
    form_column: Annotated[
        str | None, typer.Option(help="For questions: the same for their forms.")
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
    require_torch()
    from ..training import loop, question_reports
    from ..training.config import default_preset, make_config
    from ..training.resuming import allowed_architectures
    from ..training.teaching import label_texts

    if minutes is not None and not minutes > 0:
        raise MLParseError(f"--minutes must be above 0, but got {minutes}.")
    if text and not teacher:
        raise MLParseError("--text needs --teacher, the model that labels it.")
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
    # These are found first, so that a wrong path is reported before the teacher's long work.
    train_files, dev_files, texts = (
        find_sources(paths, encoding=encoding) for paths in (train, dev, text)
    )
    labelled = label_texts(teacher, texts, output) if teacher and texts else []
    init = init and pipeline_in(init)
    columns = {"text_column": text_column, "form_column": form_column}
    allowed = allowed_architectures(output, resume=resume, is_asked=config == "sem-encoder")
    if config in (None, "sem-encoder"):
        best = default_preset(train_files, init, overrides, allowed=allowed, columns=columns)
        # For plain calls, the parser to put over the sentence encoder is the pretrained one.
        config = best if config is None or best == "sem-tools" else config
    full_config = make_config(
        config,
        train=train_files,
        dev=dev_files,
        init=init,
        lexicon=lexicon,
        teacher=teacher,
        labelled=labelled,
        default_treebanks=default_treebank or (),
        columns=columns,
        overrides=overrides,
    )
    parser = _add_question_options(
        full_config,
        files={"tools": schema, "off_topic": off_topic},
        columns=columns,
        encoding=encoding,
    )
    if parser and (line := question_reports.describe_knowledge(full_config, parser)):
        print(line, file=sys.stderr)
    # Idle weights' moments decay into subnormal numbers, on which a step takes four times as long.
    with flushing_subnormals():
        run = loop.train(
            full_config,
            output,
            choices={"preset": config if config in PRESETS else None, "overrides": list(overrides)},
            minutes=minutes,
            resume=resume,
            force=force,
            gpu_id=gpu_id,
        )
    summary = f"{run.step} steps in {run.seconds / 60:.1f} minutes"
    print(f"{summary}. {output / MODEL_BEST} is from step {run.best_step}.", file=sys.stderr)
    for line in question_reports.report(full_config, parser, output / MODEL_BEST) if parser else ():
        print(line, file=sys.stderr)


def _add_question_options(
    config: Config, *, files: dict[str, Path | None], columns: dict[str, str | None], encoding: str
) -> str | None:
    """Put options in a config, and return the name of the semantic parser that it trains, if any.

    Args:
        config: The run's config.
        files: Options that are arguments of the parser's `initialize`.
        columns: Options that are settings of the corpora.
        encoding: The encoding of the files.
    """
    frozen = config["training"]["frozen_components"]
    factories = {name: settings.get("factory") for name, settings in config["components"].items()}
    parser = next((n for n in factories if factories[n] == SEMPARSER and n not in frozen), None)
    for option, value in {**files, **columns}.items():
        if value is None:
            continue
        if parser is None:
            flag = "schema" if option == "tools" else option.replace("_", "-")
            raise MLParseError(f"--{flag} is for questions, not for treebanks.")
        if option in columns:
            for corpus in config["corpora"].values():
                corpus[option] = value
        else:
            settings = config["initialize"]["components"].setdefault(parser, {})
            settings.update({option: str(value), "encoding": encoding})
    return parser
