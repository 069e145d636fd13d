import shutil

import pytest
import spacy
from helpers import TREEBANK, annotation

from spacy_mlparse import MLParseError, load


def test_components_can_be_disabled_and_set():
    nlp = load(
        "en", disable=["ml_lemmatizer"], config={"components.ml_depparser.decoder": "greedy"}
    )
    assert nlp.get_pipe("ml_depparser").decoder == "greedy" and nlp("Dogs bark.")[0].lemma_ == ""
    nlp.enable_pipe("ml_lemmatizer")
    assert nlp("Dogs bark.")[0].lemma_ == "dog"


def test_components_can_be_excluded(tmp_path):
    nlp = load("en", exclude=["ml_depparser", "ml_lemmatizer"])
    assert nlp.component_names == ["ml_segmenter"] and len(nlp("Dogs bark.")) == 3
    nlp.to_disk(tmp_path)
    assert load(model=tmp_path, exclude="ml_segmenter").component_names == []
    for model in (None, tmp_path):
        with pytest.raises(MLParseError, match="`exclude` must be one of ml_segmenter"):
            load(model=model, exclude="lemmatizer")


def test_a_folder_takes_the_same_arguments_and_wins_over_a_name(full_model, tmp_path, monkeypatch):
    shutil.copytree(full_model, tmp_path / "fast")
    monkeypatch.chdir(tmp_path)
    config = {"components": {"ml_depparser": {"decoder": "greedy"}}}
    nlp = load("pl", model="fast", disable="ml_lemmatizer", config=config)
    parser = nlp.get_pipe("ml_depparser")
    assert (len(parser.languages), parser.decoder, nlp.disabled) == (3, "greedy", ["ml_lemmatizer"])
    assert nlp("Ala ma kota.")._.ml_detected_lang is None
    assert len(load().get_pipe("ml_depparser").languages) > 3


def test_what_is_not_there_is_named():
    with pytest.raises(MLParseError, match=r"Swahili is untrained .* --init fast --train sw="):
        load("sw")
    with pytest.raises(MLParseError, match="Bundled: fast"):
        load(model="quick")


def test_a_language_that_a_bundled_model_has_is_pointed_to(dep_model):
    with pytest.raises(MLParseError, match=r"Macedonian is untrained .* The model fast has it"):
        load("mk", model=dep_model)


def test_training_starts_from_a_name(bundle, mlparse, tmp_path):
    data = f"sw={TREEBANK / 'test/es_sample-ud-test.conllu'}"
    mlparse("train", tmp_path, "--train", data, "--init=fast", "--training.max_steps=1")
    nlp, text = spacy.load(tmp_path / "model-best"), "Dziewczynka czyta książkę."
    assert nlp.pipe_names == bundle.pipe_names and annotation(nlp(text)) == annotation(bundle(text))
    assert "CC BY-SA 4.0" in nlp.meta["license"]
    assert nlp.meta["training_words"].keys() == {*bundle.meta["training_words"], "sw"}


def test_a_pipeline_of_one_component_can_be_grown(mlparse, tmp_path):
    flags = ["--train", TREEBANK / "test", "--config=seg", "--training.max_steps=1"]
    flags.append('--nlp.pipeline=["ml_segmenter"]')
    mlparse("train", tmp_path / "first", *flags)
    mlparse("train", tmp_path / "second", *flags, "--init", tmp_path / "first")
    assert spacy.load(tmp_path / "second/model-best").pipe_names == ["ml_segmenter"]
