"""Train us, spaCy and UDPipe 1 on one treebank, then score and time all three in one run."""

import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import spacy
import torch
import typer
from measures import las, latency_ms, paragraphs, read_words, words_a_second
from peers import UDPipe, train_spacy, train_udpipe

SENTENCES_FOR_LATENCY = 100


class Entry(NamedTuple):
    folder: Path
    load: Callable[[Path], Any]
    threads: int = 1


def load_float32(folder: Path) -> spacy.Language:
    return spacy.load(folder, config={"components.ml_depparser.precision": "float32"})


def main(
    train: Path,
    dev: Path,
    test: Path,
    output: Annotated[Path, typer.Option(help="Models that are here are kept.")] = Path(
        "training/benchmark"
    ),
    minutes: Annotated[float, typer.Option(help="Our training time.")] = 10,
    rounds: int = 5,
) -> None:
    parts = [read_words(path) for path in (train, dev, test)]
    ours, theirs, udpipe = output / "ours/model-best", output / "spacy", output / "udpipe"
    if not ours.exists():
        files = ["--train", train, "--dev", dev, "--minutes", str(minutes)]
        files.append('--nlp.pipeline=["ml_depparser"]')
        subprocess.run(
            [sys.executable, "-m", "spacy_mlparse", "train", ours.parent, *files], check=True
        )
    if not (theirs / "model-best").exists():
        train_spacy(parts[0], parts[1], theirs)
    if not udpipe.exists():
        train_udpipe(parts[0], parts[1], udpipe)
    entries = {
        "`dep`": Entry(ours, spacy.load),
        "`dep`, two threads": Entry(ours, spacy.load, threads=2),
        "`dep`, float32": Entry(ours, load_float32),
        "spaCy, efficiency": Entry(theirs / "model-best", spacy.load),
        "UDPipe 1": Entry(udpipe, UDPipe),
    }

    # Systems take turns, so that a slow spell of the machine falls on all of them.
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    unseen = parts[1] + parts[2]
    for seed in range(rounds):
        for name, entry in entries.items():
            torch.set_num_threads(entry.threads)
            found = figures[name]
            for key in ("given", "open") if entry.load is not UDPipe else ("given",):
                # Loading anew empties its caches. As much other text then warms up its memory.
                system = entry.load(entry.folder)
                for sentences in (parts[0][: len(unseen)], unseen):
                    docs = paragraphs(system.vocab, sentences, seed, boundaries=key == "given")
                    speed = words_a_second(system, docs)
                found[key].append(speed)
            system = entry.load(entry.folder)
            latency_ms(system, parts[0][:SENTENCES_FOR_LATENCY])
            found["latency"].append(latency_ms(system, parts[2][:SENTENCES_FOR_LATENCY]))
            if not found["las"]:
                found["las"].append(las(system, parts[2]))

    print("| System | LAS | Words a second | When finding sentences | One sentence, ms | MB |")
    print("|---|---|---|---|---|---|")
    for name, entry in entries.items():
        layouts = {"las": ".2f", "given": ",.0f", "open": ",.0f", "latency": ".1f"}
        cells = [
            format(statistics.median(figures[name][key]), layout) if figures[name][key] else ""
            for key, layout in layouts.items()
        ]
        size = sum(path.stat().st_size for path in entry.folder.rglob("*") if path.is_file())
        print("|", " | ".join([name, *cells, f"{size / 1e6:.1f}"]), "|")


if __name__ == "__main__":
    typer.run(main)
