"""Files as streams of Docs, each with the fields of the row that it came from."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import groupby
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..core.corpus import Source, read_docbin
from ..core.errors import MLParseError, located
from ..core.files import describe, extension, parse_json_lines, read_lines
from ..core.pipe import network_pipes
from ..corpora import DEPPARSER, LEMMATIZER
from ..dependency.conllu import read_conllu
from ..dependency.corpus import read_treebank
from ..dependency.docs import make_doc
from ..semantic.corpus import read_annotated, row_to_doc
from ..semantic.rows import make_row

Record = tuple[Doc, dict[str, Any]]


class InputFormat(str, Enum):
    text = "text"
    lines = "lines"
    conllu = "conllu"
    jsonl = "jsonl"
    docbin = "docbin"


FORMAT_OF_EXTENSION = {
    ".conllu": "conllu",
    ".conll": "conllu",
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".spacy": "docbin",
}


def _has_component(nlp: Language, kind: str) -> bool:
    return any(pipe.shim.kind == kind for pipe in network_pipes(nlp).values())


def gives_trees(nlp: Language) -> bool:
    return _has_component(nlp, DEPPARSER)


def input_format(path: Path, nlp: Language) -> InputFormat:
    """Plain text is read as paragraphs, or for a semantic parser alone as a question a line."""
    if extension(path) in (".tsv", ".csv"):
        raise MLParseError(
            f"{path} looks like a table. Turn it into JSON Lines with `mlparse convert`, "
            "or use --from lines to parse each line whole."
        )
    plain = "text" if gives_trees(nlp) else "lines"
    return InputFormat(FORMAT_OF_EXTENSION.get(extension(path), plain))


def read_records(
    source: Source, source_format: InputFormat, nlp: Language, *, keep_tags: bool
) -> Iterator[Record]:
    """Input to parse. Languages are checked here, where the file and line are known."""
    pipes = network_pipes(nlp).values()
    for place, doc, fields in _read(source, source_format, nlp, keep_tags):
        with located(place):
            for pipe in pipes:
                pipe.check_input(doc)
        yield doc, fields


def _read(
    source: Source, source_format: InputFormat, nlp: Language, keep_tags: bool
) -> Iterator[tuple[str, Doc, dict[str, Any]]]:
    name = describe(source.path)
    if source_format == InputFormat.conllu:
        new_lemmas = not keep_tags and _has_component(nlp, LEMMATIZER)
        for number, sentence in enumerate(read_conllu(source.path, tags=keep_tags, trees=False), 1):
            for word in sentence.words if new_lemmas else ():
                word.lemma = None
            yield f"{name}, sentence {number}", make_doc(nlp.vocab, [sentence], source.lang), {}
    elif source_format == InputFormat.docbin:
        for number, doc in enumerate(read_docbin(source, nlp.vocab), 1):
            yield f"{name}, Doc {number}", doc, {}
    else:
        lines = read_lines(source.path)
        if source_format == InputFormat.jsonl:
            rows = parse_json_lines(name, lines)
        else:
            texts = _paragraphs(lines) if source_format == InputFormat.text else lines
            rows = ((number, {"text": text.strip()}) for number, text in texts if text.strip())
        for number, fields in rows:
            row = make_row(f"{name}, line {number}", fields)
            yield row.place, row_to_doc(row, nlp, source.lang), fields


def _paragraphs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for _, block in groupby(lines, key=lambda line: not line[1].strip()):
        numbers, texts = zip(*block, strict=True)
        yield numbers[0], "\n".join(text.rstrip() for text in texts)


def parse_records(records: Iterable[Record], nlp: Language, workers: int) -> Iterator[Record]:
    """`nlp.pipe`, but a bad record raises only once the workers have finished what came before."""
    failure: list[MLParseError] = []

    def until_failure() -> Iterator[Record]:
        try:
            yield from records
        except MLParseError as error:
            failure.append(error)

    yield from nlp.pipe(until_failure(), as_tuples=True, n_process=workers)
    if failure:
        raise failure[0]


def read_corpus(
    sources: Sequence[Source], kind: str, nlp: Language, *, aligned: bool
) -> Iterator[Record]:
    """Annotated data for the parser `kind`, checked as it is for training."""
    if kind == DEPPARSER:
        for source in sources:
            doc = None
            for doc in read_treebank(source, nlp.vocab):
                yield doc, {}
            if doc is None:
                raise MLParseError(f"{source.path} has no sentences.")
    else:
        yield from ((doc, {}) for doc in read_annotated(sources, nlp, aligned=aligned))
