"""The answers to requests that fail."""

from typing import Any

from fastapi import Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..util.errors import MLParseError
from ..util.terminal import printable
from .batcher import Overloaded
from .jobs import BadText
from .schemas import ParseRequest

CHAT_PATH = "/v1/chat/completions"


def as_validation_error(error: MLParseError, body: ParseRequest) -> RequestValidationError:
    """Describe a pipeline's error as FastAPI does an invalid field, locating it in `body`."""
    place: list[str | int] = [] if body.texts is None else ["texts"]
    if isinstance(error, BadText):
        is_shared = error.field == "lang" and not (body.texts and body.texts[error.index].lang)
        place = [] if is_shared or error.field == "tools" else place + [error.index] * len(place)
        place.append(error.field)
    detail = {"loc": ["body", *(place or ["text"])], "msg": str(error), "type": "value_error"}
    return RequestValidationError([detail])


def chat_error(message: str) -> Response:
    """Answer 400 as OpenAI's clients expect."""
    error = {"message": printable(message), "type": "invalid_request_error", "param": None}
    return JSONResponse({"error": {**error, "code": None}}, 400)


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    """Answer 422. FastAPI's own handler echoes the input, which may be large or not be JSON."""
    items = error.errors()
    if isinstance(error.body, bytes):  # FastAPI did not read it as JSON.
        given = request.headers.get("content-type")
        found = f"is {given[:100]}" if given else "is missing"
        message = f"The Content-Type {found}. Send JSON, with `Content-Type: application/json`."
        items = [{"loc": ["header", "content-type"], "msg": message, "type": "value_error"}]
    if request.url.path.endswith(CHAT_PATH):
        first = _detail(items[0])
        return chat_error(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    return JSONResponse({"detail": list(map(_detail, items))}, 422)


def _detail(item: dict[str, Any]) -> dict[str, Any]:
    """Return the location, message and type of one validation error, as safe text."""
    reason = f": {item['ctx']['error']}" if item["type"] == "json_invalid" else ""
    return {
        "loc": [part if isinstance(part, int) else printable(part) for part in item["loc"]],
        "msg": printable(item["msg"] + reason),
        "type": item["type"],
    }


async def _http_error(request: Request, error: HTTPException) -> Response:
    """Answer as FastAPI does, but name the cause where it only says that a body did not parse."""
    if isinstance(cause := error.__cause__, UnicodeDecodeError):
        error.detail = (
            f"The body is not UTF-8: it has 0x{cause.object[cause.start]:02x} at byte "
            f"{cause.start}. Encode it as UTF-8."
        )
    elif isinstance(cause, RecursionError):
        error.detail = "The body's JSON is nested too deeply."
    elif isinstance(cause, ValueError):
        error.detail = f"The body's JSON cannot be read: {cause}"
    return await http_exception_handler(request, error)


async def _overloaded(_: Request, error: Overloaded) -> Response:
    """Answer 503, and ask the client to try again."""
    return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})


async def _client_left(_: Request, __: ClientDisconnect) -> Response:
    """End a request quietly. Nobody receives this answer."""
    return Response(status_code=400)


HANDLERS: dict[Any, Any] = {
    RequestValidationError: _invalid_request,
    HTTPException: _http_error,
    Overloaded: _overloaded,
    ClientDisconnect: _client_left,
}
