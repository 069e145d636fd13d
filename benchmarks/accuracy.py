"""Train and score the runs of treebanks.toml. A run that was interrupted carries on."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import tomllib
import typer

RUNS = tomllib.loads(Path(__file__).with_name("treebanks.toml").read_text())
MLPARSE = [sys.executable, "-m", "spacy_mlparse"]
PARSER_ALONE = '--nlp.pipeline=["ml_depparser"]'


def main(
    data: Annotated[Path, typer.Option(envvar="MLPARSE_DATA", help="The folder of corpora.")],
    names: Annotated[list[str] | None, typer.Argument(help="By default, all runs.")] = None,
    output: Path = Path("training/accuracy"),
    seed: int = 0,
    minutes: Annotated[float | None, typer.Option(help="In place of each run's own.")] = None,
    init: Annotated[str | None, typer.Option(help="A model to start from.")] = None,
) -> None:
    if unknown := set(names or ()) - set(RUNS):
        sys.exit(f"There is no run {min(unknown)}. The runs are {', '.join(RUNS)}.")

    def source(stem: str) -> str:
        path = next(data.glob(f"{stem}.conllu*"), data / f"{stem}.conllu")
        return f"{path.name.replace('-', '_').partition('_')[0]}={path}"

    print("| Run | Minutes | UPOS | UAS | LAS | Calibration error |\n|---|---|---|---|---|---|")
    for name in names or RUNS:
        run, folder = {**RUNS[name], "minutes": minutes or RUNS[name]["minutes"]}, output / name
        flags = [f"--train={source(stem)}" for stem in run["train"]]
        flags += [f"--dev={source(run['dev'])}"]
        flags += [f"--init={init}" if init else f"--config={run.get('config', 'dep')}"]
        flags += [f"--minutes={run['minutes']}", f"--seed={seed}", "--resume", "--force"]
        subprocess.run([*MLPARSE, "train", folder, *flags, PARSER_ALONE], check=True)
        scoring = ["evaluate", source(run["test"]), "--model", folder / "model-best", "--json"]
        (scores,) = json.loads(subprocess.check_output([*MLPARSE, *scoring])).values()
        error = scores["head_ece"] / 100
        cells = [f"{scores[key]:.2f}" for key in ("upos", "uas", "las")]
        print(f"| {name} | {run['minutes']} | {' | '.join(cells)} | {error:.3f} |")


if __name__ == "__main__":
    typer.run(main)
