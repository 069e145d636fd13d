"""Saving a trained pipeline with its questions beside it, and not in it."""

import copy
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..semantic.pipe import semantic_parsers
from ..semantic.vocabulary import to_disk


def with_questions_beside(nlp: Language) -> Language:
    """Return a pipeline with the same components, to be saved in a training folder.

    Its `to_disk` leaves the questions out of the vocabulary, and writes the examples that growing
    needs in the folder above. `spacy train` tells no callback where it saves.
    """
    if not semantic_parsers(nlp):
        return nlp
    saved: Any = copy.copy(nlp)
    saved.to_disk = partial(_to_training_folder, saved)
    return saved


def _to_training_folder(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    to_disk(nlp, path, exclude=exclude)
    for parser in semantic_parsers(nlp):
        parser.save_examples(Path(path).parent)
