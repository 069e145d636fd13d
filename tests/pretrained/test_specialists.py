import pickle

import pytest
import spacy
from helpers import adamw, annotation, make_doc, tree_examples

import spacy_mlparse
from spacy_mlparse import MLParseError
from spacy_mlparse.dependency.routing import main_languages, serving, serving_all
from spacy_mlparse.pipeline import specialists
from spacy_mlparse.storage import bundled

# Latvian has no specialist.
TEXTS = {
    "pl": "Mała dziewczynka czyta nową książkę, którą dostała od babci.",
    "fi": "Pieni tyttö lukee uutta kirjaa, jonka hän sai mummolta.",
    "lv": "Maza meitene lasa jaunu grāmatu, ko saņēma no vecmāmiņas.",
}


def parses(nlp):
    docs = nlp.pipe(make_doc(nlp, text, lang) for lang, text in TEXTS.items())
    return {doc._.ml_lang: (annotation(doc), [t._.ml_head_prob for t in doc]) for doc in docs}


@pytest.fixture(scope="module")
def before(bundle):
    return parses(bundle)


def loaded(nlp):
    shims = nlp.get_pipe("ml_depparser").shim.specialists.in_memory()
    return [shim.inventory["languages"] for shim in shims]


def test_they_load_at_first_use_and_within_a_bound(before, monkeypatch):
    monkeypatch.setattr(specialists, "MOST_LOADED", 1)
    nlp = spacy_mlparse.load()
    assert nlp.meta["labels"] and loaded(nlp) == []
    assert nlp(TEXTS["pl"])._.ml_detected_lang == "pl" and loaded(nlp) == [["pl"]]
    assert parses(nlp) == before and loaded(nlp) == [["fi"]]
    nlp.get_pipe("ml_depparser").shim.set_specialists(())
    assert [lang for lang, found in parses(nlp).items() if found == before[lang]] == ["lv"]


def test_a_text_in_several_languages_is_parsed_as_its_paragraphs_are(bundle):
    texts = [*TEXTS.values(), TEXTS["pl"]]
    doc, parser = bundle("\n\n".join(texts)), bundle.get_pipe("ml_depparser")
    alone = list(map(bundle, texts))
    words = [[t for t in each if not t.is_space] for each in (doc, *alone)]
    whole, *parts = ([(t.dep_, t.tag_, str(t.morph), t.head.text) for t in w] for w in words)
    assert whole == sum(parts, [])
    assert parser.best_trees(doc, 2) == [parser.best_trees(each, 2)[0] for each in alone]


def test_a_saved_or_pickled_pipeline_keeps_them(bundle, before, tmp_path, monkeypatch):
    assert parses(pickle.loads(pickle.dumps(bundle))) == before
    bundle.to_disk(tmp_path)
    monkeypatch.setattr(bundled, "FOLDER", tmp_path / "gone")
    assert parses(spacy.load(tmp_path)) == before


def test_a_damaged_one_is_named(tmp_path, monkeypatch):
    nlp = spacy_mlparse.load("pl")
    (file,) = (e["file"] for e in bundled.specialists("ml_depparser") if "pl" in e["languages"])
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_bytes((bundled.FOLDER / file).read_bytes()[:100_000])
    monkeypatch.setattr(bundled, "FOLDER", tmp_path)
    with pytest.raises(MLParseError, match=r"pl\.safetensors\.gz: This is damaged"):
        nlp(TEXTS["pl"])


def test_updates_reach_the_specialist_and_are_saved(before):
    nlp = spacy_mlparse.load()
    examples = tree_examples(nlp, "pl", 3)
    examples[0].reference[0].dep_ = "clf"  # Polish lacks this label, but other languages have it.
    nlp.update(examples, sgd=adamw(1e-4), exclude=["ml_segmenter", "ml_lemmatizer"])
    after, parser = parses(nlp), nlp.get_pipe("ml_depparser")
    assert [lang for lang in TEXTS if after[lang] != before[lang]] == ["pl"]
    assert after["pl"][0] == before["pl"][0]
    parser.from_bytes(parser.to_bytes())
    assert parses(nlp) == after


def test_calibration_reaches_the_specialist_and_is_saved(before, monkeypatch):
    monkeypatch.setattr(specialists, "MOST_LOADED", 1)
    nlp = spacy_mlparse.load()
    parser, examples = nlp.get_pipe("ml_depparser"), tree_examples(nlp, "pl", 30)
    parser.calibrate(examples, nlp)
    after = parses(nlp)
    assert [lang for lang in TEXTS if after[lang] != before[lang]] == ["pl"]
    assert after["pl"][0] == before["pl"][0]
    parser.from_bytes(parser.to_bytes())
    assert parses(nlp) == after
    examples[0].reference[0].dep_ = "clf"
    assert parser.update(examples)["ml_depparser"] > 0


def test_training_goes_on_from_the_specialist_and_then_from_the_network_for_all(before, tmp_path):
    def grown(start, lang):
        nlp = spacy_mlparse.load()
        examples = tree_examples(nlp, "pl", 3)
        for example in examples:
            example.reference._.ml_lang = lang
        nlp.get_pipe("ml_depparser").initialize(lambda: examples, init_from=start)
        return nlp

    nlp = grown("fast", "pl")
    shim, found = nlp.get_pipe("ml_depparser").shim, parses(nlp)
    assert main_languages(shim) == ["pl"] and len(shim.inventory["labels"]) < 100
    assert found == {**before, "pl": (before["pl"][0], pytest.approx(before["pl"][1], abs=0.2))}
    assert serving_all(shim, ["pl", "csb"]) is serving(shim, "lv")
    nlp.to_disk(tmp_path)
    again = grown(str(tmp_path), "csb")
    assert parses(again) == found
    assert len(again.get_pipe("ml_depparser").shim.inventory["labels"]) > 300
