"""The templates. They escape whatever is not `Markup`."""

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
    return TEMPLATES.get_template(template).generate(**values)


def write_page(path: Path, template: str, **values: Any) -> None:
    with write_whole(path) as stream:
        stream.write("".join(fill(template, **values)).encode(errors="backslashreplace"))
