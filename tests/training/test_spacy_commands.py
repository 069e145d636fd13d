"""spaCy's own commands, on our presets and pipelines."""

import json
import re

import pytest
import spacy
from helpers import TREEBANK, conllu, small_flags
from spacy.cli import app

from spacy_mlparse.util.presets import PRESETS


@pytest.fixture
def spacy_command(capsys):
    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            app(list(map(str, arguments)))
        printed = capsys.readouterr().out
        assert not exit.value.code, printed
        return printed

    return run


@pytest.mark.parametrize("preset", PRESETS)
def test_debug_config_finds_each_preset_valid(spacy_command, request, preset):
    if preset.endswith("transformer"):
        request.getfixturevalue("tiny_bert")
    assert "Config is valid" in spacy_command("debug", "config", PRESETS[preset])


@pytest.mark.parametrize("preset", ["dep", "sem"])
def test_debug_data_counts_the_examples(spacy_command, write, preset):
    if preset == "dep":
        data = write("a.conllu", conllu("1 Hi _ INTJ _ _ 0 root", "2 ! _ PUNCT _ _ 1 punct") * 100)
    else:
        data = write("a.tsv", "hi\tf(a)\n" * 100)
    flags = [f"--paths.train={data}", f"--paths.dev={data}", *small_flags(preset)]
    assert "100 training docs" in spacy_command("debug", "data", PRESETS[preset], *flags)


@pytest.mark.parametrize(
    "preset, component",
    [
        ("dep", "ml_depparser"),
        ("seg", "ml_segmenter"),
        ("seg", "ml_lemmatizer"),
        ("sem", "ml_semparser"),
    ],
)
def test_debug_model_trains_and_predicts(spacy_command, tiny_data, preset, component):
    flags = [f"--paths.train={tiny_data[preset]}", *small_flags(preset)]
    printed = spacy_command("debug", "model", PRESETS[preset], component, *flags)
    assert "with the training corpus" in printed and "model looks good" in printed


def test_evaluate_prints_the_conll_scores(spacy_command, mlparse, bundle, tmp_path):
    data, scores = tmp_path / "es.spacy", tmp_path / "scores.json"
    mlparse("convert", TREEBANK / "test/es_sample-ud-test.conllu", "-o", data)
    bundle.to_disk(tmp_path / "model")
    printed = spacy_command("evaluate", tmp_path / "model", data, "-o", scores)
    table = dict(re.findall(r"(?m)^([A-Z ]*[A-Z]) +([\d.]+)", printed))
    assert all(float(table[row]) > 70 for row in ("TOK", "POS", "MORPH", "LEMMA", "UAS", "LAS"))
    expected = bundle.evaluate(list(spacy.training.Corpus(data)(bundle)))
    assert json.loads(scores.read_text())["dep_las"] == pytest.approx(expected["conll_las"])


@pytest.mark.parametrize("preset", ["dep", "sem"])
def test_an_endless_run_knows_the_languages_past_its_hundredth_example(
    spacy_command, write, tmp_path, preset
):
    if preset == "dep":
        tree = conllu("1 Hi _ INTJ _ _ 0 root", "2 ! _ PUNCT _ _ 1 punct")
        data = write("trees/en_a-ud-train.conllu", tree * 100).parent
        write("trees/es_a-ud-train.conllu", tree)
    else:
        data = write("q.tsv", "text\tform\tlang\n" + "hi\tf(a)\ten\n" * 100 + "hola\tf(a)\tes\n")
    flags = [f"--paths.train={data}", "--vars.holdout=0.0", *small_flags(preset)]
    limits = ["--training.max_epochs=-1", "--training.max_steps=1"]
    spacy_command("train", PRESETS[preset], "-o", tmp_path / "out", *flags, *limits)
    ((_, parser),) = spacy.load(tmp_path / "out/model-last").pipeline
    assert parser.languages == ("en", "es")
