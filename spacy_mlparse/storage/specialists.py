"""Specialists as they are stored: whole model files, each of which serves some languages."""

import gzip
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ..util.errors import MLParseError
from .model_file import pack, unpack

_GZIP = 16 + zlib.MAX_WBITS


class Entry(TypedDict):
    """A specialist, and what is known of it without loading it."""

    languages: list[str]  # Those that it serves.
    labels: Sequence[str]
    file: bytes | str  # What `compress` gave, or a path among the bundled files.


def compress(kind: str, state: Mapping[str, Any], level: int = 1) -> bytes:
    # Weights have few real repeats, and this strategy ignores the short ones that chance makes.
    stream = zlib.compressobj(level, wbits=_GZIP, strategy=zlib.Z_FILTERED)
    return stream.compress(pack(kind, state)) + stream.flush()


def expand(kind: str, file: bytes) -> dict[str, Any]:
    try:
        return unpack(kind, gzip.decompress(file))
    except (OSError, EOFError, zlib.error) as error:
        raise MLParseError(f"This is damaged ({error}). Copy it again.") from None
