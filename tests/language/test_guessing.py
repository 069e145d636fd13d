import pytest
import spacy
from helpers import annotation
from spacy.tokens import DocBin

from spacy_mlparse.language.guessing import paragraph_starts
from spacy_mlparse.runtime.bundled import USES_TABLE

GERMAN = "Er geht zum Arzt, weil die Kinder seit gestern krank sind."
ENGLISH = "The children didn't find the maps that we had left there."


@pytest.mark.parametrize(
    "text, starts",
    [("", [0]), ("\n\na\nb", [0]), ("a\r\n\r\nb\n\n", [0, 5]), ("a\n \n\n b", [0, 6])],
)
def test_paragraphs_begin_after_blank_lines(text, starts):
    assert paragraph_starts(text) == starts


@pytest.mark.parametrize(
    "text, lang",
    [
        ("Il dort bien.", "fr"),
        ("Terrible service, never again", "en"),
        ("Деца се играју у дворишту после школе.", "sr"),
        ("Szeretnék egy pohár hideg vizet kérni.", "und"),
        ("Gaur goizean euria egin du mendian.", "und"),
        ("ᎣᏏᏲ ᏙᎯᏧ ᏣᎳᎩ", "und"),
    ],
)
def test_a_language_is_found_or_said_to_be_unknown(bundle, text, lang):
    doc = bundle(text)
    assert doc._.ml_detected_lang == next(doc.sents)._.ml_detected_lang == lang
    assert doc.has_annotation("DEP", require_complete=True) and doc.has_annotation("LEMMA")


def test_a_weak_guess_looks_weak(bundle):
    *weak, strong = (doc._.ml_lang_prob for doc in bundle.pipe(["Ala", "123", ":)", GERMAN]))
    assert max(weak) < 0.5 and strong > 0.99
    assert bundle("Terrible service")._.ml_lang_prob < 0.7  # Both words are English and French.


def test_each_paragraph_is_read_in_its_own_language(bundle):
    doc = bundle(f"Start\n\n{GERMAN}\n\n{ENGLISH}\n\n{GERMAN}")
    (copy,) = DocBin(docs=[doc], store_user_data=True).get_docs(bundle.vocab)
    assert [sentence._.ml_detected_lang for sentence in copy.sents][1:] == ["de", "en", "de"]
    assert doc._.ml_detected_lang == "de"
    for sentence, text in zip(list(doc.sents)[1:], (GERMAN, ENGLISH, GERMAN), strict=True):
        found = [(t.text, t.lemma_, t.dep_, str(t.morph)) for t in sentence if not t.is_space]
        assert found == [(t.text, t.lemma_, t.dep_, str(t.morph)) for t in bundle(text)]


def test_a_heading_takes_the_language_around_it(bundle):
    assert bundle("Information")._.ml_detected_lang != "de"
    assert next(bundle(f"Information\n\n{GERMAN}").sents)._.ml_detected_lang == "de"


def test_a_model_from_before_the_table_reads_as_it_did():
    nlp = spacy.blank("xx")
    network = nlp.add_pipe("ml_depparser").network
    del network.inventory[USES_TABLE]
    for text in ("Il dort bien.", f"{GERMAN}\n\n{ENGLISH}"):
        given = nlp.make_doc(text)
        given._.ml_lang = network.languages[network.detector.detect([text])[0]]
        found = nlp(text)
        assert {sentence._.ml_detected_lang for sentence in found.sents} == {given._.ml_lang}
        assert annotation(found) == annotation(nlp(given))
