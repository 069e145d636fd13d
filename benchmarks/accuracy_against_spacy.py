"""Score the bundled models and spaCy's trained pipelines on the same raw text."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import spacy
import typer
from bundled_accuracy import measure, official_scores

from spacy_mlparse.data.treebanks import read_treebank
from spacy_mlparse.formats.sources import Source, find_sources
from spacy_mlparse.pipeline.docs import raw_text_examples

COLUMNS = ("Sentences", "UPOS", "UFeats", "Lemmas", "LAS")
# In these, spaCy's pipelines write UD on nearly the treebanks' words.
COMPARABLE = "da,fi,hr,nb,nl,pl,ro,sl,sv"


def measure_peer(source: Source, peers: Path) -> dict[str, float]:
    nlp = spacy.load(min(peers.rglob(f"{source.lang}_core_*/config.cfg")).parent, exclude=["ner"])
    examples = raw_text_examples(list(read_treebank(source, nlp.vocab)), nlp)
    return official_scores(source, nlp.pipe(example.reference.text for example in examples))


def print_row(name: str, systems: list[dict[str, float]]) -> None:
    cells = (", ".join(f"{scores[column]:.1f}" for scores in systems) for column in COLUMNS)
    print("|", name, "|", " | ".join(cells), "|", flush=True)


def main(
    folder: Annotated[str, typer.Argument(help="The test files.")],
    peers: Annotated[Path, typer.Option(help="A folder with spaCy's pipelines somewhere in it.")],
    languages: str = COMPARABLE,
    models: str = "fast,accurate",
) -> None:
    names, rows = list(filter(None, models.split(","))), []
    print(f"Each cell has {', '.join(['spaCy', *names])}.\n")
    print("| |", " | ".join(COLUMNS), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    for source in (found for found in find_sources(folder) if found.lang in languages.split(",")):
        ours = (measure(source, model=name, everything=False, gold_words=False) for name in names)
        rows.append([measure_peer(source, peers), *ours])
        print_row(str(source.lang), rows[-1])
    by_system = zip(*rows, strict=True)
    print_row("Mean", [{c: fmean(row[c] for row in found) for c in COLUMNS} for found in by_system])


if __name__ == "__main__":
    typer.run(main)
