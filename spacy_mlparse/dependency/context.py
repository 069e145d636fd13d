"""Adds a frozen encoder's word vectors to sentences. Those of training come from a cache."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from spacy.util import minibatch
from tqdm import tqdm

from ..encoding.cache import EncodingCache
from ..encoding.frozen import frozen_encoder
from .features import Text

SENTENCES_AT_ONCE = 500
# Brings the bytes to a standard deviation of about 1.
SCALE = np.float32(1 / 20)


class ContextEncoder:
    """Holds only the encoder's settings, so that a network is cheap to copy to another process.

    Args:
        name, revision, depth: As in `FrozenEncoder`.
    """

    def __init__(self, name: str, revision: str, depth: int) -> None:
        self.settings = name, revision, depth
        self._cache: EncodingCache | None = None

    def __call__(
        self, texts: Sequence[Text], device: str, precision: str, *, keep: bool = False
    ) -> list[Text]:
        """Return the texts with their `context`.

        Args:
            keep: Whether they are training data, which is cached. Only a network that has been
                trained in this process looks in the cache at all.
        """
        encode = partial(frozen_encoder(*self.settings), device=device, precision=precision)
        sentences = [text.forms for text in texts]
        if keep:
            self.open_cache()
        if self._cache is None or precision == "float32":
            found = encode(sentences)
        else:
            found = self._cache.get(sentences, encode, keep=keep)
        pairs = zip(texts, found, strict=True)
        return [text._replace(context=vectors * SCALE) for text, vectors in pairs]

    def open_cache(self) -> None:
        self._cache = self._cache or EncodingCache(*self.settings)

    def fill_cache(self, sentences: Iterable[list[str]], count: int, device: str) -> None:
        """Encode those of `count` sentences that are not cached yet, with a progress bar."""
        shown = tqdm(sentences, "Encoding", count, leave=False, unit=" sentences", disable=None)
        for batch in minibatch(shown, SENTENCES_AT_ONCE):
            self([Text("", forms) for forms in batch], device, "auto", keep=True)
