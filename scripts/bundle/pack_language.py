"""Add the parsers that language.py trained to the bundled models, as specialists."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import spacy
import typer
from pack import measure_bounds
from prepare import training_lines

from spacy_mlparse.data.corpora import DEPPARSER
from spacy_mlparse.dependency.bundles import write_bundles
from spacy_mlparse.pipeline.conventions import treebank_of
from spacy_mlparse.storage import bundled
from spacy_mlparse.storage.model_file import MODEL_BEST, Coded, pack, unpack
from spacy_mlparse.storage.specialists import Entry, compress
from spacy_mlparse.ud.conllu import read_conllu

# A tensor is rounded to this many steps in its root mean square, and then takes about
# 2 + log2(steps) bits a weight. Table rows are added to many other terms, and need fewer.
STEPS = {"fast": 8.0, "accurate": 4.0}
TABLE_STEPS = {"common.vectors": 2.5, "embed.weight": 1.0}
LARGEST_CODE, SMALLEST_ROUNDED = 127, 4000
LINES_MEASURED = 150
LEAST_LABELLED = 5


def rounded(name: str, array: np.ndarray, model: str) -> np.ndarray | Coded:
    if array.size < SMALLEST_ROUNDED:
        return array if name.endswith(".bound") else array.astype(np.float16)
    steps = next((n for end, n in TABLE_STEPS.items() if name.endswith(end)), STEPS[model])
    step = max(np.sqrt(np.square(array).mean()) / steps, np.abs(array).max() / LARGEST_CODE)
    values = (np.arange(2 * LARGEST_CODE + 1) - LARGEST_CODE) * step
    return Coded(values.astype(np.float16), (np.rint(array / step) + LARGEST_CODE).astype(np.uint8))


def trusted_bundles(run: Path, lang: str, defaults: list[str]) -> bytes:
    """Return the default treebanks' bundles, and those that the teacher gave several times."""

    def count(files: Iterable[Path]) -> Counter[tuple[str | None, str | None]]:
        sentences = (sentence for file in files for sentence in read_conllu(file))
        return Counter((word.upos, word.feats or "") for s in sentences for word in s.words)

    gold = count(file for file in run.glob("gold/*") if treebank_of(file) in defaults)
    labelled = count(run.glob(f"labelled/{lang}-*"))
    return write_bundles([*gold, *(tags for tags, n in labelled.items() if n >= LEAST_LABELLED)])


def packed(shim: Any, run: Path, model: str) -> bytes:
    """Return a parser's file, without what only training and detection need."""
    state = unpack(shim.kind, pack(shim.kind, shim.network_state(with_graphs=False)))
    inventory = state["inventory"]
    del inventory["ngram_counts"]
    inventory.update(treebanks=[], constraints=bundled.constraints(inventory["languages"]))
    inventory["bundles"] = {
        lang: trusted_bundles(run, lang, defaults)
        for lang, defaults in inventory["default_treebanks"].items()
    }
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
