"""Telling the kinds of files with examples apart, and reading any of them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ...util.errors import MLParseError, Report, located
from ...util.files import describe, extension
from ...util.sources import Source
from ...util.tables import read_records
from ..rows import COLUMNS
from . import bio, chats, massive, rasa, snips
from .documents import YAML_EXTENSIONS, load_document
from .intents import Placed, Synonyms, items_of


class Reading(NamedTuple):
    """How to read files of examples."""

    text_column: str | None = None  # A header, or a number from 1.
    form_column: str | None = None
    partition: str | None = None  # Of a file that has several, as MASSIVE's do. None for all.


def read_examples(
    source: Source, reading: Reading, synonyms: Synonyms, report: Report
) -> list[Placed] | None:
    """Read a file of any kind that docs/semantic.md lists.

    Args:
        source: The file.
        reading: The user's options.
        synonyms: Takes the names that the file lists.
        report: Takes the error of each bad example.

    Returns:
        The examples. None for a file that a Rasa project keeps beside them.
    """
    if extension(source.path) in YAML_EXTENSIONS:
        return rasa.read_yaml(source, synonyms, report)
    if source.path.name == bio.WORDS_FILE:
        return list(bio.read_parallel(source, report))
    lines = bio.opening_lines(source)
    is_chosen = reading.text_column or reading.form_column
    if _is_one_object(lines):
        records: Iterable[tuple[str, Any]] = [(describe(source.path), load_document(source))]
    elif not is_chosen and (layout := bio.find_tag_column(lines)):
        return list(bio.read_columns(source, layout, report))
    elif not is_chosen and bio.is_inline(lines):
        return list(bio.read_inline(source, report))
    else:
        columns = COLUMNS.choose(text=reading.text_column, form=reading.form_column)
        if bio.has_tag_runs(lines):
            names = {**dict.fromkeys(bio.TAG_KEYS, "form"), "tokens": "text", "words": "text"}
            columns = columns._replace(other_names={**columns.other_names, **names})
        elif not is_chosen and any(massive.MARKED in line.lower() for _, line in lines[:30]):
            columns = columns.choose(form=massive.MARKED)
        records = read_records(source, columns, report)
    found = list(_convert(records, synonyms, report))
    wanted = [own for own in found if _field(own[1], "partition") == reading.partition]
    return wanted if reading.partition and wanted else found


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def _is_one_object(lines: bio.Lines) -> bool:
    """Return whether a file is a JSON object over several lines, and not JSON Lines."""
    if len(lines) < 2 or not lines[0][1].lstrip().startswith("{"):
        return False
    with suppress(ValueError, RecursionError):
        json.loads(lines[0][1])
        return False
    return bool(re.search(r"[{\[,]\s*$", lines[0][1])) and not lines[0][1].rstrip().endswith("},")


def _convert(
    records: Iterable[tuple[str, Any]], synonyms: Synonyms, report: Report
) -> Iterator[Placed]:
    """Yield the examples in each record. One that has a form stays as it is."""
    messages = []
    for place, record in records:
        with located(place, report):
            if not isinstance(record, dict):
                yield place, record
                continue
            fields = {**{COLUMNS.name_of(name): value for name, value in record.items()}, **record}
            if chats.is_message(fields):
                messages.append((place, record))
            elif fields.get(massive.MARKED) is not None:
                yield place, massive.read(fields)
            elif tagged := bio.read_row(fields):
                yield place, tagged
            elif "form" in fields:
                yield place, {**record, "partition": None}
            else:
                yield from _read_foreign(place, record, synonyms, report)
    yield from chats.read(messages, report)


def _read_foreign(
    place: str, record: dict[str, Any], synonyms: Synonyms, report: Report
) -> Iterator[Placed]:
    """Yield the examples of a record that has no form."""
    if key := next((key for key in chats.MESSAGE_KEYS if key in record), None):
        messages = enumerate(items_of(record, key), 1)
        yield from chats.read([(f"{place}, message {n}", own) for n, own in messages], report)
    elif rasa.JSON_KEY in record:
        yield from rasa.read_json(place, record[rasa.JSON_KEY], synonyms, report)
    elif snips.utterances_by_intent(record) is not None:
        yield from snips.read(place, record, synonyms, report)
    elif "intent" in record and isinstance(record.get("entities"), list):
        yield place, rasa.read_example(record, synonyms)
    else:
        raise MLParseError(
            "each example needs both a question and a form, but this has only "
            f"{', '.join(map(repr, record))[:200]}. Fill it in, or name the fields with "
            "--text-column and --form-column."
        )
