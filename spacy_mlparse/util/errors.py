"""Our errors, and the ways in which readers report a bad record."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

MAX_PLACES_LISTED = 200

# For what a user should know of their input, though it is no error. Commands print it.
logger = logging.getLogger("spacy_mlparse")


class MLParseError(ValueError):
    """The base of every error that a user can fix."""


# A reader gives this each bad record's error. If it returns, the reader goes on with the next.
Report = Callable[[MLParseError], None]


class _MultipleErrors(MLParseError):
    """Several errors as one. It keeps `errors` so that an outer `all_at_once` can merge them."""

    errors: Sequence[MLParseError] = ()


def refuse(error: MLParseError) -> None:
    """Raise the error: the `Report` that stops at the first bad record."""
    raise error from None


def ignore(error: MLParseError) -> None:
    """Discard the error: the `Report` that skips bad records silently."""


def error_at(source: object, line: int, message: object) -> MLParseError:
    """Build an error whose message starts with the file `source` and the `line` number."""
    return MLParseError(f"{source}, line {line}: {message}")


@contextmanager
def located(place: str, report: Report = refuse) -> Iterator[None]:
    """Catch an `MLParseError` in the block, prefix its location, and report it.

    Args:
        place: The location, such as a file and line.
        report: Receives the new error. If it returns, execution continues after the block.
    """
    try:
        yield
    except MLParseError as error:
        report(MLParseError(f"{place}: {error}"))


@contextmanager
def all_at_once() -> Iterator[Report]:
    """Collect the errors reported in the block, and at its end raise one that lists them all.

    Yields:
        The `Report` to give to readers. An `MLParseError` that ends the block is listed too.
    """
    errors: list[MLParseError] = []
    try:
        yield errors.append
    except MLParseError as error:
        errors.append(error)
    errors = [single for error in errors for single in getattr(error, "errors", [error])]
    if len(errors) == 1:
        raise errors[0]
    if errors:
        combined = _MultipleErrors(
            f"There are {len(errors):,} faults to mend.\n{_format_errors(errors)}"
        )
        combined.errors = errors
        raise combined


def _format_errors(errors: Sequence[MLParseError]) -> str:
    """List errors by file and line. Those with the same file and cause share a line."""
    files: dict[str, dict[str, list[tuple[int, str]]]] = defaultdict(lambda: defaultdict(list))
    for message in map(str, errors):
        if parts := re.fullmatch(r"(?s)(.*?), ((?:line|Doc) (\d+)[^:]*): (.*)", message):
            files[parts[1]][parts[4]].append((int(parts[3]), parts[2]))
        else:
            files[""][message] = []
    lines = []
    for file, causes in files.items():
        for cause, found in sorted(causes.items(), key=lambda item: item[1][:1]):
            first, *others = [place for _, place in found] or [""]
            more = len(others) - MAX_PLACES_LISTED
            also = ", ".join(others[:MAX_PLACES_LISTED]) + f" and {more:,} more" * (more > 0)
            lines.append(f"{file}, {first}: " * bool(file) + cause + f" Also {also}." * bool(also))
    return "\n".join(lines)


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    """Raise an error that names `setting` unless `value` is one of `choices`."""
    if value not in choices:
        raise MLParseError(f"`{setting}` must be one of {', '.join(choices)}, but got {value!r}.")
