"""What `parse` and `review` share: their options, and the stream from files to results."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..data.parsing import Finish, collect_garbage_seldom, parse_entries
from ..data.reading import InputFormat, ReadOptions, name_detectors, read_entries
from ..formats.sources import CORPUS_EXTENSIONS, Source, find_sources
from ..pipeline.origin import has_unknown_language
from ..pipeline.pipe import network_pipes
from ..pretrained.tools import load_with_tools
from ..runtime.devices import use_gpu
from ..semantic.pipe import set_threshold
from ..util.errors import MLParseError, logger, refuse
from ..util.files import STDIO
from .options import import_code, limit_kernel_caches

Files = Annotated[
    list[str] | None, typer.Argument(metavar="[LANG=]FILE...", help="By default, standard input.")
]
FromFormat = Annotated[
    InputFormat | None,
    typer.Option("--from", case_sensitive=False, help="By default, as the file name says."),
]
SplitLines = Annotated[
    bool, typer.Option("--split-lines", help="End a sentence at every line break.")
]
Workers = Annotated[int, typer.Option(min=1, help="The number of processes.")]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Report a bad record, and go on without it.")
]


def find_texts(files: list[str] | None, lang: str | None, encoding: str) -> list[Source]:
    """Resolve a command's files, with the subfolders of its folders, or else standard input."""
    return find_sources(files or str(STDIO), lang, encoding, CORPUS_EXTENSIONS)


@dataclass(frozen=True, kw_only=True)
class PipelineOptions:
    """The options, by their names, that say which pipeline to run and how."""

    model: str | None
    code: Path | None
    gpu_id: int
    workers: int
    schema: Path | None = None
    candidates: list[str] | None = None  # From `split_lang`.
    threshold: float | None = None
    keep_arcs: bool = False
    split_lines: bool = False

    def load(self) -> Language:
        """Load the pipeline, in the command's process or in a worker's."""
        if self.workers > 1 and self.gpu_id >= 0:
            raise MLParseError("One process serves a GPU. For several GPUs, use `mlparse shard`.")
        import_code(self.code)
        use_gpu(self.gpu_id)
        limit_kernel_caches()
        collect_garbage_seldom()
        nlp = load_with_tools(self.candidates, self.model, self.schema)
        set_threshold(nlp, self.threshold)
        for setting in (name for name in ("keep_arcs", "split_lines") if getattr(self, name)):
            if not (pipes := [p for p in network_pipes(nlp).values() if hasattr(p, setting)]):
                option = setting.replace("_", "-")
                raise MLParseError(f"--{option} is for ml_depparser, which this pipeline lacks.")
            for pipe in pipes:
                setattr(pipe, setting, True)
        return nlp


@contextmanager
def parsing(
    sources: Sequence[Source],
    reading: ReadOptions,
    pipeline: PipelineOptions,
    nlp: Language,
    finish: Finish,
    *,
    skip_bad: bool,
) -> Iterator[Iterator[Any]]:
    """Parse files under a progress bar, and stop any workers when the block ends.

    Args:
        sources: The files.
        reading: How to read them.
        pipeline: How to load the pipeline in a worker, and how many of those there are.
        nlp: The pipeline.
        finish: Converts each parsed Doc to a result.
        skip_bad: Report a bad record, and go on without it.

    Yields:
        The results, in order.
    """
    n_skipped = 0

    def skip(error: MLParseError) -> None:
        nonlocal n_skipped
        n_skipped += 1
        logger.warning(f"skipped {error}")

    report = skip if skip_bad else refuse
    entries = read_entries(sources, nlp, reading, report)
    noting = partial(_with_unknown_place, finish)
    results = parse_entries(
        entries, nlp, noting, workers=pipeline.workers, load=pipeline.load, report=report
    )
    with closing(results):
        warning = _warning_once(results, name_detectors(nlp))
        yield tqdm(warning, unit=" texts", leave=False, delay=1, disable=None)
    if n_skipped:
        logger.warning(f"skipped input for {n_skipped:,} fault(s).")


def _with_unknown_place(
    finish: Finish, doc: Doc, fields: dict[str, Any], nlp: Language
) -> tuple[Any, str | None]:
    """Return the result of `finish`, and the Doc's place if the model lacks its language."""
    return finish(doc, fields, nlp), doc._.ml_source if has_unknown_language(doc) else None


def _warning_once(results: Iterable[tuple[Any, str | None]], detectors: str) -> Iterator[Any]:
    """Yield what `finish` gave, and log the first place whose language `detectors` lack."""
    has_warned = False
    for result, place in results:
        if place and not has_warned:
            has_warned = True
            logger.warning(
                f"{place}: the language of this text is unknown to {detectors}. It and any others "
                'like it are marked "und", and their parses may be poor. `mlparse languages` lists '
                "the known ones, and --lang names one."
            )
        yield result
