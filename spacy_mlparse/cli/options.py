"""Options that several commands have, and what they do with them."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.language import Language
from tqdm import tqdm

from ..core.errors import MLParseError
from ..core.files import STDIO
from ..core.terminal import printable
from ..pretrained import load
from ..training.saving import CHECKPOINT, MODEL_BEST

Model = Annotated[
    str | None,
    typer.Option(help="A trained pipeline's folder or package name. By default, the bundled one."),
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


def use_gpu(gpu_id: int) -> None:
    if gpu_id < 0:
        return
    try:
        spacy.require_gpu(gpu_id)
    except ValueError as error:
        raise MLParseError(
            f"Cannot use GPU {gpu_id} ({error}). It needs a CUDA build of torch, and CuPy "
            "(pip install cupy-cuda12x)."
        ) from None


def pipeline_in(folder: Path) -> Path:
    """A pipeline's own folder, given that or the one that it was trained into."""
    is_output = not (folder / "config.cfg").is_file() and (folder / MODEL_BEST).is_dir()
    return folder / MODEL_BEST if is_output else folder


def load_model(model: str | None) -> Language:
    if model is None:
        return load()
    folder = pipeline_in(Path(model))
    is_folder = (folder / "config.cfg").is_file()
    if not is_folder and not spacy.util.is_package(model):
        raise MLParseError(f"{model} is neither a trained pipeline's folder nor an installed one.")
    try:
        return spacy.load(folder if is_folder else model)
    except MLParseError:
        raise
    except Exception as error:  # Each of spaCy's files fails in a way of its own.
        raise MLParseError(
            f"Cannot load {model}. If it is damaged, copy it again. If it is newer, upgrade "
            f"spacy-mlparse. If it has parts of its own, give --code.\n{str(error).strip()[:1000]}"
        ) from None


def protect_inputs(output: Path, inputs: Iterable[Path | None], *, force: bool) -> None:
    if force or output == STDIO or not output.is_file():
        return
    paths = (Path("/dev/stdin") if path == STDIO else path for path in inputs if path)
    if any(path.exists() and output.samefile(path) for path in paths):
        raise MLParseError(f"{output} is also an input. Write elsewhere, or use --force.")
    folders = list(output.resolve().parents)[:2]
    is_in_pipeline = any(all((f / n).exists() for n in ("config.cfg", "vocab")) for f in folders)
    if is_in_pipeline or output.name == CHECKPOINT:
        raise MLParseError(f"{output} is part of a model. Write elsewhere, or use --force.")


class Skipped:
    """Reports the bad records of a job that goes on without them."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, error: MLParseError) -> None:
        self.count += 1
        tqdm.write(f"mlparse: skipped {printable(error)}", file=sys.stderr)

    def sum_up(self) -> None:
        if self.count:
            print(f"mlparse: skipped input for {self.count:,} fault(s).", file=sys.stderr)
