import pytest
from helpers import QUESTIONS, TREEBANK, small_flags


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """The start of the samples, by kind of preset: most tests here ask nothing of accuracy."""
    trees = tmp_path_factory.mktemp("trees")
    for path in (TREEBANK / "test").iterdir():
        sentences = path.read_text("utf-8").split("\n\n")[:10]
        (trees / path.name).write_text("\n\n".join(sentences) + "\n\n", "utf-8")
    questions = tmp_path_factory.mktemp("questions") / "questions.tsv"
    rows = (QUESTIONS / "test.tsv").read_text("utf-8").splitlines(keepends=True)
    questions.write_text("".join(rows[:17]), "utf-8")
    return {"dep": trees, "seg": trees, "sem": questions}


@pytest.fixture
def train(mlparse, tiny_data, tmp_path):
    """Runs two steps of `mlparse train` into a folder of `tmp_path`."""

    def train(name, preset, *flags, data=None, **outcome):
        data = ["--train", data or tiny_data[preset[:3]], "--config", preset]
        flags = [*data, *small_flags(preset), "--training.max_steps=2", *flags]
        return mlparse("train", tmp_path / name, *flags, **outcome)

    return train
