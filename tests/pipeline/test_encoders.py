import pytest
import spacy
from helpers import (
    MOST_PIECES,
    TREEBANK,
    annotation,
    assert_trees,
    fit,
    small_flags,
    small_pipeline,
    tree_examples,
)
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.util import registry

from spacy_mlparse import MLParseError
from spacy_mlparse.pipeline.encoders import character_windows

WINDOWS = {"@misc": "spacy_mlparse.CharacterWindows.v1", "size": MOST_PIECES - 2}
POOLING = {"@layers": "reduce_mean.v1"}


def pipeline(tiny_bert, kind, get_spans=WINDOWS):
    if kind == "inline":
        architecture = "spacy-transformers.Tok2VecTransformer.v3"
        encoder = {"@architectures": architecture, "name": tiny_bert, "get_spans": get_spans}
        encoder["tokenizer_config"] = {}
    else:
        encoder = {"@architectures": "spacy-transformers.TransformerListener.v1"}
    nlp = small_pipeline("dep", {"encoder": {**encoder, "pooling": POOLING}})
    if kind == "listener":
        nlp.add_pipe(
            "transformer", first=True, config={"model": {"name": tiny_bert, "get_spans": get_spans}}
        )
    return nlp


def transformer_weights(nlp):
    nodes = nlp.pipeline[0][1].model.walk()
    (module,) = [node.transformer for node in nodes if node.name == "transformer"]
    return module.encoder.layer[0].output.dense.weight.detach().clone()


@pytest.mark.parametrize("kind", ["inline", "listener"])
@pytest.mark.filterwarnings("error:The encoder gave")
def test_it_trains_the_transformer_and_survives_saving(tiny_bert, kind, tmp_path):
    nlp = pipeline(tiny_bert, kind)
    examples = tree_examples(nlp, "es", 12)[::2]
    assert any(token._.ml_words for example in examples for token in example.reference)
    before = transformer_weights(fit(nlp, examples, steps=0))
    optimizer = registry.optimizers.get("spacy_mlparse.AdamW.v1")(0.01, 0.98, 0.0, 5, 5.0, 0.001)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    assert (transformer_weights(nlp) - before).abs().max() > 0.005
    assert nlp.evaluate(examples)["conll_las"] > 0.9

    texts = ["", "Ana va al mercado.\n\n" + "la casa " * 200, " "]
    docs = list(nlp.pipe(texts))
    for doc in docs:
        assert_trees(doc)
    assert len(nlp("")) == 0
    nlp.to_disk(tmp_path)
    assert list(map(annotation, spacy.load(tmp_path).pipe(texts))) == list(map(annotation, docs))


def test_words_past_the_transformers_reach_are_not_lost_in_silence(tiny_bert):
    nlp = pipeline(tiny_bert, "inline", {"@span_getters": "spacy-transformers.doc_spans.v1"})
    fit(nlp, tree_examples(nlp, "en", 5), steps=0)
    with pytest.warns(UserWarning, match="gave some words no vector"):
        nlp(Doc(nlp.vocab, words=["word"] * 30, sent_starts=[True] + [False] * 29))


@given(st.lists(st.integers(1, 30)), st.integers(1, 40))
def test_windows_cover_every_token_and_keep_to_their_size(lengths, size):
    doc = Doc(spacy.vocab.Vocab(), words=["x" * length for length in lengths])
    (windows,) = character_windows([doc], size=size)
    assert {token.i for window in windows for token in window} == set(range(len(doc)))
    assert all(len(window) == 1 or len(window.text) < size for window in windows)


def test_a_saved_transformer_needs_its_source_no_more(tiny_bert, mlparse, tmp_path, dep):
    flags = [
        "--train",
        TREEBANK / "test/en_sample-ud-test.conllu",
        "--config",
        "dep-transformer",
        *small_flags("dep-transformer"),
    ]
    mlparse("train", tmp_path, *flags, f"--vars.transformer={tiny_bert}", "--training.max_steps=2")
    nlp = spacy.load(tmp_path / "model-best", config={"vars.transformer": "no/such-model"})
    assert_trees(nlp("Tom needs a map."))
    with pytest.raises(MLParseError, match="trained without a `model.encoder`"):
        nlp.get_pipe("ml_depparser").from_bytes(dep.get_pipe("ml_depparser").to_bytes())
