"""Subword vectors, the frozen sentence encoder, and the decoder in int8."""

import numpy as np
import pytest
import spacy
import torch
from helpers import (
    ROOT,
    fit,
    make_doc,
    needs_encoder,
    network_of,
    question,
    small_flags,
    small_pipeline,
)

from spacy_mlparse import MLParseError
from spacy_mlparse.encoding.pieces import PieceSplitter
from spacy_mlparse.forms.notations import read_form
from spacy_mlparse.semantic.pointer import context
from spacy_mlparse.semantic.pointer.backend import _int8_step
from spacy_mlparse.semantic.pointer.features import batch_questions
from spacy_mlparse.semantic.pointer.privacy import PRIVATE
from spacy_mlparse.semantic.pointer.similarity import (
    HIGHEST_FLOOR,
    choose_floor,
    extend_meanings,
    requests_to_average,
    similarity,
)
from spacy_mlparse.semantic.pointer.values import TrainingPair
from spacy_mlparse.semantic.questions import make_questions
from spacy_mlparse.storage.migration_semantic import semantic_parser
from spacy_mlparse.util.presets import PRESETS

ASSISTANT = ROOT / "assets" / "assistant"
PAIRS = {"play jazz": 'play(genre="jazz")', "call my aunt": 'call(who="my aunt")', "stop": "stop()"}


GENRES = ("pop", "soul", "funk", "folk")
MORE_PAIRS = {f"play {genre}": f'play(genre="{genre}")' for genre in GENRES}


def trained_on_pairs(nlp, steps, pairs=PAIRS):
    return fit(nlp, [question(nlp, *pair) for pair in pairs.items()], steps)


@pytest.fixture
def over_encoder(tiny_xlmr):
    nlp = small_pipeline("sem-encoder", {"encoder.name": tiny_xlmr[0]})
    return trained_on_pairs(nlp, 80, PAIRS | MORE_PAIRS)


def test_a_parser_over_the_encoder_learns_and_is_saved_without_it(
    over_encoder, tiny_xlmr, tmp_path
):
    over_encoder.to_disk(tmp_path)
    docs = list(spacy.load(tmp_path).pipe([*PAIRS, "", "?", "word " * 200]))
    assert [doc._.logical_form for doc in docs[:3]] == list(PAIRS.values())
    saved = (tmp_path / "ml_semparser/weights.safetensors").stat().st_size
    network = sum(tensor.nbytes for tensor in network_of(over_encoder).state_dict().values())
    network += network_of(over_encoder).inventory["ngram_counts"].nbytes
    assert saved - network < sum(tensor.nbytes for tensor in tiny_xlmr[1].parameters()) / 10


def test_a_request_far_from_the_training_ones_is_doubted(over_encoder):
    network, texts = network_of(over_encoder), ["play jazz", "play moonlight", "stop"]
    before = [doc._.logical_form_prob for doc in over_encoder.pipe(texts)]
    network.inventory = {**network.inventory, "similarity_floor": 1.0}
    after = [doc._.logical_form_prob for doc in over_encoder.pipe(texts)]
    assert after[1] / before[1] < after[0] / before[0] < 0.5
    assert after[2] == before[2]  # One request is too few for a mean.


def test_a_function_has_one_vector_which_is_the_mean_of_its_requests():
    inventory, contexts = {"pretrained": {"layers": [2, 1]}}, torch.eye(12)[:6, None]
    first, second, unknown = (read_form("python", f"{name}(x=1)") for name in "fgh")
    groups = {"f": contexts[:4], "g": contexts[4:]}
    inventory["meanings"] = extend_meanings(inventory, groups, replace=False)
    found = [similarity(inventory, contexts[0], tree) for tree in (first, second, unknown)]
    assert found == [0.5, 0, None] and len(inventory["meanings"]["f"]) == 1


