"""Tool definitions from a file, from dicts, or from typed Python functions."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...util.errors import MLParseError, all_at_once, located
from ...util.files import UTF8
from ...util.sources import Source
from ..importers.documents import load_document
from ..nodes import OBJECT
from ..notations import reads_back
from ..notations.typed import branch, check_function_name, data_tree
from .checking import Tool, map_parts

Tools = str | Path | Mapping[str, Any] | Iterable[Any]

MOST_PARTS = 20_000  # In one function's schema, once its references are filled in.
_PARAMETER_KEYS = ("parameters", "input_schema", "inputSchema")
_TYPE_NAMES = {"dict": "object", "list": "array", "tuple": "array", "float": "number"}
_TYPE_NAMES |= {"int": "integer", "str": "string", "bool": "boolean"}
_EXPECTED = 'expected a tool such as {"name": "f", "parameters": {"properties": {...}}}.'


def read_tools(tools: Tools, encoding: str = UTF8) -> list[Tool]:
    """Read and check tool definitions. One error lists every bad one.

    Args:
        tools: The path of a JSON or YAML file, or its content, in which typed functions may stand
            for definitions. These are as the APIs of OpenAI and Anthropic, or MCP, have them.
        encoding: The file's encoding.
    """
    name, given = "The schema", tools
    if isinstance(tools, str | Path):
        name, given = str(tools), load_document(Source(Path(tools), None, encoding))
    found: dict[str, Tool] = {}
    with all_at_once() as report:
        for number, definition in enumerate(_definitions(given), 1):
            with located(f"{name}, tool {number}", report):
                tool = _make_tool(_describe(definition) if callable(definition) else definition)
                if found.setdefault(tool["name"], tool) != tool:
                    raise MLParseError(f"{tool['name']!r} is defined twice. Remove one.")
    if not found:
        raise MLParseError(f"{name} has no tools: {_EXPECTED}")
    return list(found.values())


def tools_for(notation: str, tools: Sequence[Tool]) -> Sequence[Tool]:
    """Return the tools as a notation names them, or raise an error if it cannot.

    Where forms are plain objects, an only tool describes them, whatever its name.
    """
    if len(tools) == 1 and reads_back(notation, branch(OBJECT, [])):
        return [{**tools[0], "name": OBJECT}]
    for name in (tool["name"] for tool in tools):
        if not reads_back(notation, branch(name, [])):
            raise MLParseError(
                f"The schema's function {name!r} cannot be written as the training forms are. "
                'Name it as they do, or write them as {"name": ..., "arguments": {...}}.'
            )
    return tools


def _definitions(given: Any) -> list[Any]:
    if not isinstance(given, Mapping):
        is_list = isinstance(given, Iterable) and not isinstance(given, str | type)
        if not is_list:
            return [given] * (given is not None)
        return [own for item in given for own in _definitions(item)]
    for key in ("tools", "functions"):
        if key in given:
            return _definitions(given[key])
    if given and all(map(callable, given.values())):
        return [{**_describe(function), "name": name} for name, function in given.items()]
    if "properties" in given:  # Of forms that are plain objects.
        return [{"name": OBJECT, "parameters": given}]
    return [given]


def _describe(function: Any) -> dict[str, Any]:
    """Make a definition of a function's signature and docstring."""
    import docstring_parser
    from pydantic import PydanticUserError, TypeAdapter

    name = getattr(function, "__name__", repr(function))
    try:
        parameters = TypeAdapter(function).json_schema()
    except (PydanticUserError, NameError) as error:
        reason = str(error).splitlines()[0]
        raise MLParseError(f"the types of {name} have no JSON Schema. {reason}") from None
    if parameters.get("type") == "array":
        raise MLParseError(f"{name} must take all its arguments by keyword.")
    docstring = docstring_parser.parse(inspect.getdoc(function) or "")
    for described in docstring.params:
        if described.description and described.arg_name in parameters.get("properties", ()):
            parameters["properties"][described.arg_name]["description"] = described.description
    return {"name": name, "description": docstring.short_description, "parameters": parameters}


def _make_tool(definition: Any) -> Tool:
    from jsonschema import Draft202012Validator, SchemaError

    if isinstance(definition, Mapping) and isinstance(definition.get("function"), Mapping):
        definition = definition["function"]
    if not isinstance(definition, Mapping) or "name" not in definition:
        raise MLParseError(_EXPECTED)
    name = OBJECT if definition["name"] == OBJECT else check_function_name(definition["name"])
    key = next((key for key in _PARAMETER_KEYS if key in definition), None)
    stray = [
        own for own, value in definition.items() if value and isinstance(value, Mapping | list)
    ]
    if key is None and stray:
        raise MLParseError(f'{name} has "{stray[0]}" but no "parameters": {_EXPECTED}')
    given = definition.get(key) or {}
    if not isinstance(given, Mapping):
        raise MLParseError(f"the parameters of {name} must be an object: {_EXPECTED}")
    parameters = _Normalizer(given).normalize(given, ())
    if parameters and not {"type", "properties", "anyOf", "oneOf", "allOf"} & parameters.keys():
        raise MLParseError(f'the arguments of {name} must be under "properties": {_EXPECTED}')
    parameters = {"type": "object", "properties": {}, **parameters}
    if _has_reference(parameters):
        raise MLParseError("a `$ref` may stand only for an argument, an item or an option.")
    data_tree(parameters)  # It must be JSON, to be saved. YAML also has dates.
    try:
        Draft202012Validator.check_schema(parameters)
    except SchemaError as error:
        path = ".".join(map(str, error.path))
        raise MLParseError(f"in {name}, {path} is not JSON Schema: {error.message}") from None
    description = str(definition.get("description") or "")
    return Tool(name=name, description=description, parameters=parameters)


class _Normalizer:
    """Fills in a schema's references, and gives its types their standard names."""

    def __init__(self, whole: Mapping[str, Any]) -> None:
        self.whole, self.n_parts = whole, 0

    def normalize(self, schema: Any, within: tuple[str, ...]) -> Any:
        """Return one part of the schema. `within` has the references that led to it."""
        if not isinstance(schema, Mapping):
            return schema
        self.n_parts += 1
        if self.n_parts > MOST_PARTS:
            raise MLParseError(f"a function's schema may have at most {MOST_PARTS:,} parts.")
        own = {k: v for k, v in schema.items() if k not in ("$defs", "definitions", "$schema")}
        if isinstance(reference := own.pop("$ref", None), str):
            if reference in within:
                raise MLParseError(f"{reference} refers to itself. Spell out the levels you need.")
            return self.normalize({**self._follow(reference), **own}, (*within, reference))
        own = map_parts(own, lambda part: self.normalize(part, within))
        if isinstance(named := own.get("type"), str):
            own["type"] = _TYPE_NAMES.get(named.lower(), named.lower())
            if own.pop("nullable", False):
                own["type"] = [own["type"], "null"]
        return own

    def _follow(self, reference: str) -> Mapping[str, Any]:
        target: Any = self.whole if reference.startswith("#") else None
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, Mapping) else None
        if not isinstance(target, Mapping):
            raise MLParseError(f"{reference} is not within this function's parameters. Copy it in.")
        return target


def _has_reference(value: Any) -> bool:
    """Return whether a value has a `$ref` left, which a validator would try to fetch."""
    if isinstance(value, Mapping):
        is_reference = isinstance(value.get("$ref", value.get("$dynamicRef")), str)
        return is_reference or any(map(_has_reference, value.values()))
    return isinstance(value, list) and any(map(_has_reference, value))
