from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..data.reading import InputFormat, ReadOptions
from ..formats.sources import find_sources
from ..pretrained.loading import load
from ..runtime.devices import require_cuda
from ..util.errors import MLParseError
from ..util.files import STDIO, UTF8
from .options import (
    Encoding,
    Force,
    IdColumn,
    Lang,
    Model,
    Probs,
    TextColumn,
    needs_extra,
    split_lang,
)


class ShardFormat(str, Enum):
    """The file formats of shards."""

    parquet = "parquet"
    jsonl = "jsonl"


def shard(
    files: Annotated[
        list[str], typer.Argument(metavar="[LANG=]FILE...", help="Text, JSON Lines or Parquet.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to make.")],
    model: Model = None,
    lang: Lang = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Read plain text by lines, not by paragraphs.")
    ] = False,
    to_format: Annotated[
        ShardFormat, typer.Option("--to", case_sensitive=False)
    ] = ShardFormat.parquet,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    probs: Probs = False,
    rows: Annotated[int, typer.Option(min=1, help="About how many rows a shard has.")] = 5000,
    workers: Annotated[
        int | None, typer.Option(min=1, help="The most parsers at once. By default, all that fit.")
    ] = None,
    gpus: Annotated[bool, typer.Option("--gpus", help="Give each parser a GPU.")] = False,
    address: Annotated[
        str | None, typer.Option(help="A Ray cluster's, or auto. By default, this machine serves.")
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Give a bad row an `error`, and go on.")
    ] = False,
    encoding: Encoding = UTF8,
    force: Force = False,
) -> None:
    """Parse a large corpus with Ray Data, into a folder of shards."""
    with needs_extra("ray"):
        from ..distributed import cluster, shards
    lang, candidates = split_lang(lang)
    sources = find_sources(files, lang, encoding, shards.EXTENSIONS)
    shards.check_output(output, force=force)
    nlp = load(candidates, model=model)  # Fail here, and not in a worker, if it cannot be loaded.
    reading = ReadOptions(text_column=text_column, id_column=id_column)
    kinds = reading.formats(sources, nlp)
    kinds = [InputFormat.lines if lines and k == InputFormat.text else k for k in kinds]
    for source, kind in zip(sources, kinds, strict=True):
        if source.path == STDIO or kind in (InputFormat.conllu, InputFormat.docbin):
            raise MLParseError(f"{source.path} is no file of texts. Use `mlparse parse` for it.")
        if output.resolve() in source.path.resolve().parents:
            raise MLParseError(f"{output} holds the input {source.path}. Name another folder.")
    if gpus and address is None:
        require_cuda()
    options = shards.ShardOptions(
        model=str(Path(model).resolve()) if model and Path(model).exists() else model,
        candidates=candidates,
        columns=reading.columns,
        probs=probs,
        skip_bad=skip_bad,
        workers=workers,
        on_gpus=gpus,
        rows_per_shard=rows,
        as_json=to_format == ShardFormat.jsonl,
    )
    with cluster.connected(address):
        shards.write_shards(list(zip(sources, kinds, strict=True)), output, options)