def test_copies_and_translations_of_one_request_make_no_mean():
    pairs = [TrainingPair("en", "Stop!" + "!" * n, "stop()") for n in range(9)]
    pairs += [TrainingPair(lang, f"go {lang}", "go()") for lang in ("de", "en", "es", "fr", "it")]
    pairs += [TrainingPair("en", f"play {n}", "play()") for n in range(5)]
    trees = [read_form("python", pair.form) for pair in pairs]
    assert list(requests_to_average(pairs, trees)) == ["play"]


def test_the_single_vectors_of_an_earlier_release_serve_but_are_saved_as_means():
    meanings, context = {"functions": [*"fffffg"], "vectors": np.eye(6)}, torch.eye(6)[:1]
    stored = {"grammar": {}, "pretrained": {"layers": [1]}, "meanings": meanings}
    inventory = semantic_parser({"inventory": stored})["inventory"]
    trees = [read_form("python", f"{name}(x=1)") for name in "fgh"]
    found = [similarity(inventory, context, tree) for tree in trees]
    assert found == pytest.approx([1 / 3, 0, 1 / 3])
    saved = {key: value for key, value in inventory.items() if key not in PRIVATE}
    assert [similarity(saved, context, tree) for tree in trees] == [
        pytest.approx(5**-0.5),
        None,
        None,
    ]


def test_the_floor_follows_held_out_requests_up_to_a_limit():
    assert choose_floor([n / 100 for n in range(101)]) == pytest.approx(0.05)
    assert choose_floor([0.9, 0.95]) == HIGHEST_FLOOR and choose_floor([]) == 0


@pytest.mark.parametrize("has_examples", [True, False])
def test_a_grown_parser_keeps_the_earlier_meanings(over_encoder, tiny_xlmr, tmp_path, has_examples):
    over_encoder.to_disk(tmp_path / "model")
    if has_examples:
        over_encoder.get_pipe("ml_semparser").save_examples(tmp_path)
    nlp = small_pipeline("sem-encoder", {"encoder.name": tiny_xlmr[0]})
    examples = [question(nlp, f"go on {word}", "resume()") for word in "abcde"]
    nlp.get_pipe("ml_semparser").initialize(lambda: examples, init_from=str(tmp_path / "model"))
    old, new = (network_of(one).inventory["meanings"] for one in (over_encoder, nlp))
    assert list(old) == ["play"] and sorted(new) == ["play", "resume"]
    torch.testing.assert_close(new["play"], old["play"])


@pytest.mark.parametrize(
    "text, lang, number_lang",
    [
        ("Stell einen Wecker auf sieben Uhr", None, "de"),
        ("Stell einen Wecker auf sieben Uhr", "nl", "nl"),
        ("sieben und zwanzig oder twenty", None, "en"),
    ],
)
def test_number_words_are_read_in_a_detected_language(over_encoder, text, lang, number_lang):
    parser = over_encoder.get_pipe("ml_semparser")
    questions = make_questions([make_doc(over_encoder, text, lang)], parser)
    assert parser._backend._read(questions)[0][0].number_lang == number_lang


def test_new_syllables_are_joined_by_piece_but_names_are_not(monkeypatch):
    nlp = trained_on_pairs(small_pipeline("sem"), 0)
    nlp.get_pipe("ml_semparser").add_names({"北京": "beijing"})
    pieces = [(piece, -1.0) for piece in ("<unk>", "▁今天", "北京", "下雪")]
    encoder = type("Encoder", (), {"split": PieceSplitter(*zip(*pieces, strict=True), 0)})
    monkeypatch.setattr(context, "sentence_encoder", lambda: encoder)
    utterance = network_of(nlp).domain.read("zh", "今天北京下雪")
    joined = context.with_joined_syllables({}, utterance, known=())
    assert joined.keys == ("今天", "北", "京", "下雪") and list(joined.matches) == [(1, 3)]
    assert context.with_joined_syllables({}, utterance, known="今天下雪") is utterance


