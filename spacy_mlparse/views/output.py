"""Streams of Docs as CoNLL-U, JSON Lines, a DocBin, a table or a page."""

import json
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..data.reading import FORMAT_OF_EXTENSION, ROW_FORMATS, InputFormat, gives_trees
from ..pipeline.words import WordView, parsed_sentences, word_record
from ..semantic import view as forms
from ..ud.conllu import format_sentence
from ..ud.sentence import Word
from ..util.files import STDIO, extension, write_whole
from ..util.terminal import format_table, printable
from .docs import draw_doc
from .pages import fill
from .trees import is_doubtful


class OutputFormat(str, Enum):
    conllu = "conllu"
    jsonl = "jsonl"
    docbin = "docbin"
    table = "table"
    html = "html"


def format_by_name(path: Path) -> OutputFormat | None:
    name = {**FORMAT_OF_EXTENSION, ".html": "html", ".htm": "html"}.get(extension(path))
    return OutputFormat(name) if name else None


def output_format(path: Path, source_format: InputFormat, nlp: Language) -> OutputFormat:
    """Choose by the output's name, or else as suits a terminal, the input and the pipeline."""
    if path == STDIO and sys.stdout.isatty():
        return OutputFormat.table
    as_rows = source_format in ROW_FORMATS or not gives_trees(nlp)
    return format_by_name(path) or (OutputFormat.jsonl if as_rows else OutputFormat.conllu)


def encode(
    target_format: OutputFormat, nlp: Language | None, doc: Doc, fields: dict[str, Any]
) -> Any:
    """Return a Doc's part of the output, which holds no Doc and can travel between processes.

    Args:
        nlp: The pipeline, from which a page takes alternative trees and attention.
        fields: Those of the row that the Doc came from.
    """
    if target_format == OutputFormat.conllu:
        return _sentences(doc)
    if target_format == OutputFormat.jsonl:
        return json.dumps(as_row(doc, fields), ensure_ascii=False) + "\n"
    if target_format == OutputFormat.docbin:
        return DocBin(store_user_data=True, docs=[doc]).to_bytes()
    return draw_doc(doc, nlp) if target_format == OutputFormat.html else "".join(_as_table(doc))


def write_pieces(pieces: Iterable[Any], path: Path, target_format: OutputFormat) -> None:
    """Write the results of `encode` as one file, which appears whole or not at all."""
    with write_whole(path) as stream:
        if target_format == OutputFormat.docbin:
            whole = DocBin(store_user_data=True)
            for piece in pieces:
                whole.merge(DocBin(store_user_data=True).from_bytes(piece))
            stream.write(whole.to_bytes())
            return
        if target_format == OutputFormat.conllu:
            pieces = _numbered(chain.from_iterable(pieces))
        elif target_format == OutputFormat.html:
            pieces = fill("parses.html", sections=pieces)
        for text in pieces:
            # A field of a row may hold half a surrogate pair, which JSON writes just so.
            stream.write(text.encode(errors="backslashreplace"))


def as_conllu(doc: Doc) -> str:
    return "".join(_numbered(_sentences(doc)))


def _sentences(doc: Doc) -> list[tuple[bool, str]]:
    """Return whether each sentence's id is ours to choose, and its lines with the id 0."""
    # A form of the whole Doc is written above its first sentence.
    own = [span._.logical_form for span in forms.parsed_sentences(doc)] or [doc._.logical_form]
    return [
        (s.comments is None, format_sentence(s, 0, {"logical_form": form} if form else {}))
        for s, form in zip(WordView(doc).read(), chain(own, repeat(None)), strict=False)
    ]


def _numbered(sentences: Iterable[tuple[bool, str]]) -> Iterator[str]:
    for number, (needs_id, lines) in enumerate(sentences, 1):
        yield lines.replace("0", str(number), 1) if needs_id else lines


def as_row(doc: Doc, fields: dict[str, Any]) -> dict[str, Any]:
    """Return a row's `fields` with the Doc's annotation added, as JSON values."""
    row: dict[str, Any] = dict(fields) or {"text": doc.text}
    known = {
        "lang": doc._.ml_lang,
        "id": doc._.ml_id,
        "translations": doc._.ml_translations,
        "detected_lang": doc._.ml_detected_lang,
    }
    row.update({name: value for name, value in known.items() if value and name not in row})
    # A form that came with the row must never pass for the parser's.
    if doc._.logical_form is not None or doc._.ml_notation is not None:
        row["form"] = doc._.logical_form
    if doc._.logical_form_prob is not None:
        row["form_prob"] = doc._.logical_form_prob
    if spans := forms.parsed_sentences(doc):
        row["forms"] = [
            {"text": s.text, "form": s._.logical_form, "form_prob": s._.logical_form_prob}
            for s in spans
        ]
    if sentences := parsed_sentences(doc):
        row["sentences"] = [
            {"text": s.text, "words": [word_record(*pair) for pair in enumerate(s.words, 1)]}
            for s in sentences
        ]
    return row


def _as_table(doc: Doc) -> Iterator[str]:
    yield printable(doc.text) + "\n"
    for form in (holder._.logical_form for holder in [*forms.parsed_sentences(doc)] or (doc,)):
        if form is not None:
            yield f"  => {printable(form)}\n"
    for sentence in parsed_sentences(doc):
        rows = (
            (number, w.form, w.upos or "_", _head(w), w.deprel or "_")
            for number, w in enumerate(sentence.words, 1)
        )
        yield format_table(("id", "form", "upos", "head", "deprel"), rows)
    yield "\n"


def _head(word: Word) -> str:
    return "_" if word.head is None else f"{word.head}{'?' * is_doubtful(word)}"
