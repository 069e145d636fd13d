"""Kinds of fault that users of other parsers have reported. A comment names each public report.

The tests of one component alone stand with its others, under such a comment.
"""

import random
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import srsly
import torch
from helpers import (
    ROOT,
    annotation,
    assert_trees,
    make_doc,
    question,
    small_pipeline,
    tree_examples,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import fix_random_seed

import spacy_mlparse
from spacy_mlparse import MLParseError
from spacy_mlparse.pipeline.encoders import refuse_code

FACTORIES = ["ml_segmenter", "ml_depparser", "ml_lemmatizer", "ml_semparser"]
TEXTS = ["Ana va al mercado.", "Which soups contain garlic?", "Ala ma kota. Kot śpi."]


@pytest.fixture(scope="module")
def everything(full_model, sem):
    nlp = spacy.load(full_model)
    nlp.add_pipe("ml_semparser", source=sem)
    for _, pipe in nlp.pipeline:
        pipe.shim.precision = "float32"
    return nlp


def results(docs):
    return [
        (annotation(doc), [(t.text, t.lemma_, t._.ml_words) for t in doc], doc._.logical_form)
        for doc in docs
    ]


def small_component(factory):
    if factory.endswith("parser"):
        return small_pipeline(factory[3:6])
    fix_random_seed(0)
    nlp = spacy.blank("xx")
    model = {"width": 16} if factory == "ml_segmenter" else {"buckets": 1024}
    nlp.add_pipe(factory, config={"model": model})
    return nlp


def lessons(nlp):
    if "ml_semparser" in nlp.pipe_names:
        return [question(nlp, "to Rome", "f('Rome')")]
    return tree_examples(nlp, "en", 3)


# stanfordnlp/stanza#387
@pytest.mark.parametrize("factory", FACTORIES)
def test_short_sentences_are_not_padded_to_a_long_one(everything, factory):
    def largest_allocation(lengths):
        docs = [everything.make_doc(" ".join(["Tom needs soup"] * (n // 3))) for n in lengths]
        for doc in docs if factory == "ml_depparser" else ():
            for token in doc[1:]:
                token.is_sent_start = False
        if factory == "ml_lemmatizer":  # It runs on NumPy in any precision.
            tracemalloc.start()
            list(everything.get_pipe(factory).pipe(docs))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            return peak
        with torch.profiler.profile(profile_memory=True) as profile:
            list(everything.get_pipe(factory).pipe(docs))
        return max(event.cpu_memory_usage for event in profile.events())

    largest_allocation([6])  # Tables are built at first use.
    # Padding would take 50 times as much.
    assert largest_allocation([6] * 25 + [1200] + [6] * 25) < 2 * largest_allocation([1200])


# stanfordnlp/stanza#944, #1522
@settings(max_examples=25)
@given(text=st.text() | st.text("ab .\n"))
def test_random_weights_give_no_padding_or_unknown_symbol(random_weights, text):
    doc = random_weights(text)
    assert doc.text == text
    assert_trees(doc)
    assert {t.dep_ for t in doc if not t.is_space} <= {
        *random_weights.get_pipe("ml_depparser").labels
    }
    assert all(token.lemma_ for token in doc if not token.is_space)


@pytest.fixture(scope="module")
def random_weights():
    nlp = spacy.blank("xx")
    for factory in FACTORIES[:3]:
        nlp.add_pipe(factory, source=small_component(factory))
    nlp.initialize(lambda: lessons(nlp))
    return nlp


# explosion/spaCy#7029, stanfordnlp/stanza#1472
def test_no_other_text_in_the_batch_changes_a_result(everything):
    others = ["", "x" * 500, " \n", "Kot śpi. " * 30]
    mixed = [text for target in TEXTS for text in (*others, target)] + [""]
    found = results(everything.pipe(mixed))
    assert found[len(others) :: len(others) + 1] == results(map(everything, TEXTS))


# explosion/spacy-transformers#365
@pytest.mark.parametrize("factory", FACTORIES)
def test_an_empty_example_changes_no_gradient(factory):
    gradients = []
    for empties in (0, 1):
        nlp = small_component(factory)
        first, *rest = examples = lessons(nlp) * 2
        nlp.initialize(lambda examples=examples: examples)
        empty = [question(nlp, "", "f(a)")] * empties
        nlp.update([*empty, first, *empty, *rest, *empty], sgd=False)
        gradients.append([p.grad for p in nlp.get_pipe(factory).shim.network.parameters()])
    assert all(gradient is not None for gradient in gradients[0])
    torch.testing.assert_close(*gradients, atol=0, rtol=0)


# explosion/spaCy#6662, #4667, #9190
def test_all_results_survive_processes_and_serialising(everything):
    docs = list(everything.pipe(TEXTS))
    stored = DocBin().from_bytes(DocBin(store_user_data=True, docs=docs).to_bytes())
    for copies in (
        everything.pipe(TEXTS, n_process=2, batch_size=1),
        stored.get_docs(spacy.blank("xx").vocab),
        [Doc(spacy.blank("xx").vocab).from_bytes(doc.to_bytes()) for doc in docs],
    ):
        assert results(copies) == results(docs)
    assert docs[0][2]._.ml_words and docs[1]._.logical_form


# explosion/spaCy#5178
@pytest.mark.parametrize("factory", FACTORIES)
def test_examples_without_the_annotation_are_an_error(factory):
    nlp = small_component(factory)
    examples = [Example.from_dict(nlp.make_doc("Tom sleeps"), {"entities": [(0, 3, "PER")]})]
    with pytest.raises(MLParseError, match="no example has"):
        nlp.initialize(lambda: examples)


# explosion/spaCy#7716, #1032
def test_preset_sentence_starts_hold_through_every_component(everything, monkeypatch):
    monkeypatch.setattr(everything.get_pipe("ml_semparser"), "per_sentence", True)
    doc = everything.make_doc("Tom sleeps. Anna sings loudly")
    for token in doc[1:]:
        token.is_sent_start = token.text == "sings"
    sentences = list(everything(doc).sents)
    assert [span.text for span in sentences] == ["Tom sleeps. Anna", "sings loudly"]
    assert all(span._.logical_forms for span in sentences)


# languagetool-org/languagetool#1233, explosion/spaCy#12530
@pytest.mark.parametrize(
    "lang, text",
    [
        ("en", "Our neigh\u00adbours paint\u00aded the fen\u00adces."),
        ("ru", "Сестра\u0301 пи\u0301шет дли\u0301нные пи\u0301сьма."),
    ],
)
def test_soft_hyphens_and_stress_marks_change_no_annotation(bundle, lang, text):
    plain = text.replace("\u00ad", "").replace("\u0301", "")
    marked, expected = (bundle(make_doc(bundle, spelling, lang)) for spelling in (text, plain))
    assert (marked.text, annotation(marked)) == (text, annotation(expected))
    assert [token.lemma_ for token in marked] == [token.lemma_ for token in expected]


# explosion/spaCy#7457
def test_noun_chunks_work_in_every_bundled_language(bundle):
    for lang in bundle.get_pipe("ml_depparser").languages:
        words, tags = ["big", "dogs", "bark"], ["ADJ", "NOUN", "VERB"]
        doc = Doc(bundle.vocab, words, pos=tags)
        doc._.ml_lang = lang
        assert any("dogs" in chunk.text for chunk in bundle(doc).noun_chunks), lang


# explosion/spacy-transformers#33
def test_a_model_whose_config_names_a_gpu_allocator_loads_without_one(everything, tmp_path):
    everything.to_disk(tmp_path)
    config = spacy.util.load_config(tmp_path / "config.cfg")
    config["system"]["gpu_allocator"] = "pytorch"
    config.to_disk(tmp_path / "config.cfg")
    assert spacy.load(tmp_path)(TEXTS[1])._.logical_form == "with(dishes(soup), 'garlic')"
    assert not any(b"cuda" in path.read_bytes() for path in tmp_path.glob("*/*.safetensors"))


# explosion/spaCy#5405
def test_a_label_seen_once_is_kept_and_none_is_invented():
    nlp = small_pipeline("dep")
    trees = [{"heads": [1, 1], "deps": [label, "ROOT"]} for label in ["nsubj"] * 50 + ["rare"]]
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("a b"), tree) for tree in trees])
    assert sorted(nlp.get_pipe("ml_depparser").labels) == ["ROOT", "nsubj", "rare"]
    nlp = small_pipeline("sem")
    nlp.initialize(lambda: [question(nlp, "q", form) for form in ["f(a)"] * 50 + ["rare(a)"]])
    assert sorted(nlp.get_pipe("ml_semparser").labels) == ["a", "f", "rare"]


# yzhangcs/parser#67, #124
@pytest.mark.parametrize("factory", FACTORIES)
def test_truncated_or_mismatched_weights_fail_loudly(everything, factory):
    saved = everything.get_pipe(factory).to_bytes()
    change = {"ml_depparser": {"tagger": {"width": 8}}, "ml_lemmatizer": {"buckets": 8}}
    other = spacy.blank("xx").add_pipe(factory, config={"model": change.get(factory, {"width": 8})})
    for content, reason in ((saved[:-1], "damaged"), (b"", "damaged"), (saved, "do not fit")):
        with pytest.raises(MLParseError, match=reason):
            other.from_bytes(content)


@pytest.mark.parametrize("name", ["config.cfg", "meta.json", "tokenizer", "vocab/strings.json"])
def test_any_truncated_file_of_a_model_gets_a_message(mlparse, sem_model, tmp_path, name):
    path = shutil.copytree(sem_model, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:100][:-2])
    assert "If it is damaged" in mlparse("inspect", tmp_path / "model", fails=True)


def test_loading_runs_no_code_from_a_model(dep_model, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    model = shutil.copytree(dep_model, tmp_path / "model")
    torch.save(Trap(), model / "ml_depparser/weights.safetensors")
    with pytest.raises(MLParseError, match="not written by spacy-mlparse"):
        spacy.load(model)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "record",
    [
        {"tokenizer": {"tokenization.py": b""}},
        {"tokenizer": {"../vocab.txt": b""}},
        {"_init_tokenizer_config": {"trust_remote_code": True}},
    ],
    ids=str,
)
def test_an_encoder_that_carries_code_is_refused(record):
    with pytest.raises(MLParseError, match="carries code"):
        refuse_code(srsly.msgpack_dumps({"shims": [[srsly.msgpack_dumps(record)]]}))


def test_the_hosts_threads_and_random_state_stay_as_they_were(sem_model):
    def state():
        numbers = (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist())
        return torch.get_num_threads(), torch.is_grad_enabled(), random.getstate(), numbers

    torch.set_num_threads(2)
    try:
        before = state()
        for nlp in (spacy_mlparse.load(), spacy.load(sem_model)):
            list(nlp.pipe(TEXTS))
        assert state() == before
    finally:
        torch.set_num_threads(1)


def test_threads_that_share_the_bundled_pipeline_agree_with_one(bundle):
    texts = (ROOT / "assets/languages.txt").read_text().split("\n\n")
    fresh = spacy_mlparse.load()
    with ThreadPoolExecutor(4) as pool:
        found = results(pool.map(lambda text: fresh(make_doc(fresh, text)), texts * 4))
    assert found == results(map(bundle, texts)) * 4
