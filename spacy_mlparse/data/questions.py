"""Questions with forms, as Docs and training examples."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ..pipeline.extensions import text_of
from ..pipeline.pipe import network_pipes
from ..semantic.examples import make_examples
from ..semantic.nodes import Node
from ..semantic.notations import read_form, recognize_notation
from ..semantic.rows import COLUMNS, Row, make_row
from ..semantic.tokens import check_length, keys_of
from ..util.errors import MLParseError, Report, all_at_once, located
from ..util.files import UTF8, extension
from ..util.sources import Paths, Source
from ..util.tables import read_records
from .batching import Batcher, batch_by_size
from .corpus import Reader, make_reader, read_docbin
from .holdout import group_key

# Questions within this ratio of length share a batch, so that little of it is padding.
LENGTH_CLASS_RATIO = 1.7


def row_to_doc(
    row: Row, nlp: Language, lang: str | None, make_doc: Callable[[str], Doc] | None = None
) -> Doc:
    """Make a Doc with a row's text, language and translations, but not its form.

    Args:
        lang: The language, if the row names none.
        make_doc: Makes the Doc of a text, in place of the pipeline's tokenizer.
    """
    if len(row.text) > nlp.max_length:
        raise MLParseError(
            f"this text has {len(row.text):,} characters, but the limit is "
            f"{nlp.max_length:,}. Split it up."
        )
    doc = (make_doc or nlp.make_doc)(row.text)
    doc._.ml_lang = row.lang or lang
    doc._.ml_translations = row.translations or None
    return doc


def _read_source(source: Source, nlp: Language) -> tuple[list[tuple[str, Doc]], list[MLParseError]]:
    """Return a file's Docs, each with its place in the file, and its errors."""
    placed, faults = [], list[MLParseError]()
    try:
        if extension(source.path) == ".spacy":
            docs = enumerate(read_docbin(source, nlp.vocab), 1)
            placed = [(f"{source.path}, Doc {number}", doc) for number, doc in docs]
        else:
            for place, record in read_records(source, COLUMNS, faults.append):
                with located(place, faults.append):
                    doc = row_to_doc(row := make_row(record), nlp, source.lang)
                    doc._.logical_form, doc._.ml_id = row.form, row.id
                    placed.append((place, doc))
    except MLParseError as error:
        faults.append(error)
    if not placed and not faults:
        faults.append(MLParseError(f"{source.path} has no questions. Name a file that has some."))
    return placed, faults


def read_annotated(sources: Sequence[Source], nlp: Language, aligned: bool = False) -> list[Doc]:
    """Read questions with well-formed forms. One error lists every bad row.

    Args:
        sources: Tables, JSON files or DocBins.
        nlp: The pipeline that tokenises them. Its parser's `notation` setting applies.
        aligned: Whether the files translate each other row by row. A row's number is then its id.

    Returns:
        One Doc for each row.
    """
    placed, sizes = [], set()
    with all_at_once() as report:
        for source in sources:
            found, faults = _read_source(source, nlp)
            placed += found
            for fault in faults:
                report(fault)
            if aligned and not faults:
                sizes.add(len(found))
                if len(sizes) > 1:
                    raise MLParseError(
                        f"{source.path} has {len(found)} rows, unlike the files before it. With "
                        "--aligned, each row must have its translation in every file."
                    )
                for number, (_, doc) in enumerate(found, 1):
                    doc._.ml_id = str(number)
        _check_examples(placed, nlp, report)
    return [doc for _, doc in placed]


def _check_examples(placed: Sequence[tuple[str, Doc]], nlp: Language, report: Report) -> None:
    """Report missing or bad forms, overlong questions, and ids that have several forms."""
    settings = (getattr(pipe, "notation", None) for pipe in network_pipes(nlp).values())
    forms = filter(None, (doc._.logical_form for _, doc in placed))
    notation = recognize_notation(forms, next(filter(None, settings), None))
    first_of_id: dict[str, tuple[str, Node]] = {}
    for place, doc in placed:
        with located(place, report):
            if not doc.text.strip() or not doc._.logical_form:
                raise MLParseError("each example needs both a question and a form. Fill it in.")
            check_length(doc.text)
            tree = read_form(notation, doc._.logical_form)
            first_place, first_tree = first_of_id.setdefault(doc._.ml_id, (place, tree))
            if doc._.ml_id is not None and tree != first_tree:
                raise MLParseError(
                    f"the id {doc._.ml_id!r} has another form at {first_place}. Rows that share "
                    "an id are translations with one form: mend the form, or change the id."
                )


def _group_of(doc: Doc) -> str:
    # With no ids, translations can be told only by their equal forms.
    return f"form {doc._.logical_form}" if doc._.ml_id is None else f"id {doc._.ml_id}"


@registry.readers("spacy_mlparse.QuestionCorpus.v1")
def create_reader(
    train: Paths, dev: Paths, part: str, holdout: float, encoding: str = UTF8
) -> Reader:
    """Make a corpus reader. For a multi-source parser, translations form one example.

    Args:
        train: The training files.
        dev: The dev files, if there are any.
        part: Which to read: "train" or "dev".
        holdout: With no dev files, the share of the training data that serves as dev data.
        encoding: The files' encoding.
    """

    def for_pipeline(docs: list[Doc], kept: np.ndarray | None, nlp: Language) -> list[Example]:
        docs = docs if kept is None else list(compress(docs, kept))
        models = [pipe.model for pipe in network_pipes(nlp).values()]
        return make_examples(docs, multi_source=any(m.attrs.get("multi_source") for m in models))

    return make_reader(
        train=train,
        dev=dev,
        part=part,
        holdout=holdout,
        encoding=encoding,
        read=read_annotated,
        groups_of=lambda docs: (
            [group_key(_group_of(doc)) for doc in docs],
            [doc._.ml_lang for doc in docs],
        ),
        make_examples=for_pipeline,
    )


def _symbols_in(example: Example) -> int:
    return len(re.findall(r"[^\s(),\[\]]+", example.reference._.logical_form or "")) or 1


def _length_class(example: Example) -> int:
    return int(math.log(1 + len(keys_of(text_of(example.reference))), LENGTH_CLASS_RATIO))


@registry.batchers("spacy_mlparse.QuestionBatcher.v1")
def question_batcher(words: int, balance: float) -> Batcher:
    """Make a batcher that counts the symbols of forms, since they are most of the work.

    Args:
        words: The number of symbols in a batch.
        balance: How languages are balanced, as for `BalancedBatcher.v1`.
    """
    return batch_by_size(words, balance, _symbols_in, _length_class)
