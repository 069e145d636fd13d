import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from ..analysis.forms import OUTCOMES, count_outcomes, outcome_shares
from ..data.corpora import parse_annotated, score_parsed
from ..formats.sources import find_sources
from ..pretrained.tools import load_with_tools
from ..runtime.devices import use_gpu
from ..semantic.pipe import SemanticParser, set_threshold
from ..storage import bundled
from ..util.files import UTF8
from ..util.terminal import format_table
from ..views.report import write_report
from .options import (
    AsJson,
    Code,
    Encoding,
    Force,
    FormColumn,
    GpuId,
    Model,
    SchemaFile,
    TextColumn,
    Threshold,
    import_code,
    protect_inputs,
)

RAW_COLUMNS = ("words", "sentences")
COLUMNS = ("upos", "ufeats", "uas", "las", "mlas", "exact_match")


def evaluate(
    files: Annotated[list[str], typer.Argument(metavar="[LANG=]FILE...", help="Annotated data.")],
    model: Model = None,
    schema: SchemaFile = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Start from text, not from gold words and sentences.")
    ] = False,
    multi_source: Annotated[
        bool, typer.Option("--multi-source", help="Parse questions that share an id together.")
    ] = False,
    as_json: AsJson = False,
    report: Annotated[
        Path | None, typer.Option(help="Also write an HTML page that analyses the errors.")
    ] = None,
    encoding: Encoding = UTF8,
    force: Force = False,
    text_column: TextColumn = None,
    form_column: FormColumn = None,
    threshold: Threshold = None,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Score a pipeline: CoNLL 2018 scores on trees; exact match and refusals on forms."""
    sources = find_sources(files, encoding=encoding)
    if report:
        protect_inputs(report, [code, schema, *(source.path for source in sources)], force=force)
    import_code(code)
    use_gpu(gpu_id)
    set_threshold(nlp := load_with_tools(None, model, schema), threshold)
    parsed = parse_annotated(
        nlp,
        sources,
        raw=raw,
        multi_source=multi_source,
        text_column=text_column,
        form_column=form_column,
    )
    scores, wanted = score_parsed(parsed), RAW_COLUMNS * raw + COLUMNS
    columns = [name for name in wanted if any(name in row for row in scores.values())]
    header, rows = ["lang", *columns], [[k, *map(v.get, columns)] for k, v in scores.items()]
    tables, detailed = [format_table(header, rows, "r")], dict[str, Any](scores)
    for parser in (parser for parser in parsed if isinstance(parser, SemanticParser)):
        outcomes = count_outcomes(parsed[parser], parser)
        tables.append(_outcome_table(outcomes.values(), parser.threshold))
        for lang, counts in outcomes.items():
            detailed[lang] = {**scores.get(lang, {}), "functions": outcome_shares(counts)}
    print(json.dumps(detailed, indent=2) if as_json else "\n".join(tables))
    if report:
        has_lemmas = any(eg.predicted.has_annotation("LEMMA") for eg in chain(*parsed.values()))
        about = {
            "Model": [model or ("pretrained" if schema else bundled.DEFAULT)],
            "Components": [", ".join(nlp.pipe_names)],
            "Files": [str(source.path) for source in sources],
            "Input": ["raw text" if raw else "gold words and sentences"],
        }
        if threshold is not None:
            about["Threshold"] = [f"{threshold:g}"]
        if "las" not in columns:
            del about["Input"]
        elif has_lemmas:
            columns.insert(columns.index("uas"), "lemmas")
        write_report(report, parsed, scores, columns, about)


def _outcome_table(languages: Iterable[Mapping[str, Counter[str]]], threshold: float) -> str:
    """Format the counts of `count_outcomes`, summed over languages."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for name, counts in (item for by_function in languages for item in by_function.items()):
        totals[name] += counts
    rows = [[name, *shares.values()] for name, shares in outcome_shares(totals).items()]
    table = format_table(["function", "count", *OUTCOMES], rows, "r")
    return f"At the threshold of {threshold:.2g}:\n{table}"
