"""A parser of requests that was trained briefly: its values, its refusals, and growing it."""

import re

import numpy as np
import pytest
import spacy
from helpers import ROOT, make_doc, network_of, question, small_pipeline
from spacy.tokens import DocBin

from spacy_mlparse import MLParseError
from spacy_mlparse.forms.tokens import keys_of, text_in, tokenize
from spacy_mlparse.semantic.off_topic import read_off_topic
from spacy_mlparse.semantic.pointer.threshold import choose_threshold
from spacy_mlparse.semantic.pointer.whole_words import find_cuts, widened, with_punctuation
from spacy_mlparse.semantic.view import best_form


def trained_on(model):
    """The keys of the requests that the `assistant_model` fixture gives to training."""
    files = (ROOT / "assets/assistant/requests.tsv", model.parent.with_suffix(".txt"))
    lines = (line for file in files for line in file.read_text().splitlines())
    return {keys_of(line.partition("\t")[0]) for line in lines}


@pytest.mark.parametrize(
    "text, form",
    [
        ("wake me at 6:45 every weekday", 'set_alarm(time="6:45", repeat="weekdays")'),
        ("Three minute timer", "start_timer(minutes=3)"),
        ("set a timer for twenty-one minutes", "start_timer(minutes=21)"),
        ("Play the song Smells Like Teen Spirit", 'play_music(title="Smells Like Teen Spirit")'),
        pytest.param(
            "shuffle songs by AC/DC",
            'play_music(artist="AC/DC", shuffle=True)',
            marks=pytest.mark.xfail(reason="since it learns refusals, it may drop this artist"),
        ),
        ("where is my parcel number C-5590", 'track_order(order_id="C-5590")'),
        ("track order 2026-03-15", 'track_order(order_id="2026-03-15")'),
    ],
)
def test_values_are_copied_whole_and_typed(assistant, assistant_model, text, form):
    assert keys_of(text) not in trained_on(assistant_model)
    assert best_form(assistant(text)) == form


def test_values_and_what_is_missing_survive_serialising(assistant_model):
    nlp = spacy.load(assistant_model, config={"components.ml_semparser.threshold": 0})
    parsed = nlp.pipe(["set a pizza timer for ten minutes", "set an alarm", ""])
    stored = DocBin(store_user_data=True, docs=parsed).to_bytes()
    full, bare, empty = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
    assert [(s.text, s.label_) for s in full.spans["ml_values"]] == [
        ("pizza", "label"),
        ("ten", "minutes"),
    ]
    assert full._.logical_tree.to_python()["arguments"] == {"label": "pizza", "minutes": 10}
    assert (bare._.logical_form, bare._.ml_missing) == ("set_alarm()", ["time"])
    assert full._.ml_missing == empty._.ml_missing == list(bare.spans["ml_values"]) == []
    weights = nlp.get_pipe("ml_semparser").attention(full)["en"].weights
    assert np.shape(weights) == (len(list(full._.logical_tree.walk())), 7)
    nlp.get_pipe("ml_semparser").per_sentence = True
    doc = nlp("Set an alarm. Play Blue Kettle.")
    assert [sentence._.ml_missing for sentence in doc.sents] == [["time"], []]
    assert [span.text for span in doc.spans["ml_values"]] == ["Blue Kettle"]


def test_values_of_other_notations_are_labelled_with_their_function(travel):
    doc = travel("hotels in Port Louis under ninety euros")
    spans = [(span.text, span.label_) for span in doc.spans["ml_values"]]
    assert spans == [("Port Louis", "hotels"), ("ninety", "below")]
    assert doc._.logical_form == "below(hotels('port louis'), 90)"


def test_a_language_that_it_lacks_is_parsed_with_its_own_numbers(assistant):
    assert best_form(assistant(make_doc(assistant, "zwölf minute timer", "de"))) == (
        "start_timer(minutes=12)"
    )
    example = question(assistant, "5 minute timer", "start_timer(minutes=5)", "tr")
    assert assistant.evaluate([example])["exact_match_per_lang"] == {"tr": {"exact_match": 1.0}}


@pytest.mark.parametrize("text", ["delete all my photos", "who won the cup", "order a taxi home"])
def test_an_off_topic_request_gets_no_form_by_default(assistant, assistant_model, text):
    assert keys_of(text) not in trained_on(assistant_model)
    doc = assistant(text)
    assert doc._.logical_form is None and not doc.spans["ml_values"] and doc._.logical_forms
    assert assistant("wake me at 4 pm")._.logical_form == 'set_alarm(time="4 pm")'


def test_a_request_that_was_given_as_off_topic_is_learnt(assistant):
    assert assistant("play chess with me")._.logical_form is None


