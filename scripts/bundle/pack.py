"""Pack trained components as the bundled pipeline, in the fewest bits that cost no accuracy."""

import json
from pathlib import Path
from typing import Annotated

import spacy
import torch
import typer

from spacy_mlparse.runtime import bundled
from spacy_mlparse.runtime.storage import WEIGHTS_FILE, pack
from spacy_mlparse.training.config import SKIP_TOKENIZER
from spacy_mlparse.util.files import write_whole

COMPONENTS = ("ml_segmenter", "ml_depparser", "ml_lemmatizer")
DOCS_IN_A_BATCH = 256
MOST_BYTES = 20_000_000
META = {
    "name": "mlparse",
    "description": "Raw text to Universal Dependencies, with the bundled spacy-mlparse weights",
    "license": "CC BY-SA 4.0",
}


def shrink(name: str, tensor: torch.Tensor) -> torch.Tensor:
    if name == "detector.counts":
        # Only their logarithms matter.
        return tensor.clamp(max=torch.finfo(torch.float8_e5m2).max).to(torch.float8_e5m2)
    return tensor if name.startswith("calibration.") else tensor.half()


def main(pipelines: list[Path], output: Annotated[Path, typer.Option()] = bundled.FOLDER) -> None:
    sources = {name: nlp for nlp in map(spacy.load, pipelines) for name in nlp.pipe_names}
    settings = {"batch_size": DOCS_IN_A_BATCH, "after_creation": SKIP_TOKENIZER}
    joined = spacy.blank("xx", config={"nlp": settings})
    files = {"meta.json": json.dumps(META, indent=2).encode() + b"\n"}
    for name in COMPONENTS:
        state = joined.add_pipe(name, source=sources[name]).shim.state()
        state["weights"] = {key: shrink(key, tensor) for key, tensor in state["weights"].items()}
        files[f"{name}/{WEIGHTS_FILE}"] = pack(name, state)
    files["config.cfg"] = joined.config.to_bytes() + b"\n"
    size = sum(map(len, files.values()))
    if size > MOST_BYTES:
        raise SystemExit(f"The bundle would have {size:,} bytes, but the limit is {MOST_BYTES:,}.")
    for name, content in files.items():
        with write_whole(output / name) as stream:
            stream.write(content)
    print(f"Wrote {size / 1e6:.1f} MB to {output}.")


if __name__ == "__main__":
    typer.run(main)
