import unicodedata

import pytest
import spacy
from helpers import conllu, fit, make_doc, tree_examples
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_mlparse.data.treebanks import read_annotated
from spacy_mlparse.formats.sources import Source
from spacy_mlparse.lemmatization.edits import LONGEST_WORD, Edits
from spacy_mlparse.lemmatization.features import word_features
from spacy_mlparse.pipeline.docs import gold_word_examples

WORDS = {
    "en": "cats cat NOUN, Dogs dog NOUN, maps map NOUN, saw see VERB, saw saw NOUN, Ur Ur PROPN",
    "de": "Tage Tag NOUN, Hunde Hund NOUN, gesagt sagen VERB, gemacht machen VERB, in in ADP",
    "th": "แมว _ NOUN",
}


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    folder, nlp = tmp_path_factory.mktemp("data"), spacy.blank("xx")
    nlp.add_pipe("ml_lemmatizer", config={"model": {"buckets": 4096}})
    for lang, words in WORDS.items():
        text = "".join(conllu(f"1 {word} _ _ 0 root") for word in words.split(", "))
        (folder / lang).write_text(text, encoding="utf-8")
    docs = read_annotated([Source(folder / lang, lang) for lang in WORDS], nlp)
    return fit(nlp, gold_word_examples(docs), steps=40)


def tagged(nlp, lang, text, tags):
    doc = Doc(nlp.vocab, text.split(" "), pos=tags.split())
    doc._.ml_lang = lang
    return doc


def test_new_words_get_the_trees_of_their_language_and_tag(nlp):
    docs = [
        tagged(nlp, "en", "Trees saw saw Bergen Tage \n", "NOUN VERB NOUN PROPN NOUN SPACE"),
        tagged(nlp, "de", "Berge gekocht", "NOUN VERB"),
        tagged(nlp, "th", "หมา", "NOUN"),
    ]
    assert [[token.lemma_ for token in doc] for doc in nlp.pipe(docs)] == [
        ["tree", "see", "saw", "Bergen", "tage", "\n"],
        ["Berg", "kochen"],
        ["หมา"],
    ]


def test_the_words_of_a_multiword_token_each_get_one(nlp):
    doc = tagged(nlp, "en", "catsaw", "X")
    doc[0]._.ml_words = [{"form": "cats", "upos": "NOUN"}, {"form": "saw", "upos": "VERB"}]
    token = nlp(doc)[0]
    assert [word["lemma"] for word in token._.ml_words] == ["cat", "see"]
    assert token.lemma_ == "cat see"


@pytest.mark.parametrize("overwrite, lemma", [(False, "given"), (True, "kot")])
def test_given_lemmas_stay_unless_overwritten(full_model, overwrite, lemma):
    nlp = spacy.load(full_model, config={"components.ml_lemmatizer.overwrite": overwrite})
    doc = make_doc(nlp, "Ala ma kota.", "pl")
    doc[2].lemma_ = "given"
    assert [token.lemma_ for token in nlp(doc)] == ["Ala", "mieć", lemma, "."]


def test_it_learns_beside_the_parser(full):
    examples = [eg for lang in ("en", "es", "pl") for eg in tree_examples(full, lang, split="test")]
    assert full.evaluate(examples)["conll_lemmas"] > 0.95


@given(st.lists(st.tuples(*[st.text("abcé", min_size=1, max_size=6)] * 2), max_size=8))
def test_each_sample_is_among_its_candidates_also_after_storing(pairs):
    edits = Edits(Edits(["X", form, lemma] for form, lemma in pairs).samples)
    for form, lemma in pairs:
        for upos in ("X", ""):
            assert lemma in [found for found, *_ in edits.candidates(form, upos)]


def test_a_very_long_word_is_its_own_lemma(nlp):
    word = "Cats" * LONGEST_WORD
    assert nlp(tagged(nlp, "en", word, "NOUN"))[0].lemma_ == word


@pytest.mark.parametrize("form", ["Zoë", "École", "été"])
def test_decomposed_accents_give_the_same_features(form):
    plain, other = (unicodedata.normalize(kind, form) for kind in ("NFC", "NFD"))
    assert (
        word_features([("fr", other, "X", "")]) == word_features([("fr", plain, "X", "")])
    ).all()
