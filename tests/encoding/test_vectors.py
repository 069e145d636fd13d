import hashlib

import numpy as np
import pytest
from helpers import fit, network_of, small_pipeline, tree_examples

from spacy_mlparse.dependency.engine import Int8Engine, TorchEngine
from spacy_mlparse.encoding import vectors
from spacy_mlparse.encoding.pieces import MOST_PIECES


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
    assert vectors.subword_vectors().split(form) == vectors.subword_vectors().split(plain)


@pytest.mark.parametrize("form", ["", " ", "\u200b", "\ud800", "ᏣᎳᎩ", "x9" * 5000, "New York"])
def test_any_word_has_a_few_pieces(form):
    assert 1 <= len(vectors.subword_vectors().split(form)) <= MOST_PIECES
    assert np.isfinite(vectors.subword_vectors()([form])).all()


def test_both_engines_read_them():
    nlp = small_pipeline("dep", {"reader.subwords": True})
    network = network_of(fit(nlp, tree_examples(nlp, "en", 5), steps=1))
    spellings, _ = network.featurizer.spell(np.zeros(3, int), ["dogs", "a", "barked"])
    assert (spellings.subwords == vectors.subword_vectors()(["a", "dogs", "barked"])).all()
    exact = TorchEngine(network).read(0, spellings).detach().numpy()
    assert np.abs(Int8Engine(network).read(0, spellings) - exact).max() < 0.1
    without = spellings._replace(subwords=0 * spellings.subwords)
    assert np.abs(Int8Engine(network).read(0, without) - exact).max() > 0.5
