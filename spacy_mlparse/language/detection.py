"""Language detection among a model's own languages."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import nn

from ..util.text import code_points

BUCKETS = 2**15
LONGEST_NGRAM = 4
CHARACTERS_READ = 2000


def hash_ngrams(text: str) -> np.ndarray:
    """Return the bucket of each of a text's character n-grams. Stored counts depend on these."""
    text = unicodedata.normalize("NFC", " ".join(text.lower().split()))
    characters = code_points(f" {text} ").astype(np.uint32)
    hashes = np.ones_like(characters)
    buckets = []
    for length in range(LONGEST_NGRAM):
        following = characters[length:]
        hashes = (hashes[: len(following)] ^ following) * np.uint32(2654435761)
        hashes ^= hashes >> 15
        buckets.append(hashes % BUCKETS)
    return np.concatenate(buckets)


def count_ngrams(texts: Iterable[str]) -> torch.Tensor:
    """Return the [BUCKETS] counts of the texts' hashed character n-grams."""
    return torch.from_numpy(np.bincount(hash_ngrams(" ".join(texts)), minlength=BUCKETS)).float()


def estimate_log_probs(counts: np.ndarray) -> np.ndarray:
    """Map [languages, BUCKETS] counts to [BUCKETS, languages] log-probabilities."""
    # Witten-Bell smoothing leaves a small corpus more room for unseen n-grams than a large one.
    types = np.count_nonzero(counts, axis=1)[:, None] + 1
    totals = counts.sum(axis=1, keepdims=True) + types
    return np.log((counts + types / BUCKETS) / totals).T.astype(np.float32, order="C")


class LanguageDetector(nn.Module):
    """Naive Bayes over hashed character n-grams. A module, so that it is saved with the weights."""

    counts: torch.Tensor

    def __init__(self, *, n_languages: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(n_languages, BUCKETS))
        self._log_probs: np.ndarray | None = None

    def learn(self, language: int, counts: torch.Tensor) -> None:
        """Add the result of `count_ngrams` to the language with this number."""
        self.counts[language] += counts.to(self.counts)
        self._log_probs = None

    def log_probs(self) -> np.ndarray:
        """Return the [buckets, languages] log-probabilities of the n-grams."""
        if self._log_probs is None:
            self._log_probs = estimate_log_probs(self.counts.cpu().numpy())
        return self._log_probs

    def detect(self, texts: Sequence[str]) -> list[int]:
        """Return the number of each text's likeliest language."""
        if len(self.counts) == 1:
            return [0] * len(texts)
        rows = (self.log_probs().take(hash_ngrams(text[:CHARACTERS_READ]), 0) for text in texts)
        return [int(np.einsum("nl->l", own).argmax()) for own in rows]
