"""Add the parsers that language.py trained to the bundled models, as specialists."""

import json
from pathlib import Path
from typing import Annotated, Any

import spacy
import typer
from pack import measure_bounds, trusted_bundles
from prepare import training_lines
from rounding import STEPS, rounded

from spacy_mlparse.data.corpora import DEPPARSER
from spacy_mlparse.storage import bundled
from spacy_mlparse.storage.model_file import MODEL_BEST, pack, unpack
from spacy_mlparse.storage.specialists import Entry, compress

LINES_MEASURED = 150


def packed(shim: Any, run: Path, model: str) -> bytes:
    """Return a parser's file, without what only training and detection need."""
    state = unpack(shim.kind, pack(shim.kind, shim.network_state(with_graphs=False)))
    inventory = state["inventory"]
    del inventory["ngram_counts"]
    inventory.update(treebanks=[], constraints=bundled.constraints(inventory["languages"]))
    inventory["bundles"] = trusted_bundles(inventory, run / "gold", run / "labelled")
    state["weights"] = {
        name: rounded(name, array, model)
        for name, array in state["weights"].items()
        if not name.endswith(".treebanks")
    }
    # The graphs' scales are to be those of the rounded weights.
    shim.from_bytes(pack(shim.kind, state))
    return compress(shim.kind, {**state, "graphs": shim.graphs(), "overrides_config": True}, 9)


def add_specialist(run: Path, model: str) -> Path:
    """Write a specialist, in place of any that shares a language with it, and return its file."""
    nlp = spacy.load(run / model / MODEL_BEST)
    shim: Any = nlp.get_pipe(DEPPARSER).shim  # type: ignore[attr-defined]
    languages = shim.inventory["languages"]
    if model == bundled.DEFAULT:
        texts = (training_lines(path)[:LINES_MEASURED] for path in run.glob("*.txt"))
        measure_bounds(nlp, [line for lines in texts for line in lines])
    index = bundled.weights_path(DEPPARSER, model).parent / bundled.SPECIALISTS
    path = index.with_name("-".join(languages) + ".safetensors.gz")
    index.parent.mkdir(exist_ok=True)
    path.write_bytes(packed(shim, run, model))
    entries = [
        {**entry, "languages": kept}
        for entry in bundled.specialists(DEPPARSER, model)
        if (kept := [lang for lang in entry["languages"] if lang not in languages])
    ]
    file = path.relative_to(bundled.FOLDER).as_posix()
    entries.append({**Entry(languages=languages, labels=shim.inventory["labels"], file=file)})
    rows = sorted(map(json.dumps, entries))
    index.write_text("[\n" + ",\n".join(rows) + "\n]\n", encoding="utf-8")
    return path


def main(run: Annotated[Path, typer.Argument(help="The output of language.py.")]) -> None:
    for model in (model for model in STEPS if (run / model / MODEL_BEST).exists()):
        path = add_specialist(run, model)
        print(f"Wrote {path.stat().st_size / 1e6:.2f} MB to {path}.")


if __name__ == "__main__":
    typer.run(main)
