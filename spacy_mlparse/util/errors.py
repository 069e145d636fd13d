"""Our errors, and the ways in which readers report a bad record."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

MAX_PLACES_LISTED = 200


class MLParseError(ValueError):
    """The base of every error that a user can mend."""


# A reader gives this each bad record's error. If it returns, the reader goes on with the next.
Report = Callable[[MLParseError], None]


class _MultipleErrors(MLParseError):
    errors: Sequence[MLParseError] = ()


def refuse(error: MLParseError) -> None:
    raise error from None


def ignore(error: MLParseError) -> None:
    pass


def error_at(source: object, line: int, message: object) -> MLParseError:
    return MLParseError(f"{source}, line {line}: {message}")


@contextmanager
def located(place: str, report: Report = refuse) -> Iterator[None]:
    """Put `place`, such as a file and line, in front of any error of ours, and report it."""
    try:
        yield
    except MLParseError as error:
        report(MLParseError(f"{place}: {error}"))


@contextmanager
def all_at_once() -> Iterator[Report]:
    """Collect what is reported in the block, and at its end raise one error that lists it all."""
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
    """In the order of files and lines. Places in one file with one fault share a line."""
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
    if value not in choices:
        raise MLParseError(f"`{setting}` must be one of {', '.join(choices)}, but got {value!r}.")