@pytest.mark.parametrize("subwords", [False, True])
def test_saved_weights_keep_their_vectors_whatever_the_settings(subwords):
    saved = trained_on_pairs(small_pipeline("sem", {"encoder.subwords": subwords}), 3)
    other = small_pipeline("sem", {"encoder.subwords": not subwords}).from_bytes(saved.to_bytes())
    assert (network_of(other).encoder.context is not None) == subwords
    assert other("play rock")._.logical_forms == saved("play rock")._.logical_forms


def test_the_tree_decoder_refuses_the_encoder():
    with pytest.raises(MLParseError, match="needs the pointer decoder"):
        small_pipeline("sem-encoder", {"combine": "word"})


@pytest.mark.parametrize("encoder_width", [64, 48])
def test_an_int8_step_is_close_to_the_network_s(encoder_width):
    settings = {"encoder.width": encoder_width, "encoder.subwords": False}
    network = network_of(nlp := trained_on_pairs(small_pipeline("sem", settings), 20))
    utterances = [network.domain.read("en", text) for text in PAIRS]
    inputs = torch.tensor([[1, 1, 0, 0, 0], [2, 3, 9, 2, 3], [4, 2, 1, 1, 1]])
    with torch.no_grad():
        memory = network.encode(batch_questions(network.domain, utterances, torch.device("cpu")))
        given = memory, inputs, torch.randn(4, 3, 64).tanh()
        for found, exact in zip(
            _int8_step(nlp.get_pipe("ml_semparser").shim.engine(), *given),
            network.step(*given),
            strict=True,
        ):
            assert 0 < (found - exact).norm() < 0.05 * exact.norm()


def test_train_takes_the_encoder_with_the_extra_and_says_so(
    tiny_xlmr, mlparse, tmp_path, monkeypatch, write
):
    preset = spacy.util.load_config(PRESETS["sem-encoder"])
    preset["components"]["ml_semparser"]["model"]["encoder"].update(name=tiny_xlmr[0], layers=[2])
    monkeypatch.setitem(PRESETS, "sem-encoder", write("tiny.cfg", preset.to_str()))
    nested = {**PAIRS, "call Jo's aunt": 'call(who=aunt(of="Jo"))'}  # Not for the tool parser.
    data = write("calls.tsv", "".join(f"{text}\t{form}\n" for text, form in nested.items()))

    def reads_encoder(folder, has_extra, *flags):
        monkeypatch.setattr("spacy_mlparse.training.resuming.has_accurate_extra", lambda: has_extra)
        flags = "--train", data, "--training.max_steps=1", "--vars.holdout=0", *flags
        messages = mlparse("train", tmp_path / folder, *flags, stderr=True)
        found = "meanings" in network_of(spacy.load(tmp_path / folder / "model-best")).inventory
        assert ("sentence encoder" if found else "subword vectors") in messages
        return found

    assert reads_encoder("a", True) and reads_encoder("a", False, "--resume")
    assert not reads_encoder("b", False) and not reads_encoder("b", True, "--resume")
    assert not reads_encoder("c", True, *small_flags("sem"))
    assert reads_encoder("d", False, "--init", tmp_path / "a" / "model-best")
    assert not reads_encoder("e", True, "--init", tmp_path / "b" / "model-best")


@needs_encoder
def test_english_examples_serve_for_other_languages(mlparse, tmp_path):
    flags = "--schema", ASSISTANT / "tools.json", "--config", PRESETS["sem-encoder"]
    short = "--training.max_steps=120", "--training.batcher.words=120"
    mlparse("train", tmp_path, "--train", ASSISTANT / "requests.tsv", *flags, *short)
    nlp = spacy.load(tmp_path / "model-best")
    timer = nlp("Pon un temporizador de cinco minutos")
    assert timer._.logical_forms[0]["form"] == "start_timer(minutes=5)"
    assert nlp("Spiel etwas Musik")._.logical_forms[0]["form"].startswith("play_music(")
    assert nlp("What is the capital of Peru?")._.logical_form is None
