"""From an intent and its slots to a call, and the synonyms that come with them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...util.errors import MLParseError
from ..notations import get_notation
from ..notations.typed import call_tree
from ..tokens import LONGEST_NAME, Keys, keys_of, tidy

# Where it is in its file, and its fields as `make_row` takes them.
Placed = tuple[str, dict[str, Any]]


def identifier(name: object) -> str:
    """Make a name a Python identifier: `weather/find` becomes `weather_find`."""
    if not isinstance(name, str | int) or not str(name).strip():
        raise MLParseError(f"expected the name of an intent or a slot, but found {name!r:.80}.")
    letters = unicodedata.normalize("NFKC", str(name)).strip()  # As Python reads a name.
    text = "_".join("".join(c if f"_{c}".isidentifier() else " " for c in letters).split())
    return text if text.isidentifier() else f"_{text}"


def call_form(intent: object, slots: Iterable[tuple[object, Any]]) -> str:
    """Write an intent as a Python call. A slot that occurs several times has a list of values."""
    values = defaultdict(list)
    for name, value in slots:
        values[identifier(name)].append(tidy(value) if isinstance(value, str) else value)
    arguments = {name: own[0] if len(own) == 1 else own for name, own in values.items()}
    return get_notation("python").write(call_tree(identifier(intent), arguments))


def items_of(value: Any, key: str, kind: type = dict) -> list[Any]:
    """Return the list under an object's key, or raise an error unless its items are of a kind."""
    items = value.get(key) or [] if isinstance(value, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        what = "objects" if kind is dict else "strings"
        raise MLParseError(f'expected an object whose "{key}" is a list of {what}.')
    return items


class Synonyms:
    """The names that a file lists, as lexicon `rows`."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []
        self._values: dict[tuple[Keys, str | None], str] = {}

    def add(self, name: str, value: object, slot: str | None = None) -> None:
        """Note the value for which a name stands, in one slot or in any."""
        keys, slot = keys_of(name), slot and identifier(slot)
        is_usable = isinstance(value, str) and value.strip() and 0 < len(keys) <= LONGEST_NAME
        if is_usable and (keys, slot) not in self._values:
            self._values[keys, slot] = constant = tidy(str(value))
            self.rows.append({"name": tidy(name), "constant": constant, "lang": None, "type": slot})

    def value_of(self, name: str, slot: object) -> str:
        """Return the value for which a name stands, which by default is itself."""
        keys = keys_of(name)
        return self._values.get((keys, identifier(slot))) or self._values.get((keys, None), name)
