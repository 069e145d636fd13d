"""The bundled lemmatizer's recipe, on a tiny corpus."""

import importlib
import sys
from collections import Counter
from unittest import mock

import pytest
import spacy
from helpers import ROOT, conllu
from spacy.tokens import Doc

from spacy_mlparse.storage.model_file import read_state


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/bundle")
    monkeypatch.setattr("gc.disable", lambda: None)
    with mock.patch.dict(sys.modules):  # scripts/ has another module named `prepare`.
        sys.modules.pop("prepare", None)
        yield importlib.import_module


@pytest.mark.parametrize(
    "lang, form, upos, lemma, wanted",
    [
        ("de", "zieht", "VERB", "zeihen|ziehen", "ziehen"),
        ("de", "Pässe", "NOUN", "Paß", "Pass"),
        ("de", "Späße", "NOUN", "Spaß", "Spaß"),
        ("de", "floss", "VERB", "fließen", "fließen"),
        ("nl", "hield", "VERB", "vol_houden", "houden"),
        ("ro", "5", "NUM", "5 065", None),
    ],
)
def test_a_training_lemma_is_a_word_of_today(script, lang, form, upos, lemma, wanted):
    word = form, upos, "", lemma
    assert script("lemma_data").real_lemma(word, lang, Counter(["ziehen"])) == wanted


def test_endings_label_the_words_whose_lemma_is_listed(script, write):
    paradigms = script("paradigms")
    path = write("paradigms.txt", "[en NOUN]\nman men; - -{s,es}; -<l,r>f -~ves\n")
    pairs = paradigms.read_paradigms(path)["en"]
    assert paradigms.irregular(pairs) == [("man", "NOUN", "man"), ("men", "NOUN", "man")]
    codes = {"calf": 1, "calves": 32, "calve": 32, "blobs": 32, "blob": 32}
    assert list(paradigms.regular(pairs, codes)) == [("calves", "NOUN", "calf")]


def test_the_recipe_gives_weights_that_restore_capitals_and_drop_marks(script, tmp_path):
    words = ["Oulussa oulu PROPN", "Kemissä kemi PROPN", "työkoneen työ#kone NOUN", "sen se NOUN"]
    (tmp_path / "train").mkdir()
    (tmp_path / "defaults.txt").write_text("fi_tdt\n")
    text = "".join(conllu(f"1 {word} _ _ 0 root") for word in words)
    (tmp_path / "train/fi_tdt-ud-0.conllu").write_text(text, encoding="utf-8")
    with mock.patch.object(script("lemma_data"), "read_paradigms", dict):
        script("lemmatizer").main(tmp_path, tmp_path, output := tmp_path / "weights")
    nlp = spacy.blank("fi")
    nlp.add_pipe("ml_lemmatizer").load_state(read_state(output, "ml_lemmatizer"))
    doc = nlp(Doc(nlp.vocab, ["Oulussa", "työkoneen"], pos=["PROPN", "NOUN"]))
    assert [token.lemma_ for token in doc] == ["Oulu", "työkone"]
