"""The frozen encoder's vectors of requests, and of the texts in a schema."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...encoding.sentences import sentence_encoder
from ...forms.tokens import QuestionToken, tokenize
from ...util.memo import Memo

MOST_TOKENS = 32  # Of a text in a schema.
MOST_TEXTS_KEPT = 4000
STEM_LENGTH = 5
# No token has these stems, and they differ so that padding matches nothing.
NO_STEM, NO_REQUEST_STEM = -1, -2

Tokens = Sequence[QuestionToken]
# Gives [1 + tokens, width] for each text: a vector of the whole, and one of each token.
Encode = Callable[[Sequence[Tokens]], list[np.ndarray]]


def encode_tokens(
    source: Mapping[str, Any], device: str, precision: str, texts: Sequence[Tokens]
) -> list[np.ndarray]:
    """Implement `Encode`, given the arguments of `sentence_encoder` as `source`."""
    words = [[token[1:] for token in tokens] for tokens in texts]
    return sentence_encoder(**source)(words, device, precision) if words else []


class Described(NamedTuple):
    """A text in a schema. It has a row for the whole, and then at least one for its words."""

    rows: np.ndarray  # [rows, layers, a layer's width] unit vectors.
    stems: np.ndarray  # [rows]


def unit_layers(vectors: np.ndarray, n_layers: int) -> np.ndarray:
    """Map [rows, width] to [rows, layers, a layer's width] unit vectors."""
    parts = vectors.reshape(len(vectors), n_layers, -1)
    return parts / np.sqrt(np.einsum("rlw,rlw->rl", parts, parts))[..., None].clip(min=1e-6)


def stems_of(tokens: Tokens) -> list[int]:
    return [hash(token.key[:STEM_LENGTH].removesuffix("s")) % 2**62 for token in tokens]


class Describer:
    """Encodes the texts in schemas, and keeps the latest.

    Args:
        n_layers: How many of the encoder's layers stand side by side in a vector.
    """

    def __init__(self, encode: Encode, n_layers: int, kept: int = MOST_TEXTS_KEPT) -> None:
        self.encode, self.n_layers = encode, n_layers
        self._known = Memo[str, Described](kept)

    def __call__(self, texts: Sequence[str]) -> list[Described]:
        return self._known.get(texts, self._describe)

    def _describe(self, texts: list[str]) -> Iterable[Described]:
        # The first slice keeps a huge description from being tokenised whole.
        cut = [tokenize(text[: 30 * MOST_TOKENS])[:MOST_TOKENS] for text in texts]
        for tokens, vectors in zip(cut, self.encode(cut), strict=True):
            rows = unit_layers(vectors if tokens else 0 * vectors.repeat(2, 0), self.n_layers)
            yield Described(rows, np.array([NO_STEM, *(stems_of(tokens) or [NO_STEM])]))
