"""The `mlparse` command line: one file for each command."""

import signal
import sys

import typer
from catalogue import RegistryError
from confection import ConfigValidationError

from ..util.errors import MLParseError
from ..util.terminal import printable
from .convert import convert
from .evaluate import evaluate
from .fetch import fetch
from .inspect import inspect
from .parse import parse
from .serve import serve
from .shard import shard
from .train import train

app = typer.Typer(
    help="Multilingual dependency and semantic parsing for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(train)
for command in (parse, evaluate, inspect, convert, fetch, serve, shard):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and report a user's error as a message with exit status 1.

    Args:
        arguments: The command and its options. None reads `sys.argv`, and also handles SIGTERM.
    """
    if arguments is None:
        # Exiting by an exception lets a command remove its partly written file.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="mlparse")
    except (MLParseError, ConfigValidationError, RegistryError, OSError) as error:
        # spaCy ends a setting's error with the whole section, as a dict.
        lines = map(printable, str(error).strip().partition("\n{'")[0].split("\n"))
        print("mlparse:", "\n".join(lines), file=sys.stderr)
        sys.exit(1)
