"""Have a teacher parse the raw text of a folder from prepare.py, for `fast` to learn from.

The trees go to the folder's `model-labelled`, or to `--output`. Files that are there are kept, so a
run that was stopped carries on.
"""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import torch
import typer
from prepare import XPOS, clear_column, read_sentences, training_lines, write_sentences

from spacy_mlparse.formats.sources import Source, find_sources
from spacy_mlparse.training.teaching import FOLDER, label_texts

# The teacher is slow, so another file only makes up what the treebanks lack of this many words.
ENOUGH_WORDS = 35_000
WORDS_IN_A_NEWS_LINE = 22
EVERYDAY_LINES = 20_000
WORD_LINE = re.compile(r"^\d+\t", re.MULTILINE)


def lines_wanted(source: Source, gold_words: int) -> int:
    if "_everyday" in source.path.name:
        return EVERYDAY_LINES
    return max(0, ENOUGH_WORDS - gold_words) // WORDS_IN_A_NEWS_LINE


def sample_of(source: Source, size: int) -> str:
    """Pick lines at random. Every language has the same news, so each gets its own sample."""
    lines = training_lines(source.path)
    random.Random(source.path.name).shuffle(lines)
    return "\n".join(lines[:size])


def label(
    teacher: str, sources: Sequence[Source], sizes: Mapping[Source, int], output: Path
) -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        samples = [Source(Path(scratch) / given.path.name, given.lang) for given in sources]
        for source, sample in zip(sources, samples, strict=True):
            sample.path.write_text(sample_of(source, sizes[source]), encoding="utf-8")
        for source, trees in zip(
            sources, label_texts(teacher, samples, Path(scratch)), strict=True
        ):
            sentences = read_sentences(trees.path)
            clear_column(sentences, XPOS)  # The student's tables of these are to be the treebanks'.
            write_sentences(output / f"{source.path.stem}.conllu", sentences)


def main(
    folder: Path,
    output: Path | None = None,
    teacher: str = "accurate",
    languages: Annotated[str, typer.Option(help="Only these, separated by commas.")] = "",
    jobs: int = 1,
) -> None:
    words = Counter({source.lang: 0 for source in find_sources(str(folder / "zero-shot"))})
    for source in find_sources(str(folder / "train")):
        words[source.lang] += len(WORD_LINE.findall(source.path.read_text(encoding="utf-8")))
    output = output or folder / FOLDER
    wanted = languages.split(",") if languages else words
    sizes = {
        source: lines_wanted(source, words[source.lang])
        for source in find_sources(str(folder / "text"))
        if source.lang in wanted and not (output / f"{source.path.stem}.conllu").exists()
    }
    sources = [source for source, size in sizes.items() if size]
    # Each task loads the teacher anew.
    tasks = [(teacher, sources[n : n + 10], sizes, output) for n in range(0, len(sources), 10)]
    with get_context("spawn").Pool(jobs) as pool:
        pool.starmap(label, tasks, chunksize=1)


if __name__ == "__main__":
    typer.run(main)
