"""Treebanks as Docs and training examples."""

import re
from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..core.corpus import Paths, Reader, Source, make_reader, read_docbin
from ..core.errors import MLParseError
from ..core.files import extension
from .conllu import read_conllu
from .docs import make_doc
from .sentence import depths
from .view import WordView

SENTENCES_IN_A_PARAGRAPH = 10
LEAST_TIGHT_SHARE = 0.2  # Of sentences, those in which two tokens touch.
_TEXT = re.compile(r"#\s*text\s*=")


def read_treebank(source: Source, vocab: Vocab) -> Iterator[Doc]:
    """The Docs of a DocBin, or one Doc for each sentence of a CoNLL-U file."""
    if extension(source.path) != ".spacy":
        for sentence in read_conllu(source.path):
            yield make_doc(vocab, [sentence], source.lang)
        return
    for number, doc in enumerate(read_docbin(source, vocab), 1):
        if any(None in depths([w.head for w in s.words]) for s in WordView(doc).read()):
            raise MLParseError(f"{source.path}, Doc {number}: its heads run in a cycle.")
        yield doc


def read_annotated(sources: Sequence[Source], nlp: Language) -> list[Doc]:
    docs = []
    for source in sources:
        found = [doc for doc in read_treebank(source, nlp.vocab) if len(doc)]
        if not any(doc.has_annotation("DEP") for doc in found):
            raise MLParseError(f"{source.path} has no sentence with heads (HEAD and DEPREL).")
        if not has_real_spaces(found):
            for doc in found:
                doc.has_unknown_spaces = True
        docs += found
    return docs


def has_real_spaces(docs: Sequence[Doc]) -> bool:
    """Whether a file kept its text. One that did not has a space even before punctuation."""
    kept = (doc[0]._.ml_conllu or {} for doc in docs)
    comments = [own["comments"] for own in kept if "comments" in own]
    if comments and not any(_TEXT.match(line) for lines in comments for line in lines):
        return False
    tight = sum(not doc.to_array("SPACY")[:-1].all() for doc in docs)
    return tight > LEAST_TIGHT_SHARE * len(docs)


def gold_word_examples(references: list[Doc]) -> list[Example]:
    """Examples in which the pipeline is given the words, the sentences and the language."""
    examples = []
    for reference in references:
        if sentences := [s.without_annotation() for s in WordView(reference).read()]:
            predicted = make_doc(reference.vocab, sentences, reference._.ml_lang)
            examples.append(Example(predicted, reference))
    return examples


def raw_text_examples(references: list[Doc], nlp: Language) -> list[Example]:
    """Examples in which the pipeline is given only paragraphs of text, and their language."""
    by_language: dict[str | None, list] = {}
    for reference in references:
        by_language.setdefault(reference._.ml_lang, []).extend(WordView(reference).read())
    examples = []
    for lang, sentences in by_language.items():
        for start in range(0, len(sentences), SENTENCES_IN_A_PARAGRAPH):
            paragraph = make_doc(
                nlp.vocab, sentences[start : start + SENTENCES_IN_A_PARAGRAPH], lang
            )
            predicted = nlp.make_doc(paragraph.text)
            predicted._.ml_lang = lang
            examples.append(Example(predicted, paragraph))
    return examples


@registry.readers("spacy_mlparse.TreebankCorpus.v1")
def create_reader(train: Paths, dev: Paths, part: str, holdout: float) -> Reader:
    return make_reader(
        train=train,
        dev=dev,
        part=part,
        holdout=holdout,
        read_docs=read_annotated,
        group_of=lambda doc: doc.text,
        make_examples=lambda docs, _: gold_word_examples(docs),
    )
