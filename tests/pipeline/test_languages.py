import pytest
import spacy
from helpers import make_doc

from spacy_mlparse import MLParseError, load
from spacy_mlparse.forms.numbers import read_number
from spacy_mlparse.pipeline.languages import LanguagePolicy

POLISH = "Które zupy zawierają czosnek?"


@pytest.fixture(params=["dep", "sem"])
def build(request):
    """A pipeline in some language, around the trained component with other settings."""
    name, trained = request.getfixturevalue(request.param).pipeline[0]
    config = request.getfixturevalue(request.param).get_pipe_config(name)

    def build(pipeline_lang="xx", **settings):
        nlp = spacy.blank(pipeline_lang)
        nlp.add_pipe(name, config={"model": config["model"], **settings})
        nlp.get_pipe(name).from_bytes(trained.to_bytes())
        return nlp

    return build


def is_parsed(doc):
    return doc.has_annotation("DEP") or doc._.logical_form is not None


@pytest.mark.parametrize(
    "pipeline, setting, on_doc, used",
    [
        ("es", "en", "PL-pl", "pl"),
        ("es", "en", None, "en"),
        ("es", None, None, "es"),
        ("es", "pol", None, "pl"),
        ("es", None, "ENG", "en"),
    ],
)
def test_the_doc_comes_first_then_the_setting_then_the_pipeline(
    build, pipeline, setting, on_doc, used
):
    nlp = build(pipeline, lang=setting)
    doc = make_doc(nlp, POLISH, on_doc)
    assert nlp.pipeline[0][1].predict([doc])[0].lang == used
    assert nlp(doc)._.ml_detected_lang is None


@pytest.mark.parametrize(
    "code, known, used",
    [
        ("no", "da nn nb", "nb"),
        ("nob", "nn no", "no"),
        ("se", "sv sme", "sme"),
        ("fil", "ceb tl", "tl"),
        ("deu", "bar de", "de"),
        ("ger-AT", "bar de", "de"),
        ("cmn", "yue lzh zh", "zh"),
        ("iw", "yi he", "he"),
        ("deu", "de deu", "deu"),
        ("de", "legal deu", "deu"),
        ("legal", "legal de", "legal"),
        ("nn", "nb da", None),
        ("bs", "hr sr", None),
        ("gsw", "de", None),
        ("unheardofcode", "en", None),
    ],
)
def test_any_code_of_a_language_finds_it_but_not_its_relatives(code, known, used):
    policy = LanguagePolicy(component="parser", lang=None, unknown_lang="skip")
    assert policy.choose(code, known.split()) == used


def test_any_code_of_a_language_gives_its_stop_words_and_numbers():
    assert [read_number(text, "deu") for text in ("zwanzig", "2.000")] == ["20", "2000"]
    assert load("deu").make_doc("und")[0].is_stop


def test_with_no_language_each_doc_is_detected(build):
    texts = [POLISH, "Which dishes have no butter?", "", "¿Dónde trabaja la cocinera?"]
    docs = list(build().pipe(texts))
    assert [doc._.ml_detected_lang for doc in docs] == ["pl", "en", None, "es"]
    assert all(doc._.ml_lang is None for doc in docs)


def test_an_unknown_language_is_an_error_that_says_what_to_do(build):
    with pytest.raises(MLParseError, match="no language 'cs'. It knows en, .*pl. To borrow"):
        build("cs", unknown_lang="error")(POLISH)


def test_an_unknown_language_can_be_detected_or_skipped(build):
    detected = build("cs", unknown_lang="detect")(POLISH)
    assert is_parsed(detected) and detected._.ml_detected_lang == "pl"
    assert not is_parsed(build("cs", unknown_lang="skip")(POLISH))


def test_the_first_guess_is_the_one_recorded(build):
    nlp = build()
    doc = nlp.make_doc(POLISH)
    doc._.ml_detected_lang = "en"
    assert nlp(doc)._.ml_detected_lang == "en"


def test_in_the_joined_pipeline_each_parser_skips_what_it_lacks(joined):
    doc = joined(make_doc(joined, "Welche Suppen enthalten Knoblauch?", "de"))
    assert doc._.logical_form == "with(dishes(soup), 'garlic')"
    assert not doc.has_annotation("DEP")


def test_a_list_limits_what_is_detected(build):
    docs = build("pl", lang=["en", "es"]).pipe([POLISH, "¿Dónde trabaja la cocinera?"])
    polish, spanish = (doc._.ml_detected_lang for doc in docs)
    assert polish in ("en", "es") and spanish == "es"
