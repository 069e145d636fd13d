"""Have a teacher parse the raw text of a folder from prepare.py, for a parser of all languages.

The trees go to the folder's `model-labelled`, or to `--output`. Files that are there are kept, so a
run that was stopped carries on.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import torch
import typer
from prepare import FEATS, XPOS, Sentence, clear_column, read_sentences, write_sentences
from raw_text import sample_text
from relatives import RELATIVES
from respelling import as_written

from spacy_mlparse.formats.sources import Source, find_sources
from spacy_mlparse.storage import bundled
from spacy_mlparse.training.teaching import FOLDER, label_texts

# Features that the teacher carries over from other languages, and that these lack.
LACKED_FEATURES = {
    **dict.fromkeys(["bg", "mk"], ("Case", "Animacy")),
    **dict.fromkeys(["az", "bn", "et", "eu", "hu", "tt"], ("Gender", "Animacy")),
}
FEWEST_WORDS = 15_000
LANGUAGES_IN_A_TASK = 8  # Each task loads the teacher anew.
WORD_LINE = re.compile(r"^\d+\t", re.MULTILINE)


def drop_features(sentences: Sequence[Sentence], names: Sequence[str]) -> None:
    for row in (row for sentence in sentences for row in sentence.words):
        pairs = (pair for pair in row[FEATS].split("|") if pair.partition("=")[0] not in names)
        row[FEATS] = "|".join(pairs) or "_"


def treebank_in(output: Path, lang: str) -> Path:
    return output / f"{lang}-ud-labelled.conllu"


def label(teacher: str, texts: Mapping[str, list[str]], output: Path) -> None:
    """Write a treebank for each language, given its lines."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        samples = [Source(Path(scratch, lang), lang) for lang in texts]
        for sample, lines in zip(samples, texts.values(), strict=True):
            sample.path.write_text("\n".join(lines), encoding="utf-8")
        for lang, trees in zip(texts, label_texts(teacher, samples, Path(scratch)), strict=True):
            sentences = [as_written(sentence, lang) for sentence in read_sentences(trees.path)]
            clear_column(sentences, XPOS)  # The student's tables of these are to be the treebanks'.
            drop_features(sentences, LACKED_FEATURES.get(lang, ()))
            write_sentences(treebank_in(output, lang), sentences)


def main(
    folder: Path,
    output: Path | None = None,
    teacher: str = "accurate",
    languages: Annotated[str, typer.Option(help="Only these, separated by commas.")] = "",
    words: Annotated[int, typer.Option(help="A language is to have, with its treebanks.")] = 70_000,
    jobs: int = 1,
) -> None:
    """By default, label all languages but those that have a specialist."""
    gold = Counter(dict.fromkeys(RELATIVES, 0))
    for source in find_sources(str(folder / "train")):
        gold[source.lang] += len(WORD_LINE.findall(source.path.read_text(encoding="utf-8")))
    served = bundled.specialists_languages()
    output, sources = output or folder / FOLDER, find_sources(str(folder / "text"))
    texts = [
        (lang, sample_text(of_lang, max(words - gold[lang], FEWEST_WORDS)))
        for lang in (languages.split(",") if languages else sorted(gold.keys() - served))
        if (of_lang := [source for source in sources if source.lang == lang])
        and not treebank_in(output, lang).exists()
    ]
    starts = range(0, len(texts), LANGUAGES_IN_A_TASK)
    tasks = [(teacher, dict(texts[n : n + LANGUAGES_IN_A_TASK]), output) for n in starts]
    with get_context("spawn").Pool(jobs) as pool:
        pool.starmap(label, tasks, chunksize=1)


if __name__ == "__main__":
    typer.run(main)
