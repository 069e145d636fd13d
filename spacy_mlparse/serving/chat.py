"""OpenAI's chat completions protocol, for function calls."""

import json
import time
import uuid
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from fastapi import Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field
from spacy.language import Language
from spacy.tokens import Doc

from ..forms.nodes import LIST, Node
from ..forms.tokens import identifier_words
from ..pretrained.tools import tool_pipeline
from ..semantic import refusals
from ..semantic.pipe import semantic_parsers
from ..semantic.tools.offers import check_size
from ..util.errors import MLParseError
from .batcher import Batcher
from .errors import chat_error
from .jobs import Job

MODEL = "mlparse"
# How many of the user's last turns are parsed again, to find a call that waits for a value.
MOST_TURNS = 8
NO_TOOLS = "I can only call functions, and none is allowed here."
ONE_AT_A_TIME = "Please ask for one thing at a time."


class Message(BaseModel):
    """Only the text of the user's messages and of tools' results is read."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[Any] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if not all(isinstance(part.get("text"), str) for part in self.content):
            raise MLParseError("A message may hold only text.")
        return "\n".join(part["text"] for part in self.content)


class ChatRequest(BaseModel):
    """Other fields of the protocol, such as `temperature`, are ignored."""

    messages: list[Message] = Field(min_length=1)
    model: str = MODEL
    tools: list[dict[str, Any]] | None = Field(None, description="By default, the parser's own.")
    tool_choice: Literal["none", "auto", "required"] | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None
    n: Literal[1] | None = None
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    lang: str | None = Field(None, description="The language of the user's messages.")
    now: str | None = Field(None, description='The ISO 8601 time that "tomorrow" counts from.')

    def offered(self) -> list[Any] | None:
        """Return the value of `ml_tools`: the tools that `tool_choice` allows."""
        choice = self.tool_choice
        check_size(self.tools or [])
        if not isinstance(choice, dict):
            return [] if choice == "none" else self.tools
        allowed = choice.get("allowed_tools", {"tools": [choice]})
        listed = allowed.get("tools") if isinstance(allowed, dict) else None
        if not isinstance(listed, list) or None in (names := list(map(_name_of, listed))):
            raise MLParseError('`tool_choice` must name functions: {"function": {"name": "f"}}.')
        if self.tools is None:
            return names
        if absent := set(names).difference(map(_name_of, self.tools)):
            raise MLParseError(f"`tool_choice` names {absent.pop()!r:.80}, which `tools` lacks.")
        return [tool for tool in self.tools if _name_of(tool) in names]

    def open_turns(self) -> list[str]:
        """Return the user's messages since the last call was made."""
        turns: list[str] = []
        for message in self.messages:
            if message.role == "user":
                turns.append(message.text)
            elif message.tool_calls or message.role in ("tool", "function"):
                turns.clear()
        return turns[-MOST_TURNS:]

    def results(self) -> list[str]:
        """Return the tools' results that end the conversation."""
        roles = [message.role in ("tool", "function") for message in reversed(self.messages)]
        count = [*roles, False].index(False)
        return [message.text for message in self.messages[len(self.messages) - count :]]


def _name_of(tool: object) -> str | None:
    function = tool.get("function", tool) if isinstance(tool, dict) else None
    name = function.get("name") if isinstance(function, dict) else None
    return name if isinstance(name, str) else None


class Answer(NamedTuple):
    """What is kept of a parsed Doc."""

    form: str | None
    tree: Node | None
    missing: list[str]
    refusal: str | None

    @classmethod
    def of(cls, doc: Doc) -> "Answer":
        return cls(doc._.logical_form, doc._.logical_tree, doc._.ml_missing, doc._.ml_refusal)


class Chat:
    """Answers the requests under /v1.

    Args:
        nlp: The served pipeline. If it has no semantic parser, the pretrained one answers.
        batcher: Runs it.
    """

    def __init__(self, nlp: Language, batcher: Batcher) -> None:
        self.nlp, self._served, self._started = nlp, batcher, int(time.time())

    @cached_property
    def batcher(self) -> Batcher:
        if semantic_parsers(self.nlp):
            return self._served
        return Batcher(tool_pipeline(), most_waiting=self._served.most_waiting)

    async def models(self) -> dict[str, Any]:
        """List the one model. A request may name any."""
        model = {"id": MODEL, "object": "model", "created": self._started, "owned_by": MODEL}
        return {"object": "list", "data": [model]}

    async def complete(self, body: ChatRequest, request: Request) -> Response:
        """Answer with tool calls, or with text if the parser refuses or lacks an argument."""
        try:
            message = {"role": "assistant", "content": None, **await self._reply(body, request)}
        except MLParseError as error:
            return chat_error(str(error))
        reason = "tool_calls" if "tool_calls" in message else "stop"
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": MODEL}
        usage = dict.fromkeys(["prompt_tokens", "completion_tokens", "total_tokens"], 0)
        if not body.stream:
            choice = {"index": 0, "message": message, "finish_reason": reason, "logprobs": None}
            return JSONResponse(
                {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
            )
        chunks: list[dict[str, Any]] = [
            {"choices": [choice]} for choice in _deltas(message, reason)
        ]
        if (body.stream_options or {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        events = [json.dumps({**head, "object": "chat.completion.chunk", **c}) for c in chunks]
        content = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
        return Response(content, media_type="text/event-stream")

    async def _reply(self, body: ChatRequest, request: Request) -> dict[str, Any]:
        """Return the `content` or the `tool_calls` of the answer."""
        if results := body.results():  # Text ends a client's loop of calls.
            return {"content": "\n".join(results)}
        if body.messages[-1].role != "user":
            raise MLParseError("The last message must be the user's, or a tool's result.")
        if (tools := body.offered()) == []:
            return {"content": NO_TOOLS}
        row, pending = {"tools": tools, "lang": body.lang, "now": body.now}, None
        for text in body.open_turns():
            job = Job([{**row, "text": text, "pending": pending}], Answer.of)
            (answer,) = await self.batcher.parse(job, request)
            if answer.refusal not in (refusals.UNSURE, refusals.UNEXPLAINED):
                pending = answer.form if answer.missing else None
        if answer.tree is None:
            return {"content": refusals.REPLIES[answer.refusal or refusals.NOT_A_COMMAND]}
        if answer.missing:
            return {"content": f"Please give the {identifier_words(answer.missing[0])}."}
        calls = answer.tree.children if answer.tree.label == LIST else [answer.tree]
        if len(calls) > 1 and body.parallel_tool_calls is False:
            return {"content": ONE_AT_A_TIME}
        return {"tool_calls": list(map(_tool_call, calls))}


def _tool_call(call: Node) -> dict[str, Any]:
    found = call.to_python()
    if (
        not (call.is_typed and call.is_call and all(child.keyword for child in call.children))
        or "arguments" not in found
    ):
        raise MLParseError("This parser's forms are not calls with keywords. Use /parse.")
    function = {"name": call.label, "arguments": json.dumps(found["arguments"], ensure_ascii=False)}
    return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}


def _deltas(message: dict[str, Any], reason: str) -> Iterator[dict[str, Any]]:
    """Yield a stream's choices: the whole message, and then its end."""
    delta = dict(message)
    if "tool_calls" in delta:
        delta["tool_calls"] = [{"index": n, **call} for n, call in enumerate(delta["tool_calls"])]
    yield {"index": 0, "delta": delta, "finish_reason": None}
    yield {"index": 0, "delta": {}, "finish_reason": reason}
