"""The cache of corpora: a folder for each file's arrays, and a file for each count of a corpus.

An entry is named by a hash of the content and the settings that it was made from.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..storage.model_file import read_state, write_state
from ..util.errors import MLParseError
from ..util.folders import cache_folder

# Raise this whenever the same input would give other arrays or other counts.
VERSION = 8


def file_checksum(path: Path) -> str:
    """Return the SHA-256 of a file, which is read a block at a time."""
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for block in iter(partial(stream.read, 2**20), b""):
            digest.update(block)
    return digest.hexdigest()


def entry_path(*key: Any) -> Path:
    """Return the place in the cache of what is made from these JSON values."""
    return cache_folder() / hashlib.sha256(json.dumps([VERSION, *key]).encode()).hexdigest()[:32]


def cached_state(path: Path, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return the state that is stored at `path`. If it is missing or damaged, make it first."""
    with suppress(MLParseError):
        return read_state(path, "statistics")
    write_state(path, "statistics", make())
    return read_state(path, "statistics")
