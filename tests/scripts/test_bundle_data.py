import runpy
import sys
from unittest import mock

import pytest
from helpers import ROOT, conllu
from spacy.tokens import Doc

import spacy_mlparse

PREPARE = runpy.run_path(str(ROOT / "scripts/bundle/prepare.py"))


def sentence(number, misc="_"):
    ids = ["1", "2-3", "2", "3", "4", "5", "6", "7"]
    forms = ["Va", "al", "a", "el", "(", str(number), ")", "."]
    rows = [[n, form, *"_______", misc] for n, form in zip(ids, forms, strict=True)]
    return PREPARE["Sentence"](["# text = as it was"], rows)


@pytest.mark.parametrize("misc, is_changed", [("_", True), ("SpaceAfter=No", False)])
def test_only_a_file_that_has_lost_its_spacing_gets_it_back(misc, is_changed):
    sentences = [sentence(number, misc) for number in range(20)]
    PREPARE["restore_spacing"](sentences)
    changed = {n: s.comments for n, s in enumerate(sentences) if "as it was" not in s.comments[0]}
    assert (8 < len(changed) < 20) if is_changed else not changed
    assert all(comments == [f"# text = Va al ({n})."] for n, comments in changed.items())


def test_training_has_no_dev_or_test_sentence_and_dev_is_of_the_default(tmp_path):
    numbers = {"train": range(400), "other": range(300, 900), "test": range(350, 450)}
    rows, files = [], []
    for role, some in numbers.items():
        treebank = "" if role == "test" else f"es_{role}"
        rows.append({"lang": "es", "role": role, "treebank": treebank, "share": "1"})
        files.append(tmp_path / f"es_{role}-ud.conllu")
        PREPARE["write_sentences"](files[-1], map(sentence, some))
    PREPARE["prepare_language"](rows, files, tmp_path, float("inf"))
    train, dev, test = (
        {
            int(s.words[4][1])
            for f in tmp_path.glob(f"{part}/*")
            for s in PREPARE["read_sentences"](f)
        }
        for part in ("train", "dev", "test")
    )
    assert test == set(numbers["test"]) and dev and dev < set(range(350))
    assert train == set(range(900)) - test - dev


def test_a_parser_that_is_cut_down_scores_its_words_as_before(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/bundle")
    with mock.patch.dict(sys.modules):
        sys.modules.pop("prepare", None)
        restrict = runpy.run_path(str(ROOT / "scripts/bundle/restrict.py"))["restrict"]
    nlp = spacy_mlparse.load(config={"components": {"ml_depparser": {"precision": "float32"}}})
    parser, doc = nlp.get_pipe("ml_depparser"), nlp("La niña come pan.")

    def parsed(lang):
        words = Doc(nlp.vocab, [t.text for t in doc], sent_starts=[t.i == 0 for t in doc])
        words._.ml_lang = lang
        return [(t.head.i, t.dep_, t.pos_, t._.ml_head_prob) for t in parser(words)]

    parser.shim.set_specialists(())  # Only the network for all languages is cut down.
    before, text = parsed("es"), doc.text.lower()
    symbols = {"characters": set(text), "words": {t.lower_ for t in doc}}
    symbols["labels"] = {"det", "nsubj", "obj", "advmod", "punct"}
    symbols["tags"] = {f"UPOS={tag}" for tag in ("ADV", "DET", "NOUN", "PUNCT", "VERB")}
    restrict(nlp, {"ast": "es"}, symbols)
    assert parser.languages == ("ast",) and len(parser.labels) == 6
    assert parsed("ast") == [(*row[:3], pytest.approx(row[3], abs=1e-4)) for row in before]


def test_a_verb_phrase_becomes_commands(monkeypatch, write):
    monkeypatch.syspath_prepend(ROOT / "scripts/bundle")
    with mock.patch.dict(sys.modules):  # scripts/ has another module named `prepare`.
        sys.modules.pop("prepare", None)
        commands = runpy.run_path(str(ROOT / "scripts/bundle/imperatives.py"))["commands"]
    rows = ["1 We we PRON _ _ 2 nsubj", "2 watered water VERB _ _ 0 root"]
    rows += ["3 cold cold ADJ _ _ 4 amod", "4 water water NOUN _ _ 2 obj"]
    rows += ["5 and and CCONJ _ _ 6 cc", "6 left leave VERB _ _ 2 conj"]
    found = list(commands(PREPARE["read_sentences"](write("en.conllu", conllu(*rows)))))
    assert [sentence.comments for sentence in found] == [["# text = Water cold water."]] * 4
    assert [row[6] for row in found[0].rows] == ["0", "3", "1", "1"]
    assert found[0].rows[0][5] == "Mood=Imp|VerbForm=Fin"
