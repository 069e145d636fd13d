"""The bundled model `accurate`. Most tests need its encoder, which is a large download."""

import os

import pytest
import spacy
from helpers import ROOT, TREEBANK, annotation, assert_valid_conllu, make_doc

from spacy_mlparse import load, to_conllu
from spacy_mlparse.storage import bundled

ITALIAN = "Il gatto dorme sul divano."


@pytest.fixture(scope="module")
def accurate():
    if not os.environ.get("MLPARSE_TEST_ENCODER"):
        pytest.skip("set MLPARSE_TEST_ENCODER=1 to download XLM-R")
    return load(model="accurate")


def test_its_components_share_one_detector():
    states = [bundled.read_state(f"ml_{n}", "accurate") for n in ("segmenter", "depparser")]
    first, second = (
        dict(zip(s["inventory"]["languages"], s["inventory"]["ngram_counts"], strict=True))
        for s in states
    )
    assert len(second) == 103 and all(
        (first[lang] == counts).all() for lang, counts in second.items()
    )


def test_languages_are_listed_with_no_download(mlparse, monkeypatch):
    monkeypatch.setattr("spacy_mlparse.encoding.frozen.find_checkpoint", None)
    assert "Finnish" in mlparse("languages", "--model", "accurate")


@pytest.mark.parametrize(
    "lang, text, subject, root",
    [
        ("it", "Il presidente parla della legge.", "presidente", "parlare"),
        ("fi", "Lapset lukevat kirjoja koulussa.", "Lapset", "lukea"),
        ("ja", "猫が魚を食べた。", "猫", "食べる"),
        ("tr", "Çocuklar bahçede top oynuyor.", "Çocuklar", "oyna"),
        ("sr", "Моја сестра чита нову књигу.", "сестра", "читати"),
    ],
)
def test_raw_text_is_detected_and_parsed(accurate, lang, text, subject, root):
    (sentence,) = (doc := accurate(text)).sents
    assert (doc._.ml_detected_lang, sentence.root.lemma_) == (lang, root)
    assert [t.text for t in sentence.root.children if t.dep_ == "nsubj"] == [subject]


def test_an_imperative_is_a_verb_with_its_xpos(accurate):
    doc = accurate(make_doc(accurate, "Water the plants on Friday.", "en"))
    assert (doc[0].pos_, doc[0].tag_, doc[2].dep_, doc[2].tag_) == ("VERB", "VB", "obj", "NNS")


def test_a_parse_is_the_same_in_any_batch_and_process(accurate, write):
    texts = (ROOT / "assets/languages.txt").read_text(encoding="utf-8").split("\n\n")
    alone = to_conllu(map(accurate, texts))
    assert to_conllu(accurate.pipe(texts)) == alone
    assert to_conllu(accurate.pipe(texts, n_process=2, batch_size=2)) == alone
    assert_valid_conllu(write("out.conllu", alone))


def test_training_starts_from_it(accurate, mlparse, tmp_path):
    data = f"sw={TREEBANK / 'test/es_sample-ud-test.conllu'}"
    flags = ["--init=accurate", "--training.max_steps=1", '--nlp.pipeline=["ml_depparser"]']
    mlparse("train", tmp_path, "--train", data, *flags)
    nlp, source = spacy.load(tmp_path / "model-best"), spacy.blank("xx")
    source.add_pipe("ml_depparser", source=accurate)
    assert nlp.get_pipe("ml_depparser").languages[-1] == "sw"
    assert nlp.config["components"]["ml_depparser"]["swap_rate"] == 0  # As in `dep-encoder`.
    assert annotation(nlp(ITALIAN)) == annotation(source(ITALIAN))
