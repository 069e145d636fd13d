"""The parts of a JSON Schema, and how they combine."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

JsonSchema = Mapping[str, Any]
# The keywords whose values are schemas: one, a list, or one for each name.
TESTS = ("if", "not", "contains", "propertyNames")
_UNEVALUATED = ("unevaluatedItems", "unevaluatedProperties")
_ONE = (*TESTS, "items", "additionalProperties", "then", "else", *_UNEVALUATED)
_COMBINED = ("anyOf", "oneOf", "allOf")
_SEVERAL = (*_COMBINED, "prefixItems")
_NAMED = ("properties", "patternProperties", "dependentSchemas")


def map_parts(
    schema: JsonSchema, change: Callable[[Any], Any], *, skipped: Collection[str] = ()
) -> dict[str, Any]:
    """Return a schema with `change` applied to each schema directly within it."""
    changed = dict(schema)
    for key, value in schema.items():
        if key in skipped:
            continue
        if key in _ONE and isinstance(value, Mapping):
            changed[key] = change(value)
        elif key in _SEVERAL and isinstance(value, list):
            changed[key] = [change(part) for part in value]
        elif key in _NAMED and isinstance(value, Mapping):
            changed[key] = {name: change(part) for name, part in value.items()}
    return changed


def with_closed_sets(
    schema: Any, sets: Mapping[str, list[str]], values: list[str] | None = None
) -> Any:
    """Replace the strings in each `enum` of the members that `sets` has, by their lowercase names.

    Args:
        values: The new strings of this part itself.
    """
    if not isinstance(schema, Mapping):
        return schema
    new = map_parts(
        schema, lambda part: with_closed_sets(part, sets, values), skipped=(*TESTS, "properties")
    )
    if "properties" in schema:
        members = schema["properties"].items()
        new["properties"] = {n: with_closed_sets(p, sets, sets.get(n.lower())) for n, p in members}
    if values is not None and any(isinstance(member, str) for member in schema.get("enum", ())):
        new["enum"] = [
            *values,
            *(member for member in schema["enum"] if not isinstance(member, str)),
        ]
    return new


def alternatives(schema: Any) -> list[JsonSchema]:
    """Return the schemas, with no `anyOf`, `oneOf` or `allOf`, of which a value fits one."""
    if not isinstance(schema, Mapping):
        return [{}] * bool(schema)
    found: list[JsonSchema] = [{k: v for k, v in schema.items() if k not in _COMBINED}]
    choices = [schema[key] for key in ("anyOf", "oneOf") if key in schema]
    for options in [*choices, *([part] for part in schema.get("allOf", ()))]:
        flat = [choice for option in options for choice in alternatives(option)]
        found = [merged(first, second) for first in found for second in flat]
    conditional: dict[str, list[Any]] = {}
    for name, part in _conditional_members(schema):
        conditional.setdefault(name, []).append(part)
    return [_with_members(choice, conditional) for choice in found] if conditional else found


def _conditional_members(schema: JsonSchema) -> Iterator[tuple[str, Any]]:
    dependent = schema.get("dependentSchemas", {}).values()
    for part in (schema.get("then"), schema.get("else"), *dependent):
        for choice in alternatives(part):
            yield from choice.get("properties", {}).items()


def _with_members(schema: JsonSchema, members: Mapping[str, list[Any]]) -> JsonSchema:
    known = schema.get("properties", {})
    new = {name: {"anyOf": parts} for name, parts in members.items() if name not in known}
    return {**schema, "properties": {**known, **new}}


def merged(first: JsonSchema, second: JsonSchema) -> dict[str, Any]:
    """Join two schemas' members, required names and closed sets. Otherwise the second wins."""
    both = {**first, **second}
    if "properties" in first and "properties" in second:
        both["properties"] = members = dict(second["properties"])
        for name, part in first["properties"].items():
            members[name] = (
                part if members.get(name, part) == part else {"allOf": [members[name], part]}
            )
    if "required" in first and "required" in second:
        both["required"] = list(dict.fromkeys([*first["required"], *second["required"]]))
    if "enum" in first and "enum" in second:
        both["enum"] = [value for value in first["enum"] if value in second["enum"]]
    return both


def types_of(schema: JsonSchema) -> list[str]:
    """Return the types that one of the `alternatives` names. None means any."""
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else named


def closed_set(schema: JsonSchema) -> list[Any] | None:
    """Return the only values that one of the `alternatives` allows, or None if it is open."""
    return [schema["const"]] if "const" in schema else schema.get("enum")
