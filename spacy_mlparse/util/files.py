"""Reading text, and writing files atomically."""

import gzip
import io
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from .errors import MLParseError, Report, error_at, refuse

STDIO = Path("-")
UTF8 = "utf-8"
LONGEST_LINE = 50_000_000
# Stands for a line that could not be read, and has been reported. No text holds this character.
UNREADABLE = "\udcff"
SURROGATE = re.compile("[\ud800-\udfff]")


def describe(path: Path) -> str:
    """Name an input in a message: its path, or "standard input"."""
    return "standard input" if path == STDIO else str(path)


def extension(path: Path) -> str:
    """Return the lower-case extension that names the format: `.conllu` for `a.CONLLU.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _opener(path: Path) -> Callable[..., Any]:
    """Return `gzip.open` for a `.gz` path, and `open` otherwise."""
    return gzip.open if path.suffix.lower() == ".gz" else open


@contextmanager
def open_to_read(path: Path) -> Iterator[IO[bytes]]:
    """Open a file as bytes, decompressed if it is named `.gz`. `STDIO` opens standard input.

    Raises:
        MLParseError: Opening or reading fails.
    """
    try:
        with sys.stdin.buffer if path == STDIO else _opener(path)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise MLParseError(f"Cannot read {describe(path)}: {reason}.") from None


def read_lines(
    path: Path, encoding: str = UTF8, report: Report = refuse
) -> Iterator[tuple[int, str]]:
    """Read a text file line by line.

    Args:
        path: The file, which may be gzipped, or `STDIO`.
        encoding: The name of a Python codec.
        report: Receives the error of a line that cannot be decoded. If it returns, the line is
            yielded as `UNREADABLE`.

    Yields:
        Each line's number, from 1, and its text without the line ending or a byte-order mark.

    Raises:
        MLParseError: The file cannot be read, or a line is longer than `LONGEST_LINE`.
    """
    name, number = describe(path), 0
    undecodable = (
        f"this is not {encoding.upper()} text. Save it as UTF-8, or name its encoding, as in "
        "--encoding cp1252 or --encoding utf-16."
    )
    with open_to_read(path) as stream:
        next_line = partial(
            io.TextIOWrapper(stream, encoding, "surrogateescape").readline, LONGEST_LINE + 1
        )
        try:
            for number, line in enumerate(iter(next_line, ""), 1):
                line = line.rstrip("\n")
                if len(line) > LONGEST_LINE:
                    advice = "Split it into lines."
                    raise error_at(
                        name, number, f"the limit is {LONGEST_LINE:,} characters. {advice}"
                    )
                if SURROGATE.search(line):
                    report(error_at(name, number, undecodable))
                    line = UNREADABLE
                # Concatenated files may each bring a byte-order mark.
                yield number, line.removeprefix("\ufeff")
        except UnicodeError:
            raise error_at(name, number + 1, undecodable) from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an OSError in the block, such as a full disk, into an error that names `path`.

    A broken pipe passes through, so that the command can end quietly.
    """
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == STDIO else path
        raise MLParseError(
            f"Cannot write {name}: {error.strerror or error}. Make room, or choose another place."
        ) from None


def remove_partial_files(path: Path) -> None:
    """Delete the temporary files that killed processes left while writing `path`."""
    for file in path.parent.glob(f".{path.name}.*.partial"):
        file.unlink()


@contextmanager
def write_whole(path: Path) -> Iterator[IO[bytes]]:
    """Open a binary stream that replaces `path` only if the block ends without an error.

    Args:
        path: The file, which is gzipped if it is named `.gz`. Missing folders are made. `STDIO`, a
            device or a named pipe is written directly.
    """
    with writing(path):
        if path == STDIO:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():
            # Renaming would replace a device or a named pipe instead of writing to it.
            with path.open("wb") as stream:
                yield stream
        else:
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            unfinished = target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
            try:
                with _opener(path)(unfinished, "wb") as stream:
                    if target.exists():
                        shutil.copymode(target, unfinished)
                    yield stream
                unfinished.replace(target)
            finally:
                unfinished.unlink(missing_ok=True)
