import json
from typing import Annotated

import typer
from spacy.cli._util import import_code

from ..core.corpus import find_sources
from ..core.files import UTF8
from ..core.terminal import format_table
from ..corpora import evaluate_files
from .options import AsJson, Code, Encoding, GpuId, Model, load_model, use_gpu

RAW_COLUMNS = ("words", "sentences")
COLUMNS = ("upos", "ufeats", "uas", "las", "mlas", "exact_match")


def evaluate(
    files: Annotated[list[str], typer.Argument(metavar="[LANG=]FILE...", help="Annotated data.")],
    model: Model = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Start from text, not from gold words and sentences.")
    ] = False,
    multi_source: Annotated[
        bool, typer.Option("--multi-source", help="Parse questions that share an id together.")
    ] = False,
    as_json: AsJson = False,
    encoding: Encoding = UTF8,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Score a pipeline by language: CoNLL 2018 scores on trees, and exact match on forms."""
    sources = find_sources(files, encoding=encoding)
    import_code(code)
    use_gpu(gpu_id)
    scores = evaluate_files(load_model(model), sources, raw=raw, multi_source=multi_source)
    if as_json:
        print(json.dumps(scores, indent=2))
        return
    wanted = RAW_COLUMNS * raw + COLUMNS
    columns = [name for name in wanted if any(name in row for row in scores.values())]
    rows = ([lang, *map(row.get, columns)] for lang, row in scores.items())
    print(format_table(["lang", *columns], rows, "r"))
