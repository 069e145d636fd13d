import pytest
import spacy
from helpers import make_doc
from spacy.tokens import Doc

# Each word is FORM/UPOS/HEAD/LABEL, with heads counted from 0.
CASES = {
    "an object and an oblique, less the preposition": (
        "She/PRON/1/nsubj put/VERB/1/ROOT the/DET/4/det tea/NOUN/4/compound pot/NOUN/1/obj "
        "on/ADP/9/case a/DET/9/det very/ADV/8/advmod old/ADJ/9/amod desk/NOUN/1/obl",
        ["She", "the tea pot", "a very old desk"],
    ),
    "a possessor, a name and a conjunct": (
        "Ann/PROPN/3/nmod:poss Lee/PROPN/0/flat 's/PART/0/case cat/NOUN/3/ROOT ,/PUNCT/5/punct "
        "dogs/NOUN/3/conj ./PUNCT/3/punct",
        ["Ann Lee 's cat", "dogs"],
    ),
    "modifiers on the right, but no phrase or clause": (
        "un/DET/1/det vin/NOUN/1/ROOT rouge/ADJ/1/amod de/ADP/4/case Loire/PROPN/1/nmod "
        "qui/PRON/6/nsubj plaît/VERB/1/acl:relcl",
        ["un vin rouge", "Loire", "qui"],
    ),
    "a modifier across a gap": (
        "Jaką/DET/3/det Ala/PROPN/2/nsubj zgubiła/VERB/2/ROOT mapę/NOUN/2/obj",
        ["Ala", "mapę"],
    ),
    "a classifier": (
        "三/NUM/2/nummod 本/NOUN/0/clf 书/NOUN/2/ROOT",
        ["三 本 书"],
    ),
}


def parsed(vocab, annotated):
    words, pos, heads, deps = map(
        list, zip(*(w.split("/") for w in annotated.split()), strict=True)
    )
    return Doc(vocab, words, pos=pos, heads=list(map(int, heads)), deps=deps)


@pytest.mark.parametrize("annotated, chunks", CASES.values(), ids=CASES)
def test_chunks_follow_ud_labels(dep, annotated, chunks):
    assert [chunk.text for chunk in parsed(dep.vocab, annotated).noun_chunks] == chunks


@pytest.mark.parametrize("lang", ["xx", "en"])
def test_a_sourced_parser_brings_them_to_docs_and_sentences(dep, lang):
    nlp = spacy.blank(lang)
    nlp.add_pipe("ml_depparser", source=dep)
    doc = nlp(make_doc(nlp, "Ala ma kota. Kot śpi.", "pl"))
    assert [chunk.text for chunk in doc.noun_chunks] == ["Ala", "kota", "Kot"]
    assert [chunk.text for chunk in list(doc.sents)[1].noun_chunks] == ["Kot"]


def test_another_parsers_doc_keeps_its_languages_own_chunks():
    nlp = spacy.blank("de")
    nlp.add_pipe("ml_depparser", config={"model": {"tagger": {"depth": 2}}})
    doc = parsed(nlp.vocab, "Der/DET/1/nk Hund/NOUN/2/sb bellt/VERB/2/ROOT")
    assert [chunk.text for chunk in doc.noun_chunks] == ["Der Hund"]
