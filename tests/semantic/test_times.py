"""Times, units, live values and examples with no form, from a file to an answer."""

import json
import math
import urllib.request
from datetime import date, timedelta

import pytest
from helpers import make_doc, network_of, question, small_pipeline
from spacy.tokens import DocBin

from spacy_mlparse import MLParseError
from spacy_mlparse.data.questions import read_annotated
from spacy_mlparse.formats.sources import Source
from spacy_mlparse.forms.nodes import Candidate
from spacy_mlparse.forms.notations import read_form
from spacy_mlparse.semantic.examples import make_examples
from spacy_mlparse.semantic.pointer import search
from spacy_mlparse.semantic.view import write_forms

ALARMS = {"five in the evening": "17:00", "half past six": "06:30", "9:15 pm": "21:15"}
NOW = "2026-03-11T10:00:00"


@pytest.fixture(autouse=True)
def whole_beam(monkeypatch):
    monkeypatch.setattr(search, "HOPELESS", math.inf)


def untrained(values, schema=None, name="at"):
    nlp = small_pipeline("sem", beam_width=60, precision="float32")
    examples = [
        question(nlp, f"ring {words}", f"ring({name}={json.dumps(value)})")
        for words, value in values.items()
    ]
    tools = schema and [{"name": "ring", "parameters": {"properties": {name: schema}}}]
    nlp.get_pipe("ml_semparser").initialize(lambda: examples, tools=tools)
    assert nlp.update(examples * 4)["ml_semparser"] < math.inf
    return nlp


def values_in_beam(nlp, text, now=NOW):
    """Every value that the decoder can write, wherever it points."""
    doc = make_doc(nlp, text, "en")
    doc._.ml_now = now
    trees = [read_form("python", found["form"]) for found in nlp(doc)._.logical_forms]
    return {keyword.children[0].value for tree in trees for keyword in tree.children}


@pytest.mark.parametrize("schema", [{"type": "string", "format": "time"}, {"type": "string"}, None])
def test_no_time_is_learned_by_heart(schema, caplog):
    nlp = untrained({**ALARMS, "at dawn": "05:00"}, schema)
    assert "'05:00' for 'ring at dawn'" in caplog.text
    assert not [symbol for symbol in network_of(nlp).inventory["symbols"] if "leaf:" in symbol]
    nlp = small_pipeline("sem", beam_width=60, precision="float32").from_bytes(nlp.to_bytes())
    assert values_in_beam(nlp, "five in the morning") == {"05:00"}
    assert values_in_beam(nlp, "half past seven") == {"07:30"}  # As "half past six" was.
    assert values_in_beam(nlp, "dusk") == set()


def test_a_date_counts_from_now():
    nlp = untrained({"tomorrow": "2019-03-02", "on Friday": "Friday"}, {"format": "date"})
    assert values_in_beam(nlp, "tomorrow") == {"2026-03-12"}
    before, (found,) = date.today(), values_in_beam(nlp, "tomorrow", None)
    assert date.fromisoformat(found) - timedelta(1) in (before, date.today())
    with pytest.raises(MLParseError, match="ISO 8601"):
        values_in_beam(nlp, "tomorrow", "11.3.2026")


def test_a_function_with_no_examples_takes_times_in_the_spelling_of_its_pattern():
    nlp = small_pipeline("sem", beam_width=200, precision="float32")
    at = {"type": "string", "format": "time", "pattern": r"^\d\d:\d\d$"}
    tools = [{"name": "ring", "parameters": {"properties": {"at": at}}}, {"name": "stop"}]
    nlp.get_pipe("ml_semparser").initialize(lambda: [question(nlp, "halt", "stop()")], tools=tools)
    assert any("at=" in form for _, _, form in network_of(nlp).inventory["described"])
    assert values_in_beam(nlp, "7 pm") == {"19:00"}


def test_a_number_agrees_with_its_unit():
    nlp = untrained({"5 minutes": 5, "half an hour": 30, "briefly": 45}, name="minutes")
    assert values_in_beam(nlp, "45 second") == set()
    assert values_in_beam(nlp, "2 hours") == {120}
    assert values_in_beam(nlp, "briefly") == {45}


def test_a_trained_parser_converts_or_asks(assistant):
    doc = assistant("set a timer for 45 seconds")
    assert (doc._.logical_form, doc._.ml_missing) == ("start_timer()", ["minutes"])
    assert assistant("set a timer for 2 hours")._.logical_form == "start_timer(minutes=120)"


@pytest.mark.parametrize(
    "fmt, words, gold, found, is_right",
    [
        ("duration", "90 minutes", "PT1H30M", "PT90M", 1),
        ("duration", "90 minutes", "90 minutes", "PT90M", 1),
        ("duration", "90 minutes", "PT1H30M", "PT90S", 0),
        ("time", "7 pm", "19:00", "19:00:00", 1),
    ],
)
def test_times_are_scored_by_their_meaning(fmt, words, gold, found, is_right):
    nlp = untrained({words: gold}, {"format": fmt})
    example = question(nlp, f"ring {words}", f'ring(at="{gold}")')
    write_forms(
        example.predicted, [Candidate(read_form("python", f'ring(at="{found}")'), 0)], "python"
    )
    assert nlp.get_pipe("ml_semparser").score([example])["exact_match"] == is_right


