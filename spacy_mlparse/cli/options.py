"""Options and helpers that several commands share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from spacy.util import import_file
from wasabi import msg

from ..pipeline.languages import language_codes
from ..storage.model_file import CHECKPOINT
from ..util.errors import MLParseError
from ..util.files import STDIO

Model = Annotated[
    str | None,
    typer.Option(
        help="A bundled model's name (by default, fast), or a pipeline's folder or package."
    ),
]
Lang = Annotated[
    str | None,
    typer.Option(help="The language of input that names none, or several to detect among: de,fr."),
]
GpuId = Annotated[int, typer.Option(help="The GPU to use; -1 for the CPU.")]
Code = Annotated[
    Path | None,
    typer.Option(
        exists=True, dir_okay=False, help="A Python file that registers a notation or a component."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything as JSON.")]
Encoding = Annotated[str, typer.Option(help="That of the text files, such as cp1252 or utf-16.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="The file to write; - for standard output.")
]
TextColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The column with the text: its header, or its number."),
]
IdColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The same for the column with each row's id.")
]
FormColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The same for the column with logical forms.")
]
Threshold = Annotated[
    float | None,
    typer.Option(help="Give no form below this probability. By default, the parser's own."),
]
SchemaFile = Annotated[
    Path | None,
    typer.Option(help="Call the functions that this file defines. It needs no --model."),
]
Probs = Annotated[
    bool,
    typer.Option("--probabilities", help="Write the probabilities of each word's head and label."),
]


def split_lang(lang: str | None) -> tuple[str | None, list[str] | None]:
    """Return what `--lang` gives: either one language, or the candidates for detection."""
    codes = language_codes(lang or None)
    return (codes[0], None) if len(codes) == 1 else (None, codes or None)


def import_code(path: Path | None) -> None:
    """Run the `--code` file, if there is one. If it fails, exit as spaCy's commands do."""
    if path is None:
        return
    try:
        import_file("python_code", path)
    except Exception as error:
        msg.fail(f"Couldn't load Python code: {path}", str(error), exits=1)


def limit_kernel_caches() -> None:
    """Cap oneDNN's caches, unless the environment already does.

    It keeps a kernel for each batch shape, which takes 300 MB in a long job.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "256")


@contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Turn an ImportError in the block into advice to install the extra `name`."""
    try:
        yield
    except ImportError as error:
        raise MLParseError(
            f"This command needs the `{name}` extra ({error}). In a clone of spacy-mlparse, run "
            f"pip install '.[{name}]'."
        ) from None


def protect_inputs(output: Path, inputs: Iterable[Path | None], *, force: bool) -> None:
    """Refuse to overwrite an input, a checkpoint or a file of a saved pipeline.

    Args:
        output: The file that the command will write.
        inputs: The files that it reads. None is ignored.
        force: Skip the check.
    """
    if force or output == STDIO or not output.is_file():
        return
    paths = (Path("/dev/stdin") if path == STDIO else path for path in inputs if path)
    if any(path.exists() and output.samefile(path) for path in paths):
        raise MLParseError(f"{output} is also an input. Write elsewhere, or use --force.")
    folders = list(output.resolve().parents)[:2]
    is_in_pipeline = any(all((f / n).exists() for n in ("config.cfg", "vocab")) for f in folders)
    if is_in_pipeline or output.name == CHECKPOINT:
        raise MLParseError(f"{output} is part of a model. Write elsewhere, or use --force.")
