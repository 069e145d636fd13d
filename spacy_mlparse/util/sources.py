"""The files that `[LANG=]PATH` arguments name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .codes import normalize_lang
from .errors import MLParseError
from .files import STDIO, UTF8, extension

Paths = str | list[str] | None
JSON_EXTENSIONS = (".jsonl", ".ndjson", ".json")
CORPUS_EXTENSIONS = (".conllu", ".conll", ".spacy", *JSON_EXTENSIONS, ".tsv", ".csv", ".txt")


@dataclass(frozen=True)
class Source:
    """An input file, its encoding, and the language of its records that name none."""

    path: Path
    lang: str | None = None
    encoding: str = UTF8

    def __str__(self) -> str:
        """Format the source as a `[LANG=]PATH` argument."""
        return f"{self.lang}={self.path}" if self.lang else str(self.path)


def find_sources(
    specs: Paths,
    default_lang: str | None = None,
    encoding: str = UTF8,
    extensions: Sequence[str] = CORPUS_EXTENSIONS,
) -> list[Source]:
    """Resolve `[LANG=]PATH` arguments to files.

    Args:
        specs: One argument or several. A folder stands for the corpus files in it.
        default_lang: The language of arguments without LANG. Failing both, a file name in UD's
            style, such as `be_hse-ud-train.conllu`, gives it.
        encoding: The encoding of all the files.
        extensions: The extensions of the files to take from a folder.

    Raises:
        MLParseError: A path, language code or encoding is invalid, or a folder has no such file.
    """
    try:
        "".encode(encoding)
    except LookupError:
        raise MLParseError(
            f"There is no encoding {encoding!r}. Try utf-8, utf-16, cp1252 or another of Python's."
        ) from None
    sources = []
    for spec in [specs] if isinstance(specs, str) else specs or []:
        prefixed = None if Path(spec).exists() else re.fullmatch(r"([\w-]+)=(.+)", spec)
        code = prefixed[1] if prefixed else default_lang
        lang = normalize_lang(code) if code else None
        for path in _files_at(Path(prefixed[2] if prefixed else spec).expanduser(), extensions):
            named = re.match(r"([a-z]{2,3})(_[a-z0-9]+)?-ud-", path.name.lower())
            sources.append(Source(path, lang or (named[1] if named else None), encoding))
    return sources


def _files_at(path: Path, extensions: Sequence[str]) -> list[Path]:
    """Return `path` itself, or a folder's files that have one of `extensions`, sorted.

    A folder's hidden files, Office lock files, README and licence are left out.
    """
    if path != STDIO and not path.exists():
        raise MLParseError(f"There is no file or folder {path}.")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.iterdir())
        if file.is_file()
        and extension(file) in extensions
        and not file.name.lower().startswith((".", "~$", "readme", "license", "licence"))
    ]
    if not files:
        raise MLParseError(f"The folder {path} has no {', '.join(extensions)} file.")
    return files
