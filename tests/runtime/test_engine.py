"""The parser and the segmenter on the int8 engine."""

import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
import spacy
import torch
from helpers import (
    BILSTM,
    ROOT,
    adamw,
    annotation,
    fit,
    make_doc,
    question,
    small_pipeline,
    tree_examples,
)

from spacy_mlparse import MLParseError
from spacy_mlparse.dependency.features import Text
from spacy_mlparse.dependency.scoring import ChunkScorer
from spacy_mlparse.runtime.engine import _Session as Session
from spacy_mlparse.runtime.engine import uses_int8
from spacy_mlparse.segmentation import features
from spacy_mlparse.segmentation.characters import read_characters

TEXTS = (ROOT / "assets/languages.txt").read_text(encoding="utf-8").strip().split("\n\n")
ODD = "Key the where map bought cook?"


def probs(doc):
    return [token._.ml_head_prob for token in doc]


def assert_same_scores(parser, texts):
    """Arcs, tags and labels, relative to their own spread."""

    def all_scores(chunk, scores, labeller):
        arcs = scores.arcs.reshape(-1, chunk.rows.shape[1])[chunk.words]
        labels = labeller(chunk.words, chunk.words - 1)
        return [arcs, labels] + [scores.tags] * (scores.tags is not None)

    by_engine = []
    for precision in ("float32", "auto"):
        parser.shim.precision = precision
        by_engine.append(
            [found for _, found in ChunkScorer(parser.shim).map_chunks(texts, all_scores)]
        )
    for results in zip(*reversed(by_engine), strict=True):
        for found, expected in zip(*results, strict=True):
            is_allowed = np.isfinite(expected)
            assert (np.isfinite(found) == is_allowed).all()
            errors = np.abs(found[is_allowed] - expected[is_allowed])
            assert 0 < errors.mean() < 0.05 * expected[is_allowed].std()


def test_the_bundled_parsers_scores_are_close_to_pytorchs(bundle):
    docs = bundle.pipe(TEXTS)
    texts = [Text(doc._.ml_detected_lang, [token.text for token in doc]) for doc in docs]
    assert_same_scores(bundle.get_pipe("ml_depparser"), texts)


@pytest.mark.parametrize(
    "model",
    [
        {"reader.width": 64, "reader.word_width": 8},
        {"shared": [], "reader.window": 2, "scorer.max_distance": 2},
        {"tag_layer": None, "tagger.width": 33, "tagger.depth": 5},
        {**BILSTM, "tagger.width": 33},
    ],
)
def test_other_settings_scores_are_close_to_pytorchs(model):
    nlp = small_pipeline("dep", model)
    fit(nlp, tree_examples(nlp, "en", 9) + tree_examples(nlp, "pl", 9), steps=8)
    words = "Tom needs a new map of the old kitchen , and Ala ma kota .".split()  # noqa: SIM905
    texts = [Text("en", words), Text("pl", words[3:]), Text("en", words[8:])]
    assert_same_scores(nlp.get_pipe("ml_depparser"), texts)


def test_the_segmenters_probabilities_are_close_to_pytorchs(bundle, monkeypatch):
    pipe = bundle.get_pipe("ml_segmenter")
    langs = [doc._.ml_detected_lang for doc in bundle.pipe(TEXTS)]
    texts = list(map(features.Text, langs, map(read_characters, TEXTS)))
    found = np.concatenate(pipe.probabilities(texts))
    monkeypatch.setattr(pipe.shim, "precision", "float32")
    # Whether a character begins a contraction is learned only where a token begins.
    errors = np.abs(found - np.concatenate(pipe.probabilities(texts)))[:, :-1]
    assert 0 < errors.mean() < 0.001 and errors.max() < 0.2


@pytest.mark.parametrize("pipeline", ["bundle", "full"])
def test_neither_the_batch_nor_the_threads_change_a_parse(request, pipeline):
    nlp = request.getfixturevalue(pipeline)
    texts = [*TEXTS, ODD, "x" * 300, "the small " * 400, "!"] * 3
    together = list(nlp.pipe(texts))
    torch.set_num_threads(2)
    try:
        on_two = list(nlp.pipe(texts))
    finally:
        torch.set_num_threads(1)
    for doc, other, alone in zip(together, on_two, map(nlp, texts[:10]), strict=False):
        assert annotation(doc) == annotation(other) == annotation(alone)
        assert probs(doc) == probs(other) == pytest.approx(probs(alone), abs=1e-4)


@pytest.mark.parametrize("allowed", [1, 2])
def test_it_keeps_to_pytorchs_number_of_threads(bundle, monkeypatch, allowed):
    run, counts, others = Session.run, [], threading.active_count()

    def count_and_run(*arguments):
        counts.append(threading.active_count() - others)
        return run(*arguments)

    monkeypatch.setattr(Session, "run", count_and_run)
    monkeypatch.setattr(torch, "get_num_threads", lambda: allowed)
    list(bundle.pipe(TEXTS * 60))
    assert max(counts) == (0 if allowed == 1 else allowed)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="it counts threads as Linux does")
def test_onnx_runtime_starts_no_thread_and_stores_no_telemetry(tmp_path):
    program = (
        "import os, spacy_mlparse; nlp = spacy_mlparse.load()\n"
        "before = os.listdir('/proc/self/task'); nlp('Hello there.')\n"
        "after = os.listdir('/proc/self/task')\n"
        "print(len(after) - len(before), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    unset = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env={**unset, "HOME": tmp_path}
    )
    assert printed.split() == [b"0", b"1"] and not list(tmp_path.iterdir())


def test_it_follows_the_weights_and_survives_pickling(dep_model):
    nlp = spacy.load(dep_model)
    exact = spacy.load(dep_model, config={"components.ml_depparser.precision": "float32"})

    def odd(nlp):
        return probs(nlp(make_doc(nlp, ODD, "en")))

    before = odd(nlp)
    assert before != odd(exact) and before == pytest.approx(odd(exact), abs=0.1)
    assert odd(pickle.loads(pickle.dumps(nlp))) == before
    nlp.update(tree_examples(nlp, "en", 5), sgd=adamw(0.05))
    assert odd(nlp) == odd(spacy.load(dep_model).from_bytes(nlp.to_bytes())) != before


def test_int8_is_refused_where_it_cannot_be_had():
    nlp = small_pipeline("dep-paper", precision="int8")
    with pytest.raises(MLParseError, match="lacks a part of this `model`"):
        fit(nlp, tree_examples(nlp, "en", 3), steps=0)("Hi")
    with pytest.raises(MLParseError, match="only on a CPU"):
        uses_int8(torch.device("cuda"), "int8")
    assert not uses_int8(torch.device("cuda"), "auto")
    nlp = small_pipeline("sem-paper", precision="int8")
    with pytest.raises(MLParseError, match="lacks a part of this `model`"):
        fit(nlp, [question(nlp, "go", "go(now)")], steps=0)("go")


@pytest.mark.parametrize("flushing", [False, True])
def test_the_programs_treatment_of_subnormal_numbers_stays(bundle, flushing):
    is_flushing = torch.set_flush_denormal(flushing) and flushing
    try:
        bundle("Hello there.")
        assert (sys.float_info.min / 2 == 0) == is_flushing
    finally:
        torch.set_flush_denormal(False)
