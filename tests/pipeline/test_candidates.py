"""Detection among a list of languages."""

import json

import pytest
import spacy
from helpers import annotation

from spacy_mlparse import MLParseError, load
from spacy_mlparse.pipeline.languages import LanguagePolicy

FRENCH = "Les enfants jouent dans le jardin."
SPANISH = "Los niños están jugando en el jardín con sus amigos."
DUTCH = "De kinderen spelen buiten in de tuin."
TEXTS, NEAREST = [FRENCH, SPANISH, DUTCH], ["fr", "pt", "de"]


@pytest.fixture(scope="module")
def three():
    return load(["de", "FR", "por"])


def detected(docs):
    return [doc._.ml_detected_lang for doc in docs]


def test_a_text_gets_one_of_the_list_and_a_low_probability_if_none_fits(three):
    docs = list(three.pipe(TEXTS))
    assert detected(docs) == NEAREST
    assert docs[0]._.ml_lang_prob > 0.9 and docs[1]._.ml_lang_prob < 0.1
    assert annotation(docs[1]) == annotation(load("pt")(SPANISH))


def test_a_doc_may_still_name_any_language(three, bundle):
    doc = three.make_doc(SPANISH)
    doc._.ml_lang = "es"
    assert annotation(three(doc)) == annotation(bundle(SPANISH))


def test_the_list_is_saved_and_reaches_other_processes(three, tmp_path):
    three.to_disk(tmp_path)
    assert detected(spacy.load(tmp_path).pipe(TEXTS, n_process=2, batch_size=1)) == NEAREST
    assert detected(load(("es", "nl"), model=tmp_path).pipe(TEXTS[1:])) == ["es", "nl"]


@pytest.mark.parametrize("name", ["ml_segmenter", "ml_depparser", "ml_lemmatizer"])
def test_it_is_a_setting_that_comes_before_the_pipelines_language(name):
    nlp = spacy.blank("en")
    nlp.add_pipe(name, config={"lang": ["de", "fr", "pt"]})
    assert detected(nlp.pipe(TEXTS)) == NEAREST


def test_an_earlier_guess_among_other_languages_does_not_bind(three, bundle):
    assert three.get_pipe("ml_depparser").predict([bundle(SPANISH)])[0].lang == "pt"


def test_a_list_of_one_is_that_language():
    doc = load(["fr", "FR"], exclude=["ml_depparser", "ml_lemmatizer"])(SPANISH)
    assert (doc.lang_, doc._.ml_detected_lang) == ("fr", None)


@pytest.mark.parametrize(
    "lang, message",
    [
        ([], "list of languages is empty"),
        (["deu", "sw"], "Swahili is untrained"),
        (["de", "zzz"], "no language 'zzz'"),
        (["de", "xx"], "'xx' is no language"),
        (["de", None], "Expected a language code"),
        (5, "Expected a language code"),
    ],
)
def test_a_bad_list_is_refused(lang, message):
    with pytest.raises(MLParseError, match=message):
        load(lang, exclude=["ml_depparser", "ml_lemmatizer"])


def test_unknown_candidates_may_be_passed_over():
    skipping, detecting = (
        LanguagePolicy(component="parser", lang="de, fr", unknown_lang=way)
        for way in ("skip", "detect")
    )
    assert skipping.among(["en", "fr"]) == detecting.among(["en", "fr"]) == ["fr"]
    assert skipping.choose("xx", ["en", "pl"]) is None
    assert detecting.choose("xx", ["en", "pl"]) == detecting.DETECT


def test_the_commands_take_a_list_with_commas(mlparse, write):
    rows = [*({"text": text} for text in TEXTS), {"text": SPANISH, "lang": "es"}]
    path = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    found = map(json.loads, mlparse("parse", path, "--lang", "de,fr,pt").splitlines())
    assert [row["sentences"][0]["lang"] for row in found] == [*NEAREST, "es"]
    assert "# lang = pt" in mlparse("review", write("a.txt", SPANISH), "--lang", "de,pt")
    for command in (["parse", path], ["serve"]):
        assert "no language 'zzz'" in mlparse(*command, "--lang", "de,zzz", fails=True)
