"""Each benchmark runs at a tiny size. `make benchmarks` runs these; the figures mean nothing."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
import srsly

HERE = Path(__file__).parent
ASSETS = HERE.parent / "assets"
TRAIN, TEST = (ASSETS / f"treebank/{part}/en_sample-ud-{part}.conllu" for part in ("train", "test"))
QUESTIONS = ASSETS / "questions/test.tsv"


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "MLPARSE_CACHE": str(tmp_path)}
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, cwd=HERE, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_every_benchmark_is_run_here():
    scripts = {path.name for path in HERE.glob("*.py") if "__main__" in path.read_text()}
    assert scripts - {Path(__file__).name} == set(
        re.findall(r'"(\w+\.py)"', Path(__file__).read_text())
    )


def test_compare(run, tmp_path):
    flags = ["--output", tmp_path, "--epochs=1", "--spacy-steps=2", "--rounds=1"]
    assert "| UDPipe 1 |" in run("compare.py", TEST, TEST, TEST, *flags)


def test_against_spacy(run, tmp_path):
    spacy.blank("en").to_disk(tmp_path / "en_core_blank")
    flags = ["--peers", tmp_path, "--rounds=1", "--parse-only", sys.executable]
    printed = run("against_spacy.py", f"en={TRAIN}", *flags)
    assert "| en |" in printed and "| Mean |" in printed


def test_accuracy_against_spacy(run, tmp_path):
    peer = spacy.blank("en")
    peer.add_pipe("ml_depparser")
    peer.to_disk(tmp_path / "en_core_stand_in")
    flags = ["--peers", tmp_path, "--languages=en", "--models=fast"]
    assert "| Mean |" in run("accuracy_against_spacy.py", TEST, *flags)


def test_peak_memory_is_the_commands_and_not_the_callers(run):
    command = [sys.executable, "-S", "-c", "b'x' * 100_000_000"]
    code = f"import measures; held = b'x' * 300_000_000; print(measures.run_command({command})[2])"
    assert 95 < float(run("-c", code)) < 135


def test_sizes(run):
    assert "Two workers" in run("sizes.py", TEST, "--words=200", "--rounds=1")


def test_training(run, tmp_path):
    (tmp_path / "large.tsv").write_text(f"lang\trole\tpath\nen\ttrain\t{TRAIN}\n")
    assert "words a second" in run("training.py", "speed", TEST, "--words=600", "--shape=dep")
    printed = run("training.py", "memory", TEST, tmp_path / "large.tsv", TEST, "--steps=1")
    assert "The table" in printed


def test_gpu(run):
    printed = run("gpu.py", TEST, TEST, QUESTIONS, "--gpu-id=-1", "--steps=1")
    assert "| A training step of `sem-paper`, ms |" in printed


def test_serving(run):
    assert " | 0 of " in run("serving.py", TEST, "--clients=2", "--rounds=1")


def test_bundled_accuracy(run):
    assert "LAS lost to int8" in run("bundled_accuracy.py", TEST, "--everything")
    assert "| UPOS | UAS | LAS |" in run("bundled_accuracy.py", TEST, "--gold-words")


def test_the_workflow_for_a_language_that_is_new(run, tmp_path):
    if not os.environ.get("MLPARSE_TEST_ENCODER"):
        pytest.skip("it downloads XLM-R")
    (tmp_path / "train").mkdir(), (tmp_path / "text").mkdir()
    shutil.copy(ASSETS / "treebank/test/es_sample-ud-test.conllu", tmp_path / "train/mine.conllu")
    (tmp_path / "text/notes.txt").write_text("El gato duerme en la casa.\n" * 5, "utf-8")
    script = HERE.parent / "scripts/bundle/language.py"
    run(script, tmp_path, tmp_path / "out", "ast", "--training.max_steps=2")
    assert (tmp_path / "out/labelled/ast-ud-labelled.conllu").read_text("utf-8").count("gato") > 2
    # The student keeps only the words of its few sentences, so its labels mean little.
    nlp = spacy.load(tmp_path / "out/model-best")
    assert nlp.get_pipe("ml_depparser").languages == ("ast",)
    assert [token.head.i for token in nlp("La niña come pan.")] == [1, 2, 2, 2, 2]


def test_valid_trees(run):
    assert "| with | 0 of " in run("valid_trees.py", TEST, "--sentences=3")


def test_frames(run):
    assert "| en |" in run("frames.py", "enhanced", TEST, "--sentences=3")
    assert "Wholly right" in run("frames.py", "frames", TEST, "--sentences=3")


def test_detection(run, tmp_path):
    (tmp_path / "test").mkdir(), (tmp_path / "text").mkdir()
    shutil.copy(TEST, tmp_path / "test")
    (tmp_path / "text/sw-ud-0.txt").write_text("Paka amelala juu ya kitanda.\n" * 2, "utf-8")
    assert "1 unlisted languages" in run("detection.py", tmp_path)


def test_sentences(run, tmp_path):
    (tmp_path / "test").mkdir(), (tmp_path / "text").mkdir()
    shutil.copy(TEST, tmp_path / "test")
    (tmp_path / "text/en_news-ud-0.txt").write_text("The cat sleeps.\n" * 2, "utf-8")
    assert "| en | 0.00 |" in run("sentences.py", tmp_path, "--languages=en")


def test_review(run):
    assert "| random |" in run("review.py", TEST, TEST, "--count=2", "--steps=2", "--seed=0")


def test_accuracy(run, tmp_path):
    for part in ("train", "dev", "test"):
        path = tmp_path / f"ud/r2.15/UD_Greek-GDT/el_gdt-ud-{part}.conllu"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(TEST, path)
    flags = ["--data", tmp_path, "--output", tmp_path, "--minutes=0.01"]
    assert "| greek |" in run("accuracy.py", "greek", *flags)


def test_the_semantic_parsers(run, tmp_path):
    run("-m", "spacy_mlparse", "train", tmp_path, "--train", QUESTIONS, "--training.max_steps=30")
    few = tmp_path / "few.tsv"
    few.write_text("".join(QUESTIONS.read_text("utf-8").splitlines(True)[:9]), "utf-8")
    assert "Calibration error" in run("semantic_accuracy.py", tmp_path / "model-best", few)
    assert "as fast as" in run("semantic_speed.py", tmp_path / "model-best", few, "--rounds=1")


def test_semantic_calls(run, tmp_path):
    requests = ASSETS / "assistant/requests.tsv"
    run("-m", "spacy_mlparse", "train", tmp_path, "--train", requests, "--training.max_steps=30")
    flags = ["--off-topic", ASSETS / "languages.txt"]
    printed = run("semantic_calls.py", tmp_path / "model-best", requests, *flags)
    assert ", 0 break the schema" in printed and "Off-topic answered" in printed


def test_function_calls(run, tmp_path):
    if not os.environ.get("MLPARSE_TEST_ENCODER"):
        pytest.skip("set MLPARSE_TEST_ENCODER=1 to download the sentence encoder")
    tools = json.loads((ASSETS / "assistant/home.json").read_text())
    rows = [
        ("weather in new york", "get_weather()", {"city": ["New York"], "date": [""]}),
        ("weather in Oslo", "get_weather()", {"city": ["Bergen"]}),
        ("cancel all timers", None, {}),
    ]
    (tmp_path / "bfcl").mkdir()
    srsly.write_gzip_jsonl(
        tmp_path / "bfcl/dev.jsonl.gz",
        [
            {"text": t, "lang": "en", "form": f, "tools": tools, "answers": [{"get_weather": a}]}
            for t, f, a in rows
        ],
    )
    printed = run("function_calls.py", tmp_path, "bfcl")
    assert "right function 100.0, right calls 50.0" in printed and "refused 100.0" in printed


def test_times(run, tmp_path):
    row = {"lang": "en", "now": "2026-03-11", "format": "duration", "value": "PT1H"}
    rows = ({**row, "text": text} for text in ("60 minutes", "an hour", "a day", "ages"))
    (tmp_path / "times.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "| All | 4 | 50.0 | 25.0 | 25.0 |" in run("times.py", tmp_path / "times.jsonl")


def test_the_library_that_hides_avx512_compiles(tmp_path):
    if not (shutil.which("cc") and Path("/usr/include/x86_64-linux-gnu/asm/prctl.h").exists()):
        pytest.skip("it needs a C compiler for Linux on x86-64")
    command = ["cc", "-Wall", "-Werror", "-shared", "-fPIC", HERE / "hide_avx512.c"]
    assert subprocess.run([*command, "-o", tmp_path / "hide.so"]).returncode == 0
