"""What every corpus reader needs: `[LANG=]PATH` arguments, DocBins, and a held-out part."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from .codes import normalize_lang
from .errors import MLParseError, all_at_once, check_choice, located
from .files import STDIO, UTF8, describe, extension, open_to_read

Paths = str | list[str] | None
Reader = Callable[[Language], list[Example]]

CORPUS_EXTENSIONS = (".conllu", ".conll", ".spacy", ".jsonl", ".json", ".tsv", ".csv", ".txt")
MOST_HELD_OUT = 1000


@dataclass(frozen=True)
class Source:
    """A file, and the language of whatever in it names none."""

    path: Path
    lang: str | None = None
    encoding: str = UTF8

    def __str__(self) -> str:
        return f"{self.lang}={self.path}" if self.lang else str(self.path)


def find_sources(
    specs: Paths,
    default_lang: str | None = None,
    encoding: str = UTF8,
    extensions: Sequence[str] = CORPUS_EXTENSIONS,
) -> list[Source]:
    """The files that `[LANG=]PATH` arguments name. A file named as UD names them needs no LANG."""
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


def read_docbin(source: Source, vocab: Vocab) -> Iterator[Doc]:
    name = describe(source.path)
    with open_to_read(source.path) as stream:
        content = stream.read()
    try:
        docs = DocBin(store_user_data=True).from_bytes(content)
    except (ValueError, KeyError, TypeError):
        raise MLParseError(f"{name} is damaged, or is not a spaCy DocBin. Save it again.") from None
    for number, doc in enumerate(docs.get_docs(vocab), 1):
        with located(f"{name}, Doc {number}"):
            doc._.ml_lang = normalize_lang(doc._.ml_lang) if doc._.ml_lang else source.lang
        yield doc


def make_reader(
    *,
    train: Paths,
    dev: Paths,
    part: str,
    holdout: float,
    encoding: str,
    read_docs: Callable[[Sequence[Source], Language], list[Doc]],
    group_of: Callable[[Doc], str],
    make_examples: Callable[[list[Doc], Language], list[Example]],
) -> Reader:
    """A spaCy reader of the "train" or "dev" part. With no `dev`, it comes out of `train`."""
    check_choice("part", part, ("train", "dev"))
    if not 0 <= holdout < 1:
        raise MLParseError(f"`holdout` must be at least 0 and under 1, but got {holdout}.")

    # Initialising a pipeline asks for the examples several times.
    @lru_cache(maxsize=1)
    def read(nlp: Language) -> list[Example]:
        sources = find_sources(dev if dev and part == "dev" else train, encoding=encoding)
        if not sources:
            raise MLParseError("No training data was named. Set --paths.train to [LANG=]PATH.")
        with all_at_once() as report:
            try:
                docs = read_docs(sources, nlp)
            except MLParseError as error:
                report(error)
                if dev and part == "train" and dev != train:  # To list its faults as well.
                    read_docs(find_sources(dev, encoding=encoding), nlp)
        if not dev:
            held = _held_out(docs, group_of, holdout)
            docs = [doc for doc in docs if (group_of(doc) in held) == (part == "dev")]
        return make_examples(docs, nlp)

    return read


def _held_out(docs: Iterable[Doc], group_of: Callable[[Doc], str], share: float) -> set[str]:
    """The same `share` of the groups in each language, whatever the seed or the order of files."""
    languages = defaultdict(set)
    for doc in docs:
        languages[group_of(doc)].add(doc._.ml_lang)
    strata = defaultdict(list)
    for group, group_languages in languages.items():
        strata[frozenset(group_languages)].append(group)
    held: set[str] = set()
    for groups in strata.values():
        groups.sort(key=lambda group: zlib.crc32(group.encode(errors="replace")))
        held.update(groups[: min(int(len(groups) * share), MOST_HELD_OUT)])
    return held
