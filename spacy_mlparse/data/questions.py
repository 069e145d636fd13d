"""Questions with forms, as Docs and training examples."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ..formats.sources import Paths, Source, find_sources
from ..forms.matching import canonical
from ..forms.nodes import Node
from ..forms.notations import choose_notation, is_typed, read_form, recognize_notation
from ..forms.schema.checking import Schema
from ..forms.schema.places import with_positions
from ..forms.schema.reading import read_tools, tools_for
from ..forms.tokens import check_length, keys_of
from ..pipeline.extensions import text_of
from ..pipeline.pipe import network_pipes
from ..semantic.examples import make_examples
from ..semantic.pipe import SemanticParser
from ..semantic.pointer.values import TrainingPair, pairs_except
from ..semantic.rows import Row, make_row
from ..semantic.view import NAMES, NO_FORM, check_now, names_in
from ..util.codes import NO_LANGUAGE
from ..util.errors import MLParseError, Report, all_at_once, located
from ..util.files import UTF8, extension
from .batching import Batcher, batch_by_size
from .corpus import Reader, make_reader, read_docbin
from .holdout import group_key
from .importers.files import Reading, read_examples
from .importers.intents import Placed, Synonyms

# Questions within this ratio of length share a batch, so that little of it is padding.
LENGTH_CLASS_RATIO = 1.7
# A parser that grows by fewer examples than this learns from them all.
FEWEST_TO_HOLD_OUT = 100


def row_to_doc(
    row: Row, nlp: Language, lang: str | None, make_doc: Callable[[str], Doc] | None = None
) -> Doc:
    """Make a Doc with a row's text and the rest of its input, but not its form.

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
    if row.now:
        doc._.ml_now = row.now
    if row.tools is not None or row.pending:
        doc._.ml_tools, doc._.ml_pending = row.tools, row.pending
    return doc


def _read_records(
    source: Source, reading: Reading, synonyms: Synonyms
) -> tuple[list[Placed] | None, list[MLParseError]]:
    """Return what `read_examples` does, and the file's errors. A DocBin has no records."""
    faults: list[MLParseError] = []
    try:
        if extension(source.path) != ".spacy":
            return read_examples(source, reading, synonyms, faults.append), faults
    except MLParseError as error:
        faults.append(error)
    return [], faults


def _make_docs(
    source: Source, records: list[Placed], nlp: Language, report: Report
) -> list[tuple[str, Doc]]:
    """Return a file's Docs, each with its place."""
    placed = []
    if extension(source.path) == ".spacy":
        try:
            docs = enumerate(read_docbin(source, nlp.vocab), 1)
            placed = [(f"{source.path}, Doc {number}", doc) for number, doc in docs]
        except MLParseError as error:
            report(error)
    for place, record in records:
        with located(place, report):
            doc = row_to_doc(row := make_row(record), nlp, source.lang)
            doc._.logical_form, doc._.ml_id = row.form, row.id
            placed.append((place, doc))
    return placed


def _no_questions(source: Source) -> MLParseError:
    return MLParseError(f"{source.path} has no questions. Name a file that has some.")


def read_annotated(
    sources: Sequence[Source],
    nlp: Language,
    aligned: bool = False,
    *,
    text_column: str | None = None,
    form_column: str | None = None,
    partition: str | None = None,
    synonyms_from: Sequence[Source] = (),
) -> list[Doc]:
    """Read questions with well-formed forms. One error lists every bad row.

    Args:
        sources: Tables, JSON files, DocBins, or the files of other tools.
        nlp: The pipeline that tokenises them. Its parser's `notation` setting applies.
        aligned: Whether the files translate each other row by row. A row's number is then its id.
        text_column: The header, or the number from 1, of the questions' column.
        form_column: That of the forms' column.
        partition: The part to take of a file that has several, as MASSIVE's do. None for all but
            its test rows.
        synonyms_from: Other files, whose Rasa synonyms hold in these too.

    Returns:
        One Doc for each row. The first carries any names that the files list.
    """
    placed, sizes, synonyms = [], set(), Synonyms()
    reading = Reading(text_column, form_column, partition)
    # Every file is read before any form is made, as a synonym holds in all of them.
    files = [(source, *_read_records(source, reading, synonyms)) for source in sources]
    read = (record for _, records, _ in files for _, record in records or ())
    if any(isinstance(record, dict) and callable(record.get("form")) for record in read):
        inherited = Synonyms()
        for source in synonyms_from:  # Their errors are reported when they are read as examples.
            _read_records(source, reading, inherited)
        synonyms.inherit(inherited)
    with all_at_once() as report:
        for source, records, faults in files:
            found = _make_docs(source, records or [], nlp, faults.append)
            if records is not None and not found and not faults:
                faults.append(_no_questions(source))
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
        _check_examples(placed, nlp, report, is_training=partition in ("train", "dev"))
    if sources and not placed:
        raise _no_questions(sources[0])
    if names := synonyms.rows:
        placed[0][1].user_data[NAMES] = names
    return [doc for _, doc in placed]


def _parser_of(nlp: Language) -> tuple[SemanticParser | None, dict[str, Any]]:
    """Return a pipeline's first semantic parser, and the settings with which it is initialised."""
    for name, pipe in network_pipes(nlp).items():
        if isinstance(pipe, SemanticParser):
            return pipe, nlp.config["initialize"]["components"].get(name, {})
    return None, {}


def _forms_of(docs: Iterable[Doc]) -> list[str]:
    return [doc._.logical_form for doc in docs if doc._.logical_form not in (None, "", NO_FORM)]


