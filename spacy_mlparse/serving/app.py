"""The FastAPI application and its routes."""

from functools import partial
from importlib.metadata import version
from typing import Any, cast

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from spacy.language import Language
from spacy.tokens import Doc
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..data.reading import name_detectors
from ..util.codes import UNDETERMINED
from ..util.errors import MLParseError
from ..util.language_names import language_name
from ..views.conllu import to_conllu
from ..views.docs import best_trees
from ..views.rows import as_row
from .batcher import Batcher, Overloaded
from .chat import Chat
from .errors import CHAT_PATH, HANDLERS, as_validation_error
from .jobs import Job
from .page import Page
from .schemas import Health, ParseRequest, ParseResponse

FAILURES: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body is not UTF-8, or is nested too deeply."},
    413: {"description": "The body is too large."},
    503: {"description": str(Overloaded())},
}


def make_app(nlp: Language, *, most_bytes: int, most_waiting: int) -> FastAPI:
    """Build the application that serves a pipeline, on the device that this thread has chosen.

    Args:
        nlp: The pipeline.
        most_bytes: The largest request body. A larger one gets 413.
        most_waiting: The most requests that may wait. One more gets 503.
    """
    app = FastAPIOffline(
        title="spacy-mlparse",
        version=version("spacy-mlparse"),
        redoc_url=None,
        exception_handlers=HANDLERS,
    )
    batcher = Batcher(nlp, most_waiting=most_waiting)
    page, detectors = Page(nlp, batcher, most_bytes), name_detectors(nlp)
    app.add_api_route("/", page.answer, methods=["GET", "HEAD", "POST"], include_in_schema=False)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> Health:
        """List the components and languages, and count the waiting requests."""
        names = {code: language_name(code) for code in sorted(page.languages)}
        return Health(
            components=nlp.pipe_names,
            languages=list(names),
            language_names=names,
            waiting=batcher.waiting,
        )

    @app.post("/parse", response_model=ParseResponse, responses=FAILURES)
    async def parse(body: ParseRequest, request: Request) -> Response:
        """Parse one text or a batch. There is one result for each text, in the same order."""
        try:
            results = await batcher.parse(Job(body.rows(), partial(_result, nlp, body)), request)
        except MLParseError as error:
            raise as_validation_error(error, body) from None
        return JSONResponse({"results": results, **_warning(results, detectors)})

    chat = Chat(nlp, batcher)
    app.add_api_route(CHAT_PATH, chat.complete, methods=["POST"], responses=FAILURES)
    # FastAPI's `max_body_size` does this, but none of its releases for Python 3.10 has that.
    for route in cast(list[APIRoute], app.routes[-2:]):
        route.app = RequestBodyLimitMiddleware(route.app, most_bytes)
    app.add_api_route("/v1/models", chat.models)
    return app


def _result(nlp: Language, body: ParseRequest, doc: Doc) -> dict[str, Any]:
    """Convert a parsed Doc to a JSON result, with the extras that the request `body` asks for."""
    row = as_row(doc, {}, probs=body.probabilities)
    if k := body.alternatives:
        for sentence, trees in zip(row.get("sentences", ()), best_trees(doc, nlp, k), strict=False):
            sentence["best_trees"] = trees
        if forms := doc._.logical_forms:
            row["best_forms"] = forms[:k]
    if body.conllu:
        row["conllu"] = to_conllu(doc)
    return row


def _warning(results: list[dict[str, Any]], detectors: str) -> dict[str, str]:
    """Return the response's `warning` field, if `detectors` lack any text's language."""
    count = sum(
        UNDETERMINED
        in (row.get("detected_lang"), *(s.get("lang") for s in row.get("sentences", ())))
        for row in results
    )
    wrong = "its tree is" if any("form" in row for row in results) else "is"
    message = (
        f"In {count} of {len(results)} text(s), none of {detectors}'s languages fits the whole or "
        f'a part, whose language is "{UNDETERMINED}". That was parsed anyway, but {wrong} likely '
        "to be wrong. If you know the language, give `lang`."
    )
    return {"warning": message} if count else {}
