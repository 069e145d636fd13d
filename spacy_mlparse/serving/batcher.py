"""Dynamic batching: one thread owns the pipeline, and parses all waiting requests together."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..data.parsing import bounded_vocab
from ..data.reading import doc_of
from ..util.errors import MLParseError

MAX_BATCH_CHARACTERS = 100_000
# A batch waits for more requests while each poll finds new ones, up to MAX_POLLS times.
POLL_SECONDS, MAX_POLLS = 0.002, 10


class Overloaded(Exception):
    """The request queue is full."""


class BadText(Exception):
    """A row of a job cannot be made into a Doc.

    Args:
        index: The row's position in the job.
        field: The invalid field: `text`, `lang` or `translations`.
        error: The cause, which supplies the message.
    """

    def __init__(self, index: int, field: str, error: MLParseError) -> None:
        super().__init__(str(error))
        self.index, self.field = index, field


class Job(NamedTuple):
    """The work of one request.

    Attributes:
        rows: The inputs, each with `text` and optionally `lang` and `translations`.
        to_result: Converts a parsed Doc. It must not keep the Doc: see `bounded_vocab`.
    """

    rows: Sequence[dict[str, Any]]
    to_result: Callable[[Doc], Any]

    @property
    def size(self) -> int:
        """Count the job's characters, plus one for each row so that empty texts count too."""
        return sum(len(row["text"]) + 1 for row in self.rows)


class Batcher:
    """Queues jobs, and parses them in batches on one thread.

    Args:
        nlp: The pipeline.
        most_waiting: The most jobs that may wait in the queue.
    """

    def __init__(self, nlp: Language, *, most_waiting: int) -> None:
        self.nlp, self.most_waiting = nlp, most_waiting
        self.waiting: deque[tuple[Job, asyncio.Future[Any]]] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None

    async def parse(self, job: Job) -> list[Any]:
        """Queue a job, and return a result for each of its rows.

        Raises:
            Overloaded: The queue is full.
            BadText: A row is invalid.
        """
        if len(self.waiting) >= self.most_waiting:
            raise Overloaded
        self.waiting.append((job, future := asyncio.get_running_loop().create_future()))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        return await future

    async def _work(self) -> None:
        """Parse batches and resolve their futures until the queue is empty."""
        while self.waiting:
            batch = await self._gather()
            jobs = [job for job, _ in batch]
            loop = asyncio.get_running_loop()
            outcomes = await loop.run_in_executor(self._thread, self._run, jobs)
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if not future.done():
                    failed = isinstance(outcome, Exception)
                    (future.set_exception if failed else future.set_result)(outcome)

    async def _gather(self) -> list[tuple[Job, asyncio.Future[Any]]]:
        """Wait briefly for more jobs, then take a batch from the queue."""
        for _ in range(MAX_POLLS):
            before = len(self.waiting)
            await asyncio.sleep(POLL_SECONDS)
            if len(self.waiting) == before:
                break
        batch, size = [], 0
        while self.waiting and size < MAX_BATCH_CHARACTERS:
            batch.append(self.waiting.popleft())
            size += batch[-1][0].size
        return batch

    def _run(self, jobs: Sequence[Job]) -> list[Any]:
        """Return each job's results or its exception. One job's error never fails another."""
        with bounded_vocab(self.nlp):
            return self._parse_jobs(jobs)

    def _parse_jobs(self, jobs: Sequence[Job]) -> list[Any]:
        """Parse jobs as one batch. If that fails, retry each alone to isolate the error."""
        try:
            docs = iter(self.nlp.pipe([doc for job in jobs for doc in self._docs(job)]))
            return [[job.to_result(next(docs)) for _ in job.rows] for job in jobs]
        except Exception as error:
            return [error] if len(jobs) == 1 else [self._parse_jobs([job])[0] for job in jobs]

    def _docs(self, job: Job) -> Iterator[Doc]:
        """Yield an unparsed Doc for each row, raising `BadText` at an invalid one."""
        for index, row in enumerate(job.rows):
            try:
                yield doc_of(row, self.nlp, None)
            except MLParseError as error:
                raise BadText(index, self._invalid_field(row), error) from None

    def _invalid_field(self, row: dict[str, Any]) -> str:
        """Find which field of a rejected row is invalid, by trying each alone."""
        for field in ("lang", "translations"):
            try:
                doc_of({"text": "", field: row.get(field)}, self.nlp, None)
            except MLParseError:
                return field
        return "text"
