"""Parsing the texts of several requests as one batch, on any of the server's threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..data.reading import DocMaker
from ..forms.tokens import MOST_TOKENS
from ..pipeline.languages import CANDIDATES, language_codes
from ..pipeline.pipe import network_pipes
from ..util.arrays import split_by_sizes
from ..util.errors import MLParseError

MOST_CANDIDATES = 200  # Looking up an unknown code is slow.


class BadText(MLParseError):
    """A row of a job cannot be made into a Doc.

    Args:
        index: The row's position in the job.
        field: The invalid field: `text`, `lang`, `translations`, `now`, `tools` or `pending`.
        error: The cause, which supplies the message.
    """

    def __init__(self, index: int, field: str, error: MLParseError) -> None:
        super().__init__(str(error))
        self.index, self.field = index, field


@dataclass(eq=False)
class Job:
    """The work of one request.

    Attributes:
        rows: The inputs, each with `text` and optionally the other fields of a `Row`.
        to_result: Converts a parsed Doc. It must not keep the Doc: see `bounded_vocab`.
        is_wanted: Whether anyone still waits for the results. If not, the work stops early.
    """

    rows: Sequence[dict[str, Any]]
    to_result: Callable[[Doc], Any]
    is_wanted: bool = True

    @cached_property
    def size(self) -> int:
        """Count the job's characters, plus one for each text so that empty ones count too."""
        texts = ([row["text"], *(row.get("translations") or {}).values()] for row in self.rows)
        # Tools are encoded only when they are new, and all of a job's rows have the same.
        tools = len(str(self.rows[0].get("tools") or "")) // 10 if self.rows else 0
        return tools + sum(len(text) + 1 for versions in texts for text in versions)


class JobRunner:
    """Runs jobs through a pipeline. Threads may share it.

    Our own networks and spaCy's tokenizer run side by side. Any other part runs on one thread at a
    time: a user's component may keep state, and Thinc switches a transformer's mode on each call.
    """

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        ours = network_pipes(nlp)
        self._thread_safe = {name for name, pipe in ours.items() if pipe.encoder is None}
        # Alternative trees and attention call our components again.
        self._results_are_thread_safe = len(self._thread_safe) == len(ours)
        self._lock = threading.Lock()

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """Return each job's results or its exception. One job's error never fails another."""
        try:
            parsed = self._parse(jobs)
            return [self._results(job, parsed.get(job, ())) for job in jobs]
        except Exception as error:
            return [error] if len(jobs) == 1 else [self.run([job])[0] for job in jobs]

    def _guard(self, *, is_thread_safe: bool) -> AbstractContextManager:
        """Return the context in which to run one part of the pipeline."""
        return nullcontext() if is_thread_safe else self._lock

    def _parse(self, jobs: Sequence[Job]) -> dict[Job, list[Doc]]:
        """Return the parsed Docs of each job, dropping unwanted jobs before each component."""
        with self._guard(is_thread_safe=isinstance(self.nlp.tokenizer, Tokenizer)):
            maker = DocMaker(self.nlp)
            docs = {job: list(_docs(job, maker)) for job in jobs if job.is_wanted}
        for name in self.nlp.pipe_names:
            others = [other for other in self.nlp.pipe_names if other != name]
            with self._guard(is_thread_safe=name in self._thread_safe):
                docs = {job: docs[job] for job in docs if job.is_wanted}
                batch = list(chain.from_iterable(docs.values()))
                parsed = list(self.nlp.pipe(batch, disable=others))
            if len(parsed) != len(batch):
                raise MLParseError(f"The component {name} dropped a text.")
            docs = dict(zip(docs, split_by_sizes(parsed, map(len, docs.values())), strict=True))
        return docs

    def _results(self, job: Job, docs: Sequence[Doc]) -> list[Any]:
        """Convert a job's parsed Docs, for as long as it is wanted."""
        with self._guard(is_thread_safe=self._results_are_thread_safe):
            return [job.to_result(doc) for doc in docs if job.is_wanted]


def _docs(job: Job, maker: DocMaker) -> Iterator[Doc]:
    """Yield an unparsed Doc for each row, raising `BadText` at an invalid one."""
    for index, row in enumerate(job.rows):
        try:
            yield _doc(row, maker)
        except MLParseError as error:
            raise BadText(index, _invalid_field(row, maker), error) from None


def _doc(row: dict[str, Any], maker: DocMaker) -> Doc:
    """Return a row's Doc. Its `lang` may list several languages to detect among."""
    codes = language_codes(row.get("lang") or None)
    if len(codes) > MOST_CANDIDATES:
        raise MLParseError(f"List at most {MOST_CANDIDATES} languages.")
    doc = maker.from_fields({**row, "lang": next(iter(codes), None)})
    if len(codes) > 1:
        doc._.ml_lang, doc.user_data[CANDIDATES] = None, codes
        for pipe in network_pipes(maker.nlp).values():
            pipe.policy.among(pipe.languages, doc)  # An unknown one fails this row alone.
    return doc


def _invalid_field(row: dict[str, Any], maker: DocMaker) -> str:
    """Find which field of a rejected row is invalid, by trying each alone."""
    for field in ("lang", "translations", "now", "tools"):
        try:
            _doc({"text": "", field: row.get(field)}, maker)
        except MLParseError:
            return field
    return "pending" if row.get("pending") and len(row["text"]) <= MOST_TOKENS else "text"
