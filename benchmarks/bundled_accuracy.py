"""Score the bundled pipeline on a folder of treebanks, by the official CoNLL 2018 scorer."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Annotated

import spacy
import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc
from udtools import udeval

import spacy_mlparse
from spacy_mlparse.data.treebanks import read_documents, read_treebank
from spacy_mlparse.pipeline.docs import gold_word_examples, raw_text_examples
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.runtime import bundled
from spacy_mlparse.ud.conllu import format_sentence
from spacy_mlparse.util.sources import Source, find_sources

COLUMNS = {
    "gold": ("UPOS", "UFeats", "Lemmas", "UAS", "LAS"),
    "raw": ("Words", "Sentences", "LAS"),
}


def score(source: Source, nlp: Language, docs: Iterable[Doc]) -> dict[str, float]:
    sentences = (sentence for doc in nlp.pipe(docs) for sentence in WordView(doc).read())
    conllu = "".join(format_sentence(s, number, {}) for number, s in enumerate(sentences, 1))
    found = udeval.load_conllu(io.StringIO(conllu), "the parse", {})
    scores = udeval.evaluate(udeval.load_conllu_file(str(source.path)), found)
    return {name: 100 * value.f1 for name, value in scores.items()}


def measure(source: Source, nlp: Language, exact: Language) -> list[float]:
    """Return a row of the table, and then how much more LAS `exact` has on gold words and raw."""
    docs = list(read_treebank(source, nlp.vocab))
    paragraphs = [example.predicted for example in raw_text_examples(docs, nlp)]
    unnamed = [nlp.make_doc(paragraph.text) for paragraph in paragraphs]
    inputs = {"gold": [eg.predicted for eg in gold_word_examples(docs)], "raw": paragraphs}
    scores = {kind: score(source, nlp, given) for kind, given in inputs.items()}
    row = [scores[kind][name] for kind, names in COLUMNS.items() for name in names]
    row.append(score(source, nlp, unnamed)["LAS"])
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


def write_meta(las: Mapping[str, float], train: str, nlp: Language) -> None:
    """Store what `mlparse languages` lists: each language's training words and LAS."""
    words = Counter[str]()
    for source in find_sources(train):
        for sentences, _ in read_documents(source, nlp.vocab):
            words[source.lang] += sum(len(sentence.words) for sentence in sentences)
    scores = {lang: {"las": round(value / 100, 3)} for lang, value in las.items()}
    meta = {"training_words": words, "performance": {"conll_per_lang": scores}}
    srsly.write_json(bundled.FOLDER / "meta.json", {**bundled.read_meta(), **meta})


def main(
    folder: str,
    train: Annotated[
        str | None, typer.Option(help="The training files' folder, to update the model's meta.")
    ] = None,
) -> None:
    nlp, sources = spacy_mlparse.load(), find_sources(folder)
    exact = spacy_mlparse.load()
    for _, pipe in exact.pipeline:
        pipe.shim.precision = "float32"
    header = [*COLUMNS["gold"], "Raw: words", "Sentences", "LAS", "LAS, detecting"]
    print("| Language |", " | ".join(header), "|\n" + "|---" * (1 + len(header)) + "|")
    rows = []
    for source in sources:
        rows.append(measure(source, nlp, exact))
        print_row(source.lang, rows[-1][:-2])
    columns = list(zip(*rows, strict=True))
    print_row("Mean", map(fmean, columns[:-2]))
    if train is not None:
        las = columns[COLUMNS["gold"].index("LAS")]
        write_meta(dict(zip((source.lang for source in sources), las, strict=True)), train, nlp)
    for name, losses in zip(COLUMNS, columns[-2:], strict=True):
        worst = sources[losses.index(max(losses))].lang
        print(f"\nLAS lost to int8, {name}: {fmean(losses):.2f}; {max(losses):.2f} in {worst}")
    for source in (source for source in sources if source.lang == "en"):
        scores = with_spacys_tokenizer(source)
        figures = ", ".join(f"{name} {scores[name]:.1f}" for name in COLUMNS["raw"])
        print(f"\nRaw English with spaCy's tokenizer: {figures}")


if __name__ == "__main__":
    typer.run(main)
