import os
import subprocess
import sys
from collections import Counter

import pytest
import spacy
import torch
from helpers import QUESTIONS, TREEBANK, annotation, question, small_flags, tree_examples
from thinc import compat
from torch.overrides import TorchFunctionMode

needs_gpu = pytest.mark.skipif(not compat.has_cupy_gpu, reason="there is no GPU with CuPy")
# On a GPU, each of these moves data or waits for it.
CROSSINGS = {"to", "cpu", "item", "tolist", "numpy", "nonzero", "tensor", "__int__", "__bool__"}


@pytest.mark.parametrize(
    "cuda, devices, advice",
    [(None, 0, "CUDA build"), ("12.8", 0, "driver"), ("12.8", 1, "0 to 0"), ("13.0", 2, "cuda13x")],
)
def test_what_is_missing_for_a_gpu_is_named(mlparse, monkeypatch, write, cuda, devices, advice):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: devices > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: devices)
    monkeypatch.setattr(compat, "has_cupy_gpu", False)
    assert advice in mlparse("parse", write("a.txt", "Hi"), "--gpu-id", 1, fails=True)


class Crossings(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, arguments=(), settings=None):
        # Dice are thrown on the host, where a lone number with no gradient costs nothing.
        is_a_throw = function.__name__ == "__bool__" and arguments[0].ndim == 0
        self.counts[function.__name__] += function.__name__ in CROSSINGS and not is_a_throw
        return function(*arguments, **settings or {})


@pytest.mark.parametrize("kind", ["full", "sem"])
@pytest.mark.parametrize("training", [False, True])
def test_transfers_and_waits_do_not_grow_with_the_sentences(request, kind, training):
    nlp = spacy.load(request.getfixturevalue(f"{kind}_model"))
    for _, pipe in nlp.pipeline:
        pipe.shim.precision = "float32"  # A GPU runs PyTorch, not the int8 engine.
    asked = question(nlp, "Which soups contain garlic?", "with(dishes(soup), 'garlic')")
    (example,) = tree_examples(nlp, "en", 1) if kind == "full" else [asked]

    def crossings(size):
        with Crossings() as seen:
            if training:
                nlp.update([example] * size, sgd=False)
            else:
                list(nlp.pipe([example.text] * size))
        return seen.counts.total()

    crossings(1)
    assert 0 < crossings(60) < crossings(10) + 25


@needs_gpu
@pytest.mark.parametrize("preset", ["dep", "dep-paper", "sem", "sem-paper"])
def test_a_model_trains_and_parses_on_a_gpu_and_then_without(preset, tmp_path):
    data = TREEBANK / "test" if preset.startswith("dep") else QUESTIONS / "test.tsv"
    command = [sys.executable, "-m", "spacy_mlparse"]
    flags = ["--config", preset, *small_flags(preset), "--training.max_steps=20", "--gpu-id=0"]
    subprocess.run([*command, "train", tmp_path, "--train", data, *flags], check=True)
    evaluate = [*command, "evaluate", data, "--model", tmp_path]
    subprocess.run([*evaluate, "--gpu-id=0"], check=True)
    subprocess.run(evaluate, check=True, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})


@needs_gpu
def test_require_gpu_gives_the_results_of_the_cpu(joined, joined_model):
    text = "Which soups contain garlic?"
    spacy.require_gpu()
    try:
        nlp = spacy.load(joined_model)
        assert all(next(pipe.shim.network.parameters()).is_cuda for _, pipe in nlp.pipeline)
        doc = nlp(text)
    finally:
        spacy.require_cpu()
    assert (annotation(doc), doc._.logical_form) == (
        annotation(joined(text)),
        joined(text)._.logical_form,
    )
