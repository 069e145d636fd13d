"""Streams of Docs as CoNLL-U, JSON Lines, CSV, TSV, a DocBin, text to read or a page."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import chain
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..data.reading import FORMAT_OF_EXTENSION
from ..pipeline.words import parsed_sentences
from ..semantic import view as forms
from ..ud.sentence import Word
from ..util.errors import MLParseError
from ..util.files import STDIO, UTF8, extension, write_whole
from ..util.terminal import format_table, printable
from .docs import draw_doc
from .frames import enhance_blocks, enhance_row, frame_rows, frame_table
from .pages import fill
from .rows import Row, as_row, text_table, word_rows, word_table
from .sentences import Block, conllu_blocks, numbered
from .trees import is_doubtful


class OutputFormat(str, Enum):
    """The values of `--to`."""

    conllu = "conllu"
    jsonl = "jsonl"
    csv = "csv"
    tsv = "tsv"
    docbin = "docbin"
    table = "table"
    html = "html"
    frames = "frames"


_SEPARATORS = {OutputFormat.csv: ",", OutputFormat.tsv: "\t"}
_FORMAT_OF_EXTENSION = {
    **FORMAT_OF_EXTENSION,
    **{".csv": "csv", ".tsv": "tsv", ".html": "html", ".htm": "html"},
}
# A file of such a name would not open in the program that it is meant for.
_UNWRITTEN = (".xlsx", ".xls", ".ods", ".docx", ".pdf", ".parquet", ".xml", ".svg", ".png", ".zip")


def named_format(path: Path, asked: OutputFormat | None) -> OutputFormat | None:
    """Return the format that `--to` asks for, or else the one that the output's name gives.

    Raises:
        MLParseError: The name is of a format that we do not write.
    """
    suffix = extension(path)
    named = OutputFormat(_FORMAT_OF_EXTENSION[suffix]) if suffix in _FORMAT_OF_EXTENSION else None
    if suffix in _UNWRITTEN and asked is None:
        raise MLParseError(
            f"Cannot write a {suffix} file. Name it .csv or .tsv for a spreadsheet, .html for "
            "pictures, or .conllu, .jsonl or .spacy."
        )
    # `--from table` reads CSV, so `--to table -o a.csv` must not give text to read.
    return named if asked == OutputFormat.table and named in _SEPARATORS else asked or named


class _DocBinPart(DocBin):
    """A DocBin with default pickling. spaCy's compresses it, and loses `store_user_data`."""


@dataclass(frozen=True, kw_only=True)
class Writer:
    """Writes Docs in two steps, of which the first can run in another process.

    Attributes:
        format: The output's format.
        has_trees: Whether the Docs have trees. CSV then has a row for each word, not each text.
        has_forms: Whether they have logical forms.
        probs: Write the probabilities of heads and labels to CoNLL-U and JSON Lines.
        enhanced: Write enhanced dependencies to those two.
    """

    format: OutputFormat
    has_trees: bool
    has_forms: bool
    probs: bool = False
    enhanced: bool = False

    def __post_init__(self) -> None:
        if (self.enhanced or self.format == OutputFormat.frames) and not self.has_trees:
            raise MLParseError("Frames and enhanced dependencies need a dependency parser's trees.")
        if self.enhanced and self.format.value not in ("conllu", "jsonl", "frames"):
            raise MLParseError(
                f"--enhanced fills in a column that {self.format.value} output lacks. "
                "Add --to conllu or --to jsonl."
            )

    def encode(self, doc: Doc, fields: Row, nlp: Language | None) -> Any:
        """Return a Doc's part of the output, which holds no Doc and can be pickled.

        Args:
            doc: The annotated Doc.
            fields: Those of the row that it came from.
            nlp: The pipeline, from which a page takes alternative trees and attention.
        """
        if self.format == OutputFormat.conllu:
            return format_blocks(doc, probs=self.probs, enhanced=self.enhanced)
        if self.format == OutputFormat.frames:
            return frame_rows(doc)
        if self.format == OutputFormat.jsonl:
            row = as_row(doc, fields, probs=self.probs)
            row = enhance_row(doc, row) if self.enhanced else row
            return json.dumps(row, ensure_ascii=False) + "\n"
        if self.format in _SEPARATORS:
            return word_rows(doc) if self.has_trees else as_row(doc, fields)
        if self.format == OutputFormat.docbin:
            return _DocBinPart(store_user_data=True, docs=[doc])
        return draw_doc(doc, nlp) if self.format == OutputFormat.html else "".join(_as_table(doc))

    def write(self, pieces: Iterable[Any], path: Path) -> None:
        """Write the results of `encode` as one file, which appears whole or not at all."""
        if self.format == OutputFormat.frames:
            separator = "," if extension(path) == ".csv" else "\t"
            write_text(frame_table(chain.from_iterable(pieces), separator), path)
            return
        if self.format != OutputFormat.docbin:
            write_text(self._texts(pieces), path)
            return
        with write_whole(path) as stream:
            whole = DocBin(store_user_data=True)
            for piece in pieces:
                whole.merge(piece)
            stream.write(whole.to_bytes())

    def _texts(self, pieces: Iterable[Any]) -> Iterable[str]:
        """Join the results of `encode` into the text of a file."""
        if self.format == OutputFormat.conllu:
            return numbered(chain.from_iterable(pieces))
        if (separator := _SEPARATORS.get(self.format)) and self.has_trees:
            return word_table(chain.from_iterable(pieces), separator, has_forms=self.has_forms)
        if separator:
            return text_table(pieces, separator)
        return fill("parses.html", sections=pieces) if self.format == OutputFormat.html else pieces


def write_text(texts: Iterable[str], path: Path) -> None:
    """Write texts as one file, in UTF-8 unless it is a terminal that has another encoding."""
    encoding = sys.stdout.encoding if path == STDIO and sys.stdout.isatty() else UTF8
    with write_whole(path) as stream:
        for text in texts:
            # A field of a row may hold half a surrogate pair, which JSON writes just so.
            stream.write(text.encode(encoding, "backslashreplace"))


def format_blocks(doc: Doc, *, probs: bool, enhanced: bool) -> list[Block]:
    """Return a Doc's sentences as CoNLL-U. `probs` adds to MISC, and `enhanced` fills in DEPS."""
    blocks = conllu_blocks(doc, probs=probs)
    return list(enhance_blocks(doc, blocks)) if enhanced else blocks


def _as_table(doc: Doc) -> Iterator[str]:
    """Yield the parts of a Doc's text to read: its origin, text, forms and trees."""
    if doc._.ml_document:
        row_id = "" if doc._.ml_id is None else f" (id {doc._.ml_id})"
        yield f"# {printable(f'{doc._.ml_source}{row_id}')}\n"
    yield printable(doc.text) + "\n"
    for holder in [*forms.parsed_sentences(doc)] or (doc,):
        if (form := holder._.logical_form) is not None:
            yield f"  => {printable(form)}\n"
        elif holder._.ml_refusal:
            yield f"  No form: {printable(holder._.ml_refusal)}\n"
    for sentence in parsed_sentences(doc):
        rows = (
            (number, w.form, w.upos or "_", _head(w), w.deprel or "_")
            for number, w in enumerate(sentence.words, 1)
        )
        yield format_table(("id", "form", "upos", "head", "deprel"), rows)
    yield "\n"


def _head(word: Word) -> str:
    """Return a word's head, with `?` after it if it is in doubt."""
    return "_" if word.head is None else f"{word.head}{'?' * is_doubtful(word)}"
