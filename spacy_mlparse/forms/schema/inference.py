"""Inferring a schema from training forms, and showing one as signatures."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ...util.errors import logger
from ..nodes import LIST, OBJECT, keyword_name, quote_of
from ..notations.typed import is_function, leaf
from .checking import Tool
from .parts import JsonSchema, alternatives, closed_set, types_of
from .places import Place, Usage, position_of

# An argument that is in all of fewer calls than this may be there by chance.
FEWEST_TO_REQUIRE = 4
# A set of strings is closed if, of its uses, at most this share has a value that occurs once,
MOST_NOVEL = 0.15
# and at least this share has a value that the question does not spell out.
FEWEST_UNSPELT = 0.1
LARGEST_CLOSED_SET = 30
CALL_KEY = "x-call"  # Our own keyword, which names the function of a nested call.
_TYPE_OF = {bool: "boolean", int: "integer", float: "number", type(None): "null"}
_SHOWN = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def infer_tools(usage: Mapping[Place, Usage], formats: Mapping[Place, str]) -> list[Tool]:
    """Return a definition of each function that the forms call, given the formats of times."""
    return [
        Tool(name=place[0], description="", parameters=_object_schema(usage, formats, place))
        for place in sorted(usage)
        if len(place) == 1 and place[0] != LIST
    ]


def _object_schema(
    usage: Mapping[Place, Usage], formats: Mapping[Place, str], place: Place
) -> dict[str, Any]:
    seen = usage[place]
    positional = [label for label in seen.branches if position_of(label) is not None]
    labels = dict.fromkeys([*positional, *seen.branches])
    always = [k for k in labels if seen.branches[k] == seen.uses >= FEWEST_TO_REQUIRE]
    return {
        "type": "object",
        "properties": {keyword_name(k): _value_schema(usage, formats, (*place, k)) for k in labels},
        "required": list(map(keyword_name, always)),
    }


def _value_schema(
    usage: Mapping[Place, Usage], formats: Mapping[Place, str], place: Place
) -> dict[str, Any]:
    seen, options = usage[place], list[dict[str, Any]]()
    values = {label: leaf(label).value for label in seen.leaves}
    if strings := [label for label, value in values.items() if isinstance(value, str)]:
        options.append({"type": "string"})
        if place in formats:
            options[0]["format"] = formats[place]
        elif _is_closed(seen, strings):
            options[0]["enum"] = sorted({values[label] for label in strings})
    types = {_TYPE_OF[type(value)] for value in values.values() if not isinstance(value, str)}
    options += [{"type": name} for name in sorted(types - {"integer" * ("number" in types)})]
    for label in seen.branches:
        if label == LIST:
            options.append(
                {"type": "array", "items": _value_schema(usage, formats, (*place, LIST))}
            )
        elif label == OBJECT:
            options.append(_object_schema(usage, formats, (*place, OBJECT)))
        elif is_function(label):
            options.append({"type": "object", CALL_KEY: label})
    return {"anyOf": options} if len(options) > 1 else next(iter(options), {})


def _is_closed(usage: Usage, labels: Sequence[str]) -> bool:
    """Return whether strings are a choice among a few, and not the words of their questions."""
    uses = sum(usage.leaves[label] for label in labels)
    novel = sum(usage.leaves[label] == 1 for label in labels)
    unspelt = sum(usage.unspelt[label] for label in labels)
    is_few = len(labels) <= LARGEST_CLOSED_SET and novel <= MOST_NOVEL * uses
    return not any(map(quote_of, labels)) or (is_few and unspelt >= FEWEST_UNSPELT * uses)


def log_schema(inventory: Mapping[str, Any]) -> None:
    """Show the functions whose definitions were inferred."""
    if tools := [t for t in inventory.get("schema", ()) if t not in inventory["given"]]:
        logger.warning("this schema was inferred; ? marks what is optional. --schema replaces it.")
        for tool in tools:
            logger.warning("  %s", signature(tool))


def signature(tool: Tool) -> str:
    """Write a definition on one line, as `f(time: str, unit?: "s" | "min")`. `?` is optional."""
    return f"{'' if tool['name'] == OBJECT else tool['name']}({_members(tool['parameters'])})"


def _members(schema: JsonSchema) -> str:
    return ", ".join(
        f"{name}{'' if name in schema.get('required', ()) else '?'}: {_shown(part)}"
        for name, part in schema.get("properties", {}).items()
    )


def _shown(schema: Any) -> str:
    shown = []
    for option in alternatives(schema):
        if (values := closed_set(option)) is not None:
            shown += [json.dumps(value, ensure_ascii=False) for value in values]
            continue
        for name in types_of(option) or ["any"]:
            if name == "array":
                shown.append(f"list[{_shown(option.get('items', {}))}]")
            elif name == "object":
                shown.append(
                    f"{option[CALL_KEY]}(…)" if CALL_KEY in option else f"{{{_members(option)}}}"
                )
            else:
                shown.append(option.get("format") or _SHOWN.get(name, name))
    return " | ".join(dict.fromkeys(shown))
