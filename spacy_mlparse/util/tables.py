"""Records in JSON Lines, a JSON array, or a table as a spreadsheet saves it."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice
from typing import Any, NamedTuple

from .errors import MLParseError, Report, error_at, refuse
from .files import UNREADABLE, describe, extension, read_lines
from .sources import Source

Lines = Iterable[tuple[int, str]]
Cells = list[str]

SEPARATORS = "\t;,"
MOST_TITLE_ROWS = 30
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


class Columns(NamedTuple):
    """The columns that a kind of table has."""

    names: tuple[str, ...]  # In the order of a table with no header.
    other_names: Mapping[str, str]  # Synonyms in headers, and our names for them.
    pair: str  # The first two, as errors name them.
    needed: int = 2  # How many of the first columns are required.

    def name_of(self, header: str) -> str:
        """Return our name for a header cell."""
        header = " ".join(header.lower().split())
        return self.other_names.get(header, header)

    def is_header(self, cells: Iterable[str]) -> bool:
        """Return whether a row names all the required columns."""
        return set(self.names[: self.needed]) <= set(map(self.name_of, cells))


def read_records(
    source: Source, columns: Columns, report: Report = refuse
) -> Iterator[tuple[str, Any]]:
    """Read a file with `parse_records`."""
    return parse_records(source, read_lines(source.path, source.encoding), columns, report)


def parse_records(
    source: Source, lines: Lines, columns: Columns, report: Report, *, is_json: bool = False
) -> Iterator[tuple[str, Any]]:
    """Parse JSON Lines, a JSON array, or a table separated by tabs, semicolons or commas.

    JSON Lines are streamed, and the other layouts are read whole.

    Args:
        source: The file, for its name and extension.
        lines: Its numbered lines.
        columns: The columns to look for in a table.
        report: Takes the error of each bad row.
        is_json: Whether the lines are known to be JSON.

    Yields:
        Each record's place, as "FILE, line N", and the record.
    """
    name = describe(source.path)
    readable = (line for line in lines if line[1] != UNREADABLE)
    lines = dropwhile(lambda line: not line[1].strip(), readable)
    if (first := next(lines, None)) is None:
        return
    opening, lines = first[1].strip(), chain([first], lines)
    if re.match(r"\[\s*([{\]]|$)", opening):
        yield from _parse_array(name, list(lines))
        return
    if is_json or opening.startswith("{") or extension(source.path) in (".jsonl", ".json"):
        found = _parse_json_lines(name, lines, report)
    else:
        found = _parse_table(name, list(lines), columns, report)
    for number, record in found:
        yield f"{name}, line {number}", record


def _parse_json_lines(name: str, lines: Lines, report: Report) -> Iterator[tuple[int, Any]]:
    for number, line in (line for line in lines if line[1].strip()):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            advice = "Write one object on each line, or one array of them."
            report(error_at(name, number, f"this is not JSON ({reason}). {advice}"))
        else:
            yield number, record


def _parse_array(name: str, lines: Sequence[tuple[int, str]]) -> Iterator[tuple[str, Any]]:
    text, number = "\n".join(line for _, line in lines), lines[0][0]
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        number += getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", error)
        raise error_at(name, number, f"this is not JSON ({reason}). Mend the array.") from None
    start, end = 0, text.index("[") + 1
    for item, record in enumerate(records, 1):
        gap = _BETWEEN_ITEMS.match(text, end)
        assert gap is not None
        number += text.count("\n", start, gap.end())
        start, end = gap.end(), json.JSONDecoder().raw_decode(text, gap.end())[1]
        yield f"{name}, line {number}, item {item}", record


def _choose_separator(lines: Sequence[tuple[int, str]], columns: Columns) -> str:
    filled = [line for _, line in lines if line.strip()]
    for line in filled[:MOST_TITLE_ROWS]:
        for separator in (separator for separator in SEPARATORS if separator in line):
            if columns.is_header(cell.strip(' "') for cell in line.split(separator)):
                return separator
    # Cells often hold commas, so the rarer separators are tried first.
    for separator in SEPARATORS[:2]:
        if sum(separator in line for line in filled) * 2 >= len(filled):
            return separator
    # Where the first comma is within brackets, spaces must have taken the place of tabs.
    in_brackets = sum(bool(re.match(r'[^,"]*\([^,)]*(\([^,]*)?,', line)) for line in filled)
    return "\t" if in_brackets * 4 > len(filled) else ","


def _split_rows(
    name: str, lines: Sequence[tuple[int, str]], separator: str, report: Report
) -> Iterator[tuple[int, Cells]]:
    """Yield the line number and cells of each non-empty row. A quoted cell may span lines."""
    start = 0
    while start < len(lines):
        number, line = lines[start]
        following = (lines[index][1] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(following, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
            start += reader.line_num
        except csv.Error as error:
            start += 1
            # With tabs, people type quotes as they are. A stray space may follow the last one.
            cells = _split_loosely(line, separator)
            if not cells:
                advice = 'Put a cell that holds quotes within "...", and double those inside.'
                report(error_at(name, number, f"cannot split this row ({error}). {advice}"))
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells


def _split_loosely(line: str, separator: str) -> Cells:
    tidy = re.sub(rf'" +(?={separator}|$)', '"', line)
    try:
        return next(csv.reader([tidy], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return line.split(separator) if separator == "\t" else []


def _parse_table(
    name: str, lines: Sequence[tuple[int, str]], columns: Columns, report: Report
) -> Iterator[tuple[int, dict[str, Any]]]:
    separator, failures = _choose_separator(lines, columns), list[MLParseError]()
    rows = _split_rows(name, lines, separator, failures.append)
    opening, header, given = list(islice(rows, MOST_TITLE_ROWS)), list(columns.names), None
    for index, (number, cells) in enumerate(opening):
        if columns.is_header(cells):
            header, given = _name_columns(name, number, cells, columns), cells
            opening = opening[index + 1 :]  # Whatever stands above it is a title.
            break
    else:
        _refuse_partial_header(name, opening[:1], columns)
    for number, cells in chain(opening, rows):
        if len(cells) < columns.needed:
            advice = f"Separate {columns.pair} with a tab, a comma or a semicolon, not with spaces."
            report(error_at(name, number, f"this row has one column. {advice}"))
        elif any(cells[len(header) :]):
            advice = f"Quote a cell that holds {separator!r}, or name every column in a header."
            report(error_at(name, number, f"this row has {len(cells)} columns. {advice}"))
        elif cells != given:  # Files that were joined repeat the header.
            yield number, {key: cell for key, cell in zip(header, cells, strict=False) if key}
    for failure in failures:
        report(failure)


def _name_columns(name: str, number: int, cells: Cells, columns: Columns) -> Cells:
    """Return a header with our names for the columns that we read. The others keep theirs."""
    header = list(cells)
    for column in columns.names:
        fitting = [index for index, cell in enumerate(cells) if columns.name_of(cell) == column]
        if len(fitting) > 1:
            both = " and ".join(repr(cells[index]) for index in fitting)
            fitting = [index for index in fitting if cells[index].lower() == column]
            if len(fitting) != 1:
                raise error_at(name, number, f'{both} could each be the "{column}". Rename one.')
        for index in fitting:
            header[index] = column
    return header


def _refuse_partial_header(name: str, rows: list[tuple[int, Cells]], columns: Columns) -> None:
    for number, cells in rows:
        named = set(map(columns.name_of, cells)) & set(columns.names)
        if len(named) > 1 or (named and columns.needed == 2):
            wanted = columns.names[: columns.needed]
            missing = " or ".join(f'"{column}"' for column in wanted if column not in named)
            raise error_at(name, number, f"this header names no {missing} column. Rename one so.")
