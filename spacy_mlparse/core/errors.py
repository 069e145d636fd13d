from collections.abc import Collection, Iterator
from contextlib import contextmanager


class MLParseError(ValueError):
    """The base of every error that a user can mend."""


def error_at(source: object, line: int, message: object) -> MLParseError:
    return MLParseError(f"{source}, line {line}: {message}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as a file and line, in front of any error of ours."""
    try:
        yield
    except MLParseError as error:
        raise MLParseError(f"{place}: {error}") from None


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise MLParseError(f"`{setting}` must be one of {', '.join(choices)}, but got {value!r}.")
