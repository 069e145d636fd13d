"""Reading text, and writing files that appear whole or not at all."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .errors import MLParseError, error_at

STDIO = Path("-")


def describe(path: Path) -> str:
    return "standard input" if path == STDIO else str(path)


def extension(path: Path) -> str:
    """The lower-case extension that names the format: `.conllu` for `a.CONLLU.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _opener(path: Path) -> Callable[..., Any]:
    return gzip.open if path.suffix.lower() == ".gz" else open


@contextmanager
def open_to_read(path: Path) -> Iterator[IO[bytes]]:
    """A file's content, without any gzip around it, or standard input."""
    try:
        with sys.stdin.buffer if path == STDIO else _opener(path)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise MLParseError(f"Cannot read {describe(path)}: {reason}.") from None


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines, without their ends, of a UTF-8 file (gzipped or not) or standard input."""
    number = 0
    try:
        with open_to_read(path) as stream:
            for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig"), 1):
                yield number, line.rstrip("\n")
    except UnicodeDecodeError as error:
        # Text is decoded a block at a time, so the bad byte may lie some lines ahead.
        number += 1 + error.object[: error.start].count(b"\n")
        raise error_at(describe(path), number, "this is not UTF-8. Save it as UTF-8.") from None


def parse_json_lines(name: str, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", error)
                message = f"this is not JSON ({reason}). Write one object on each line."
                raise error_at(name, number, message) from None


@contextmanager
def write_whole(path: Path) -> Iterator[IO[bytes]]:
    """A stream that becomes `path` (gzipped if so named) only if the block ends well."""
    if path == STDIO:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        # Renaming would replace a device or a named pipe instead of writing to it.
        with path.open("wb") as stream:
            yield stream
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
        try:
            with _opener(path)(partial, "wb") as stream:
                yield stream
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
