"""What was made when the `dep` preset had its first network."""

import pytest
import spacy
from helpers import TREEBANK, annotation, fit, tree_examples
from spacy.util import dot_to_dict

from spacy_mlparse.training import config as training_config

# As configs/dep.cfg had them in the first release.
FIRST = {
    "reader.width": 192,
    "tagger.@architectures": "spacy_mlparse.BiLSTMTagger.v1",
    "tagger.width": 192,
    "tagger.depth": 4,
    "tagger.word_dropout": 0.05,
    "tagger.dropout": 0.3,
    "scorer.dropout": 0.2,
    "labeller.dropout": 0.2,
}
TEXT = "Tom needs a new map."


def with_parser(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("ml_depparser", config={"model": dot_to_dict(model)})
    return nlp


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"tagger.depth": 2},
        {"tagger.width": 128},
        {"tagger.@architectures": FIRST["tagger.@architectures"]},
    ],
)
def test_the_program_that_trained_weights_still_loads_and_saves_them(given, tmp_path):
    earlier = with_parser({**FIRST, **given})
    fit(earlier, tree_examples(earlier, "en", 4), steps=1)
    nlp = with_parser(given)
    nlp.get_pipe("ml_depparser").from_bytes(earlier.get_pipe("ml_depparser").to_bytes())
    nlp.to_disk(tmp_path)
    assert (
        annotation(nlp(TEXT)) == annotation(spacy.load(tmp_path)(TEXT)) == annotation(earlier(TEXT))
    )


def test_the_first_defaults_in_full_still_get_the_bundled_weights():
    assert with_parser(FIRST)(TEXT)[3].dep_ == "amod"


def test_a_run_resumes_with_the_network_that_it_began_with(mlparse, tmp_path, monkeypatch):
    command = ["train", tmp_path, "--train", TREEBANK / "test/en_sample-ud-test.conllu"]
    flags = [f"--components.ml_depparser.model.{name}={value}" for name, value in FIRST.items()]
    with monkeypatch.context() as patch:
        made = training_config.with_companions

        def without_callback(*arguments):
            (config := made(*arguments))["nlp"]["after_creation"] = None
            return config

        patch.setattr(training_config, "with_companions", without_callback)
        mlparse(*command, *flags, "--training.max_steps=1")
    assert "2 steps" in mlparse(*command, "--resume", "--training.max_steps=2", stderr=True)
    model = spacy.load(tmp_path / "model-best").config["components"]["ml_depparser"]["model"]
    assert model["tagger"]["@architectures"] == FIRST["tagger.@architectures"]
