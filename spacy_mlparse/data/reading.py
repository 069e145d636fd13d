"""Files as streams of entries, which become Docs only in the process that parses them."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..pipeline.docs import make_doc
from ..pipeline.pipe import network_pipes
from ..segmentation.raw_text import raw_doc, skips_tokenizer
from ..semantic.rows import COLUMNS, make_row
from ..ud.conllu import read_conllu
from ..ud.sentence import Sentence
from ..util import tables
from ..util.errors import Report, all_at_once, error_at, refuse
from ..util.files import UNREADABLE, describe, extension, read_lines
from ..util.sources import JSON_EXTENSIONS, Source
from .corpora import DEPPARSER, LEMMATIZER, SEMPARSER
from .corpus import read_docbin
from .questions import read_annotated, row_to_doc
from .treebanks import read_treebank


class Entry(NamedTuple):
    place: str
    lang: str | None  # For content that names none.
    content: Any  # A row's fields, a `Sentence`, or a Doc's bytes.

    @property
    def fields(self) -> dict[str, Any]:
        return self.content if isinstance(self.content, dict) else {}

    @property
    def size(self) -> int:
        """Its rough length in characters."""
        if isinstance(self.content, Sentence):
            return len(self.content.text)
        return len(self.content if isinstance(self.content, bytes) else str(self.content))

    def to_doc(self, nlp: Language) -> Doc:
        if isinstance(self.content, Sentence):
            return checked(make_doc(nlp.vocab, [self.content], self.lang), nlp)
        if isinstance(self.content, bytes):
            return checked(Doc(nlp.vocab).from_bytes(self.content), nlp)
        return doc_of(self.content, nlp, self.lang)


class InputFormat(str, Enum):
    text = "text"
    lines = "lines"
    conllu = "conllu"
    jsonl = "jsonl"
    table = "table"
    docbin = "docbin"


FORMAT_OF_EXTENSION = {
    ".conllu": "conllu",
    ".conll": "conllu",
    **dict.fromkeys(JSON_EXTENSIONS, "jsonl"),
    ".spacy": "docbin",
}
ROW_FORMATS = (InputFormat.jsonl, InputFormat.table)


def _has_component(nlp: Language, kind: str) -> bool:
    return any(pipe.shim.kind == kind for pipe in network_pipes(nlp).values())


def gives_trees(nlp: Language) -> bool:
    return _has_component(nlp, DEPPARSER)


def input_format(path: Path, nlp: Language) -> InputFormat:
    """Choose by the name. Plain text is paragraphs, or for a semantic parser alone lines."""
    if extension(path) in (".tsv", ".csv"):
        return InputFormat.table
    plain = "text" if gives_trees(nlp) else "lines"
    return InputFormat(FORMAT_OF_EXTENSION.get(extension(path), plain))


def checked(doc: Doc, nlp: Language) -> Doc:
    """Raise now, for this Doc alone, what the pipeline would raise for its whole batch."""
    for pipe in network_pipes(nlp).values():
        pipe.check_input(doc)
    return doc


def doc_of(fields: object, nlp: Language, lang: str | None) -> Doc:
    """Return the checked Doc that a row's fields give. `lang` serves if they name none."""
    row = make_row(fields)
    # The semantic parser checks its limits on tokens.
    is_raw = not _has_component(nlp, SEMPARSER) and skips_tokenizer(nlp, lang=row.lang or lang)
    make = partial(raw_doc, nlp) if is_raw else nlp.make_doc
    return checked(row_to_doc(row, nlp, lang, make), nlp)


def read_entries(
    source: Source,
    source_format: InputFormat,
    nlp: Language,
    *,
    keep_tags: bool = False,
    report: Report = refuse,
) -> Iterator[Entry]:
    """Yield a file's records.

    Args:
        keep_tags: Whether CoNLL-U keeps its lemmas and tags.
        report: Takes the error of each bad record.
    """
    name = describe(source.path)
    if source_format == InputFormat.docbin:
        for number, doc in enumerate(read_docbin(source, Vocab()), 1):
            yield Entry(f"{name}, Doc {number}", None, doc.to_bytes())
    elif source_format == InputFormat.conllu:
        new_lemmas = not keep_tags and _has_component(nlp, LEMMATIZER)
        lines = read_lines(source.path, source.encoding, report)
        for sentence in read_conllu(source.path, lines, tags=keep_tags, trees=False, report=report):
            for word in sentence.words if new_lemmas else ():
                word.lemma = None
            yield Entry(f"{name}, line {sentence.line}", source.lang, sentence)
    else:
        for place, fields in read_fields(source, source_format, nlp.max_length, report):
            yield Entry(place, source.lang, fields)


def read_fields(
    source: Source, source_format: InputFormat, longest: int, report: Report
) -> Iterator[tuple[str, Any]]:
    """Yield the place and the fields of each row, line or paragraph."""
    name, lines = describe(source.path), read_lines(source.path, source.encoding, report)
    if source_format in ROW_FORMATS:
        is_json, columns = source_format == InputFormat.jsonl, COLUMNS._replace(needed=1)
        records = tables.parse_records(source, lines, columns, report, is_json=is_json)
        yield from ((record.place, record.fields) for record in records)
        return
    if source_format == InputFormat.text:
        lines = _paragraphs(name, lines, longest, report)
    for number, text in lines:
        if text.strip() and UNREADABLE not in text:
            yield f"{name}, line {number}", {"text": text.strip()}


def _paragraphs(
    name: str, lines: Iterable[tuple[int, str]], longest: int, report: Report
) -> Iterator[tuple[int, str]]:
    for is_blank, block in groupby(lines, key=lambda line: not line[1].strip()):
        first, texts, length = 0, [], -1
        for number, line in () if is_blank else block:
            first = first or number
            texts.append(line.rstrip())
            if (length := length + len(texts[-1]) + 1) > longest:
                advice = "Part it with blank lines, or use --from lines."
                report(
                    error_at(
                        name, first, f"a paragraph's limit is {longest:,} characters. {advice}"
                    )
                )
                break
        else:
            yield first, "\n".join(texts)


def read_corpus(
    sources: Sequence[Source], kind: str, nlp: Language, *, aligned: bool
) -> Iterator[Doc]:
    """Yield annotated data for the parser `kind`, checked as it is for training."""
    if kind != DEPPARSER:
        yield from read_annotated(sources, nlp, aligned=aligned)
        return
    with all_at_once() as report:
        for source in sources:
            yield from read_treebank(source, nlp.vocab, report)
