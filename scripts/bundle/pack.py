"""Pack trained components as a bundled model, in the fewest bits that cost no accuracy."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import spacy
import torch
import typer
from rounding import rounded

import spacy_mlparse
from spacy_mlparse.data.corpora import DEPPARSER, LEMMATIZER, SEGMENTER
from spacy_mlparse.dependency.bundles import merge_bundles, read_bundles, write_bundles
from spacy_mlparse.nn.int8 import LARGEST_INPUT
from spacy_mlparse.nn.layers import MeasuredLinear
from spacy_mlparse.pipeline.conventions import treebank_of
from spacy_mlparse.storage import bundled
from spacy_mlparse.storage.model_file import WEIGHTS_FILE, Coded, pack, read_state, unpack
from spacy_mlparse.training.config import SKIP_TOKENIZER
from spacy_mlparse.training.teaching import FOLDER
from spacy_mlparse.ud.conllu import read_conllu

DOCS_IN_A_BATCH = 256
LINES_MEASURED = 3  # Of each language.
NGRAMS, MOST_NGRAMS = "scorer.copies.0.ngrams", 175_000
# The large tables, whose rows are added to many other terms.
LARGE_TABLES = NGRAMS, "scorer.copies.0.weights"
# A parser of all languages has less capacity to spare than a specialist, and is rounded finer.
FINENESS = 2
LEAST_LABELLED = 5
META = {
    "name": "mlparse",
    "description": "Raw text to Universal Dependencies, with the bundled spacy-mlparse weights",
    "license": "CC BY-SA 4.0",
}
# `--init` takes a model's settings, and a single treebank needs more dropout than a hundred do.
LEAST_DROPOUT = 0.1


def as_float8(array: np.ndarray, dtype: torch.dtype) -> Coded:
    values = torch.arange(256, dtype=torch.uint8).view(dtype).half().numpy()
    rounded = torch.tensor(array).float().clamp(max=torch.finfo(dtype).max).to(dtype)
    return Coded(values, rounded.view(torch.uint8).numpy())


def shrink(name: str, array: np.ndarray) -> np.ndarray | Coded:
    if name in LARGE_TABLES:
        return as_float8(array, torch.float8_e4m3fn)
    return array if name.endswith(".bound") else array.astype(np.float16)


def drop_branches(state: dict[str, Any]) -> None:
    """Remove the frozen copies that a second stage makes for languages that it could not teach."""
    inventory = state["inventory"]
    inventory["branches"] = [0] * len(inventory["languages"])
    inventory.update(
        {name: inventory[name][:1] for name in ("words", "attested") if name in inventory}
    )
    weights = state["weights"].items()
    state["weights"] = {k: v for k, v in weights if ".copies." not in k or ".copies.0." in k}


def prune_ngrams(state: dict[str, Any]) -> None:
    """Keep only those of a segmenter's n-grams whose vectors are longest."""
    inventory, weights = state["inventory"], state["weights"]
    table = weights[NGRAMS]  # Row 0 is for unknown n-grams.
    kept = (-np.linalg.norm(table[1:].astype(np.float32), axis=1)).argsort()[:MOST_NGRAMS]
    kept = kept[inventory["ngrams"][kept].argsort()]  # Sorted keys compress better.
    inventory["ngrams"] = inventory["ngrams"][kept]
    weights[NGRAMS] = np.concatenate([table[:1], table[1 + kept]])


def measure_bounds(nlp: spacy.Language, texts: list[str]) -> None:
    """Give the parser's other layers bounds for int8: those that best fit their inputs."""
    shim: Any = nlp.get_pipe(DEPPARSER).shim  # type: ignore[attr-defined]
    layers = [layer for layer in shim.network.modules() if isinstance(layer, MeasuredLinear)]
    seen: dict[Any, list[torch.Tensor]] = {layer: [] for layer in layers}
    for layer in layers:
        layer.register_forward_pre_hook(
            lambda layer, inputs: seen[layer].append(inputs[0].flatten()[::7].abs())
        )
    shim.precision = "float32"
    list(nlp.pipe(texts))
    for layer, parts in seen.items():
        sizes = torch.cat(parts)

        def error(bound: float, sizes: torch.Tensor = sizes) -> float:
            step = bound / LARGEST_INPUT
            return ((sizes.clamp(max=bound) / step).round() * step - sizes).square().sum().item()

        layer.bound.fill_(min((sizes.max().item() * 0.8**n for n in range(12)), key=error))


