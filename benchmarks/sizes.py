"""The time and peak memory of commands at a usual size and at ten times it, on one thread."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import typer

from spacy_mlparse.ud.conllu import format_sentence, read_conllu
from spacy_mlparse.ud.sentence import Sentence


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and the megabytes of the largest process."""
    command = [sys.executable, "-m", "spacy_mlparse", *map(str, arguments)]
    start, environment = time.perf_counter(), {**os.environ, "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def sentences(treebank: Path, words: int) -> Iterator[Sentence]:
    """The treebank over and over. One word in five is made new, as a long text has new words."""
    numbers = count()
    while True:
        for sentence in read_conllu(treebank):
            for word in sentence.words[4::5]:
                word.form += str(next(numbers))
            yield sentence
            if (words := words - len(sentence.words)) <= 0:
                return


def main(treebank: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        text, trees = Path(folder, "a.txt"), Path(folder, "a.conllu")
        cases = [
            ("Starting", (1,), " ", ["parse", text]),
            ("One Doc", (10_000, 100_000), " ", ["parse", text]),
            ("A Doc for each sentence", (30_000, 300_000), "\n\n", ["parse", text]),
            ("The same with two workers", (300_000,), "\n\n", ["parse", text, "--workers=2"]),
            (
                "Training",
                (20_000, 200_000),
                None,
                ["train", folder, "--train", trees, "--force", "--training.max_steps=20"],
            ),
        ]
        for name, sizes, gap, arguments in cases:
            for size in sizes:
                own = sentences(treebank, size)
                if gap is None:
                    trees.write_text("".join(format_sentence(s, 1, {}) for s in own), "utf-8")
                else:
                    text.write_text(gap.join(sentence.text for sentence in own), "utf-8")
                taken, megabytes = measure(*arguments)
                print(f"{name} | {size:,} words | {taken:.1f} s | {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    typer.run(main)
