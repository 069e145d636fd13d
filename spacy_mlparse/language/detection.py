"""Language detection among a model's own languages."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ..util.text import code_points, compose

BUCKETS = 2**15
LONGEST_NGRAM = 4
CHARACTERS_READ = 2000
_MULTIPLIER, _SHIFT = np.array(2654435761, np.uint32), np.array(15, np.uint32)


def as_hashed(text: str) -> str:
    """Return a text as its n-grams are counted: in small letters, with a space around each word."""
    return f" {compose(' '.join(text.lower().split()))} "


def hash_by_length(text: str) -> list[np.ndarray]:
    """Return for each length of n-gram a hash of the one at each character.

    Its bucket is the hash modulo `BUCKETS`. Stored counts depend on these.
    """
    characters = code_points(text)
    hashes, latest = [], np.ones_like(characters)
    for length in range(LONGEST_NGRAM):
        following = characters[length:]
        latest = (latest[: len(following)] ^ following) * _MULTIPLIER
        latest ^= latest >> _SHIFT
        hashes.append(latest)
    return hashes


def hash_ngrams(text: str) -> np.ndarray:
    """Return the bucket of each of a text's character n-grams."""
    return np.concatenate(hash_by_length(as_hashed(text))) % BUCKETS


def count_ngrams(texts: Iterable[str]) -> np.ndarray:
    """Return the [BUCKETS] counts of the texts' hashed character n-grams."""
    return np.bincount(hash_ngrams(" ".join(texts)), minlength=BUCKETS).astype(np.float32)


def estimate_log_probs(counts: np.ndarray) -> np.ndarray:
    """Map [languages, BUCKETS] counts to [BUCKETS, languages] log-probabilities."""
    log_probs = np.empty(counts.shape, np.float32)
    for row, stored in zip(log_probs, counts, strict=True):
        # Witten-Bell smoothing leaves a small corpus more room for unseen n-grams than a large one.
        seen = stored.astype(np.float64)
        types = np.count_nonzero(seen) + 1
        row[:] = np.log((seen + types / BUCKETS) / (seen.sum() + types))
    return log_probs.T


class LanguageDetector:
    """Naive Bayes over hashed character n-grams.

    Args:
        counts: [languages, BUCKETS], from `count_ngrams`.
    """

    def __init__(self, counts: np.ndarray) -> None:
        self.counts = counts

    @cached_property
    def _log_probs(self) -> np.ndarray:
        return np.ascontiguousarray(estimate_log_probs(self.counts))

    def detect(self, texts: Sequence[str], among: Sequence[int] = ()) -> list[int]:
        """Return the number of each text's likeliest language, of those in `among` or of all."""
        numbers = list(among or range(len(self.counts)))
        if len(numbers) == 1:
            return numbers * len(texts)
        ngrams = (hash_ngrams(text[:CHARACTERS_READ]) for text in texts)
        scores = (np.einsum("nl->l", self._log_probs.take(buckets, 0)) for buckets in ngrams)
        return [numbers[row[numbers].argmax()] for row in scores]
