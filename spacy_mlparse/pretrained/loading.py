"""A pipeline by the name that a user gives for it."""

from pathlib import Path

import spacy
from spacy.language import Language

from ..runtime.storage import MODEL_BEST
from ..util.errors import MLParseError
from . import load


def pipeline_in(folder: Path) -> Path:
    """Return a pipeline's own folder, given that or the one that it was trained into."""
    is_output = not (folder / "config.cfg").is_file() and (folder / MODEL_BEST).is_dir()
    return folder / MODEL_BEST if is_output else folder


def load_model(model: str | None) -> Language:
    """Load a pipeline's folder, a training folder or a package; for None, the bundled one."""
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
