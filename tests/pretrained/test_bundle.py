import csv
import json
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
import spacy
import torch
from helpers import (
    ROOT,
    TREEBANK,
    annotation,
    assert_valid_conllu,
    make_doc,
    real_data,
    to_conllu,
    tree_examples,
)
from spacy.tokens import Doc
from spacy.training import Example

import spacy_mlparse
from spacy_mlparse import MLParseError
from spacy_mlparse.data.treebanks import read_treebank
from spacy_mlparse.formats.sources import Source
from spacy_mlparse.pipeline.docs import raw_text_examples
from spacy_mlparse.storage import bundled

SOME_LANGUAGES = "be cs de el en es fr grc hr hsb id pl ru sk sl sr th uk zh"
POLISH = "Dziewczynka czyta książkę. Rząd upadł."


def blank_with_parser(lang="pl", **settings):
    nlp = spacy.blank(lang)
    nlp.add_pipe("ml_depparser", config=settings)
    return nlp


def assert_parses_polish(nlp):
    doc = nlp(make_doc(nlp, POLISH, "pl"))
    assert [token.head.i for token in doc] == [1, 1, 1, 1, 5, 5, 5]
    assert [token.dep_ for token in doc[:4]] == ["nsubj", "ROOT", "obj", "punct"]


@pytest.mark.parametrize("lang", ["pl", "xx"])
def test_the_parser_works_untrained_and_unimported(lang):
    program = (
        f"import spacy; nlp = spacy.blank('{lang}'); nlp.add_pipe('ml_depparser')\n"
        "texts = ['Mała dziewczynka czyta nową książkę.'] * 2\n"
        "for doc in nlp.pipe(texts, n_process=2, batch_size=1):\n"
        "    print(doc._.ml_detected_lang, [(c.start, c.end) for c in doc.noun_chunks])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=240)
    assert printed == f"{'pl' if lang == 'xx' else None} [(0, 2), (3, 5)]\n" * 2


def test_weights_load_at_first_use_and_only_if_there_are_none(dep_model, monkeypatch):
    loads, read_state = [], bundled.read_state
    monkeypatch.setattr(bundled, "read_state", lambda kind: loads.append(kind) or read_state(kind))
    trained, nlp = blank_with_parser("xx"), blank_with_parser()
    trained.initialize(lambda: tree_examples(trained, "en", 5))
    assert trained("Hi")._.ml_detected_lang == "en"
    assert "nsubj" in nlp.meta["labels"]["ml_depparser"]
    assert set(nlp.get_pipe("ml_depparser").languages) > set(SOME_LANGUAGES.split())
    assert loads == []
    random_state = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(assert_parses_polish, [nlp] * 3))
    # The segmenter is loaded too, unless an earlier test has asked it for multiword tokens.
    assert loads.count("ml_depparser") == 1 and torch.equal(torch.get_rng_state(), random_state)


def test_a_saved_pipeline_holds_its_own_weights_and_architecture(tmp_path, monkeypatch):
    blank_with_parser(find_multiwords=False).to_disk(tmp_path)  # It would ask the segmenter.
    monkeypatch.setattr(bundled, "read_state", None)
    monkeypatch.setattr(bundled, "read_config", None)
    assert_parses_polish(spacy.load(tmp_path))


def test_it_keeps_its_weights_and_others_annotation_beside_a_tagger_and_ner():
    nlp = blank_with_parser()
    nlp.add_pipe("tagger", first=True)
    nlp.add_pipe("ner", first=True)
    gold = {"entities": [(0, 11, "PER")], "tags": list("NVNPNVP")}
    examples = [Example.from_dict(nlp.make_doc(POLISH), gold)]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(25):
        nlp.update(examples, sgd=optimizer)
    assert_parses_polish(nlp)
    doc = nlp(POLISH)
    assert [e.text for e in doc.ents] == ["Dziewczynka"] and [t.tag_ for t in doc] == gold["tags"]


def test_training_can_start_from_it(mlparse, tmp_path):
    blank_with_parser().to_disk(tmp_path / "bundled")
    data = f"sw={TREEBANK / 'test/es_sample-ud-test.conllu'}"
    flags = ["--init", tmp_path / "bundled", "--training.max_steps=2"]
    mlparse("train", tmp_path / "out", "--train", data, *flags)
    nlp = spacy.load(tmp_path / "out/model-best")
    assert nlp.get_pipe("ml_depparser").languages[-1] == "sw"
    assert_parses_polish(nlp)


