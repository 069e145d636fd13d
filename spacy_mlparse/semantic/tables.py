"""Records in JSON Lines, a JSON array, or a table as a spreadsheet saves it."""

import csv
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import error_at
from ..core.files import describe, extension, parse_json_lines, read_lines


class Columns(NamedTuple):
    """`names` are in the order of a table with no header. The first two must be there."""

    names: tuple[str, ...]
    other_names: Mapping[str, str]
    pair: str  # The first two, as errors name them.

    def name_of(self, header: str) -> str:
        header = header.strip().lower()
        return self.other_names.get(header, header)


def read_records(path: Path, columns: Columns) -> Iterator[tuple[str, Any]]:
    """Each record, and its file and line."""
    name = describe(path)
    lines = list(read_lines(path))
    opening = "".join("".join(line for _, line in lines[:100]).split())
    if opening.startswith(("[{", "[]")):
        try:
            records = json.loads("\n".join(line for _, line in lines))
        except json.JSONDecodeError as error:
            raise error_at(name, error.lineno, f"this is not JSON ({error.msg}).") from None
        for number, record in enumerate(records, 1):
            yield f"{name}, item {number}", record
    else:
        is_json = opening.startswith("{") or extension(path) in (".jsonl", ".json")
        found = parse_json_lines(name, lines) if is_json else _parse_table(name, lines, columns)
        for number, record in found:
            yield f"{name}, line {number}", record


def _parse_table(
    name: str, lines: list[tuple[int, str]], columns: Columns
) -> Iterator[tuple[int, dict[str, Any]]]:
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

    header = list(columns.names)
    for index, (_, cells) in enumerate(rows):
        if set(columns.names[:2]) <= set(map(columns.name_of, cells)):
            header, rows = cells, rows[index + 1 :]  # Whatever stands above it is a title.
            break
    else:
        _refuse_partial_header(name, rows[:1], columns)
    for number, cells in rows:
        if len(cells) < 2:
            advice = f"Separate {columns.pair} with a tab, a comma or a semicolon."
            raise error_at(name, number, f"this row has one column. {advice}")
        if any(cells[len(header) :]):
            advice = f"Quote a cell that holds {separator!r}, or name every column in a header."
            raise error_at(name, number, f"this row has {len(cells)} columns. {advice}")
        yield number, dict(zip(header, cells, strict=False))


def _refuse_partial_header(name: str, rows: list[tuple[int, list[str]]], columns: Columns) -> None:
    for number, cells in rows:
        named = set(map(columns.name_of, cells)) & set(columns.names)
        if len(named) > 1:
            missing = " or ".join(
                f'"{column}"' for column in columns.names[:2] if column not in named
            )
            raise error_at(name, number, f"this header names no {missing} column.")
