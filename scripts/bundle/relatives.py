"""Lets a parser read the languages that have no treebank, so that it can label their text."""

from pathlib import Path
from typing import Any

import spacy
import torch
import typer
from language import join
from restrict import BY_LANGUAGE

from spacy_mlparse.data.corpora import DEPPARSER

# For each language with no treebank, some with a like grammar. The encoder sees through spelling.
RELATIVES = {
    "az": "tr kk uz",
    "bg": "sr ru ro",
    "bn": "hi mr",
    "ceb": "id ga",
    "et": "fi",
    "eu": "tr fi hi ka",
    "gu": "hi mr",
    "hu": "fi tr de",
    "mk": "sr ru ro",
    "si": "hi mr ta",
    "te": "ta mr tr",
    "tl": "id ga",
    "tt": "kk ky tr",
    "ur": "hi",
}


@torch.no_grad()
def add_languages(shim: Any) -> None:
    """Give each language that a parser lacks the mean of its relatives' vectors."""
    known, earlier = shim.inventory, shim.network
    added = {
        lang: list(map(known["languages"].index, relatives.split()))
        for lang, relatives in RELATIVES.items()
        if lang not in known["languages"]
    }
    rows = [*range(len(known["languages"])), *(numbers[0] for numbers in added.values())]
    inventory = {
        **known,
        **{name: known[name][rows] for name in (*BY_LANGUAGE, "ngram_counts")},
        "languages": [*known["languages"], *added],
        "branches": [0] * len(rows),
    }
    network = shim.build(inventory, shim.design)
    network.inherit(earlier)
    reader = network.reader.of(0)
    for table in (reader.languages.weight, reader.filters.fences.weight.view(len(rows), -1)):
        for row, numbers in enumerate(added.values(), len(known["languages"])):
            table[row] = table[numbers].mean(0)


def main(trained: Path, output: Path) -> None:
    """Write a teacher: the trained parser with more languages, in the bundled pipeline."""
    nlp = spacy.load(trained)
    add_languages(nlp.get_pipe(DEPPARSER).shim)  # type: ignore[attr-defined]
    join(nlp, output)


if __name__ == "__main__":
    typer.run(main)
