"""The time and peak memory of `mlparse parse`: from a cold start, on large input, with workers."""

import compileall
import statistics
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import typer
from measures import describe_cpu, run_command

import spacy_mlparse
from spacy_mlparse.ud.conllu import read_conllu
from spacy_mlparse.ud.sentence import Sentence


def sentences(treebank: Path, words: int) -> Iterator[Sentence]:
    """Repeat a treebank. One word in five is made new, as a long text has new words."""
    numbers = count()
    while True:
        for sentence in read_conllu(treebank):
            for word in sentence.words[4::5]:
                word.form += str(next(numbers))
            yield sentence
            if (words := words - len(sentence.words)) <= 0:
                return


def main(treebank: Path, words: int = 300_000, rounds: int = 5) -> None:
    print(describe_cpu())
    # pip does this for an ordinary install, as it did for spaCy, but not for an editable one.
    compileall.compile_dir(Path(spacy_mlparse.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "a.txt")

        def parse(size: int, gap: str, *flags: str) -> tuple[float, float]:
            text.write_text(gap.join(own.text for own in sentences(treebank, size)), "utf-8")
            return run_command([sys.executable, "-m", "spacy_mlparse", "parse", text, *flags])[1:]

        importing = [sys.executable, "-c", "import spacy"]
        pairs = [(parse(1, "")[0], run_command(importing)[1]) for _ in range(rounds)]
        start, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"One sentence: {start:.2f} s, or {start / theirs:.2f} times `import spacy`")
        for name, sizes, gap in (
            ("One Doc", (words // 30, words // 3), " "),
            ("A Doc for each sentence", (words // 10, words), "\n\n"),
        ):
            for size in sizes:
                taken, megabytes = parse(size, gap)
                print(f"{name} | {size:,} words | {taken:.1f} s | {megabytes:.0f} MB", flush=True)
        both, megabytes = parse(words, "\n\n", "--workers=2")
        print(f"Two workers | {words:,} words | {both:.1f} s | {megabytes:.0f} MB")
        after_start = (taken - start) / (both - start)
        print(
            f"They are {taken / both:.2f} times as fast as one, or {after_start:.2f} once started."
        )


if __name__ == "__main__":
    typer.run(main)
