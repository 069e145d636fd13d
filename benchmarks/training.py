"""How soon training starts, how fast it goes and how much memory it takes, on one thread."""

import csv
import json
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from measures import describe_cpu, run_command

# Given to `mlparse train --code`. It notes when each step ends, and has sentences varied from the
# first step on, as they are for most of a long run.
HOOK = """
import dataclasses, json, os, time
from spacy.language import Language
from spacy_mlparse.training.loop import _Trainer

update, measure, times = Language.update, _Trainer._measure, []


def update_and_note(*arguments, **settings):
    update(*arguments, **settings)
    times.append(time.time())
    with open(os.environ["TIMES"], "w") as file:
        json.dump(times, file)
    if len(times) == int(os.environ["LAST_STEP"]):
        os._exit(0)


Language.update = update_and_note
if os.environ["LAST_STEP"] != "1":
    _Trainer._measure = lambda *given: dataclasses.replace(measure(*given), passes=100)
"""
app = typer.Typer()
WORDS_IN_A_STEP = 600
PIPELINES = {"the parser": ['--nlp.pipeline=["ml_depparser"]'], "all three components": []}


def train(python: str, folder: Path, flags: list, last_step: int = 0) -> tuple[list[float], float]:
    """Return the seconds from the command's start to the end of each step, and its peak megabytes.

    Args:
        folder: Holds the run's files and its cache.
        last_step: A step after which the command is ended; 0 to let it finish.
    """
    (hook := folder / "hook.py").write_text(HOOK)
    variables = {
        "MLPARSE_CACHE": folder / "cache",
        "TIMES": folder / "times",
        "LAST_STEP": last_step,
    }
    command = [python, "-m", "spacy_mlparse", "train", folder / "out", "--force", "--code", hook]
    start, _, megabytes = run_command([*command, *flags], **variables)
    return [time - start for time in json.loads((folder / "times").read_text())], megabytes


@app.command()
def speed(
    treebank: Annotated[Path, typer.Argument(help="Of about 200,000 words.")],
    release: Annotated[
        str | None, typer.Option(help="The Python of another version, to compare with.")
    ] = None,
    steps: int = 60,
) -> None:
    """Time the start, with an empty cache and again, and then the steps."""
    print(describe_cpu())
    small = ["--train", treebank.resolve()]
    for name, python in {"This version": sys.executable, "The other": release}.items():
        if python is None:
            continue
        with tempfile.TemporaryDirectory() as folder:
            starts = [train(python, Path(folder), small, 1)[0][0] for _ in range(2)]
            print(f"{name}: first step after {starts[0]:.1f} s, and {starts[1]:.1f} s again")
            for what, flags in PIPELINES.items():
                times = train(python, Path(folder), [*small, *flags], steps)[0][steps // 4 :]
                speed = WORDS_IN_A_STEP * (len(times) - 1) / (times[-1] - times[0])
                print(f"  {what}: {speed:,.0f} words a second", flush=True)


@app.command()
def memory(
    treebank: Annotated[Path, typer.Argument(help="Of about 200,000 words.")],
    large: Annotated[Path, typer.Argument(help="A table of `lang`, `role` and `path`.")],
    dev: Path,
    steps: int = 100,
) -> None:
    """Compare the peak memory of a first run on the treebank, and on the table's `train` rows."""
    with large.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["role"] == "train"]
    paths = [f"--train={row['lang']}={large.resolve().parent / row['path']}" for row in rows]
    for name, flags in {
        "The treebank": ["--train", treebank.resolve()],
        "The table": paths,
    }.items():
        flags = [*flags, "--dev", dev.resolve(), f"--training.max_steps={steps}"]
        for what, more in PIPELINES.items():
            with tempfile.TemporaryDirectory() as folder:
                megabytes = train(sys.executable, Path(folder), [*flags, *more])[1]
            print(f"{name}, {what}: {megabytes:,.0f} MB at most", flush=True)


if __name__ == "__main__":
    app()