def test_a_mixed_batch_becomes_complete_conllu(mlparse, write):
    written = mlparse("parse", ROOT / "assets/languages.txt")
    assert_valid_conllu(write("out.conllu", written))
    rows = [line.split("\t") for line in written.splitlines() if line[:1].isdigit()]
    assert [row[1] for row in rows if "-" in row[0]] == ["don't", "du", "im", "kupiłbym"]
    assert all("_" not in (row[2], row[3], row[6], row[7]) for row in rows if "-" not in row[0])
    assert {("maps", "map"), ("Kinder", "Kind"), ("городу", "город")} < {
        tuple(r[1:3]) for r in rows
    }
    rows = mlparse("parse", ROOT / "assets/languages.txt", "--to", "jsonl").splitlines()
    assert " ".join(json.loads(row)["detected_lang"] for row in rows) == "en fr de pl ru zh"


@pytest.mark.parametrize(
    "text, sentences",
    [
        (
            "Dr. Smith can't come. Write to a.b@c.org!",
            "Dr.|Smith|ca|n't|come|. Write|to|a.b@c.org|!",
        ),
        ("L\u2019homme parle du projet.", "L\u2019|homme|parle|du|projet|."),
        ("他们在北京工作。我喜欢音乐。", "他们|在|北京|工作|。 我|喜欢|音乐|。"),
        ("The well was dug.[3] It ran dry.", "The|well|was|dug|.|[|3|] It|ran|dry|."),
        (
            '"Is it far?" Tom asked. We met Lena Voss.',
            '"|Is|it|far|?|"|Tom|asked|. We|met|Lena|Voss|.',
        ),
        ("La góndola es lenta. Hazlo ya.", "La|góndola|es|lenta|. Haz|lo|ya|."),
        ("ฉันชอบกินข้าว", "ฉัน|ชอบ|กิน|ข้าว"),
    ],
)
def test_raw_text_is_segmented(bundle, text, sentences):
    found = ["|".join(token.text for token in sentence) for sentence in bundle(text).sents]
    assert found == sentences.split()


def test_a_hyphen_at_a_lines_end_changes_no_annotation(bundle):
    plain, broken = bundle.pipe(["The presi" + gap + "dents left." for gap in ("", "-\n")])
    assert [(t.lemma_, t.dep_) for t in broken] == [(t.lemma_, t.dep_) for t in plain]


def test_decomposed_accents_give_the_same_annotation(bundle):
    text = "Les élèves étaient arrivés au château. Ça a été très réussi."
    plain, other = bundle.pipe([text, unicodedata.normalize("NFD", text)])
    assert annotation(other) == annotation(plain)
    assert [token.lemma_ for token in other] == [token.lemma_ for token in plain]


def test_load_takes_a_language(bundle):
    assert spacy_mlparse.load("PL")("Ala")._.ml_detected_lang is None
    with pytest.raises(MLParseError, match="no language 'sw'"):
        spacy_mlparse.load("sw")
    with pytest.raises(MLParseError, match="no language 'sw'"):
        bundle(make_doc(bundle, "Habari", "sw"))


def test_load_names_a_component_that_it_cannot_disable():
    assert spacy_mlparse.load(disable="ml_lemmatizer").disabled == ["ml_lemmatizer"]
    with pytest.raises(MLParseError, match="one of ml_segmenter, ml_depparser.* got 'parser'"):
        spacy_mlparse.load(disable=["parser"])


def test_growing_it_changes_nothing_in_the_languages_that_it_was_not_given(
    bundle, mlparse, tmp_path
):
    flags = ["--init=fast", "--training.max_steps=6", "--training.optimizer.warmup_steps=1"]
    mlparse("train", tmp_path, "--train", TREEBANK / "test/es_sample-ud-test.conllu", *flags)
    grown = spacy.load(tmp_path / "model-best")
    english = "".join(doc.text + " " for doc in spacy_mlparse.read_conllu(TREEBANK / "train"))
    for lang, text in (
        ("en", english),
        ("pl", english),
        ("zh", "他们在北京工作。"),
        ("es", english),
    ):
        before, after = (
            [(t.text, t.lemma_, t.head.i, t.morph.key, t._.ml_head_prob) for t in doc]
            for doc in (nlp(make_doc(nlp, text, lang)) for nlp in (bundle, grown))
        )
        assert (before == after) == (lang != "es")


