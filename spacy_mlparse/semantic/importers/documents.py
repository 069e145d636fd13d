"""Files that are one JSON or YAML document."""

import json
from contextlib import suppress
from typing import Any

import yaml

from ...util.errors import MLParseError, error_at
from ...util.files import describe, extension, read_lines
from ...util.sources import Source

YAML_EXTENSIONS = (".yml", ".yaml")


def read_text(source: Source) -> str:
    """Return a file's text."""
    return "\n".join(line for _, line in read_lines(source.path, source.encoding))


def load_document(source: Source) -> Any:
    """Return the value of a YAML or JSON file, or the list of those of JSON Lines."""
    if extension(source.path) in YAML_EXTENSIONS:
        return parse_yaml(source, yaml.safe_load)
    text = read_text(source)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        reason = f"this is not JSON ({getattr(error, 'msg', error)}). Mend it."
        raise error_at(describe(source.path), getattr(error, "lineno", 1), reason) from None


def parse_yaml(source: Source, parse: Any) -> Any:
    """Apply a function of PyYAML to a file's text. An error names the line."""
    try:
        return parse(read_text(source))
    except MLParseError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        reason = f"this is not YAML ({getattr(error, 'problem', error)}). Mend it."
        raise error_at(describe(source.path), line, reason) from None
