"""Seeded batch sampling, which a resumed run continues in the epoch where it stopped."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

from ..data.batching import Batcher, size_of
from ..papers.batching import CyclingBatcher
from ..util.errors import MLParseError
from .saving import Run

T = TypeVar("T")


def sample_batches(
    read: Callable[[], Iterable[Any]], batcher: Batcher, run: Run, *, seed: int, shuffle: bool
) -> Iterator[list[Any]]:
    """Yield batches without end from where `run` stands, and move it on to each new epoch.

    An epoch's batches depend only on the seed and on the epoch's number.

    Args:
        read: Gives the corpus.
        shuffle: False for a corpus that is read afresh for each epoch, and may be endless.
    """
    corpus = list(read()) if shuffle else []

    def epoch() -> Iterator[list[Any]]:
        if isinstance(batcher, CyclingBatcher):
            batcher.turn = run.epoch_start
        yield from batcher(random.sample(corpus, len(corpus)) if shuffle else read())

    while True:
        step = run.epoch_start
        for batch in _with_seed(epoch(), f"{seed} {run.epoch}"):
            step += 1
            if step > run.step:
                yield batch
        if step == run.epoch_start:
            raise MLParseError("The training corpus has no examples.")
        run.epoch, run.epoch_start = run.epoch + 1, step


def split_batch(batch: list[Any], count: int) -> list[list[Any]]:
    """Cut a batch into `count` parts, or fewer, each with sentences of like length."""
    if count == 1:
        return [batch]  # The segmenter joins sentences in their order.
    batch = sorted(batch, key=size_of)
    edges = [len(batch) * number // count for number in range(count + 1)]
    return [batch[start:end] for start, end in pairwise(edges) if start < end]


def _with_seed(items: Iterator[T], seed: str) -> Iterator[T]:
    """Run a generator that uses `random`, untouched by what components draw between its items."""
    state = random.Random(seed).getstate()
    while True:
        outside = random.getstate()
        random.setstate(state)
        try:
            item = next(items, None)
            state = random.getstate()
        finally:
            random.setstate(outside)
        if item is None:
            return
        yield item