def trusted_bundles(inventory: Mapping[str, Any], gold: Path, labelled: Path) -> dict[str, bytes]:
    """Return the default treebanks' bundles, and those that the teacher gave several times."""

    def count(files: Iterable[Path]) -> Counter[tuple[str | None, str | None]]:
        sentences = (sentence for file in files for sentence in read_conllu(file))
        return Counter((word.upos, word.feats or "") for s in sentences for word in s.words)

    found, tags = {}, set(inventory["tags"])
    for lang, defaults in inventory["default_treebanks"].items():
        seen = count(file for file in gold.iterdir() if treebank_of(file) in defaults)
        taught = count(labelled.glob(f"{lang}-*"))
        table = write_bundles([*seen, *(pair for pair, n in taught.items() if n >= LEAST_LABELLED)])
        known = (bundle for bundle in read_bundles(table) if tags.issuperset(bundle))
        found[lang] = merge_bundles("|".join(bundle).encode() for bundle in known)
    return found


def packed(shim: Any, ngram_counts: dict[str, np.ndarray], model: str) -> bytes:
    """Return a component's file, and move new languages' detector counts to `ngram_counts`."""
    state = unpack(shim.kind, pack(shim.kind, shim.state(with_graphs=False)))
    if shim.kind != DEPPARSER:
        drop_branches(state)
    if shim.kind == SEGMENTER:
        prune_ngrams(state)
        # Only training reads the words' counts, and it counts its own data.
        state["inventory"]["words"] = [keys[:, :1].copy() for keys in state["inventory"]["words"]]
    store = partial(rounded, model=model, fineness=FINENESS) if shim.kind == DEPPARSER else shrink
    state["weights"] = {name: store(name, array) for name, array in state["weights"].items()}
    # The graphs' scales are to be those of the rounded weights.
    shim.from_bytes(pack(shim.kind, state))
    state.update(graphs=shim.graphs(), overrides_config=True)
    inventory = state["inventory"]
    for lang, counts in zip(inventory["languages"], inventory.pop("ngram_counts"), strict=True):
        # A component that grew from the bundled one has counted the same text twice.
        ngram_counts.setdefault(lang, counts)
    return pack(shim.kind, state)


def packed_counts(ngram_counts: dict[str, np.ndarray]) -> bytes:
    # Only their logarithms matter.
    coded = {lang: as_float8(row, torch.float8_e5m2) for lang, row in ngram_counts.items()}
    return pack(bundled.NGRAM_COUNTS.stem, coded)


def main(
    pipelines: list[Path],
    corpus: Annotated[Path, typer.Option(help="That a parser learned from.")] = Path(
        "corpus/thinned"
    ),
    model: Annotated[str, typer.Option(help="Whose parser to replace.")] = bundled.DEFAULT,
) -> None:
    """Replace the components that the pipelines have. All models share all but the parser."""
    output = bundled.FOLDER if model == bundled.DEFAULT else bundled.FOLDER / model
    sources = {name: nlp for nlp in map(spacy.load, pipelines) for name in nlp.pipe_names}
    shared = spacy_mlparse.load(model=model)
    settings = {"batch_size": DOCS_IN_A_BATCH, "after_creation": SKIP_TOKENIZER}
    joined = spacy.blank("xx", config={"nlp": settings})
    files = {}
    if DEPPARSER in sources:  # The meta has the parser's languages and scores.
        files[output / "meta.json"] = json.dumps(META, indent=2).encode() + b"\n"
    ngram_counts = read_state(bundled.NGRAM_COUNTS, bundled.NGRAM_COUNTS.stem)
    for name in (SEGMENTER, DEPPARSER, LEMMATIZER):
        pipe = joined.add_pipe(name, source=sources.get(name) or shared)
        if name not in sources:
            continue
        if name == DEPPARSER and model == bundled.DEFAULT:
            files_of_text = sorted(corpus.glob("text/*.txt"))
            lines = (path.read_text("utf-8").split("\n")[:LINES_MEASURED] for path in files_of_text)
            measure_bounds(joined, list(map(" ".join, lines)))
        if name == DEPPARSER:
            bundles = trusted_bundles(pipe.shim.inventory, corpus / "train", corpus / FOLDER)
            pipe.shim.update_inventory(bundles=bundles)
        folder = (output if name == DEPPARSER else bundled.FOLDER) / name
        files[folder / WEIGHTS_FILE] = packed(pipe.shim, ngram_counts, model)
    files[bundled.NGRAM_COUNTS] = packed_counts(ngram_counts)
    config = joined.config
    segmenter, parser = (config["components"][name]["model"] for name in (SEGMENTER, DEPPARSER))
    for section in (segmenter, parser["tagger"], parser["scorer"], parser["labeller"]):
        section["dropout"] = max(section["dropout"], LEAST_DROPOUT)
    files[output / "config.cfg"] = config.to_bytes() + b"\n"
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        print(f"{path.relative_to(bundled.FOLDER)} has {len(content) / 1e6:.1f} MB.")


if __name__ == "__main__":
    typer.run(main)
