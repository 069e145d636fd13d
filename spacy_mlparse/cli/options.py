"""Options that several commands have, and what they do with them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.language import Language

from ..core.errors import MLParseError
from ..core.files import STDIO
from ..pretrained import load
from ..training.saving import MODEL_BEST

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
    if ((folder := pipeline_in(Path(model))) / "config.cfg").is_file():
        return spacy.load(folder)
    if spacy.util.is_package(model):
        return spacy.load(model)
    raise MLParseError(f"{model} is neither a trained pipeline's folder nor an installed one.")


def protect_inputs(output: Path, inputs: Iterable[Path], *, force: bool) -> None:
    if force or output == STDIO or not output.exists():
        return
    if any(path != STDIO and output.samefile(path) for path in inputs):
        raise MLParseError(f"{output} is also an input. Write elsewhere, or use --force.")
