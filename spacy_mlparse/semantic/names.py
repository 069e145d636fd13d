"""A user's lexicon: names, and the constants that they stand for."""

import unicodedata
import warnings
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..formats.columns import Columns
from ..formats.sources import Source
from ..formats.tables import read_records
from ..forms.tokens import LONGEST_NAME, keys_of
from ..util.codes import normalize_lang
from ..util.errors import MLParseError, all_at_once, located
from ..util.files import UTF8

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


def read_names(names: Names, encoding: str = UTF8) -> list[dict[str, Any]]:
    """Read and check the rows of a lexicon. One error lists every bad row.

    Args:
        names: A table's path, a dict of names to constants, or rows as dicts or tuples.

    Returns:
        A dict with `name`, `constant`, `lang` and `type` for each row.
    """
    rows = []
    with all_at_once() as report:
        if isinstance(names, str | Path):
            records: Iterable[Any] = read_records(
                Source(Path(names), None, encoding), COLUMNS, report
            )
        else:
            given = names.items() if isinstance(names, Mapping) else names
            records = ((f"Name {number}", row) for number, row in enumerate(given, 1))
        for place, record in records:
            with located(place, report):
                rows.append(_make_row(record))
    if not rows and isinstance(names, str | Path):
        raise MLParseError(f"{names} has no names.")
    return rows


def read_values(argument: str, values: Iterable[str] | Mapping[str, str]) -> list[dict[str, Any]]:
    """Return the lexicon rows of an argument's live values, or of a dict of their names to them."""
    if isinstance(values, str):
        raise MLParseError(f"The values of {argument!r} must be a list, but got {values!r}.")
    pairs = values.items() if isinstance(values, Mapping) else ((v, v) for v in values)
    return read_names([(name, value, None, argument) for name, value in pairs])


def warn_of_unknown_types(rows: Iterable[Mapping[str, Any]], known: Collection[str]) -> None:
    """Warn of types that are not `known`. It is no error, as the parser may grow to have them."""
    if unknown := {row["type"].lower() for row in rows if row["type"]}.difference(known):
        warnings.warn(
            f"The lexicon's types {sorted(unknown)} are ignored. A type is a function that "
            f"takes names in the training forms: one of {sorted(known)}.",
            stacklevel=4,
        )


def _make_row(record: object) -> dict[str, Any]:
    if isinstance(record, tuple | list):
        record = dict(zip(COLUMNS.names, record, strict=False))
    if not isinstance(record, Mapping):
        raise MLParseError('expected a row such as {"name": "NYC", "constant": "new york"}.')
    fields = COLUMNS.with_our_names(record)
    cells = (fields.get(column) for column in COLUMNS.names)
    name, constant, lang, kind = ("" if c is None else " ".join(str(c).split()) for c in cells)
    if not keys_of(name) or not constant:
        raise MLParseError("each row needs a name, with a letter or digit, and a constant.")
    if len(keys_of(name)) > LONGEST_NAME:
        raise MLParseError(f"a name may have at most {LONGEST_NAME} words.")
    code = normalize_lang(lang) if lang else None
    constant = unicodedata.normalize("NFC", constant)
    return {"name": name, "constant": constant, "lang": code, "type": kind or None}
