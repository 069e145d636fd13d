import pytest
import spacy
from spacy.tokens import Doc

from spacy_mlparse import to_conllu

TEXT = "Er geht zum Arzt im Dorf."


@pytest.fixture(scope="module")
def german(bundle):
    nlp = spacy.blank("xx")
    nlp.add_pipe("ml_depparser", config={"lang": "de"})
    return nlp


def test_the_parser_alone_reads_contractions_as_the_whole_pipeline_does(german, bundle):
    alone, whole = german(TEXT), bundle(TEXT, disable=["ml_lemmatizer"])
    assert [word["form"] for word in alone[2]._.ml_words] == ["zu", "dem"]
    rows = [[r for r in to_conllu(d).splitlines() if r[:1] != "#"] for d in (alone, whole)]
    assert rows[0] == rows[1] and alone[2].dep_ == "case"


def test_given_words_stay_as_they_are(german, monkeypatch):
    told = german.make_doc(TEXT)
    told[2]._.ml_words = None
    assert german(told)[2]._.ml_words is None and told[4]._.ml_words
    assert german(Doc(german.vocab, TEXT.split()))[2]._.ml_words is None
    monkeypatch.setattr(german.get_pipe("ml_depparser"), "find_multiwords", False)
    assert german(TEXT)[2]._.ml_words is None


def test_predicting_changes_no_doc_and_its_result_fits_a_copy(german):
    parser, doc, copy = german.get_pipe("ml_depparser"), *map(german.make_doc, [TEXT] * 2)
    parser.set_annotations([copy], parser.predict([doc]))
    assert not doc.user_data and to_conllu(copy) == to_conllu(german(TEXT))


def test_a_parser_trained_from_scratch_splits_only_when_told(dep, monkeypatch):
    text = "Ana va al mercado."
    assert dep(text)[2]._.ml_words is None
    monkeypatch.setattr(dep.get_pipe("ml_depparser"), "find_multiwords", True)
    assert [word["deprel"] for word in dep(text)[2]._.ml_words] == ["case", "det"]
