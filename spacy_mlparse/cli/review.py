import json
from collections.abc import Iterable
from itertools import chain, tee
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.tokens import Doc

from ..analysis.review import FOR_REQUESTS, Doubts, pick
from ..data.reading import ReadOptions, gives_forms, gives_trees
from ..forms.tokens import keys_of
from ..pipeline.words import WordView
from ..semantic.view import NO_FORM, best_form, now_of, parsed_sentences
from ..util.errors import MLParseError, logger
from ..util.files import UTF8
from ..views.output import OutputFormat, named_format, write_text
from ..views.rows import Row, text_table
from ..views.sentences import Block, conllu_blocks, numbered
from .options import (
    Code,
    Encoding,
    Force,
    GpuId,
    IdColumn,
    Lang,
    Model,
    Output,
    SchemaFile,
    TextColumn,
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

ROW_FORMATS = (OutputFormat.jsonl, OutputFormat.csv, OutputFormat.tsv)


def review(
    files: Files = None,
    model: Model = None,
    schema: SchemaFile = None,
    count: Annotated[int, typer.Option(min=1, help="How many to pick.")] = 50,
    output: Output = Path("-"),
    lang: Lang = None,
    from_format: FromFormat = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    split_lines: SplitLines = False,
    workers: Workers = 1,
    skip_bad: SkipBad = False,
    encoding: Encoding = UTF8,
    force: Force = False,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Pick the sentences most worth correcting, or the requests most worth labelling."""
    lang, candidates = split_lang(lang)
    sources, target = find_texts(files, lang, encoding), named_format(output, None)
    if target not in (None, OutputFormat.conllu, *ROW_FORMATS):
        raise MLParseError(
            f"This command writes CoNLL-U, or for requests JSON Lines, CSV or TSV, not {output}."
        )
    protect_inputs(output, [code, schema, *(source.path for source in sources)], force=force)
    # The file is meant to be edited, so an earlier one may hold hours of work.
    if output.is_file() and output.stat().st_size and not force:
        raise MLParseError(f"{output} may hold corrections. Write elsewhere, or use --force.")
    reading = ReadOptions(format=from_format, text_column=text_column, id_column=id_column)
    pipeline = PipelineOptions(
        model=model,
        schema=schema,
        code=code,
        gpu_id=gpu_id,
        workers=workers,
        candidates=candidates,
        split_lines=split_lines,
    )
    nlp = pipeline.load()
    target = target or (OutputFormat.conllu if gives_trees(nlp) else OutputFormat.jsonl)
    has_requests = target in ROW_FORMATS
    if has_requests and not gives_forms(nlp):
        raise MLParseError("Without ml_semparser, this command writes CoNLL-U. Name it .conllu.")
    if not has_requests and not gives_trees(nlp):
        raise MLParseError("CoNLL-U needs ml_depparser. Name the output .jsonl, .csv or .tsv.")
    finish, unit = (_requests, "request") if has_requests else (_sentences, "sentence")
    with parsing(sources, reading, pipeline, nlp, finish, skip_bad=skip_bad) as results:
        found = chain.from_iterable(results)
        picked: list[Any] = (
            pick(found, count, FOR_REQUESTS) if has_requests else _pick(found, count)
        )
    if not picked:
        raise MLParseError(f"There is no {unit} to review. Name a file that has some.")
    write_text(_as_rows(picked, target) if has_requests else picked, output)
    if len(picked) < count:
        logger.warning(f"there are only {len(picked):,} distinct {unit}(s), and all are picked.")


def _pick(candidates: Iterable[tuple[Doubts, Block]], count: int) -> list[str]:
    """Pick sentences. All are numbered, so that a pick has the id that `parse` gives it."""
    first, second = tee(candidates)
    texts = numbered(block for _, block in second)
    return pick(zip((doubts for doubts, _ in first), texts, strict=True), count)


def _sentences(doc: Doc, fields: dict[str, Any], nlp: Language) -> list[tuple[Doubts, Block]]:
    """Return the doubts and the CoNLL-U of each of a parsed Doc's sentences."""
    doubts = map(Doubts.of, WordView(doc).read())
    return list(zip(doubts, conllu_blocks(doc, probs=True, apart=True), strict=True))


def _requests(doc: Doc, fields: dict[str, Any], nlp: Language) -> list[tuple[Doubts, Row]]:
    """Return the doubts of each of a parsed Doc's requests, and its row for a file of examples."""
    found = []
    for request in parsed_sentences(doc) or (doc,):
        prob = request._.logical_form_prob
        if prob is not None and keys_of(request.text):
            row = {"text": request.text, "form": request._.logical_form, "lang": doc._.ml_lang}
            row |= {"now": now_of(doc).isoformat(), "best_form": best_form(request)}
            row |= {"form_prob": prob, "source": doc._.ml_source}
            found.append((Doubts.of_request(request.text, prob), row))
    return found


def _as_rows(rows: Iterable[Row], target: OutputFormat) -> Iterable[str]:
    if target == OutputFormat.jsonl:
        return (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    # An empty cell is a form that was forgotten, and not a refusal.
    rows = ({**row, "form": row["form"] or NO_FORM} for row in rows)
    return text_table(rows, "," if target == OutputFormat.csv else "\t")
