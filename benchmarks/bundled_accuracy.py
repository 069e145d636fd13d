"""Score a bundled model on a folder of treebanks, by the official CoNLL 2018 scorer."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from multiprocessing import get_context
from statistics import fmean
from typing import Annotated

import spacy
import srsly
import torch
import typer
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from udtools import udeval

import spacy_mlparse
from spacy_mlparse.data.treebanks import read_documents, read_treebank
from spacy_mlparse.dependency.routing import by_network
from spacy_mlparse.dependency.vocabulary import Vocabulary
from spacy_mlparse.formats.sources import Source, find_sources
from spacy_mlparse.lemmatization.notation import comparable_lemma
from spacy_mlparse.pipeline.docs import gold_word_examples, raw_text_examples
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.storage import bundled
from spacy_mlparse.ud.conllu import format_sentence
from spacy_mlparse.util.text import compose

COLUMNS = ("Words", "Sentences", "UPOS", "UFeats", "Lemmas", "UAS", "LAS")
LOST = "LAS lost to int8"


@cache
def load(model: str, precision: str = "auto") -> Language:
    nlp = spacy_mlparse.load(model=model)
    for _, pipe in nlp.pipeline:
        pipe.shim.precision = precision
    return nlp


def cache_encodings(nlp: Language, docs: Sequence[Doc]) -> None:
    """Put sentences in an encoder's cache, so that each pass and each run need not encode them."""
    parser = nlp.get_pipe("ml_depparser")
    if parser.shim.design.frozen_encoder and parser.shim.precision == "auto":
        for shim, places in by_network(parser.shim, parser.doc_languages(docs)):
            sentences = (sentence for place in places for sentence in WordView(docs[place]).read())
            forms = [[word.form for word in sentence.words] for sentence in sentences]
            shim.prepared(Vocabulary).encoder.fill_cache(forms, len(forms), "cpu")


def score(source: Source, nlp: Language, docs: Iterable[Doc]) -> dict[str, float]:
    # Sentences are known only once they are segmented.
    docs = list(nlp.pipe(docs, disable=["ml_depparser", "ml_lemmatizer"]))
    cache_encodings(nlp, docs)
    return official_scores(source, nlp.pipe(docs, disable=["ml_segmenter"]))


def with_plain_lemmas(conllu: str, lang: str) -> str:
    """Return CoNLL-U with its lemmas as `comparable_lemma` has them."""
    rows = [line.split("\t") for line in conllu.split("\n")]
    for row in (row for row in rows if row[0].isdecimal() and row[2] != "_"):
        row[2] = comparable_lemma(row[2], row[1], lang)
    return "\n".join(map("\t".join, rows))


def official_scores(source: Source, parsed: Iterable[Doc]) -> dict[str, float]:
    sentences = (sentence for doc in parsed for sentence in WordView(doc).read())
    conllu = "".join(format_sentence(s, number, {}) for number, s in enumerate(sentences, 1))
    # CoNLL-U is written in NFC, which a few treebanks are not in.
    texts = {str(source.path): compose(source.path.read_text("utf-8")), "the parse": conllu}
    scores = udeval.evaluate(
        *(
            udeval.load_conllu(io.StringIO(with_plain_lemmas(text, str(source.lang))), name, {})
            for name, text in texts.items()
        )
    )
    return {name: 100 * value.f1 for name, value in scores.items()}


def measure(source: Source, *, model: str, everything: bool, gold_words: bool) -> dict[str, float]:
    """Return a row of the table, by its columns' names."""
    torch.set_num_threads(1)
    nlp = load(model)
    docs = list(read_treebank(source, nlp.vocab))

    def on_words(pipeline: Language, lang: str | None = source.lang) -> dict[str, float]:
        return score(source, pipeline, with_lang(gold_word_examples(docs), lang))

    def on_text(pipeline: Language, lang: str | None = source.lang) -> dict[str, float]:
        return score(source, pipeline, with_lang(raw_text_examples(docs, nlp), lang))

    if gold_words:
        is_known = source.lang in nlp.get_pipe("ml_depparser").languages
        scores = on_words(nlp, source.lang if is_known else None)
        return {name: scores[name] for name in ("UPOS", "UAS", "LAS")}
    scores = on_text(nlp)
    row = {name: scores[name] for name in COLUMNS}
    if everything:
        row["LAS, detecting"] = on_text(nlp, None)["LAS"]
        row["LAS, gold words"] = gold = on_words(nlp)["LAS"]
        row[f"{LOST}, gold words"] = on_words(load(model, "float32"))["LAS"] - gold
        row[f"{LOST}, raw"] = on_text(load(model, "float32"))["LAS"] - row["LAS"]
    return row


