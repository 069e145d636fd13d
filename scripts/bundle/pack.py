"""Pack trained components as a bundled model, in the fewest bits that cost no accuracy."""

import gzip
import json
from pathlib import Path
from typing import Annotated, Any

import spacy
import torch
import typer

import spacy_mlparse
from spacy_mlparse.data.corpora import DEPPARSER, LEMMATIZER, SEGMENTER
from spacy_mlparse.runtime import bundled
from spacy_mlparse.runtime.storage import pack
from spacy_mlparse.training.config import SKIP_TOKENIZER

DOCS_IN_A_BATCH = 256
NGRAMS, MOST_NGRAMS = "scorer.copies.0.ngrams", 250_000
COMMON_WORDS = "reader.copies.0.common.vectors"
MOST_BYTES = 60_000_000  # Of all that ships.
META = {
    "name": "mlparse",
    "description": "Raw text to Universal Dependencies, with the bundled spacy-mlparse weights",
    "license": "CC BY-SA 4.0",
}
# `--init` takes a model's settings, and a single treebank needs more dropout than a hundred do.
LEAST_DROPOUT = 0.1


def shrink(name: str, tensor: torch.Tensor) -> torch.Tensor:
    if name == bundled.DETECTOR:
        # Only their logarithms matter.
        return tensor.clamp(max=torch.finfo(torch.float8_e5m2).max).to(torch.float8_e5m2)
    if name in ("weights", NGRAMS, COMMON_WORDS):
        # The large tables, whose rows are added to many other terms.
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


def added_languages(parser: dict[str, Any]) -> bytes:
    """Pack a parser's n-gram counts for the languages that the bundled segmenter lacks."""
    known = bundled.read_state(SEGMENTER, "accurate")["inventory"]["languages"]
    counts = zip(parser["inventory"]["languages"], parser["weights"][bundled.DETECTOR], strict=True)
    return pack(bundled.ADDED_LANGUAGES.stem, {lang: n for lang, n in counts if lang not in known})


def main(
    pipelines: list[Path],
    model: Annotated[str, typer.Option(help="Whose parser to replace.")] = bundled.DEFAULT,
) -> None:
    """Replace the components that the pipelines have. All models share all but the parser."""
    output = bundled.FOLDER if model == bundled.DEFAULT else bundled.FOLDER / model
    sources = {name: nlp for nlp in map(spacy.load, pipelines) for name in nlp.pipe_names}
    shared = spacy_mlparse.load(model=model)
    settings = {"batch_size": DOCS_IN_A_BATCH, "after_creation": SKIP_TOKENIZER}
    joined = spacy.blank("xx", config={"nlp": settings})
    files = {output / "meta.json": json.dumps(META, indent=2).encode() + b"\n"}
    for name in (SEGMENTER, DEPPARSER, LEMMATIZER):
        pipe = joined.add_pipe(name, source=sources.get(name) or shared)
        if name not in sources:
            continue
        state = pipe.shim.state()
        if name == SEGMENTER:
            drop_branches(state)
            prune_ngrams(state)
        state["weights"] = {key: shrink(key, tensor) for key, tensor in state["weights"].items()}
        if name == DEPPARSER and model == bundled.DEFAULT:
            files[bundled.ADDED_LANGUAGES] = added_languages(state)
        if name != bundled.DETECTOR_OWNER:
            del state["weights"][bundled.DETECTOR]
        folder = (output if name == DEPPARSER else bundled.FOLDER) / name
        files[folder / bundled.GZIPPED_FILE] = gzip.compress(pack(name, state), mtime=0)
    config = joined.config
    for part in ("tagger", "scorer", "labeller"):
        own = config["components"][DEPPARSER]["model"][part]
        own["dropout"] = max(own["dropout"], LEAST_DROPOUT)
    files[output / "config.cfg"] = config.to_bytes() + b"\n"
    kept = set(bundled.FOLDER.rglob("*.safetensors*")) - set(files)
    total = sum(map(len, files.values())) + sum(path.stat().st_size for path in kept)
    if total > MOST_BYTES:
        raise SystemExit(f"The weights would have {total:,} bytes, of at most {MOST_BYTES:,}.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    print(f"The bundled weights now have {total / 1e6:.1f} MB.")


if __name__ == "__main__":
    typer.run(main)
