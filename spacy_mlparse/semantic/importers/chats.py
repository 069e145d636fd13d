"""Chat logs with tool calls, as the APIs of OpenAI and Anthropic have them, or ShareGPT's files."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...util.errors import MLParseError, Report, located
from ..rows import tool_call
from .intents import Placed

MESSAGE_KEYS = ("messages", "conversations", "conversation")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "ai": "assistant"}
_OTHER_ROLES = ("system", "developer", "tool", "function", "observation", "function_response")


def is_message(fields: dict[str, Any]) -> bool:
    """Return whether a record is one message of a log, and not a whole conversation."""
    is_call = fields.get("type") in ("function_call", "function_call_output")
    return is_call or ("role" in fields and not fields.keys() & {"form", "text"})


def read(messages: Sequence[tuple[str, Any]], report: Report) -> Iterator[Placed]:
    """Yield each user's message that is answered with tool calls, in its place.

    One that replies to a question is left out, as its call rests on the earlier messages.
    """
    request, was_asked, is_served = None, False, False
    for place, message in messages:
        with located(place, report):
            if not isinstance(message, dict):
                raise MLParseError('expected a message such as {"role": "user", "content": "…"}.')
            role = str(message.get("role") or message.get("from") or message.get("type"))
            role = role.strip().lower()
            role, content = _ROLES.get(role, role), message.get("content", message.get("value"))
            text = _text_of(content)
            if role == "user" and text:
                request = None if was_asked else (place, text)
                was_asked = is_served = False
            elif role in ("assistant", "function_call"):
                calls = _calls_of(message, role, content)
                if calls and request and not is_served:
                    form = calls[0] if len(calls) == 1 else calls
                    yield request[0], {"text": request[1], "form": form}
                is_served = is_served or bool(calls)
                # After a call, a question is only a courtesy such as "Anything else?".
                was_asked = not is_served and text.endswith(("?", "？", "؟"))
            elif role not in ("user", *_OTHER_ROLES) and "type" not in message:
                raise MLParseError(
                    f'there is no role {role!r}. Write "user", "assistant" or "tool".'
                )


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        content = " ".join(part for part in parts if isinstance(part, str))
    return content.strip() if isinstance(content, str) else ""


def _calls_of(message: dict[str, Any], role: str, content: Any) -> list[dict[str, Any]]:
    calls = message.get("tool_calls") or message.get("function_call") or []
    if role == "function_call":
        calls = message if "name" in message else content
    elif not calls and isinstance(content, list):
        calls = [own for own in content if isinstance(own, dict) and own.get("type") == "tool_use"]
    return list(map(tool_call, calls if isinstance(calls, list) else [calls]))