def with_lang(examples: Iterable[Example], lang: str | None) -> Iterator[Doc]:
    for example in examples:
        example.predicted._.ml_lang = lang
        yield example.predicted


def with_spacys_tokenizer(source: Source, model: str) -> dict[str, float]:
    nlp = spacy.blank(source.lang)
    nlp.add_pipe("ml_depparser", source=load(model))
    examples = raw_text_examples(list(read_treebank(source, nlp.vocab)), nlp)
    return score(source, nlp, (example.predicted for example in examples))


def print_row(name: str, cells: Iterable[float]) -> None:
    print("|", name, "|", " | ".join(f"{cell:.1f}" for cell in cells), "|", flush=True)


def write_meta(model: str, las: Mapping[str, float], train: str) -> None:
    """Store what `mlparse languages` lists: each language's words of treebanks, and its LAS."""
    words = Counter(dict.fromkeys(load(model).get_pipe("ml_depparser").languages, 0))
    for source in find_sources(train):
        for sentences, _ in read_documents(source, Vocab()):
            words[source.lang] += sum(len(sentence.words) for sentence in sentences)
    scores = bundled.read_meta(model).get("performance", {}).get("conll_per_lang", {})
    scores.update({lang: {"las": round(value / 100, 3)} for lang, value in las.items()})
    meta = {"training_words": words, "performance": {"conll_per_lang": scores}}
    folder = bundled.FOLDER if model == bundled.DEFAULT else bundled.FOLDER / model
    srsly.write_json(folder / "meta.json", {**bundled.read_meta(model), **meta})


def main(
    folder: str,
    model: str = bundled.DEFAULT,
    gold_words: Annotated[
        bool, typer.Option(help="Only on gold words. A language that the model lacks is detected.")
    ] = False,
    everything: Annotated[
        bool, typer.Option(help="Also on gold words, in float32 and with no language given.")
    ] = False,
    train: Annotated[
        str | None, typer.Option(help="The training files' folder, to update the model's meta.")
    ] = None,
    languages: Annotated[str, typer.Option(help="Only these, separated by commas.")] = "",
    jobs: int = 1,
) -> None:
    sources = [s for s in find_sources(folder) if not languages or s.lang in languages.split(",")]
    rows: dict[str, dict[str, float]] = {}
    with get_context("spawn").Pool(jobs) as pool:
        found = pool.imap(
            partial(measure, model=model, everything=everything, gold_words=gold_words), sources
        )
        for source, row in zip(sources, found, strict=True):
            if not rows:
                header = [name for name in row if not name.startswith(LOST)]
                print("| Language |", " | ".join(header), "|\n" + "|---" * (1 + len(header)) + "|")
            rows[source.lang] = row
            print_row(source.lang, map(row.get, header))
    print_row("Mean", (fmean(row[name] for row in rows.values()) for name in header))
    if train is not None:
        write_meta(model, {lang: row["LAS"] for lang, row in rows.items()}, train)
    for name in (name for name in row if name.startswith(LOST)):
        losses = {lang: measured[name] for lang, measured in rows.items()}
        worst = max(losses, key=losses.get)
        print(f"\n{name}: {fmean(losses.values()):.2f}; {losses[worst]:.2f} in {worst}")
    for source in (source for source in sources if everything and source.lang == "en"):
        scores = with_spacys_tokenizer(source, model)
        figures = ", ".join(f"{name} {scores[name]:.1f}" for name in COLUMNS)
        print(f"\nRaw English with spaCy's tokenizer: {figures}")


if __name__ == "__main__":
    typer.run(main)
