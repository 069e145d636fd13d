import sys
from pathlib import Path
from typing import Annotated

import typer

from ..data.reading import ROW_FORMATS, ReadOptions, gives_forms, gives_trees
from ..util.files import STDIO, UTF8
from ..views.output import OutputFormat, Writer, named_format
from .options import (
    Code,
    Encoding,
    Force,
    GpuId,
    IdColumn,
    Lang,
    Model,
    Output,
    Probs,
    SchemaFile,
    TextColumn,
    Threshold,
    protect_inputs,
    split_lang,
)
from .texts import (
    Files,
    FromFormat,
    PipelineOptions,
    SkipBad,
    SplitLines,
    Workers,
    find_texts,
    parsing,
)


def parse(
    files: Files = None,
    model: Model = None,
    schema: SchemaFile = None,
    lang: Lang = None,
    from_format: FromFormat = None,
    to_format: Annotated[
        OutputFormat | None,
        typer.Option("--to", case_sensitive=False, help="By default, as suits the output."),
    ] = None,
    output: Output = Path("-"),
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    probs: Probs = False,
    enhanced: Annotated[
        bool, typer.Option("--enhanced", help="Write enhanced dependencies in the DEPS column.")
    ] = False,
    keep_tags: Annotated[
        bool, typer.Option("--keep-tags", help="Keep the lemmas and tags of CoNLL-U input.")
    ] = False,
    keep_arcs: Annotated[
        bool, typer.Option("--keep-arcs", help="Keep its heads and labels, and fill in the rest.")
    ] = False,
    split_lines: SplitLines = False,
    threshold: Threshold = None,
    workers: Workers = 1,
    skip_bad: SkipBad = False,
    encoding: Encoding = UTF8,
    force: Force = False,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Parse text, tables, CoNLL-U, JSON Lines or DocBins, as a stream."""
    target = named_format(output, to_format)
    lang, candidates = split_lang(lang)
    sources = find_texts(files, lang, encoding)
    protect_inputs(output, [code, schema, *(source.path for source in sources)], force=force)
    reading = ReadOptions(
        format=from_format,
        text_column=text_column,
        id_column=id_column,
        keep_tags=keep_tags,
        keep_arcs=keep_arcs,
    )
    pipeline = PipelineOptions(
        model=model,
        schema=schema,
        code=code,
        gpu_id=gpu_id,
        workers=workers,
        candidates=candidates,
        threshold=threshold,
        keep_arcs=keep_arcs,
        split_lines=split_lines,
    )
    nlp = pipeline.load()
    as_rows = reading.formats(sources, nlp)[0] in ROW_FORMATS or not gives_trees(nlp)
    writer = Writer(
        format=target or _default_format(output, as_rows=as_rows, enhanced=enhanced),
        has_trees=gives_trees(nlp),
        has_forms=gives_forms(nlp),
        probs=probs,
        enhanced=enhanced,
    )
    with parsing(sources, reading, pipeline, nlp, writer.encode, skip_bad=skip_bad) as pieces:
        writer.write(pieces, output)


def _default_format(output: Path, *, as_rows: bool, enhanced: bool) -> OutputFormat:
    """Choose text to read for a terminal, and otherwise JSON Lines for rows, or CoNLL-U."""
    if output == STDIO and sys.stdout.isatty() and not enhanced:
        return OutputFormat.table
    return OutputFormat.jsonl if as_rows else OutputFormat.conllu
