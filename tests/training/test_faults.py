"""Kills, a full disk and a loss that runs away cost at most the steps since the last save."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest
import spacy
from helpers import TREEBANK, in_a_fork, small_flags

from spacy_mlparse.training.saving import CHECKPOINT, read_checkpoint

QUESTIONS = "to Rome\tgo('Rome')\nfrom Oslo\tleave('Oslo')\n"


@pytest.fixture
def command(write, tmp_path):
    data = ["--train", write("q.tsv", QUESTIONS), *small_flags("sem")]

    def command(name, steps, *flags):
        schedule = [f"--training.max_steps={steps}", "--training.eval_frequency=2"]
        return ["train", tmp_path / name, *data, *schedule, *flags]

    return command


def weights(output):
    return [path.read_bytes() for path in sorted(output.glob("model-best/*/weights.safetensors"))]


def kill_at(moment, folder):
    """A real SIGKILL, just before the process changes a file under `folder` for the nth time."""
    changes = count(1)

    def hook(event, arguments):
        is_change = event in ("os.rename", "os.remove") or (
            event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        )
        if is_change and str(folder) in str(arguments[0]) and next(changes) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    return lambda: sys.addaudithook(hook)


def test_a_run_that_is_killed_at_any_write_resumes_to_the_same_end(mlparse, command, tmp_path):
    mlparse(*command("whole", 4))
    output, had_a_model = tmp_path / "killed", False
    for moment in count(1):
        shutil.rmtree(output, ignore_errors=True)
        if (status := in_a_fork(*command("killed", 4), first=kill_at(moment, output))[0]) == 0:
            break
        assert status == -signal.SIGKILL
        if had_a_model := had_a_model or (output / "model-best").exists():
            assert spacy.load(output / "model-best")("to Rome")._.logical_forms
            assert read_checkpoint(output / CHECKPOINT)["run"]["step"] in (2, 4)
        mlparse(*command("killed", 4, "--resume"))
        assert weights(output) == weights(tmp_path / "whole"), moment
    assert moment > 20 and had_a_model


def test_a_full_disk_leaves_the_model_and_the_checkpoint(mlparse, command, tmp_path):
    mlparse(*command("out", 2))
    output = tmp_path / "out"
    before = {path: path.read_bytes() for path in output.rglob("*") if path.is_file()}

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    status, message = in_a_fork(*command("out", 4, "--resume"), first=fill)
    assert status == 1 and "Make room" in message
    assert all(path.read_bytes() == content for path, content in before.items())
    assert not list(output.glob("*.partial"))
    assert "4 steps" in mlparse(*command("out", 4, "--resume"), stderr=True)


def test_weights_that_run_away_are_never_saved(mlparse, command, tmp_path):
    rate = "--training.optimizer.learn_rate=1e30"
    assert "learn_rate" in mlparse(*command("out", 9, rate), fails=True)
    assert not (tmp_path / "out/model-best").exists()


def test_one_seed_gives_one_model_in_another_process(mlparse, tmp_path):
    flags = ["--train", TREEBANK / "test", *small_flags("dep"), "--training.max_steps=3"]
    mlparse("train", tmp_path / "here", *flags)
    # Another order of sets must not matter.
    environment = {**os.environ, "PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "spacy_mlparse", "train", tmp_path / "there", *flags]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert len(weights(tmp_path / "here")) == 3
    assert weights(tmp_path / "here") == weights(tmp_path / "there")
