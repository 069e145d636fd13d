"""A Doc as a JSON object, or as rows of a CSV or TSV file."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import Any

from spacy.tokens import Doc

from ..formats.cells import format_row
from ..pipeline.extensions import text_of
from ..pipeline.multiwords import word_record
from ..semantic import view as forms
from ..ud.conllu import PROBABILITY_DIGITS
from ..ud.sentence import Word
from .sentences import DocSentence, SentenceIds, doc_sentences

Row = dict[str, Any]

WORD_COLUMNS = (
    *("source", "doc_id", "sent_id", "lang", "id", "form", "lemma", "upos", "xpos", "feats"),
    *("head", "deprel", "head_prob", "label_prob"),
)


def as_row(doc: Doc, fields: Row, *, probs: bool = False) -> Row:
    """Return a row's fields with the Doc's annotation added, as JSON values.

    Args:
        doc: The parsed Doc.
        fields: The row that it came from. A field that has the name of a result is kept under the
            prefix `input_`, so that it is neither lost nor taken for the parser's.
        probs: Give each word its `head_prob` and `label_prob`.
    """
    row, extensions = dict(fields) or {"text": text_of(doc)}, doc._
    known = {
        "lang": extensions.ml_lang,
        "id": extensions.ml_id,
        "translations": extensions.ml_translations,
        "now": extensions.ml_now,
        "source": extensions.ml_source,
    }
    row.update({name: value for name, value in known.items() if value and name not in row})
    for name, value in _results(doc, probs).items():
        if name in fields:
            row = {input_name(key, row) if key == name else key: row[key] for key in row}
        row[name] = value
    return row


def input_name(name: str, taken: Iterable[str]) -> str:
    """Return `name` with the prefix `input_`, repeated until it is none of `taken`."""
    return input_name(f"input_{name}", taken) if name in taken else name


def _results(doc: Doc, probs: bool) -> Row:
    """Return what the pipeline found, with no key for a kind of result that it does not give."""
    results: Row = {}
    extensions = doc._
    if extensions.ml_detected_lang:
        results["detected_lang"] = extensions.ml_detected_lang
    if extensions.ml_lang_prob is not None:
        results["lang_prob"] = round(extensions.ml_lang_prob, PROBABILITY_DIGITS)
    if extensions.logical_form is not None or extensions.ml_notation is not None:
        results["form"] = extensions.logical_form
    if extensions.logical_form_prob is not None:
        results["form_prob"] = extensions.logical_form_prob
    if extensions.ml_refusal:
        results["refusal"] = extensions.ml_refusal
    if missing := extensions.ml_missing:
        results["missing"] = missing
    if values := doc.spans.get(forms.VALUES):
        results["values"] = [
            {"argument": s.label_, "start": s.start_char, "end": s.end_char, "text": s.text}
            for s in values
        ]
    if spans := forms.parsed_sentences(doc):
        results["forms"] = [
            {"text": s.text, "form": s._.logical_form, "form_prob": s._.logical_form_prob}
            for s in spans
        ]
    if doc.has_annotation("DEP") and (sentences := doc_sentences(doc, probs=probs)):
        results["sentences"] = [_sentence_object(found, probs) for found in sentences]
    return results


def _sentence_object(found: DocSentence, probs: bool) -> Row:
    """Return a sentence as JSON values."""
    sentence = found.sentence
    known = {"sent_id": sentence.comment("sent_id"), "lang": found.lang}
    words = _word_objects(sentence.words, probs)
    return {**{k: v for k, v in known.items() if v}, "text": sentence.text, "words": words}


def _word_objects(words: list[Word], probs: bool) -> list[Row]:
    """Return a sentence's words as JSON values."""
    records = list(map(word_record, count(1), words))
    for record, word in zip(records, words, strict=True) if probs else ():
        record["head_prob"] = word.head_prob and round(word.head_prob, PROBABILITY_DIGITS)
        record["label_prob"] = word.label_prob and round(word.label_prob, PROBABILITY_DIGITS)
    return records


def word_rows(doc: Doc) -> list[list[Row]]:
    """Return for each sentence a row for each word. `word_table` fills in a missing `sent_id`."""
    found = []
    for sentence, lang, form, _ in doc_sentences(doc, probs=True):
        shared = {"source": doc._.ml_source, "doc_id": doc._.ml_document, "lang": lang}
        shared["sent_id"] = sentence.comment("sent_id")
        rows = [shared | record for record in _word_objects(sentence.words, True)]
        rows[0]["logical_form"] = form
        found.append(rows)
    return found


def word_table(sentences: Iterable[list[Row]], separator: str, *, has_forms: bool) -> Iterator[str]:
    """Yield the lines of a table of the `word_rows` of sentences.

    Args:
        sentences: The rows of each sentence.
        separator: The character between cells.
        has_forms: Add a column with each logical form, beside its sentence's first word.
    """
    ids, header = SentenceIds(), WORD_COLUMNS + ("logical_form",) * has_forms
    yield _format_rows([header], separator)
    for rows in sentences:
        sent_id = {"sent_id": rows[0]["sent_id"] or ids.next(rows[0]["doc_id"])}
        yield _format_rows((map((row | sent_id).get, header) for row in rows), separator)


def text_table(rows: Iterable[Row], separator: str) -> Iterator[str]:
    """Yield the lines of a table with a column for every key of any row.

    The header must come first, so the rows wait in a temporary file.
    """
    header: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for row in rows:
            header.update(dict.fromkeys(row))
            print(json.dumps(row), file=waiting)
        waiting.seek(0)
        cells = (map(json.loads(line).get, header) for line in waiting)
        for values in chain([header] if header else [], cells):
            yield _format_rows([values], separator)


def _format_rows(rows: Iterable[Iterable[object]], separator: str) -> str:
    """Format rows of JSON values, quoted as spreadsheets expect."""
    cells = ([v if isinstance(v, str) else _cell(v) for v in row] for row in rows)
    return "".join(format_row(row, separator) for row in cells)


def _cell(value: object) -> str:
    """Return a list or a dict as JSON, and None as an empty cell."""
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
