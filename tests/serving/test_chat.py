"""OpenAI's protocol, through its official client on loopback."""

import json

import pytest
import spacy
from helpers import ROOT, needs_encoder

from spacy_mlparse.pretrained.tools import load_with_tools

openai = pytest.importorskip("openai", reason="the `dev` extra is not installed")
pytestmark = needs_encoder
SCHEMA = ROOT / "assets/assistant/home.json"
TOOLS = [{"type": "function", "function": tool} for tool in json.loads(SCHEMA.read_text())]
TWO = "turn off the garage lights and start a 5 minute timer"
TWO_CALLS = [("turn_off_lights", {"room": "garage"}), ("start_timer", {"minutes": 5})]


@pytest.fixture
def client(serve):
    with openai.OpenAI(base_url=serve(spacy.blank("en")) + "/v1", api_key="none") as client:
        yield client


def user(text):
    return {"role": "user", "content": text}


def complete(client, *messages, **options):
    options = {"model": "any", "tools": TOOLS, **options}
    return client.chat.completions.create(messages=messages, **options).choices[0]


def calls_in(choice):
    calls = choice.message.tool_calls or ()
    assert choice.finish_reason == ("tool_calls" if calls else "stop")
    assert bool(choice.message.content) != bool(calls)
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]


def test_calls_come_whole_or_streamed(client):
    assert [model.id for model in client.models.list()] == ["mlparse"]
    assert (
        calls_in(complete(client, {"role": "system", "content": "Help."}, user(TWO))) == TWO_CALLS
    )
    for text, expected in (TWO, TWO_CALLS), ("cancel all timers", []):
        options = {"model": "any", "tools": TOOLS, "stream_options": {"include_usage": True}}
        strict = [{**tool, "function": {**tool["function"], "strict": False}} for tool in TOOLS]
        with client.chat.completions.stream(
            messages=[user(text)], **options | {"tools": strict}
        ) as stream:
            assert calls_in(stream.get_final_completion().choices[0]) == expected


def test_it_asks_for_a_missing_value_and_ends_after_the_result(client):
    messages = [user("start a timer")]
    question = complete(client, *messages)
    assert calls_in(question) == [] and "minutes" in question.message.content
    messages += [question.message, user([{"type": "text", "text": "3 minutes"}])]
    answer = complete(client, *messages)
    assert calls_in(answer) == [("start_timer", {"minutes": 3})]
    result = {"role": "tool", "tool_call_id": answer.message.tool_calls[0].id, "content": "Done."}
    messages += [answer.message, result]
    assert complete(client, *messages).message.content == "Done."
    given_up = [*messages[:2], user("never mind"), {"role": "assistant", "content": "OK."}]
    assert calls_in(complete(client, *given_up, user("3"))) == []


def test_tool_choice_limits_the_calls_but_forces_none(client):
    def choice(name):
        return {"type": "function", "function": {"name": name}}

    lights, call = user("turn off the lights"), [("turn_off_lights", {})]
    allowed = {
        "type": "allowed_tools",
        "allowed_tools": {"mode": "auto", "tools": [choice("set_alarm")]},
    }
    for given, expected in [
        ("none", []),
        ("required", call),
        (choice("turn_off_lights"), call),
        (choice("start_timer"), []),
        (allowed, []),
    ]:
        assert calls_in(complete(client, lights, tool_choice=given)) == expected
    assert calls_in(complete(client, user(TWO), parallel_tool_calls=False)) == []


def test_the_server_s_schema_serves_a_request_with_no_tools(serve):
    url = serve(load_with_tools(None, None, SCHEMA)) + "/v1"
    with openai.OpenAI(base_url=url, api_key="none") as client:
        now = {"now": "2026-03-11T10:00:00"}
        found = complete(client, user("weather tomorrow"), tools=openai.omit, extra_body=now)
    assert calls_in(found) == [("get_weather", {"date": "2026-03-12"})]


def test_a_bad_request_gets_400_with_its_cause(client):
    many = [{"type": "function", "function": {"name": f"f{n}"}} for n in range(300)]
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    for message, options, cause in [
        (user("hi"), {"tools": many}, "the limit is 256"),
        (user("hi"), {"tools": [{"type": "function", "function": {}}]}, "expected a tool"),
        (user("hi"), {"tools": openai.omit}, "no tools"),
        (user("hi"), {"tool_choice": {"function": {"name": "fly"}}}, "which `tools` lacks"),
        (user("hi"), {"n": 2}, "body.n"),
        (user([image]), {}, "only text"),
        ({"role": "assistant", "content": "hi"}, {}, "last message"),
    ]:
        with pytest.raises(openai.BadRequestError, match=cause):
            complete(client, message, **options)
