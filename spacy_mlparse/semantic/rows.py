"""Questions and their forms in JSON Lines, a JSON array, or a table."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.codes import normalize_lang
from ..core.errors import MLParseError, error_at, located
from ..core.files import describe, extension, parse_json_lines, read_lines
from .view import check_translations

COLUMNS = ("text", "form", "lang", "id")
_OTHER_NAMES = {
    "question": "text",
    "utterance": "text",
    "sentence": "text",
    "logical form": "form",
    "logical_form": "form",
    "language": "lang",
}


@dataclass(frozen=True)
class Row:
    place: str  # The file and line, for errors.
    text: str
    form: str | None
    lang: str | None
    id: str | None
    translations: dict[str, str]


def column_name(name: str) -> str:
    name = name.strip().lower()
    return _OTHER_NAMES.get(name, name)


def make_row(place: str, record: object) -> Row:
    with located(place):
        if not isinstance(record, dict):
            raise MLParseError('expected an object such as {"text": "...", "form": "..."}.')
        fields = {column_name(name): value for name, value in record.items()}
        text, form, lang, row_id = (fields.get(name) for name in COLUMNS)
        if not isinstance(text, str) or not isinstance(form, str | None):
            raise MLParseError('"text" must be there and be a string, as must any "form".')
        return Row(
            place,
            text,
            (form or "").strip() or None,
            normalize_lang(lang) if lang else None,
            None if row_id in (None, "") else str(row_id),
            check_translations(fields.get("translations")),
        )


def read_rows(path: Path) -> Iterator[Row]:
    name = describe(path)
    lines = list(read_lines(path))
    opening = "".join("".join(line for _, line in lines[:100]).split())
    if opening.startswith(("[{", "[]")):
        try:
            records = json.loads("\n".join(line for _, line in lines))
        except json.JSONDecodeError as error:
            raise error_at(name, error.lineno, f"this is not JSON ({error.msg}).") from None
        for number, record in enumerate(records, 1):
            yield make_row(f"{name}, item {number}", record)
    else:
        is_json = opening.startswith("{") or extension(path) in (".jsonl", ".json")
        reader = parse_json_lines if is_json else _parse_table
        for number, record in reader(name, lines):
            yield make_row(f"{name}, line {number}", record)


def _parse_table(name: str, lines: list[tuple[int, str]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """With no header, the columns are text, form, lang and id, as far as there are any."""
    texts = [line + "\n" for _, line in lines]
    filled = [line for line in texts if line.strip()]
    # Forms are full of commas, so the rarer separators get the first chance.
    separator = next(
        (s for s in "\t;" if sum(s in line for line in filled) * 2 >= len(filled)), ","
    )
    reader = csv.reader(texts, delimiter=separator, strict=True, skipinitialspace=True)
    rows, number = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((number, [cell.strip() for cell in cells]))
            number = reader.line_num + 1
    except csv.Error as error:
        advice = 'Put a cell that holds quotes within "...", and double those inside.'
        raise error_at(name, number, f"cannot split this row ({error}). {advice}") from None

    header = list(COLUMNS)
    for index, (_, cells) in enumerate(rows):
        if {"text", "form"} <= set(map(column_name, cells)):
            header, rows = cells, rows[index + 1 :]  # Whatever stands above it is a title.
            break
    else:
        _refuse_partial_header(name, rows[:1])
    for number, cells in rows:
        if len(cells) < 2:
            advice = "Separate a question from its form with a tab, a comma or a semicolon."
            raise error_at(name, number, f"this row has one column. {advice}")
        if any(cells[len(header) :]):
            advice = f"Quote a cell that holds {separator!r}, or name every column in a header."
            raise error_at(name, number, f"this row has {len(cells)} columns. {advice}")
        yield number, dict(zip(header, cells, strict=False))


def _refuse_partial_header(name: str, rows: list[tuple[int, list[str]]]) -> None:
    for number, cells in rows:
        named = set(map(column_name, cells)) & set(COLUMNS)
        if len(named) > 1:
            missing = " or ".join(f'"{column}"' for column in COLUMNS[:2] if column not in named)
            raise error_at(name, number, f"this header names no {missing} column.")
