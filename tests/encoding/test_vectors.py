import hashlib

import numpy as np
import pytest
from helpers import fit, small_pipeline, tree_examples

from spacy_mlparse.encoding import vectors
from spacy_mlparse.encoding.pieces import MOST_PIECES
from spacy_mlparse.encoding.unigram import Unigram
from spacy_mlparse.storage.model_file import read_state


def test_the_file_is_the_one_that_stored_pipelines_were_trained_with():
    assert hashlib.sha256(vectors.FILE.read_bytes()).hexdigest()[:16] == "8489b46ec1ce6e0f"


def test_translations_are_nearer_than_other_words():
    def centred(words):
        found = vectors.subword_vectors()(words)
        return found - found.mean(0)

    english = centred(["water", "three", "because", "city"])
    for words in (["Wasser", "drei", "weil", "Stadt"], ["вода", "три", "поскольку", "город"]):
        assert (english @ centred(words).T).argmax(1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "form, plain",
    [("cafe\u0301", "café"), ("stu\u00addents", "students"), ("кни\u0301гу", "книгу")],
)
def test_marks_that_do_not_change_a_word_do_not_change_its_pieces(form, plain):
    assert vectors.subword_vectors().split([form]) == vectors.subword_vectors().split([plain])


@pytest.mark.parametrize("form", ["", " ", "\u200b", "\ud800", "ᏣᎳᎩ", "x9" * 5000, "New York"])
def test_any_word_has_a_few_pieces(form):
    assert 1 <= len(vectors.subword_vectors().split([form])[0]) <= MOST_PIECES
    assert np.isfinite(vectors.subword_vectors()([form])).all()


def test_both_engines_read_them():
    nlp = small_pipeline("dep", {"reader.subwords": True})
    parser = fit(nlp, tree_examples(nlp, "en", 5), steps=1).get_pipe("ml_depparser")
    spellings, _ = parser.vocabulary.featurizer.spell([(0, "dogs"), (0, "a"), (0, "barked")])
    assert (spellings.subwords == vectors.subword_vectors()(["a", "dogs", "barked"])).all()
    exact = parser.shim.trainable.engine("float32").run("read", 0, **spellings._asdict())[0]
    for subwords, is_close in ((spellings.subwords, True), (0 * spellings.subwords, False)):
        inputs = spellings._replace(subwords=subwords)._asdict()
        error = np.abs(parser.shim.engine().run("read", 0, **inputs)[0] - exact).max()
        assert error < 0.1 if is_close else error > 0.5


def test_words_are_split_as_the_tokenizers_library_splits_them():
    models = pytest.importorskip("tokenizers.models", reason="it is the oracle")
    state = read_state(vectors.FILE, vectors.KIND)
    pieces, scores = state["pieces"].decode().split("\n"), state["scores"].tolist()
    oracle, ours = (
        models.Unigram(list(zip(pieces, scores, strict=True)), 0),
        Unigram(pieces, scores, 0),
    )
    random = np.random.default_rng(0)
    parts = [*(pieces[n] for n in random.integers(1, len(pieces), 3000)), *"\U00013000\ue000" * 200]
    texts = [
        "".join(parts[n] for n in random.integers(len(parts), size=size))
        for size in random.integers(0, 7, 3000)
    ]
    for text, found in zip(texts, ours.cut(texts), strict=True):
        tokens = oracle.tokenize(text)
        ends = np.cumsum([len(token.value) for token in tokens]).tolist()
        assert found == ([token.id for token in tokens], ends)