def test_every_component_has_the_languages_that_are_listed(bundle):
    listed = sorted(bundled.read_meta()["training_words"])
    assert len(listed) == 103
    for name, pipe in bundle.pipeline:
        stored = bundled.read_inventory(name)["languages"]
        assert sorted(pipe.languages) == sorted(stored) == listed


def test_a_language_with_no_treebank_is_parsed_and_has_its_words_as_lemmas(bundle):
    doc = bundle("Мојата сестра ја чита новата книга.")
    assert (doc._.ml_detected_lang, doc[:].root.text, doc[1].dep_) == ("mk", "чита", "nsubj")
    assert [token.lemma_ for token in doc] == [token.lower_ for token in doc]


@pytest.mark.parametrize(
    "lang, text, subject, root",
    [
        ("bg", "Моята сестра чете новата книга.", "сестра", "чете"),
        ("ca", "La meva germana llegeix un llibre nou.", "germana", "llegeix"),
        ("et", "Minu õde loeb uut raamatut.", "õde", "loeb"),
        ("eu", "Nire arrebak liburu berria irakurri du.", "arrebak", "irakurri"),
        ("hu", "A kormány új törvényt készít.", "kormány", "készít"),
        ("ur", "میری بہن نئی کتاب پڑھ رہی ہے۔", "بہن", "پڑھ"),
    ],
)
def test_text_is_detected_and_parsed(bundle, lang, text, subject, root):
    doc = bundle(text)
    assert (doc._.ml_detected_lang, doc[:].root.text) == (lang, root)
    subjects = [token.text for token in doc if token.dep_ == "nsubj"]
    if lang == "ur" and not subjects:
        pytest.xfail("`fast` takes this subject for a modifier of the object")
    assert subjects == [subject]


def test_damaged_weights_are_named(tmp_path, monkeypatch):
    path = tmp_path / "ml_depparser" / "weights.safetensors"
    path.parent.mkdir()
    path.write_bytes((bundled.FOLDER / path.relative_to(tmp_path)).read_bytes()[:100_000])
    monkeypatch.setattr(bundled, "FOLDER", tmp_path)
    with pytest.raises(MLParseError, match=r"safetensors: This is damaged"):
        bundled.read_state("ml_depparser")


def test_given_words_are_kept(bundle):
    doc = bundle(Doc(bundle.vocab, ["I", "love", "New York"]))
    assert [(token.text, token.dep_) for token in doc][2] == ("New York", "obj")


def test_it_scores_well_on_the_opening_of_each_test_set(bundle, write):
    with (real_data() / "bundle.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["role"] == "test"]
    sources = [Source(real_data() / row["path"], row["lang"]) for row in rows]
    docs = [doc for source in sources for doc in islice(read_treebank(source, bundle.vocab), 30)]
    examples = raw_text_examples(docs, bundle)
    scores = bundle.evaluate(examples)
    assert scores["conll_las"] > 0.7 and scores["conll_words"] > 0.97
    assert scores["conll_lemmas"] > 0.88
    assert_valid_conllu(write("out.conllu", to_conllu(bundle.pipe(eg.text for eg in examples))))


@pytest.mark.parametrize(
    "text, labels",
    [
        ("Water plants every morning.", ["ROOT", "obj"]),
        ("Book flights to Paris.", ["ROOT", "obj"]),
        ("Heat oil in a pan.", ["ROOT", "obj"]),
        ("Water levels rose quickly.", ["compound", "nsubj"]),
        ("Oil prices in Europe", ["compound", "ROOT"]),
        pytest.param(
            "Oil prices in Europe.",
            ["compound", "ROOT"],
            marks=pytest.mark.xfail(
                strict=True, reason="the full stop makes it a command to `fast`"
            ),
        ),
    ],
)
def test_a_command_is_told_from_a_noun_phrase(bundle, text, labels):
    assert [token.dep_ for token in bundle(make_doc(bundle, text, "en"))[:2]] == labels
