from itertools import chain, tee
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.tokens import Doc

from ..analysis.review import Doubts, pick
from ..data.reading import ReadOptions, gives_trees
from ..pipeline.words import WordView
from ..util.errors import MLParseError, logger
from ..util.files import UTF8
from ..views.output import OutputFormat, named_format, write_text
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


def review(
    files: Files = None,
    model: Model = None,
    count: Annotated[int, typer.Option(min=1, help="How many sentences to pick.")] = 50,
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
    """Pick the sentences most worth correcting, and write their parses as CoNLL-U."""
    if named_format(output, None) not in (None, OutputFormat.conllu):
        raise MLParseError(f"This command writes CoNLL-U. Name the output .conllu, not {output}.")
    lang, candidates = split_lang(lang)
    sources = find_texts(files, lang, encoding)
    protect_inputs(output, [code, *(source.path for source in sources)], force=force)
    # The file is meant to be edited, so an earlier one may hold hours of work.
    if output.is_file() and output.stat().st_size and not force:
        raise MLParseError(f"{output} may hold corrections. Write elsewhere, or use --force.")
    reading = ReadOptions(format=from_format, text_column=text_column, id_column=id_column)
    pipeline = PipelineOptions(
        model=model,
        code=code,
        gpu_id=gpu_id,
        workers=workers,
        candidates=candidates,
        split_lines=split_lines,
    )
    if not gives_trees(nlp := pipeline.load()):
        raise MLParseError("This command needs ml_depparser, which this pipeline lacks.")
    with parsing(sources, reading, pipeline, nlp, _candidates, skip_bad=skip_bad) as results:
        # Every sentence is numbered, so that a pick has the id that `parse` gives it.
        first, second = tee(chain.from_iterable(results))
        texts = numbered(block for _, block in second)
        picked = pick(zip((doubts for doubts, _ in first), texts, strict=True), count)
    if not picked:
        raise MLParseError("There is no sentence to review. Name a file that has some.")
    write_text(picked, output)
    if len(picked) < count:
        logger.warning(f"there are only {len(picked):,} distinct sentence(s), and all are picked.")


def _candidates(doc: Doc, fields: dict[str, Any], nlp: Language) -> list[tuple[Doubts, Block]]:
    """Return the doubts and the CoNLL-U of each of a parsed Doc's sentences."""
    doubts = map(Doubts.of, WordView(doc).read())
    return list(zip(doubts, conllu_blocks(doc, probs=True, apart=True), strict=True))