def test_a_row_with_no_now_is_scored_from_a_time_that_fits_it(write):
    form = 'stay(last="2019-03-08", first="2019-03-02")'
    rows = [
        {"text": "from tomorrow to next Friday", "form": form, **more}
        for more in ({}, {"now": NOW})
    ]
    nlp, path = small_pipeline("sem"), write("a.jsonl", "\n".join(map(json.dumps, rows)))
    examples = make_examples(read_annotated([Source(path, "en")], nlp), multi_source=False)
    assert [example.predicted._.ml_now for example in examples] == ["2019-03-01T00:00:00", NOW]
    with pytest.raises(MLParseError, match="line 1.*ISO 8601"):
        read_annotated(
            [Source(write("b.jsonl", json.dumps({**rows[0], "now": "soon"})), "en")], nlp
        )


def test_rows_give_their_now(mlparse, write, tmp_path, serve):
    nlp = untrained({"tomorrow": "2019-03-02"}, {"format": "date"})
    nlp.to_disk(tmp_path / "model")
    row = {"text": "tomorrow", "now": NOW, "alternatives": 10}
    request = urllib.request.Request(
        f"{serve(nlp)}/parse", json.dumps(row).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request) as response:
        assert "2026-03-12" in str(json.load(response)["results"][0]["best_forms"])
    path, output = write("a.jsonl", json.dumps(row)), tmp_path / "a.spacy"
    mlparse("parse", path, "--model", tmp_path / "model", "-o", output)
    (doc,) = DocBin().from_disk(output).get_docs(nlp.vocab)
    assert "2026-03-12" in str(doc._.logical_forms)


def test_live_values_replace_the_last_list_and_a_closed_set():
    rooms = {"in the hall": "hall", "where we cook": "kitchen"}
    nlp = untrained(rooms, {"type": "string", "enum": ["hall", "kitchen"]}, "room")
    parser = nlp.get_pipe("ml_semparser")
    assert values_in_beam(nlp, "attic") == {"hall", "kitchen"}
    parser.set_values("room", ["hall", "Attic"])
    assert values_in_beam(nlp, "attic") == {"hall", "Attic"}
    parser.set_values("room", {"loft": "room-7"})
    nlp = small_pipeline("sem", beam_width=60, precision="float32").from_bytes(nlp.to_bytes())
    assert [values_in_beam(nlp, text) for text in ("attic", "loft")] == [set(), {"room-7"}]
    for arguments, message in [(("rooms", []), "These do: .'room'"), (("room", "hall"), "a list")]:
        with pytest.raises(MLParseError, match=message):
            parser.set_values(*arguments)


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.tsv", "ring\tring()\nthanks\tnull\n"),
        ("a.jsonl", '{"text": "ring", "form": "ring()"}\n{"text": "thanks", "form": null}'),
    ],
)
def test_a_row_whose_form_is_null_is_trained_on_as_off_topic(write, name, content):
    nlp = small_pipeline("sem")
    docs = read_annotated([Source(write(name, content), "en")], nlp, partition="train")
    nlp.initialize(lambda: make_examples(docs, multi_source=False))
    assert network_of(nlp).inventory["off_topic"] == ["thanks"]
    assert nlp.get_pipe("ml_semparser").labels == ("ring",)
    with pytest.raises(MLParseError, match="every training example is null"):
        nlp.initialize(lambda: make_examples(docs[1:], multi_source=False))


def test_evaluate_counts_right_wrong_and_refused(assistant_model, mlparse, write, tmp_path):
    rows = [
        ("set a timer for ten minutes", "start_timer(minutes=10)"),
        ("set a timer for two minutes", "start_timer(minutes=3)"),
        ("who won the cup", "play_music()"),
        ("delete all my photos", "null"),
        ("wake me at 4 pm", "null"),
    ]
    arguments = (
        write("a.tsv", "".join(f"{t}\t{f}\ten\n" for t, f in rows)),
        "--model",
        assistant_model,
    )
    found = json.loads(mlparse("evaluate", *arguments, "--json"))["en"]["functions"]
    assert {name: [round(n) for n in row.values()] for name, row in found.items()} == {
        "play_music": [1, 0, 0, 100],
        "start_timer": [2, 50, 50, 0],
        "(all)": [3, 33, 33, 33],
        "null": [2, 0, 50, 50],
    }
    printed = mlparse("evaluate", *arguments, "--report", tmp_path / "a.html")
    assert printed.split()[-5:] == ["null", "2", "0.00", "50.00", "50.00"]
    page = (tmp_path / "a.html").read_text()
    assert "wake me at 4 pm" in page and "delete all my photos" not in page


@pytest.mark.parametrize("name", ["picks.jsonl", "picks.csv"])
def test_review_picks_doubtful_requests_as_examples(
    assistant, assistant_model, mlparse, write, tmp_path, name
):
    texts = ["set a timer for ten minutes", "who won the cup", "play the alarm song timer"]
    arguments = write("a.txt", "\n".join(texts * 2)), "--model", assistant_model
    mlparse("review", *arguments, "-o", tmp_path / name)
    picks, parsed = (
        read_annotated([Source(tmp_path / name, "en")], assistant),
        list(assistant.pipe(texts)),
    )
    assert picks[0].text == min(parsed, key=lambda doc: abs(doc._.logical_form_prob - 0.5)).text
    assert sorted((doc.text, doc._.logical_form) for doc in picks) == sorted(
        (doc.text, doc._.logical_form or "null") for doc in parsed
    )
