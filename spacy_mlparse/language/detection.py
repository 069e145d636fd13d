"""Language detection among a model's own languages."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import nn

BUCKETS = 2**15
LONGEST_NGRAM = 4
CHARACTERS_READ = 2000


def _hash_ngrams(text: str) -> np.ndarray:
    text = unicodedata.normalize("NFC", " ".join(text.lower().split()))
    encoded = f" {text} ".encode("utf-32-le", "surrogatepass")
    characters = np.frombuffer(encoded, dtype="<u4").astype(np.uint32)
    hashes = np.ones_like(characters)
    buckets = []
    for length in range(LONGEST_NGRAM):
        following = characters[length:]
        hashes = (hashes[: len(following)] ^ following) * np.uint32(2654435761)
        hashes ^= hashes >> 15
        buckets.append(hashes % BUCKETS)
    return np.concatenate(buckets)


class LanguageDetector(nn.Module):
    """Naive Bayes over hashed character n-grams. A module, so that it is saved with the weights."""

    counts: torch.Tensor

    def __init__(self, *, n_languages: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(n_languages, BUCKETS))
        self._log_probs: np.ndarray | None = None

    def learn(self, language: int, texts: Iterable[str]) -> None:
        counts = np.bincount(_hash_ngrams(" ".join(texts)), minlength=BUCKETS)
        self.counts[language] += torch.from_numpy(counts).to(self.counts)
        self._log_probs = None

    def _estimate(self) -> np.ndarray:
        """[buckets, languages]"""
        counts = self.counts.cpu().numpy()
        # Witten-Bell smoothing leaves a small corpus more room for unseen n-grams than a large one.
        types = np.count_nonzero(counts, axis=1)[:, None] + 1
        totals = counts.sum(axis=1, keepdims=True) + types
        return np.log((counts + types / BUCKETS) / totals).T.astype(np.float32, order="C")

    def detect(self, texts: Sequence[str]) -> list[int]:
        if self._log_probs is None:
            self._log_probs = self._estimate()
        rows = (self._log_probs.take(_hash_ngrams(text[:CHARACTERS_READ]), 0) for text in texts)
        return [int(np.einsum("nl->l", own).argmax()) for own in rows]
