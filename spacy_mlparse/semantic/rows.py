"""Questions and their forms in JSON Lines, a JSON array, or a table."""

import json
from dataclasses import dataclass
from typing import Any

from ..formats.columns import Columns
from ..forms.notations.json import ARGUMENT_KEYS, load_json
from ..util.codes import normalize_lang
from ..util.errors import MLParseError
from ..util.files import SURROGATE
from .view import NO_FORM, check_translations

_OTHER_NAMES = {
    "question": "text",
    "utterance": "text",
    "sentence": "text",
    "utt": "text",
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
    now: str | None = None
    tools: list[Any] | None = None
    pending: str | None = None


def make_row(record: object) -> Row:
    """Check a record of a file, whose fields may go by any name that COLUMNS knows.

    Its form may be a function that makes it, where that has to wait until all files are read.
    """
    if not isinstance(record, dict):
        raise MLParseError('expected an object such as {"text": "...", "form": "..."}.')
    fields = COLUMNS.with_our_names(record)
    text, form, lang, row_id = (fields.get(name) for name in COLUMNS.names)
    form = form() if callable(form) else form
    form = NO_FORM if form is None and "form" in fields else form
    if isinstance(form, dict | list):
        form = json.dumps(_unwrapped(form), ensure_ascii=False)
    if not isinstance(text, str) or not isinstance(form, str | None):
        raise MLParseError(
            '"text" must be there and be a string, and any "form" a string or an object.'
        )
    translations = fields.get("translations") or None
    if isinstance(translations, str) and translations.startswith("{"):  # A table's cell.
        translations = load_json(translations)
    translations = check_translations(translations)
    if any(
        map(
            SURROGATE.search,
            (text, form or "", str(row_id), str(fields.get("now")), *translations.values()),
        )
    ):
        raise MLParseError("this holds half of a surrogate pair, which is no character. Remove it.")
    return Row(
        text,
        (form or "").strip() or None,
        normalize_lang(lang) if lang else None,
        None if row_id in (None, "") else str(row_id),
        translations,
        str(fields.get("now") or "").strip() or None,
        tools if isinstance(tools := fields.get("tools"), list) else None,
        pending if isinstance(pending := fields.get("pending"), str) else None,
    )


def _unwrapped(form: Any) -> Any:
    """Take calls out of the `{"type": "function", "function": ...}` in which an API gave them."""
    if isinstance(form, list):
        return list(map(_unwrapped, form))
    is_wrapped = isinstance(form, dict) and isinstance(form.get("function"), dict)
    return tool_call(form) if is_wrapped else form


def tool_call(call: Any) -> dict[str, Any]:
    """Return a tool call from a chat log as `{"name": ..., "arguments": {...}}`."""
    call = load_json(call) if isinstance(call, str) else call
    if isinstance(call, dict) and isinstance(call.get("function"), dict):
        call = call["function"]
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise MLParseError('expected a tool call such as {"name": "f", "arguments": {...}}.')
    arguments: Any = next((call[key] for key in ARGUMENT_KEYS if call.get(key)), {})
    arguments = load_json(arguments) if isinstance(arguments, str) else arguments
    return {"name": call["name"], "arguments": arguments}
