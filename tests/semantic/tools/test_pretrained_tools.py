"""The pretrained parser, with a schema and no examples or a few."""

import json
import pickle
import subprocess
import sys
from typing import Literal

import pytest
import spacy
from helpers import ROOT, make_doc, needs_encoder
from spacy.tokens import DocBin

from spacy_mlparse import MLParseError, render
from spacy_mlparse.semantic.tools.offers import MOST_TOOLS

pytestmark = needs_encoder
ASSISTANT = ROOT / "assets/assistant"
NOW = "2026-03-11T10:00:00"


def with_tools(tools=ASSISTANT / "home.json", **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("ml_semparser", config=config).set_tools(tools)
    return nlp


@pytest.fixture(scope="module")
def home():
    return with_tools()


def ask(nlp, text, lang=None, **extensions):
    doc = make_doc(nlp, text, lang)
    for name, value in {"now": NOW, **extensions}.items():
        doc._.set(f"ml_{name}", value)
    return nlp(doc)._


@pytest.mark.parametrize(
    "text, form",
    [
        ("turn off the kitchen lights", 'turn_off_lights(room="kitchen")'),
        ("wake me at five in the morning", 'set_alarm(time="05:00:00")'),
        ("set an alarm for half past seven in the evening", 'set_alarm(time="19:30:00")'),
        ("What's the weather in Oslo tomorrow?", 'get_weather(city="Oslo", date="2026-03-12")'),
        (
            "delete the dentist appointment on Friday",
            'delete_event(title="dentist appointment", date="2026-03-13")',
        ),
        ("Stell einen Timer auf fünf Minuten", "start_timer(minutes=5)"),
        ("start a timer for 5 minutes no 10 minutes", "start_timer(minutes=10)"),
        ("don't forget to start a timer for 2 hours", "start_timer(minutes=120)"),
        (
            "turn off the garage lights and start a 5 minute timer",
            '[turn_off_lights(room="garage"), start_timer(minutes=5)]',
        ),
    ],
)
def test_a_schema_is_enough(home, text, form):
    found = ask(home, text)
    assert (found.logical_form, found.ml_refusal, found.ml_missing) == (form, None, [])


@pytest.mark.parametrize(
    "text, reason",
    [
        ("don't delete my meeting tomorrow", "not a command"),
        ("did i turn off the kitchen lights", "not a command"),
        ("turn off all the lights except the kitchen", "words left unexplained"),
        ("turn off the lights in the nursery", "words left unexplained"),
        ("turn off the kitchen and bedroom lights", "words left unexplained"),
        ("cancel all timers", "no such function"),
        ("stop 5 minute timer", "no such function"),
        ("Zima taa za jikoni tafadhali, ninakwenda kulala sasa hivi", "unknown language"),
    ],
)
def test_it_refuses_and_says_why(home, text, reason):
    found = ask(home, text)
    assert (found.logical_form, found.ml_refusal) == (None, reason)


def test_a_request_that_it_can_only_partly_serve_or_read_is_refused(home):
    assert ask(home, "turn off the garage lights and order a pizza").logical_form is None
    assert ask(home, "turn off the kitchen lights " + "please " * 300).logical_form is None


def test_a_reply_fills_what_is_missing(home):
    first = ask(home, "start a 45 second timer")
    assert (first.logical_form, first.ml_missing) == ("start_timer()", ["minutes"])
    reply = ask(home, "3 minutes", pending=first.logical_form)
    assert (reply.logical_form, reply.ml_missing) == ("start_timer(minutes=3)", [])
    assert ask(home, "never mind", pending="start_timer()").logical_form is None
    other = ask(home, "turn off the bedroom lights", pending="start_timer()")
    assert other.logical_form == 'turn_off_lights(room="bedroom")'
    both = ask(home, "3 minutes", pending="[turn_off_lights(), start_timer()]")
    assert both.logical_form == "[turn_off_lights(), start_timer(minutes=3)]"


def test_live_values_replace_a_closed_set_and_raise_the_confidence():
    nlp, text = with_tools(), "what's the weather in nice"
    parser, before = nlp.get_pipe("ml_semparser"), ask(nlp, text).logical_forms
    parser.set_values("room", {"nursery": "room-7"})
    parser.set_values("city", ["Nice"])
    assert (
        ask(nlp, "turn off the lights in the nursery").logical_form
        == 'turn_off_lights(room="room-7")'
    )
    assert ask(nlp, "turn off the lights in the kitchen").logical_form is None
    after = ask(nlp, text)
    assert after.logical_form == 'get_weather(city="Nice")'
    assert after.logical_form_prob > next(f["prob"] for f in before if "nice" in f["form"])


def order_pizza(size: Literal["small", "large"], toppings: list[str] | None = None):
    """Order a pizza."""


def test_a_list_is_copied(home):
    found = ask(home, "order a large pizza with ham and olives", tools=[order_pizza])
    assert found.logical_form == 'order_pizza(size="large", toppings=["ham", "olives"])'


def test_a_doc_may_bring_its_own_tools_or_choose_among_the_parser_s(home):
    nlp = spacy.blank("xx")
    nlp.add_pipe("ml_semparser")
    for pipeline in (nlp, home):
        found = ask(pipeline, "order a large pizza", tools=[order_pizza])
        assert found.logical_form == 'order_pizza(size="large")'
    with pytest.raises(MLParseError, match="no tools"):
        nlp("order a pizza")
    assert ask(home, "turn off the lights", tools=["start_timer"]).ml_refusal == "no such function"
    assert ask(home, "turn off the lights", tools=[]).logical_form is None
    dashed = ask(home, "tell me a joke", tools=[{"name": "tell-joke"}])
    assert json.loads(dashed.logical_form) == {"name": "tell-joke", "arguments": {}}
    assert dashed.logical_tree.label == "tell-joke"


@pytest.mark.parametrize(
    "given, message",
    [
        ({"tools": str(ASSISTANT / "home.json")}, "must be a list"),
        ({"tools": ["fly"]}, "no tool 'fly'"),
        ({"tools": [{"name": f"f{n}"} for n in range(MOST_TOOLS + 1)]}, "the limit is"),
        ({"tools": [{"name": "f", "description": "x" * 400_000}]}, "the limit is"),
        ({"pending": "fly()"}, "not a call of a tool"),
        ({"pending": 'start_timer(minutes="x")'}, "breaks the schema"),
        ({"pending": 5}, "must be a `logical_form`"),
    ],
)
def test_bad_input_is_named(home, given, message):
    with pytest.raises(MLParseError, match=message):
        ask(home, "hello", **given)


def test_it_is_saved_with_its_tools_and_needs_no_torch_network(home, tmp_path):
    texts = ["turn off the kitchen lights", "cancel all timers", ""]
    home.to_disk(tmp_path)
    expected = [home(text)._.logical_forms for text in texts]
    for other in (spacy.load(tmp_path), pickle.loads(pickle.dumps(home))):
        docs = DocBin(docs=other.pipe(texts), store_user_data=True).get_docs(other.vocab)
        assert [doc._.logical_forms for doc in docs] == expected
        assert other.get_pipe("ml_semparser").shim._trainable is None


def test_it_parses_where_torch_cannot_be_imported():
    # spaCy imports all plugins, and the one for transformers needs torch.
    program = """
import sys, catalogue
sys.modules["torch"] = None
listed = catalogue.Registry._get_entry_points
catalogue.Registry._get_entry_points = lambda self: [
    point for point in listed(self) if not point.value.startswith("spacy_transformers")
]
import spacy
nlp = spacy.blank("xx")
nlp.add_pipe("ml_semparser").set_tools(sys.argv[1])
print(nlp("turn off the kitchen lights")._.logical_form)
"""
    command = [sys.executable, "-c", program, ASSISTANT / "home.json"]
    assert subprocess.check_output(command, text=True) == 'turn_off_lights(room="kitchen")\n'


def test_float32_agrees_with_the_exported_network(home):
    text = "What's the weather in Oslo tomorrow?"
    exact, found = ask(with_tools(precision="float32"), text), ask(home, text)
    assert exact.logical_form == found.logical_form
    assert exact.logical_form_prob == pytest.approx(found.logical_form_prob, abs=0.05)


def test_the_command_and_the_page_give_the_reason(home, mlparse, write):
    rows = [{"text": "cancel all timers"}, {"text": "3 minutes", "pending": "start_timer()"}]
    path = write("requests.jsonl", "\n".join(map(json.dumps, rows)))
    printed = mlparse("parse", path, "--schema", ASSISTANT / "home.json")
    refused, reply = map(json.loads, printed.splitlines())
    assert (refused["form"], refused["refusal"]) == (None, "no such function")
    assert reply["form"] == "start_timer(minutes=3)" and "refusal" not in reply
    assert "no such function" in render(home("cancel all timers"))


def test_a_few_examples_adapt_it_and_it_still_refuses(mlparse, tmp_path, write):
    rows = [f'kill the {room}\tturn_off_lights(room="{room}")' for room in ("kitchen", "garage")]
    rows += ["kill everything\tturn_off_lights()", "set a 4 minute timer\tstart_timer(minutes=4)"]
    flags = "--schema", ASSISTANT / "home.json", "--config", "sem-encoder", "--vars.holdout=0"
    data = write("calls.tsv", "\n".join(rows))
    assert "pretrained weights" in mlparse(
        "train", tmp_path / "a", "--train", data, *flags, stderr=True
    )
    nlp = spacy.load(tmp_path / "a/model-best")
    assert ask(nlp, "kill the bedroom").logical_form == 'turn_off_lights(room="bedroom")'
    assert ask(nlp, "weather in Rome").logical_form == 'get_weather(city="Rome")'
    assert ask(nlp, "don't set a 4 minute timer").ml_refusal == "not a command"
    assert nlp.get_pipe("ml_semparser").threshold > 0
    assert (
        b"kill everything"
        not in (tmp_path / "a/model-best/ml_semparser/weights.safetensors").read_bytes()
    )
    more = write("more.tsv", "nap of 20\tstart_timer(minutes=20)")
    mlparse(
        "train", tmp_path / "b", "--train", more, "--init", tmp_path / "a", "--training.max_steps=3"
    )
    grown = spacy.load(tmp_path / "b/model-best")
    assert ask(grown, "kill the bedroom").logical_form == 'turn_off_lights(room="bedroom")'
