"""Parsing a stream in order and in flat memory, in one process or in several."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import MLParseError
from ..core.pipe import batches_of
from .reading import Record

MOST_STRINGS_KEPT = 100_000

_workers_pipeline: Language


def flat_memory(nlp: Language) -> AbstractContextManager:
    """A large vocabulary forgets the new words of this block, whose Docs must end with it."""
    return nlp.memory_zone() if len(nlp.vocab.strings) > MOST_STRINGS_KEPT else nullcontext()


def parse_records(records: Iterable[Record], nlp: Language, workers: int) -> Iterator[Record]:
    """Each Doc serves only until the next is asked for. A bad record raises in its turn."""
    failure: list[MLParseError] = []

    def until_failure() -> Iterator[Record]:
        try:
            yield from records
        except MLParseError as error:
            failure.append(error)

    batches = batches_of(until_failure(), nlp.batch_size, lambda record: record[0])
    yield from _here(batches, nlp) if workers == 1 else _in_workers(batches, nlp, workers)
    if failure:
        raise failure[0]


def _here(batches: Iterator[list[Record]], nlp: Language) -> Iterator[Record]:
    while True:
        with flat_memory(nlp):
            if not (batch := next(batches, None)):
                return
            docs, fields = zip(*batch, strict=True)
            yield from zip(nlp.pipe(docs), fields, strict=True)


def _in_workers(batches: Iterator[list[Record]], nlp: Language, workers: int) -> Iterator[Record]:
    """spaCy's `n_process` hangs if its reader stops early, and its workers' memory grows."""
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(nlp,))
    waiting: deque[tuple[Future[list[bytes]], tuple[Any, ...]]] = deque()
    try:
        while True:
            with flat_memory(nlp):
                if batch := next(batches, None):
                    docs, fields = zip(*batch, strict=True)
                    waiting.append((pool.submit(_parse, [doc.to_bytes() for doc in docs]), fields))
                elif not waiting:
                    return
                if not batch or len(waiting) > 2 * workers:
                    future, fields = waiting.popleft()
                    parsed = (Doc(nlp.vocab).from_bytes(data) for data in future.result())
                    yield from zip(parsed, fields, strict=True)
    except BrokenExecutor:
        raise MLParseError(
            "A worker was killed, perhaps for want of memory. Try fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(nlp: Language) -> None:
    global _workers_pipeline
    _workers_pipeline = nlp
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _parse(batch: list[bytes]) -> list[bytes]:
    nlp = _workers_pipeline
    with flat_memory(nlp):
        return [doc.to_bytes() for doc in nlp.pipe(Doc(nlp.vocab).from_bytes(b) for b in batch)]