def test_only_a_threshold_that_the_user_sets_lowers_scores(assistant_model):
    nlp = spacy.load(assistant_model)
    parser, text = nlp.get_pipe("ml_semparser"), "who won the cup"
    examples = [question(nlp, text, best_form(nlp(text)))]
    assert nlp.evaluate(examples)["exact_match"] == 1
    parser.threshold = chosen = parser.threshold
    assert 0 < chosen <= 0.5 and nlp.evaluate(examples)["exact_match"] == 0


def test_the_threshold_keeps_nine_in_ten_of_new_right_answers():
    samples = np.random.default_rng(0).uniform(0, 0.25, (300, 60))
    lost = [4 * choose_threshold(sample, 20) for sample in samples]
    assert 0.05 < np.mean(lost) < 0.08
    assert [choose_threshold(probs, 0) for probs in ([], [0.4, 0.9], [0.9] * 50)] == [0, 0.2, 0.3]
    assert choose_threshold([0.9] * 50, 20) == 0.5


@pytest.mark.parametrize("keeps_examples", [True, False])
def test_growing_keeps_the_calibration(assistant_model, mlparse, write, tmp_path, keeps_examples):
    rows = "".join(f"set the volume to {n}\tset_volume(level={n})\ten\n" for n in range(12))
    flags = ["--init", assistant_model, "--train", write("new.tsv", rows)]
    flags += [f"--training.max_steps={16 if keeps_examples else 1}"]
    flags += ["--training.optimizer.warmup_steps=2"]
    flags += ["--components.ml_semparser.keep_examples=0"] * (not keeps_examples)
    printed = mlparse("train", tmp_path / "grown", *flags, stderr=True)
    old, new = (
        [float(share) for share in re.findall(r"([\d.]+)%", line)]
        for line in re.findall(r"On \d+ (?:earlier held-out|new training) .*", printed)
    )
    before, after = map(spacy.load, (assistant_model, tmp_path / "grown/model-best"))
    assert "On 12 new" in printed and "set_volume(level: int)" in printed and new[0] == 0
    if keeps_examples:
        assert new[1] > 80 and old[1] >= old[0] - 10 and old[3] >= old[2] - 10
        assert after("who won the cup")._.logical_form is None
    else:
        thresholds = (nlp.get_pipe("ml_semparser").threshold for nlp in (before, after))
        curves = [network_of(nlp).calibration.curves.tolist() for nlp in (before, after)]
        assert len(set(thresholds)) == 1 and curves[0] == curves[1]


@pytest.mark.parametrize(
    "name, content",
    [
        ("o.txt", "Hi, you\n\nwhy?\n"),
        ("o.csv", 'id;Text\n1;"Hi, you"\n2;why?\n'),
        ("o.jsonl", '{"text": "Hi, you"}\n{"text": "why?"}'),
    ],
)
def test_off_topic_requests_come_in_any_layout(write, name, content):
    assert read_off_topic(write(name, content)) == ["Hi, you", "why?"]
    with pytest.raises(MLParseError, match="has no requests"):
        read_off_topic(write(name, "\n"))


def test_options_for_questions_are_refused_for_a_treebank(mlparse, tmp_path):
    flags = ["--train", ROOT / "assets/treebank/train", "--schema", "tools.json"]
    assert "--schema is for questions" in mlparse("train", tmp_path, *flags, fails=True)


def test_a_span_is_widened_unless_training_values_are_cut_there():
    tokens = tokenize("ship C-5590 to jo@x.org's London-Paris van")
    words = [text_in(tokens, widened(tokens, (i, i + 1), ())) for i in (2, 4, 9)]
    assert words == ["C-5590", "jo@x.org", "London-Paris"]
    cuts = find_cuts([(tokenize("Rome-Oslo"), [(0, 1)])])
    assert [widened(tokens, (i, i + 1), cuts) for i in (2, 9)] == [(1, 3), (9, 10)]
    for text, part in (("7 a.m.", "7 a.m"), ("Go (Live)", "Go (Live"), ("(I) Go", "I) Go")):
        assert with_punctuation(text, text.index(part), text.index(part) + len(part)) == (
            0,
            len(text),
        )


def test_a_pretrained_encoder_serves_for_calls(tiny_bert):
    nlp = small_pipeline("sem-transformer", {"encoder.name": tiny_bert})
    examples = [question(nlp, f"call {name}", f'call(who="{name}")') for name in ("al", "bo")]
    nlp.initialize(lambda: examples)
    assert nlp.update(examples)["ml_semparser"] > 0
    nlp.get_pipe("ml_semparser").calibrate(examples, nlp)
    nlp.get_pipe("ml_semparser").beam_width = 10
    assert 'call(who="cy")' in [found["form"] for found in nlp("call cy")._.logical_forms]
