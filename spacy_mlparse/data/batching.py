"""Batchers for joint training. spaCy calls one once an epoch, with the shuffled examples."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeVar

from spacy.util import minibatch, registry

from ..pipeline.languages import example_lang
from ..util.codes import normalize_lang
from ..util.errors import MLParseError
from .cached_corpus import DocumentKey

T = TypeVar("T")
# An example, or the stand-in for one that is still on disk.
Item = Any
Batcher = Callable[[Iterable[Item]], Iterator[list[Item]]]
Measure = Callable[[Item], int]

# The batchers that take a `DocumentKey` in place of an example.
STREAMING_BATCHERS = [
    f"spacy_mlparse.{kind}Batcher.v1" for kind in ("Balanced", "Equal", "Cycling")
]
# Examples are sorted by length within pools of about this many batches.
POOL_BATCHES = 100


def _language_of(item: Item) -> str:
    return item.lang if isinstance(item, DocumentKey) else example_lang(item)


def size_of(item: Item) -> int:
    return item.size if isinstance(item, DocumentKey) else len(item.reference)


def group_by_language(examples: Iterable[Item]) -> dict[str, list[Item]]:
    groups = defaultdict(list)
    for example in examples:
        groups[_language_of(example)].append(example)
    return dict(sorted(groups.items()))


@registry.batchers("spacy_mlparse.BalancedBatcher.v1")
def balanced_batcher(
    words: int, balance: float, together: int = 1, weights: Mapping[str, float] | None = None
) -> Batcher:
    """Make the batcher of `batch_by_size`, counting tokens.

    Args:
        together: If above 1, examples come in runs of this many of one language, in the order of
            their files. A segmenter learns from those how sentences really follow each other.
        weights: For some languages, a factor by which their share grows.
    """
    weights = {normalize_lang(lang): weight for lang, weight in (weights or {}).items()}
    if not all(weight > 0 for weight in weights.values()):
        raise MLParseError(f"The batcher's `weights` must be above 0, but got {weights}.")
    if together <= 1:
        return batch_by_size(words, balance, size_of, lambda _: 0, weights)

    def batch(examples: Iterable[Item]) -> Iterator[list[Item]]:
        groups = {
            lang: shuffled(list(minibatch(_in_corpus_order(group), together)))
            for lang, group in group_by_language(examples).items()
        }
        chosen = _balanced(groups, balance, lambda run: sum(map(size_of, run)), weights)
        runs = shuffled(list(chain.from_iterable(chosen)))
        yield from _fill(list(chain.from_iterable(runs)), words, size_of)

    return batch


def _in_corpus_order(items: list[Item]) -> list[Item]:
    """Undo the shuffling of a streamed corpus, from a random place so that runs vary by epoch."""
    if not isinstance(items[0], DocumentKey):
        return items
    ordered = sorted(items, key=lambda key: (key.file, key.number))
    start = ordered.index(items[0])
    return ordered[start:] + ordered[:start]


def _balanced(
    groups: Mapping[str, list[Item]], balance: float, size_of: Measure, weights: Mapping[str, float]
) -> Iterator[list[Item]]:
    """Yield each language's examples for an epoch, which are cut short or repeated."""
    if unknown := sorted(set(weights) - set(groups)):
        raise MLParseError(f"`weights` has '{unknown[0]}', but the data has {', '.join(groups)}.")
    sizes = {lang: max(1, sum(map(size_of, group))) for lang, group in groups.items()}
    total = sum(weights.get(lang, 1) * size ** (1 - balance) for lang, size in sizes.items())
    scale = sum(sizes.values()) / total
    for lang, group in groups.items():
        wanted = max(1, round(len(group) * scale * sizes[lang] ** -balance * weights.get(lang, 1)))
        yield (group * math.ceil(wanted / len(group)))[:wanted]


def batch_by_size(
    words: int,
    balance: float,
    size_of: Measure,
    class_of: Measure,
    weights: Mapping[str, float] | None = None,
) -> Batcher:
    """Make a batcher of about `words` words, of like length and mixed languages.

    A language's share of an epoch follows its size to the power of 1 - `balance`: 0 keeps the
    sizes as they are, and 1 makes all languages equal.

    Args:
        size_of: Counts an example's words.
        class_of: Sorts examples before their size does, so that those of one class go together.
        weights: Factors on some languages' shares.
    """

    def batch(examples: Iterable[Item]) -> Iterator[list[Item]]:
        groups = group_by_language(examples)
        epoch = list(chain.from_iterable(_balanced(groups, balance, size_of, weights or {})))
        random.shuffle(epoch)
        batches = [
            found
            for pool in _fill(epoch, words * POOL_BATCHES, size_of)
            for found in _fill(
                sorted(pool, key=lambda eg: (class_of(eg), size_of(eg))), words, size_of
            )
        ]
        random.shuffle(batches)
        yield from batches

    return batch


def _fill(examples: list[Item], words: int, size_of: Measure) -> Iterator[list[Item]]:
    start = filled = 0
    for end, example in enumerate(examples, 1):
        filled += size_of(example)
        if filled >= words or end == len(examples):
            yield examples[start:end]
            start, filled = end, 0


def shuffled(items: list[T]) -> list[T]:
    return random.sample(items, len(items))
