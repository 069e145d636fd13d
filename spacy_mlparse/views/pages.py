"""Rendering the Jinja templates, which escape every value that is not `Markup`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..util.files import write_whole

TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def fill(template: str, **values: Any) -> Iterable[str]:
    """Render the named template with `values` lazily, as chunks of HTML."""
    return TEMPLATES.get_template(template).generate(**values)


def write_page(path: Path, template: str, **values: Any) -> None:
    """Render the named template with `values`, and write it atomically to `path`."""
    with write_whole(path) as stream:
        stream.write("".join(fill(template, **values)).encode(errors="backslashreplace"))
