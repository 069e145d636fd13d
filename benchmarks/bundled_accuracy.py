"""Score the bundled pipeline on a folder of treebanks, by the official CoNLL 2018 scorer."""

import io
from collections.abc import Iterable, Sequence
from statistics import fmean

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc
from udtools import udeval

import spacy_mlparse
from spacy_mlparse.data.treebanks import read_treebank
from spacy_mlparse.pipeline.docs import gold_word_examples, raw_text_examples
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.ud.conllu import format_sentence
from spacy_mlparse.util.sources import Source, find_sources

COLUMNS = {
    "gold": ("UPOS", "UFeats", "Lemmas", "UAS", "LAS"),
    "raw": ("Words", "Sentences", "LAS"),
}
ONE_LANGUAGE = {"sr": "hr"}


def score(source: Source, nlp: Language, docs: Iterable[Doc]) -> dict[str, float]:
    sentences = (sentence for doc in nlp.pipe(docs) for sentence in WordView(doc).read())
    conllu = "".join(format_sentence(s, number, {}) for number, s in enumerate(sentences, 1))
    found = udeval.load_conllu(io.StringIO(conllu), "the parse", {})
    scores = udeval.evaluate(udeval.load_conllu_file(str(source.path)), found)
    return {name: 100 * value.f1 for name, value in scores.items()}


def detection_accuracy(nlp: Language, lang: str, docs: Sequence[Doc]) -> float:
    segmented = nlp.pipe((doc.text for doc in docs), disable=nlp.pipe_names[1:])
    found = (doc._.ml_detected_lang for doc in segmented)
    return 100 * fmean(ONE_LANGUAGE.get(own, own) == ONE_LANGUAGE.get(lang, lang) for own in found)


def measure(source: Source, nlp: Language, exact: Language) -> list[float]:
    """Return a row of the table, and then how much more LAS `exact` has on gold words and raw."""
    docs = list(read_treebank(source, nlp.vocab))
    paragraphs = [example.predicted for example in raw_text_examples(docs, nlp)]
    unnamed = [nlp.make_doc(paragraph.text) for paragraph in paragraphs]
    inputs = {"gold": [eg.predicted for eg in gold_word_examples(docs)], "raw": paragraphs}
    scores = {kind: score(source, nlp, given) for kind, given in inputs.items()}
    row = [scores[kind][name] for kind, names in COLUMNS.items() for name in names]
    row += [score(source, nlp, unnamed)["LAS"], detection_accuracy(nlp, source.lang, docs)]
    again = {"gold": gold_word_examples(docs), "raw": raw_text_examples(docs, exact)}
    for kind, examples in again.items():
        row.append(
            score(source, exact, (eg.predicted for eg in examples))["LAS"] - scores[kind]["LAS"]
        )
    return row


def with_spacys_tokenizer(source: Source) -> dict[str, float]:
    nlp = spacy.blank(source.lang)
    nlp.add_pipe("ml_depparser")
    examples = raw_text_examples(list(read_treebank(source, nlp.vocab)), nlp)
    return score(source, nlp, (example.predicted for example in examples))


def print_row(name: str, cells: Iterable[float]) -> None:
    print("|", name, "|", " | ".join(f"{cell:.1f}" for cell in cells), "|", flush=True)


def main(folder: str) -> None:
    nlp, sources = spacy_mlparse.load(), find_sources(folder)
    exact = spacy_mlparse.load()
    for _, pipe in exact.pipeline:
        pipe.shim.precision = "float32"
    header = [*COLUMNS["gold"], "Raw: words", "Sentences", "LAS", "LAS, detecting", "Detected"]
    print("| Language |", " | ".join(header), "|\n" + "|---" * (1 + len(header)) + "|")
    rows = []
    for source in sources:
        rows.append(measure(source, nlp, exact))
        print_row(source.lang, rows[-1][:-2])
    columns = list(zip(*rows, strict=True))
    print_row("Mean", map(fmean, columns[:-2]))
    for name, losses in zip(COLUMNS, columns[-2:], strict=True):
        worst = sources[losses.index(max(losses))].lang
        print(f"\nLAS lost to int8, {name}: {fmean(losses):.2f}; {max(losses):.2f} in {worst}")
    for source in (source for source in sources if source.lang == "en"):
        scores = with_spacys_tokenizer(source)
        figures = ", ".join(f"{name} {scores[name]:.1f}" for name in COLUMNS["raw"])
        print(f"\nRaw English with spaCy's tokenizer: {figures}")


if __name__ == "__main__":
    typer.run(main)
