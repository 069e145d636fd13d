"""Questions and their forms in JSON Lines, a JSON array, or a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.codes import normalize_lang
from ..core.errors import MLParseError, located
from .tables import Columns, read_records
from .view import check_translations

_OTHER_NAMES = {
    "question": "text",
    "utterance": "text",
    "sentence": "text",
    "logical form": "form",
    "logical_form": "form",
    "language": "lang",
}
COLUMNS = Columns(("text", "form", "lang", "id"), _OTHER_NAMES, "a question from its form")


@dataclass(frozen=True)
class Row:
    place: str  # The file and line, for errors.
    text: str
    form: str | None
    lang: str | None
    id: str | None
    translations: dict[str, str]


def make_row(place: str, record: object) -> Row:
    with located(place):
        if not isinstance(record, dict):
            raise MLParseError('expected an object such as {"text": "...", "form": "..."}.')
        fields = {COLUMNS.name_of(name): value for name, value in record.items()}
        text, form, lang, row_id = (fields.get(name) for name in COLUMNS.names)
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
    return (make_row(place, record) for place, record in read_records(path, COLUMNS))
