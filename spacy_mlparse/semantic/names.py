"""A user's lexicon: names, and the constants that they stand for."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..core.codes import normalize_lang
from ..core.errors import MLParseError, located
from .pointer.domain import LONGEST_NAME
from .pointer.pieces import keys_of
from .tables import Columns, read_records

Names = str | Path | Mapping[str, Any] | Iterable[Any]

_OTHER_NAMES = {
    "text": "name",
    "surface": "name",
    "phrase": "name",
    "value": "constant",
    "symbol": "constant",
    "language": "lang",
}
COLUMNS = Columns(("name", "constant", "lang", "type"), _OTHER_NAMES, "a name from its constant")


def read_names(names: Names) -> list[dict[str, Any]]:
    """Rows from a file, a dict of names to constants, or dicts or tuples of the columns."""
    if isinstance(names, str | Path):
        records = list(read_records(Path(names), COLUMNS))
        if not records:
            raise MLParseError(f"{names} has no names.")
    else:
        rows = names.items() if isinstance(names, Mapping) else names
        records = [(f"Name {number}", row) for number, row in enumerate(rows, 1)]
    return [_make_row(place, record) for place, record in records]


def warn_of_unknown_types(rows: Iterable[Mapping[str, Any]], known: Collection[str]) -> None:
    """No error, since the parser may yet grow to have them."""
    if unknown := {row["type"].lower() for row in rows if row["type"]}.difference(known):
        warnings.warn(
            f"The lexicon's types {sorted(unknown)} are ignored. A type is a function that "
            f"takes names in the training forms: one of {sorted(known)}.",
            stacklevel=3,
        )


def _make_row(place: str, record: object) -> dict[str, Any]:
    with located(place):
        if isinstance(record, tuple | list):
            record = dict(zip(COLUMNS.names, record, strict=False))
        if not isinstance(record, Mapping):
            raise MLParseError('expected a row such as {"name": "NYC", "constant": "new york"}.')
        fields = {COLUMNS.name_of(header): value for header, value in record.items()}
        cells = (fields.get(column) for column in COLUMNS.names)
        name, constant, lang, kind = ("" if c is None else " ".join(str(c).split()) for c in cells)
        if not keys_of(name) or not constant:
            raise MLParseError("each row needs a name, with a letter or digit, and a constant.")
        if len(keys_of(name)) > LONGEST_NAME:
            raise MLParseError(f"a name may have at most {LONGEST_NAME} words.")
        code = normalize_lang(lang) if lang else None
        return {"name": name, "constant": constant, "lang": code, "type": kind or None}