def _check_examples(
    placed: Sequence[tuple[str, Doc]], nlp: Language, report: Report, *, is_training: bool
) -> None:
    """Report missing or bad forms, overlong questions, and ids that have several forms.

    In training, report forms that break the schema too.
    """
    parser, settings = _parser_of(nlp)
    setting = parser and parser.notation
    forms = _forms_of(doc for _, doc in placed)
    # Only a new parser's forms are refused for fitting no notation: a trained one has its own.
    is_new = not (parser and parser.shim.inventory) and not settings.get("init_from")
    with located(next((place for place, doc in placed if doc._.logical_form), "")):
        notation = (choose_notation if is_new else recognize_notation)(forms, setting)
    schema = None
    if is_training and settings.get("tools") and is_typed(notation):
        tools = read_tools(settings["tools"], settings.get("encoding", UTF8))
        schema = Schema(tools if settings.get("init_from") else tools_for(notation, tools))
    first_of_id: dict[str, tuple[str, Node]] = {}
    for place, doc in placed:
        with located(place, report):
            if not doc.text.strip() or not doc._.logical_form:
                raise MLParseError(
                    "each example needs both a question and a form. Fill it in, or write null if "
                    "no form is right."
                )
            check_length(doc.text)
            check_now(doc._.ml_now)
            has_form = doc._.logical_form != NO_FORM
            tree = read_form(notation, doc._.logical_form) if has_form else Node(NO_FORM)
            if schema and has_form:
                schema.check(with_positions(tree), only_known=not settings.get("init_from"))
            tree = canonical(tree, (), rename_variables=False)
            first_place, first_tree = first_of_id.setdefault(doc._.ml_id, (place, tree))
            if doc._.ml_id is not None and tree != first_tree:
                raise MLParseError(
                    f"the id {doc._.ml_id!r} has another form at {first_place}. Rows that share "
                    "an id are translations with one form: mend the form, or change the id."
                )


def _groups_of(docs: Sequence[Doc]) -> tuple[list[int], list[str | None]]:
    """Return the key of each Doc's group, which is held out whole, and each Doc's language."""
    by_text = is_typed(recognize_notation(_forms_of(docs)))

    def group_of(doc: Doc) -> str:
        if doc._.ml_id is not None:
            return f"id {doc._.ml_id}"
        # With no ids, translations can be told only by their equal forms. But all the examples of
        # a function without arguments have one form, and must not all be held out.
        if by_text or doc._.logical_form == NO_FORM:
            return f"text {' '.join(keys_of(doc.text))}"
        return f"form {unicodedata.normalize('NFC', doc._.logical_form)}"

    return [group_key(group_of(doc)) for doc in docs], [doc._.ml_lang for doc in docs]


def docs_of(pairs: Iterable[TrainingPair], nlp: Language) -> list[Doc]:
    """Make annotated Docs of the examples that a parser kept."""
    docs = []
    for lang, text, form, _ in pairs:
        docs.append(row_to_doc(Row(text, None, lang, None, {}), nlp, None))
        docs[-1]._.logical_form = form
    return docs


@registry.readers("spacy_mlparse.QuestionCorpus.v1")
def create_reader(
    train: Paths,
    dev: Paths,
    part: str,
    holdout: float,
    encoding: str = UTF8,
    text_column: str | int | None = None,
    form_column: str | int | None = None,
) -> Reader:
    """Make a corpus reader. For a multi-source parser, translations form one example.

    The dev data of a parser that grows includes the examples that were held out before.

    Args:
        part: Which to read: "train" or "dev".
        holdout: With no dev files, the share of the training data that serves as dev data.
    """

    def read(sources: Sequence[Source], nlp: Language) -> list[Doc]:
        is_dev = dev and part == "dev"
        return read_annotated(
            sources,
            nlp,
            text_column=str(text_column) if text_column else None,
            form_column=str(form_column) if form_column else None,
            partition="dev" if is_dev else "train",
            synonyms_from=find_sources(train, encoding=encoding) if is_dev else (),
        )

    def for_pipeline(docs: list[Doc], kept: np.ndarray | None, nlp: Language) -> list[Example]:
        (parser, settings), names = _parser_of(nlp), names_in(docs[0])
        grows = settings.get("init_from") or (parser and parser.starts_pretrained)
        if kept is not None and grows and len(docs) < FEWEST_TO_HOLD_OUT:
            kept = np.full(len(docs), part == "train")
        docs = docs if kept is None else list(compress(docs, kept))
        if names and docs:
            docs[0].user_data[NAMES] = names
        if parser and settings.get("init_from") and part == "dev":
            asked = [TrainingPair(doc._.ml_lang or NO_LANGUAGE, doc.text, "") for doc in docs]
            docs += docs_of(pairs_except(parser.shim.inventory.get("held_out", ()), asked), nlp)
        models = [pipe.model for pipe in network_pipes(nlp).values()]
        return make_examples(docs, multi_source=any(m.attrs.get("multi_source") for m in models))

    return make_reader(
        train=train,
        dev=dev,
        part=part,
        holdout=holdout,
        encoding=encoding,
        read=read,
        groups_of=_groups_of,
        make_examples=for_pipeline,
    )


def _symbols_in(example: Example) -> int:
    """Estimate the decoder's steps for an example's form, without knowing its notation."""
    form = example.reference._.logical_form or ""
    if re.match(r"(?is)\s*select\b.*\bfrom\b", form):  # A step writes several words.
        return len(form.split()) // 3 + 1
    if re.search(r'"\s*:|\w=["\'\d]', form):  # A keyword and its value are a step each.
        return 2 + 2 * len(re.findall(r'"\s*:|\w=', form))
    return len(re.findall(r"[^\s(),\[\]]+", form)) or 1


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
