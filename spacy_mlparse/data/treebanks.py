"""Treebanks as Docs and training examples."""

import re
from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vocab import Vocab

from ..pipeline.docs import (
    gold_word_examples,
    make_doc,
)
from ..pipeline.words import WordView
from ..ud.conllu import read_conllu
from ..ud.sentence import depths
from ..util.errors import MLParseError, Report, all_at_once, refuse
from ..util.files import UTF8, extension, read_lines
from ..util.sources import Paths, Source
from .corpus import Reader, make_reader, read_docbin

LEAST_TIGHT_SHARE = 0.2  # Of sentences, those in which two tokens touch.
_TEXT = re.compile(r"#\s*text\s*=")


def read_treebank(source: Source, vocab: Vocab, report: Report = refuse) -> Iterator[Doc]:
    """The Docs of a DocBin, or one Doc for each sentence of a CoNLL-U file."""
    is_empty = True

    def note(error: MLParseError) -> None:
        nonlocal is_empty
        is_empty = False
        report(error)

    for doc in _read_docs(source, vocab, note):
        is_empty = False
        yield doc
    if is_empty:
        report(MLParseError(f"{source.path} has no sentences. Name a file that has some."))


def _read_docs(source: Source, vocab: Vocab, report: Report) -> Iterator[Doc]:
    if extension(source.path) != ".spacy":
        lines = read_lines(source.path, source.encoding)
        for sentence in read_conllu(source.path, lines, report=report):
            yield make_doc(vocab, [sentence], source.lang)
        return
    for number, doc in enumerate(read_docbin(source, vocab), 1):
        if any(None in depths([w.head for w in s.words]) for s in WordView(doc).read()):
            advice = "Every word must lead to a root."
            report(MLParseError(f"{source.path}, Doc {number}: its heads run in a cycle. {advice}"))
        else:
            yield doc


def read_annotated(sources: Sequence[Source], nlp: Language) -> list[Doc]:
    """Docs with trees. An error lists the faults of all the files."""
    docs = []
    with all_at_once() as report:
        for source in sources:
            try:
                docs += _read_annotated(source, nlp.vocab)
            except MLParseError as error:
                report(error)
    return docs


def _read_annotated(source: Source, vocab: Vocab) -> list[Doc]:
    with all_at_once() as report:
        docs = [doc for doc in read_treebank(source, vocab, report) if len(doc)]
    if not any(doc.has_annotation("DEP") for doc in docs):
        raise MLParseError(f"{source.path} has no sentence with heads. Fill in HEAD and DEPREL.")
    if not has_real_spaces(docs):
        for doc in docs:
            doc.has_unknown_spaces = True
    return docs


def has_real_spaces(docs: Sequence[Doc]) -> bool:
    """Whether a file kept its text. One that did not has a space even before punctuation."""
    kept = (doc[0]._.ml_conllu or {} for doc in docs)
    comments = [own["comments"] for own in kept if "comments" in own]
    if comments and not any(_TEXT.match(line) for lines in comments for line in lines):
        return False
    tight = sum(not doc.to_array("SPACY")[:-1].all() for doc in docs)
    return tight > LEAST_TIGHT_SHARE * len(docs)


@registry.readers("spacy_mlparse.TreebankCorpus.v1")
def create_reader(
    train: Paths, dev: Paths, part: str, holdout: float, encoding: str = UTF8
) -> Reader:
    return make_reader(
        train=train,
        dev=dev,
        part=part,
        holdout=holdout,
        encoding=encoding,
        read_docs=read_annotated,
        group_of=lambda doc: doc.text,
        make_examples=lambda docs, _: gold_word_examples(docs),
    )
