"""The tools that are on offer to a Doc: the parser's, some of them, or the Doc's own."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...forms.schema.checking import Tool
from ...forms.schema.reading import read_tools
from ...util.errors import MLParseError, located
from ...util.memo import Memo
from .catalogue import Catalogue

MOST_TOOLS, MOST_CHARACTERS, MOST_ARGUMENTS = 256, 300_000, 64
CATALOGUES_KEPT = 32
OWN_TOOLS_ONLY = (
    "This parser knows only the functions that it was trained on. For others, use a new "
    "ml_semparser, or one that was trained with the preset sem-tools."
)


def check_size(tools: Sequence[Any]) -> str:
    """Refuse too many tools or too long ones, and return them as text."""
    if len(tools) > MOST_TOOLS:
        raise MLParseError(f"There are {len(tools):,} tools, but the limit is {MOST_TOOLS}.")
    try:
        text = json.dumps(tools, default=repr)
    except (TypeError, ValueError, RecursionError) as error:
        raise MLParseError(f"The tools are not JSON: {error}.") from None
    if len(text) > MOST_CHARACTERS:
        raise MLParseError(
            f"The tools have {len(text):,} characters, but the limit is {MOST_CHARACTERS:,}."
        )
    return text


def listed(tools: object) -> list[Any]:
    """Check a value of `ml_tools`. It may come from a request, so it is never a file's name."""
    if isinstance(tools, str | Path | Mapping) or not isinstance(tools, Sequence):
        raise MLParseError("`ml_tools` must be a list of definitions, functions or tools' names.")
    return list(tools)


def check_names(names: Sequence[str], known: Mapping[str, Any]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise MLParseError(f"The parser has no tool {unknown[0][:80]!r}.")


def tools_of(inventory: Mapping[str, Any]) -> list[Tool]:
    """Return the tools that a parser offers to a Doc that has none of its own."""
    return inventory.get("offered") or inventory.get("schema", [])


class Offers:
    """Makes the catalogues of an inventory, and keeps the latest."""

    def __init__(self, inventory: Mapping[str, Any], _: object = None) -> None:
        self.inventory, self._tools = inventory, {t["name"]: t for t in tools_of(inventory)}
        # The value holds the tools too, so that no other function can come to have one's `repr`.
        self._known = Memo[str, tuple[Catalogue, Any]](CATALOGUES_KEPT)
        self._default: Catalogue | None = None

    def __call__(self, tools: object = None) -> Catalogue:
        """Return the catalogue for a value of `ml_tools`."""
        if tools is not None:
            given = listed(tools)
            with located("`ml_tools`"):
                return self._known.get([check_size(given)], lambda _: [(self._of(given), given)])[
                    0
                ][0]
        if not self._tools:
            raise MLParseError(
                "The parser has no tools. Call `set_tools`, or set `doc._.ml_tools`."
            )
        self._default = self._default or self._checked(list(self._tools.values()))
        return self._default

    def _of(self, given: list[Any]) -> Catalogue:
        names = [item for item in given if isinstance(item, str)]
        check_names(names, self._tools)
        others = [item for item in given if not isinstance(item, str)]
        tools = [*map(self._tools.__getitem__, names), *(read_tools(others) if others else ())]
        return self._checked(list({tool["name"]: tool for tool in tools}.values()))

    def _checked(self, tools: list[Tool]) -> Catalogue:
        catalogue = Catalogue(self.inventory, tools)
        for name, function in catalogue.functions.items():
            if len(function.arguments) > MOST_ARGUMENTS:
                raise MLParseError(
                    f"{name} has over {MOST_ARGUMENTS} arguments, counting nested ones."
                )
        return catalogue
