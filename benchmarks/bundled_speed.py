"""Time the bundled weights on one thread, beside the peers that compare.py trained."""

import statistics
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import spacy
import torch
import typer
from measures import paragraphs, read_words, seconds
from peers import RawUDPipe, train_udpipe_tokenizer
from spacy.tokens import Doc

import spacy_mlparse

LOADING = """
import time
start = time.perf_counter()
import spacy
middle = time.perf_counter()
import spacy_mlparse
spacy_mlparse.load()
print(middle - start, time.perf_counter() - middle)
"""


def load_parser() -> spacy.Language:
    nlp = spacy.blank("xx")
    nlp.add_pipe("ml_depparser")
    return nlp


def words_a_second(system: Any, docs: Sequence[Doc], *, raw: bool) -> float:
    inputs = [doc.text for doc in docs] if raw else docs
    return sum(map(len, docs)) / seconds(lambda: deque(system.pipe(inputs), maxlen=0))


def main(
    train: Path,
    dev: Path,
    test: Path,
    peers: Annotated[Path, typer.Option(help="The output of compare.py.")] = Path(
        "training/benchmark"
    ),
    rounds: int = 5,
) -> None:
    torch.set_num_threads(1)
    parts = [read_words(path) for path in (train, dev, test)]
    if not (peers / "udpipe-tokenizer").exists():
        train_udpipe_tokenizer(parts[0], parts[1], peers / "udpipe-tokenizer")
    entries: dict[tuple[str, str], Callable[[], Any]] = {
        ("`ml_depparser`", "words"): load_parser,
        ("spaCy, efficiency", "words"): lambda: spacy.load(peers / "spacy/model-best"),
        ("`spacy_mlparse.load()`", "raw text"): spacy_mlparse.load,
        ("UDPipe 1", "raw text"): lambda: RawUDPipe(peers / "udpipe", peers / "udpipe-tokenizer"),
    }
    speeds, unseen = defaultdict(list), parts[1] + parts[2]
    for seed in range(rounds):
        for (name, given), load in entries.items():
            system, raw = load(), given == "raw text"
            # Raw text must be new to the system's vocabulary.
            vocab = spacy.blank("xx").vocab if raw else system.vocab
            for sentences in (parts[0][: len(unseen)], unseen):
                speed = words_a_second(system, paragraphs(vocab, sentences, seed), raw=raw)
            speeds[name, given].append(speed)
    print("| System | Starts from | Words a second |\n|---|---|---|")
    for (name, given), found in speeds.items():
        print(f"| {name} | {given} | {statistics.median(found):,.0f} |")
    runs = (subprocess.check_output([sys.executable, "-c", LOADING]).split() for _ in range(rounds))
    importing, loading = (statistics.median(map(float, own)) for own in zip(*runs, strict=True))
    print(f"\n`import spacy`: {importing:.2f} s. Importing us and loading: {loading:.2f} s.")


if __name__ == "__main__":
    typer.run(main)
