"""Text that reaches the segmenter without spaCy's tokenizer."""

import pickle

import pytest
import spacy
from helpers import annotation

import spacy_mlparse
from spacy_mlparse.language.guessing import LanguageGuesser

TEXT = "Tom doesn't sleep.  Wow!"


def refuse(text):
    raise AssertionError("The tokenizer ran.")


@pytest.mark.parametrize("origin", ["bundled", "saved", "pickled", "trained"])
def test_the_tokenizer_does_not_run_and_the_result_is_the_same(origin, full_model, tmp_path):
    nlp = spacy.load(full_model) if origin == "trained" else spacy_mlparse.load()
    if origin == "saved":
        nlp.to_disk(tmp_path)
        nlp = spacy.load(tmp_path)
    elif origin == "pickled":
        nlp = pickle.loads(pickle.dumps(nlp))
    expected, nlp.tokenizer = nlp(nlp.make_doc(TEXT)), refuse
    ((with_context, context),) = nlp.pipe([(TEXT, 7)], as_tuples=True)
    for doc in (nlp(TEXT), *nlp.pipe([TEXT]), with_context):
        assert (doc.text, annotation(doc), context) == (TEXT, annotation(expected), 7)
        assert doc.user_data.keys() >= {k for k in expected.user_data if k[1] != "ml_lang"}
        assert "ml_raw_text" not in doc.user_data
    assert nlp("Wow" + "!" * 6000).text == "Wow" + "!" * 6000


def test_raw_text_reaches_other_processes(bundle):
    docs = bundle.pipe([(TEXT, 1), ("", 2), (TEXT, 3)], as_tuples=True, n_process=2, batch_size=1)
    expected = annotation(bundle(TEXT))
    assert [(annotation(doc), number) for doc, number in docs] == [
        (expected, 1),
        ([], 2),
        (expected, 3),
    ]


def test_the_command_line_does_not_run_it_either(mlparse, write, monkeypatch):
    make_doc = spacy.Language.make_doc
    monkeypatch.setattr(spacy.Language, "make_doc", lambda n, t: refuse(t) if t else make_doc(n, t))
    assert "# text = Wow!!!" in mlparse("parse", write("a.txt", "Wow" + "!" * 6000))


def test_spacys_tokens_serve_wherever_the_segmenter_gives_none():
    nlp = spacy_mlparse.load()
    tokens = [token.text for token in nlp.make_doc(TEXT)]
    docs = [nlp(TEXT, disable=["ml_segmenter"]), *nlp.pipe([TEXT], disable=["ml_segmenter"])]
    with nlp.select_pipes(disable="ml_segmenter"):
        docs.append(nlp(TEXT))
    nlp.get_pipe("ml_segmenter").keep_tokens = True
    assert all([token.text for token in doc] == tokens for doc in (*docs, nlp(TEXT)))


def test_blank_skipped_and_overlong_texts_behave_as_in_spacy(full_model):
    skipping = {"lang": "fi", "unknown_lang": "skip"}
    nlp = spacy.load(full_model, config={"components": {"ml_segmenter": skipping}})
    assert nlp(TEXT).text == TEXT
    nlp.get_pipe("ml_segmenter").policy.lang, nlp.tokenizer = "en", refuse
    assert nlp(TEXT).text == TEXT
    nlp = spacy.load(full_model)
    assert [doc.text for doc in nlp.pipe(["", " \n"])] == ["", " \n"]
    nlp.max_length = 5
    with pytest.raises(ValueError, match="E088"):
        nlp(TEXT)


def test_the_language_is_detected_once_for_all_components(bundle, monkeypatch):
    asked, detect = [], LanguageGuesser.__call__
    monkeypatch.setattr(LanguageGuesser, "__call__", lambda *a: asked.append(a[1]) or detect(*a))
    assert bundle(TEXT)._.ml_detected_lang == "en" and asked == [TEXT]


def test_a_guess_among_other_languages_does_not_bind(bundle, dep):
    doc = dep("Die Kinder spielen im Garten.")
    assert doc._.ml_detected_lang != "de"
    assert bundle.get_pipe("ml_depparser").predict([doc])[0].lang == "de"
