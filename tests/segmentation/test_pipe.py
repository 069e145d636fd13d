import pickle

import pytest
import spacy
from helpers import (
    assert_trees,
    assert_valid_conllu,
    conllu,
    fit,
    make_doc,
    to_conllu,
    tree_examples,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

from spacy_mlparse import MLParseError
from spacy_mlparse.data.treebanks import read_annotated
from spacy_mlparse.formats.sources import Source
from spacy_mlparse.pipeline.docs import gold_word_examples
from spacy_mlparse.segmentation.characters import read_characters
from spacy_mlparse.segmentation.features import Text

TIGHT = "_ _ _ _ 1 dep _ SpaceAfter=No"
ROOT = "_ _ _ _ 0 root"
TREEBANKS = {
    "en": conllu(
        "# text = Dr. Li won't.",
        f"1 Dr. {ROOT}",
        "2 Li",
        "3-4 won't _ _ _ _ _ _ _ SpaceAfter=No",
        "3 wo",
        "4 n't",
        "5 .",
    ),
    "fr": conllu("# text = Loin du port.", f"1 Loin {ROOT}", "2-3 du", "2 de", "3 le")[:-1]
    + conllu(f"4 port {TIGHT}", "5 ."),
    "vi": conllu("# text = ở Hà Nội.", f"1 ở {ROOT}", f"2 Hà~Nội {TIGHT}", "3 .").replace("~", " "),
    "zh": conllu(
        "# text = 我们看书。",
        f"1 我们 {ROOT} _ SpaceAfter=No",
        *(f"{number} {form} {TIGHT}" for number, form in enumerate("看书。", 2)),
    ),
}


def examples_of(nlp, folder, langs):
    sources = [Source(folder / f"{lang}.conllu", lang) for lang in langs]
    for source in sources:
        source.path.write_text(TREEBANKS[source.lang] * 3, encoding="utf-8")
    return gold_word_examples(read_annotated(sources, nlp))


def segmenter():
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("xx")
    model = {"width": 48, "dilations": [1, 2], "ngram_dropout": 0.1}
    nlp.add_pipe("ml_segmenter", config={"model": model, "precision": "float32"})
    return nlp


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    nlp = segmenter()
    return fit(nlp, examples_of(nlp, tmp_path_factory.mktemp("data"), TREEBANKS), steps=150)


def sentences(doc):
    return ["|".join(token.text for token in sentence) for sentence in doc.sents]


def test_one_model_learns_abbreviations_and_words_with_and_without_spaces(nlp):
    texts = ["Dr. Li won't. Dr. Li won't.", "", "ở Hà Nội.", "我们看书。我们看书。"]
    docs = list(nlp.pipe(texts))
    assert list(map(sentences, docs)) == [
        ["Dr.|Li|wo|n't|."] * 2,
        [],
        ["ở|Hà Nội|."],
        ["我们|看|书|。"] * 2,
    ]
    assert [doc._.ml_detected_lang for doc in docs] == ["en", None, "vi", "zh"]


# explosion/spacy-stanza#70, #32
def test_multiword_tokens_keep_the_text_and_get_range_lines_after_a_docbin(nlp):
    docs = list(nlp.pipe(["Loin du port.", "Dr. Li won't."]))
    assert [(t.text, t.idx) for t in docs[0]] == [("Loin", 0), ("du", 5), ("port", 8), (".", 12)]
    assert docs[0][1]._.ml_words == [{"form": "de"}, {"form": "le"}]
    assert [token._.ml_words for token in docs[1]] == [None] * 5
    stored = DocBin().from_bytes(DocBin(store_user_data=True, docs=docs).to_bytes())
    written = to_conllu(stored.get_docs(nlp.vocab))
    assert conllu("2-3 du", "2 de", "3 le").strip() in written
    assert conllu("3-4 won't _ _ _ _ _ _ _ SpaceAfter=No", "3 wo", "4 n't").strip() in written


def test_what_the_doc_carried_comes_along(nlp):
    doc = make_doc(nlp, "Dr. Li won't.", "en")
    doc.user_data["source"], doc.cats["news"] = 7, 1.0
    ((found, context),) = nlp.pipe([(doc, "context")], as_tuples=True)
    assert (len(found), context, found.user_data["source"]) == (5, "context", 7)
    assert (found._.ml_lang, found._.ml_detected_lang, found.cats) == ("en", None, {"news": 1.0})


def test_given_or_annotated_tokens_stay(nlp, tmp_path, write):
    docs = [Doc(nlp.vocab, ["我们看书。"], [True]) for _ in range(4)]
    docs[0].ents = [Span(docs[0], 0, 1, "X")]
    docs[1].spans["found"] = [docs[1][:]]
    docs[2][0].pos_ = "X"
    docs[3][0]._.ml_words = [{"form": "我们"}, {"form": "看书。"}]
    docs.append(Doc(nlp.vocab, ["我们看书。"]))
    docs.append(Doc(nlp.vocab, ["ở", "Hà", "Nội."], [True] * 3, sent_starts=[True, False, True]))
    source = Source(write("a.conllu", conllu(f"1 我们看书。 {ROOT}")))
    docs.append(gold_word_examples(read_annotated([source], nlp))[0].predicted)
    assert all(found is doc for found, doc in zip(nlp.pipe(docs), docs, strict=True))


def test_neither_the_batch_nor_the_blocks_change_an_answer(nlp, monkeypatch):
    pipe, texts = nlp.get_pipe("ml_segmenter"), ["Dr. Li won't.", "看书", "Loin du port. " * 9]
    inputs = [Text("fr", read_characters(text)) for text in texts]
    alone = [pipe.probabilities([text])[0] for text in inputs]
    monkeypatch.setattr("spacy_mlparse.segmentation.features.CHARACTERS_AT_ONCE", 7)
    for found, expected in zip(pipe.probabilities(inputs), alone, strict=True):
        assert found == pytest.approx(expected, abs=1e-5)


def test_a_new_language_changes_nothing_for_the_earlier_ones(tmp_path):
    earlier, grown = segmenter(), segmenter()
    fit(earlier, examples_of(earlier, tmp_path, ["en"]), steps=5).to_disk(tmp_path / "earlier")
    grown.config["initialize"]["components"]["ml_segmenter"] = {
        "init_from": str(tmp_path / "earlier")
    }
    fit(grown, examples_of(grown, tmp_path, ["fr"]), steps=100)
    text = [Text("en", read_characters("Loin du port, Dr. Li."))]
    before, after = (model.pipeline[0][1].probabilities(text)[0] for model in (earlier, grown))
    assert after == pytest.approx(before, abs=1e-6)
    assert grown(make_doc(grown, "Loin du port.", "fr"))[1]._.ml_words


def test_raw_text_teaches_an_abbreviation_that_the_treebank_lacks(tmp_path, write):
    nlp, lines = segmenter(), write("lines.txt", "Dr. Li won't see Gov. Li.\n" * 5)
    nlp.config["initialize"]["components"]["ml_segmenter"] = {"raw_text": str(lines)}
    fit(nlp, examples_of(nlp, tmp_path, ["en"]), steps=100)
    doc = nlp("Dr. Li won't see Gov. Li. Dr. Li won't.")
    assert [sentence.text for sentence in doc.sents] == [
        "Dr. Li won't see Gov. Li.",
        "Dr. Li won't.",
    ]


def test_a_treebank_without_its_text_teaches_no_spacing(write):
    nlp = segmenter()
    source = Source(write("a.conllu", conllu("# text = Hi !", f"1 Hi {ROOT}", "2 !")), "en")
    with pytest.raises(MLParseError, match="no example has words with their real spaces"):
        nlp.initialize(lambda: gold_word_examples(read_annotated([source], nlp)))


def test_training_another_component_keeps_the_weights(full_model):
    nlp = spacy.load(full_model)
    before = [pipe.to_bytes() for _, pipe in nlp.pipeline]
    nlp.add_pipe("ner")
    examples = [Example.from_dict(nlp.make_doc("Tom sleeps."), {"entities": [(0, 3, "PER")]})]
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    assert [pipe.to_bytes() for _, pipe in nlp.pipeline[:3]] == before


def test_it_is_scored_on_raw_text_even_where_examples_give_words(full, nlp):
    examples = tree_examples(full, "en", split="test")
    assert full.evaluate(examples)["seg_words"] > 0.97
    assert nlp.evaluate(examples)["seg_words"] < 0.97


@settings(max_examples=25)
@given(st.lists(st.text() | st.text("del don't.\n\t") | st.just(""), max_size=4))
def test_any_text_gets_trees_and_lemmas_and_stays_as_it_is(full, texts):
    for text, doc in zip(texts, full.pipe(texts), strict=True):
        assert doc.text == text
        assert_trees(doc)
        assert all(token.lemma_ for token in doc if not token.is_space)


def test_a_pickled_pipeline_writes_valid_conllu(full, write):
    texts = ["El gato del vecino\nduerme.\n\n\tTom doesn't sleep. Ala ma kota."]
    written = to_conllu(full.pipe(texts))
    assert to_conllu(pickle.loads(pickle.dumps(full)).pipe(texts)) == written
    assert_valid_conllu(write("a.conllu", written))
