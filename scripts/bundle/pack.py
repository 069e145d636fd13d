"""Pack trained components as a bundled model, in the fewest bits that cost no accuracy."""

import gzip
import json
from pathlib import Path
from typing import Annotated, Any

import spacy
import torch
import typer

from spacy_mlparse.runtime import bundled
from spacy_mlparse.runtime.storage import WEIGHTS_FILE, pack
from spacy_mlparse.training.config import SKIP_TOKENIZER

COMPONENTS = ("ml_segmenter", "ml_depparser", "ml_lemmatizer")
DOCS_IN_A_BATCH = 256
NGRAMS, MOST_NGRAMS = "scorer.copies.0.ngrams", 250_000
MOST_BYTES = 60_000_000  # Of all that ships.
META = {
    "name": "mlparse",
    "description": "Raw text to Universal Dependencies, with the bundled spacy-mlparse weights",
    "license": "CC BY-SA 4.0",
}


def shrink(name: str, tensor: torch.Tensor) -> torch.Tensor:
    if name == bundled.DETECTOR:
        # Only their logarithms matter.
        return tensor.clamp(max=torch.finfo(torch.float8_e5m2).max).to(torch.float8_e5m2)
    if name in ("weights", NGRAMS):
        # The lemmatizer's and the segmenter's large tables, of which many rows are added up.
        return tensor.to(torch.float8_e4m3fn)
    return tensor if name.startswith("calibration.") else tensor.half()


def drop_branches(state: dict[str, Any]) -> None:
    """Remove the frozen copies that a second stage makes for languages that it could not teach."""
    inventory = state["inventory"]
    state["inventory"] = {**inventory, "branches": [0] * len(inventory["languages"])}
    weights = state["weights"].items()
    state["weights"] = {k: v for k, v in weights if ".copies." not in k or ".copies.0." in k}


def prune_ngrams(state: dict[str, Any]) -> None:
    """Keep only those of a segmenter's n-grams whose vectors are longest."""
    inventory, weights = state["inventory"], state["weights"]
    table = weights[NGRAMS]  # Row 0 is for unknown n-grams.
    kept = table[1:].norm(dim=1).topk(min(MOST_NGRAMS, len(table) - 1)).indices
    kept = kept[inventory["ngrams"][kept].argsort()]  # Sorted keys compress better.
    state["inventory"] = {**inventory, "ngrams": inventory["ngrams"][kept]}
    weights[NGRAMS] = torch.cat([table[:1], table[1 + kept]])


def main(
    pipelines: list[Path],
    output: Annotated[Path, typer.Option(help="A subfolder makes another model.")] = bundled.FOLDER,
) -> None:
    sources = {name: nlp for nlp in map(spacy.load, pipelines) for name in nlp.pipe_names}
    settings = {"batch_size": DOCS_IN_A_BATCH, "after_creation": SKIP_TOKENIZER}
    joined = spacy.blank("xx", config={"nlp": settings})
    files = {"meta.json": json.dumps(META, indent=2).encode() + b"\n"}
    detected = set(sources[bundled.DETECTOR_OWNER].get_pipe(bundled.DETECTOR_OWNER).languages)
    for name in COMPONENTS:
        state = joined.add_pipe(name, source=sources[name]).shim.state()
        if name == "ml_segmenter":
            drop_branches(state)
            prune_ngrams(state)
        state["weights"] = {key: shrink(key, tensor) for key, tensor in state["weights"].items()}
        languages = set(state["inventory"]["languages"])
        if name != bundled.DETECTOR_OWNER and languages <= detected:
            del state["weights"][bundled.DETECTOR]
        if output.resolve() == bundled.FOLDER:
            files[f"{name}/{WEIGHTS_FILE}"] = pack(name, state)
        else:
            files[f"{name}/{bundled.GZIPPED_FILE}"] = gzip.compress(pack(name, state), mtime=0)
    files["config.cfg"] = joined.config.to_bytes() + b"\n"
    size = sum(map(len, files.values()))
    kept = set(bundled.FOLDER.rglob("*.safetensors*")) - {output.resolve() / own for own in files}
    if (total := size + sum(path.stat().st_size for path in kept)) > MOST_BYTES:
        raise SystemExit(f"The weights would have {total:,} bytes, of at most {MOST_BYTES:,}.")
    for name, content in files.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content)
    print(f"Wrote {size / 1e6:.1f} MB to {output}.")


if __name__ == "__main__":
    typer.run(main)
