from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from ..data.parsing import parse_entries
from ..data.reading import InputFormat, input_format, read_entries
from ..pretrained.loading import load_model
from ..runtime.devices import use_gpu
from ..util.errors import MLParseError, refuse
from ..util.files import STDIO, UTF8
from ..util.sources import find_sources
from ..views.output import OutputFormat, encode, output_format, write_pieces
from .options import (
    Code,
    Encoding,
    Force,
    GpuId,
    Lang,
    Model,
    Output,
    SkipReporter,
    import_code,
    limit_kernel_caches,
    protect_inputs,
)


def parse(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LANG=]FILE...", help="By default, standard input."),
    ] = None,
    model: Model = None,
    lang: Lang = None,
    from_format: Annotated[
        InputFormat | None,
        typer.Option("--from", case_sensitive=False, help="By default, as the file name says."),
    ] = None,
    to_format: Annotated[
        OutputFormat | None,
        typer.Option("--to", case_sensitive=False, help="By default, as suits the output."),
    ] = None,
    output: Output = Path("-"),
    keep_tags: Annotated[
        bool, typer.Option("--keep-tags", help="Keep the lemmas and tags of CoNLL-U input.")
    ] = False,
    workers: Annotated[int, typer.Option(min=1, help="The number of processes.")] = 1,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Report a bad record, and go on without it.")
    ] = False,
    encoding: Encoding = UTF8,
    force: Force = False,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Parse text, CoNLL-U, JSON Lines or DocBins, as a stream."""
    if workers > 1 and gpu_id >= 0:
        raise MLParseError("One process serves a GPU. For several GPUs, use `mlparse shard`.")
    sources = find_sources(files or str(STDIO), lang, encoding)
    protect_inputs(output, [code, *(source.path for source in sources)], force=force)
    import_code(code)
    use_gpu(gpu_id)
    limit_kernel_caches()
    nlp = load_model(model)
    formats = [from_format or input_format(source.path, nlp) for source in sources]
    skipped = SkipReporter()
    report = skipped.report if skip_bad else refuse
    entries = (
        entry
        for source, source_format in zip(sources, formats, strict=True)
        for entry in read_entries(source, source_format, nlp, keep_tags=keep_tags, report=report)
    )
    target = to_format or output_format(output, formats[0], nlp)
    finish = partial(encode, target, nlp)
    with closing(parse_entries(entries, nlp, finish, workers=workers, report=report)) as outputs:
        progress = tqdm(outputs, unit=" texts", leave=False, delay=1, disable=None)
        write_pieces(progress, output, target)
    skipped.print_summary()
