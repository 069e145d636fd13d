"""How often sentences are cut where there is no punctuation, in held-out lines of news.

CORPUS is the output of scripts/bundle/prepare.py. A line of news is nearly always one sentence.
The table also has the F1 of words and sentences on the treebanks, in paragraphs of ten sentences.
"""

import sys
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

import spacy_mlparse
from spacy_mlparse.formats.sources import find_sources
from spacy_mlparse.pipeline.docs import SENTENCES_IN_A_PARAGRAPH
from spacy_mlparse.pipeline.extensions import RAW_TEXT
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.ud.conllu import read_conllu
from spacy_mlparse.ud.scores import Tally
from spacy_mlparse.ud.sentence import Sentence

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "bundle"))
from prepare import DEV_LINE, TEST_LINE

# Thai ends its sentences with a space alone.
WITHOUT_STOPS = ("th",)
COLUMNS = ("Lines cut with no punctuation", "Words", "Sentences")


def segment(nlp: Language, texts: Iterable[str], lang: str) -> list[Doc]:
    docs = [Doc(nlp.vocab, user_data={RAW_TEXT: text}) for text in texts]
    for doc in docs:
        doc._.ml_lang = lang
    return list(nlp.get_pipe("ml_segmenter").pipe(docs))


def is_cut_without_punctuation(doc: Doc) -> bool:
    """Tell whether a sentence before the last ends in a letter, a letter's mark or a digit."""
    ends = (sentence.text.rstrip()[-1] for sentence in list(doc.sents)[:-1])
    return any(unicodedata.category(end)[0] in "LMN" for end in ends)


def score_treebank(nlp: Language, sentences: Sequence[Sentence], lang: str) -> list[float]:
    paragraphs, tally = list(minibatch(sentences, SENTENCES_IN_A_PARAGRAPH)), Tally()
    texts = (Sentence([t for s in part for t in s.tokens]).text for part in paragraphs)
    for paragraph, doc in zip(paragraphs, segment(nlp, texts, lang), strict=True):
        tally.add(paragraph, WordView(doc).read())
    return [100 * tally.scores()[name] for name in ("words", "sentences")]


def main(
    corpus: Path,
    model: Annotated[str | None, typer.Option(help="By default, the bundled one.")] = None,
    part: Annotated[str, typer.Option(help="dev or test")] = "test",
    languages: Annotated[str, typer.Option(help="Only these, separated by commas.")] = "",
) -> None:
    nlp = spacy_mlparse.load(model=model)
    wanted = languages.split(",") if languages else nlp.get_pipe("ml_segmenter").languages
    rows: dict[str, dict[str, float]] = {lang: {} for lang in wanted}
    for source in find_sources(str(corpus / "text")):
        if "_news" in source.path.name and source.lang in set(rows).difference(WITHOUT_STOPS):
            lines = source.path.read_text("utf-8").split("\n")
            held_out = filter(None, lines[DEV_LINE if part == "dev" else TEST_LINE :: 10])
            cuts = map(is_cut_without_punctuation, segment(nlp, held_out, source.lang))
            rows[source.lang][COLUMNS[0]] = 100 * fmean(cuts)
    for source in (source for source in find_sources(str(corpus / part)) if source.lang in rows):
        scores = score_treebank(nlp, list(read_conllu(source.path)), source.lang)
        rows[source.lang].update(zip(COLUMNS[1:], scores, strict=True))
    columns = {name: [row[name] for row in rows.values() if name in row] for name in COLUMNS}
    rows["Mean"] = {name: fmean(values) for name, values in columns.items() if values}
    print("| Language |", " | ".join(COLUMNS), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    for lang, row in rows.items():
        cells = (f"{row[name]:.2f}" if name in row else "" for name in COLUMNS)
        print("|", lang, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    typer.run(main)
