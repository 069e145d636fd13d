"""The FastAPI application: `/parse`, `/health` and the demo page."""

from functools import partial
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, quote

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from spacy.language import Language
from spacy.tokens import Doc

from ..data.corpora import SEMPARSER
from ..pipeline.pipe import network_pipes
from ..util.errors import MLParseError
from ..util.terminal import printable
from ..views.docs import best_trees, draw_doc
from ..views.output import as_conllu, as_row
from ..views.pages import fill
from .batcher import BadText, Batcher, Job, Overloaded
from .schemas import Health, ParseRequest, ParseResponse

PAGE_TREES = 3
PAGE_MAX_CHARACTERS = 10_000
BUSY = "Too many requests are waiting. Try again shortly."
FAILURES: dict[int | str, dict[str, Any]] = {
    413: {"description": "The body is too large."},
    503: {"description": BUSY},
}


def make_app(nlp: Language, *, most_bytes: int, most_waiting: int) -> FastAPI:
    """Build the application that serves a pipeline.

    Args:
        nlp: The pipeline. A single thread runs it.
        most_bytes: The largest request body. A larger one gets 413.
        most_waiting: The length of the request queue. When it is full, a request gets 503.
    """
    app = FastAPI(
        title="spacy-mlparse",
        version=version("spacy-mlparse"),
        max_body_size=most_bytes,
        redoc_url=None,
        exception_handlers={RequestValidationError: _validation_response},
    )
    batcher, pipes = Batcher(nlp, most_waiting=most_waiting), network_pipes(nlp).values()
    languages = sorted({lang for pipe in pipes for lang in pipe.languages})
    translatable = [lang for p in pipes if p.shim.kind == SEMPARSER for lang in p.languages]

    @app.get("/health")
    async def health() -> Health:
        """List the components and languages, and count the waiting requests."""
        return Health(components=nlp.pipe_names, languages=languages, waiting=len(batcher.waiting))

    @app.post("/parse", response_model=ParseResponse, responses=FAILURES)
    async def parse(body: ParseRequest) -> Response:
        """Parse one text or a batch. There is one result for each text, in the same order."""
        try:
            results = await batcher.parse(Job(body.rows(), partial(_result, nlp, body)))
        except Overloaded:
            raise HTTPException(503, BUSY, {"Retry-After": "1"}) from None
        except (BadText, MLParseError) as error:
            raise RequestValidationError([_error_detail(body, error)]) from None
        return JSONResponse({"results": results})

    @app.api_route("/", methods=["GET", "POST"], include_in_schema=False)
    async def page(request: Request) -> HTMLResponse:
        """Show the form and, once it is submitted, the parse of its text."""
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        text = form.get("text", "").replace("\r\n", "\n")
        translations = {lang: form.get(f"in-{lang}", "") for lang in translatable}
        row = {"text": text, "lang": form.get("lang"), "translations": translations}
        status, error, found = 200, None, None
        try:
            if len(text) > PAGE_MAX_CHARACTERS:
                raise MLParseError(f"This page takes {PAGE_MAX_CHARACTERS:,} characters at most.")
            if text.strip():
                (found,) = await batcher.parse(Job([row], partial(_page_result, nlp)))
        except Overloaded:
            status, error = 503, BUSY
        except (BadText, MLParseError) as failure:
            status, error = 422, str(failure)
        values = {"languages": languages, "found": found, "error": error, **row}
        return HTMLResponse("".join(fill("serve.html", **values)), status)

    return app


def _result(nlp: Language, body: ParseRequest, doc: Doc) -> dict[str, Any]:
    """Convert a parsed Doc to a JSON result, with the extras that the request `body` asks for."""
    row = as_row(doc, {})
    if k := body.alternatives:
        for sentence, trees in zip(row.get("sentences", ()), best_trees(doc, nlp, k), strict=False):
            sentence["best_trees"] = trees
        if forms := doc._.logical_forms:
            row["best_forms"] = forms[:k]
    if body.conllu:
        row["conllu"] = as_conllu(doc)
    return row


def _page_result(nlp: Language, doc: Doc) -> dict[str, Any]:
    """Convert a parsed Doc to HTML, and to URL-quoted CoNLL-U for the download link."""
    conllu = quote(as_conllu(doc))
    return {"section": draw_doc(doc, nlp, PAGE_TREES), "conllu": conllu}


def _error_detail(body: ParseRequest, error: Exception) -> dict[str, Any]:
    """Describe a pipeline's error as FastAPI does a validation error, locating it in `body`."""
    place: list[str | int] = [] if body.texts is None else ["texts"]
    if isinstance(error, BadText):
        is_shared = error.field == "lang" and not (body.texts and body.texts[error.index].lang)
        place = [] if is_shared else place + [error.index] * len(place)
        place.append(error.field)
    return {"loc": ["body", *(place or ["text"])], "msg": str(error), "type": "value_error"}


async def _validation_response(_: Request, error: RequestValidationError) -> JSONResponse:
    """Answer 422 without echoing the input.

    FastAPI's own handler echoes it, but it may be large or not be valid JSON.
    """
    details = [
        {
            "loc": [part if isinstance(part, int) else printable(part) for part in item["loc"]],
            "msg": printable(item["msg"]),
            "type": item["type"],
        }
        for item in error.errors()
    ]
    return JSONResponse({"detail": details}, 422)
