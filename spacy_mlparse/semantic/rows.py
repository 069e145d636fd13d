"""Questions and their forms in JSON Lines, a JSON array, or a table."""

from dataclasses import dataclass

from ..util.codes import normalize_lang
from ..util.errors import MLParseError
from ..util.files import SURROGATE
from ..util.tables import Columns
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
    """One question of a file, with its optional fields."""

    text: str
    form: str | None
    lang: str | None
    id: str | None
    translations: dict[str, str]


def make_row(record: object) -> Row:
    """Check a record of a file, whose fields may go by any name that COLUMNS knows."""
    if not isinstance(record, dict):
        raise MLParseError('expected an object such as {"text": "...", "form": "..."}.')
    fields = {**{COLUMNS.name_of(name): value for name, value in record.items()}, **record}
    text, form, lang, row_id = (fields.get(name) for name in COLUMNS.names)
    if not isinstance(text, str) or not isinstance(form, str | None):
        raise MLParseError('"text" must be there and be a string, as must any "form".')
    translations = check_translations(fields.get("translations") or None)
    if any(map(SURROGATE.search, (text, form or "", str(row_id), *translations.values()))):
        raise MLParseError("this holds half of a surrogate pair, which is no character. Remove it.")
    return Row(
        text,
        (form or "").strip() or None,
        normalize_lang(lang) if lang else None,
        None if row_id in (None, "") else str(row_id),
        translations,
    )
