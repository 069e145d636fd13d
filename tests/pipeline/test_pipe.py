"""What both components promise: saving, sourcing, processes and clear errors."""

import json
import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import safetensors
import spacy
import torch
from helpers import adamw, annotation, fit, network_of, question, small_pipeline
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_mlparse import MLParseError
from spacy_mlparse.storage import model_file

TEXTS = ["Which soups contain garlic?", "", "Ala ma kota. Kot śpi.", "¿Qué sopas llevan ajo?"]
FACTORIES = ["ml_depparser", "ml_semparser"]


def results(docs):
    return [(annotation(doc), doc._.logical_form, doc._.ml_detected_lang) for doc in docs]


@pytest.fixture(scope="module")
def expected(joined):
    found = results(joined.pipe(TEXTS))
    assert found[0][1:] == ("with(dishes(soup), 'garlic')", "en") and found[2][0][1][1] == "ROOT"
    return found


def test_to_bytes(joined, expected):
    copy = spacy.util.load_model_from_config(joined.config).from_bytes(joined.to_bytes())
    assert results(copy.pipe(TEXTS)) == expected


def test_source_then_to_disk(joined, expected, tmp_path):
    nlp = spacy.blank("xx")
    for name in FACTORIES:
        nlp.add_pipe(name, source=joined)
    nlp.to_disk(tmp_path)
    assert results(spacy.load(tmp_path).pipe(TEXTS)) == expected


# explosion/spaCy#9190
def test_results_survive_a_docbin_into_a_process_that_never_imports_us(joined_model, tmp_path):
    joined = spacy.load(joined_model, config={"components.ml_semparser.threshold": 0.0})
    doc = joined.make_doc("¿Qué sopas llevan ajo del mercado?")
    doc[5]._.ml_words = [{"form": "de"}, {"form": "el"}]
    doc = joined(doc)
    DocBin(store_user_data=True, docs=[doc]).to_disk(tmp_path / "a.spacy")
    view = "[d._.logical_forms, d._.logical_tree.label, d[5]._.ml_words, d[0]._.ml_head_prob]"
    program = (
        "import json, spacy, spacy.tokens; vocab = spacy.blank('xx').vocab\n"
        "(d,) = spacy.tokens.DocBin().from_disk('a.spacy').get_docs(vocab)\n"
        f"print(json.dumps({view}))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert json.loads(printed) == eval(view, {"d": doc})


# explosion/spaCy#6662, #4667
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_two_processes_after_the_parent_has_parsed_on_two_threads(joined_model, expected, method):
    program = f"""
import json, multiprocessing, sys, spacy, torch
multiprocessing.set_start_method("{method}")
torch.set_num_threads(2)
nlp = spacy.load(sys.argv[1])
nlp("Tom needs a new map. " * 200)
docs = nlp.pipe(json.loads(sys.argv[2]), n_process=2, batch_size=1)
print(json.dumps([([t.head.i for t in d], d._.logical_form) for d in docs]))
assert torch.get_num_threads() == 2
"""
    command = [sys.executable, "-c", program, joined_model, json.dumps(TEXTS)]
    found = json.loads(subprocess.check_output(command, timeout=240))
    assert found == [[[token[0] for token in tokens], form] for tokens, form, _ in expected]


def test_threads_that_share_a_pipeline_agree_with_one(joined, expected):
    with ThreadPoolExecutor(4) as pool:
        assert results(pool.map(joined, TEXTS * 5)) == expected * 5


@pytest.mark.parametrize("name", FACTORIES)
def test_weights_are_one_safetensors_file_with_a_version(joined_model, name):
    (file,) = (joined_model / name).iterdir()
    with safetensors.safe_open(file, "pt") as stored:
        assert json.loads(stored.metadata()["spacy_mlparse"])["format_version"] == 2


def test_damaged_newer_and_mismatched_weights_are_refused(
    dep, dep_model, sem, tmp_path, monkeypatch
):
    with pytest.raises(MLParseError, match="do not fit"):
        spacy.load(dep_model, config={"components.ml_depparser.model.tagger.width": 32})
    weights = dep.get_pipe("ml_depparser").to_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 3)
        newer = dep.get_pipe("ml_depparser").to_bytes()
    other = sem.get_pipe("ml_semparser").to_bytes()
    shutil.copytree(dep_model, tmp_path / "copy")
    for content, message in (
        (weights[:-9], "damaged"),
        (newer, "Upgrade"),
        (other, "ml_semparser"),
    ):
        (tmp_path / "copy/ml_depparser/weights.safetensors").write_bytes(content)
        with pytest.raises(MLParseError, match=f"weights.safetensors: .*{message}"):
            spacy.load(tmp_path / "copy")


@pytest.mark.parametrize(
    "name, model",
    [
        ("ml_semparser", {}),
        ("ml_depparser", {"tagger": {"depth": 2}}),
        ("ml_segmenter", {"width": 8}),
        ("ml_lemmatizer", {"buckets": 8}),
    ],
)
def test_a_component_with_no_weights_says_how_to_get_some(name, model):
    nlp = spacy.blank("en")
    nlp.add_pipe(name, config={"model": model})
    with pytest.raises(MLParseError, match="no weights.*mlparse train"):
        nlp("Hello")
    with pytest.raises(MLParseError, match="no weights.*annotated examples"):
        nlp.initialize()


def test_adding_and_training_another_component_keeps_the_weights(joined_model, expected):
    nlp = spacy.load(joined_model)
    nlp.add_pipe("ner")
    examples = [Example.from_dict(nlp.make_doc("Tom sleeps"), {"entities": [(0, 3, "PER")]})]
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    assert results(nlp.pipe(TEXTS)) == expected


def test_a_loss_that_is_not_finite_stops_training():
    nlp = small_pipeline("sem")
    examples = [question(nlp, "a", "f(a)")]
    network_of(fit(nlp, examples, steps=0)).decoder.symbols.bias.data.fill_(torch.nan)
    with pytest.raises(MLParseError, match="loss became nan"):
        nlp.update(examples)


def test_a_gradient_that_is_not_finite_never_reaches_the_weights():
    nlp = small_pipeline("sem")
    examples = [question(nlp, "a", "f(a)")]
    network = network_of(fit(nlp, examples, steps=0))
    before = [parameter.clone() for parameter in network.parameters()]
    network.decoder.symbols.bias.register_hook(lambda gradient: gradient * torch.inf)
    with pytest.warns(RuntimeWarning, match="skipped"):
        nlp.update(examples, sgd=adamw())
    torch.testing.assert_close(list(network.parameters()), before, atol=0, rtol=0)
    assert all(parameter.grad is None for parameter in network.parameters())
