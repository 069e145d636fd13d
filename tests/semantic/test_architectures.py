"""The two decoders' own architectures, against `SemanticParser.v1`."""

import pytest
import spacy
from helpers import fit, question, small_pipeline
from spacy.util import fix_random_seed

from spacy_mlparse import MLParseError

ROWS = {"big towns": "big(towns('all'))", "count all lakes": "count(lakes('all'))"}
POINTER, SEQ2TREE = "spacy_mlparse.PointerParser.v1", "spacy_mlparse.Seq2TreeParser.v1"


def under_name(preset, architecture):
    """The small pipeline of a preset, with another architecture's name and settings."""
    config = small_pipeline(preset).config.interpolate()
    model = config["components"]["ml_semparser"]["model"]
    model["@architectures"] = architecture
    if architecture == POINTER:
        for name in ("combine", "shared", "loss_per_step"):
            del model[name]
    return spacy.util.load_model_from_config(config, auto_fill=True)


def trained_bytes(nlp):
    fix_random_seed(0)
    fit(nlp, [question(nlp, *row) for row in ROWS.items()], steps=2)
    return nlp.get_pipe("ml_semparser").to_bytes()


@pytest.mark.parametrize("preset, architecture", [("sem", POINTER), ("sem-paper", SEQ2TREE)])
def test_a_decoders_own_architecture_trains_as_its_preset_does(preset, architecture, tmp_path):
    nlp = under_name(preset, architecture)
    assert trained_bytes(nlp) == trained_bytes(small_pipeline(preset))
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("big towns")._.logical_forms == nlp("big towns")._.logical_forms


@pytest.mark.parametrize(
    "preset, architecture, other, needed",
    [("sem", POINTER, "sem-paper", SEQ2TREE), ("sem-paper", SEQ2TREE, "sem", POINTER)],
)
def test_it_refuses_the_other_decoders_weights(preset, architecture, other, needed):
    parser = under_name(preset, architecture).get_pipe("ml_semparser")
    with pytest.raises(MLParseError, match=f"These weights are of {needed}"):
        parser.from_bytes(trained_bytes(small_pipeline(other)))


def test_the_pointer_decoder_refuses_the_papers_encoder():
    with pytest.raises(MLParseError, match="must be spacy_mlparse.NgramEncoder.v1"):
        under_name("sem-paper", POINTER)
