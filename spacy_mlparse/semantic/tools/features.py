"""From requests and descriptions to the arrays that the network takes.

Position 0 of a request stands for all of it, and token i is at position i + 1.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..pointer.domain import Utterance
from ..pointer.shapes import N_SHAPES, shapes_of
from .catalogue import Description, Trait
from .vectors import NO_REQUEST_STEM, Described, Describer, stems_of, unit_layers

# Beside a token's shapes: it is position 0, shares a subword with the last, or is not English.
IS_WHOLE, IS_JOINED, IS_FOREIGN, SHAPES_WIDTH = range(N_SHAPES, N_SHAPES + 4)
N_TEXTS = 3  # Of a description.
# Of a listed name: that a token is in it, its first, its last, and in one that has no slot.
N_LISTED = 4
# Brings a unit vector's elements to about the size of the traits.
WHOLE_SCALE = 10
# What a token does in a request of several commands.
INSIDE, JOINER, OPENING = TURNS = range(3)


def matches_width(n_layers: int) -> int:
    return 2 * N_TEXTS * (n_layers + 3) + N_LISTED


class Requests(NamedTuple):
    vectors: np.ndarray  # [requests, positions, width]
    shapes: np.ndarray  # [requests, positions, SHAPES_WIDTH]
    lengths: np.ndarray  # [requests]: the tokens, plus one.


class Rows(NamedTuple):
    """Descriptions, each of which is to be compared with one request."""

    owners: np.ndarray  # [rows]: the number of that request.
    wholes: np.ndarray  # [rows, width]: the vectors of its texts, and its traits.
    keys: np.ndarray  # [rows]: the number of the vector that training added for it, or 0.
    matches: np.ndarray  # [rows, positions, matches_width]: how like each token its texts are.


def batch_requests(utterances: Sequence[Utterance]) -> Requests:
    """Pad utterances that have their `context`."""
    lengths = np.array([len(utterance.context) for utterance in utterances])
    size = len(utterances), lengths.max()
    vectors = np.zeros((*size, utterances[0].context.shape[1]), np.float32)
    shapes = np.zeros((*size, SHAPES_WIDTH), np.float32)
    shapes[:, 0, IS_WHOLE] = 1
    for number, utterance in enumerate(utterances):
        context, lang = utterance.context, utterance.true_lang
        vectors[number, : len(context)] = context
        shapes[number, 1 : len(context), IS_JOINED] = context[1:, 0] == context[:-1, 0]
        shapes[number, :, IS_FOREIGN] = not utterance.is_english
        for position, token in enumerate(utterance.tokens, 1):
            shapes[number, position].put(shapes_of(token, lang), 1)
    return Requests(vectors, shapes, lengths)


class RowMaker:
    """Makes `Rows`.

    Args:
        keys: The number of each description's key that has a vector.
    """

    def __init__(self, describe: Describer, keys: Mapping[str, int]) -> None:
        self.describe, self.keys = describe, keys

    def __call__(self, pairs: Sequence[tuple[Utterance, Sequence[Description]]], size: int) -> Rows:
        """Compare each request with its descriptions. `size` is the number of positions."""
        descriptions = [description for _, some in pairs for description in some]
        described = self.describe([text for each in descriptions for text in each.texts])
        n_layers, start = self.describe.n_layers, 0
        matches = np.zeros((len(descriptions), size, matches_width(n_layers)), np.float32)
        for utterance, some in (pair for pair in pairs if pair[1]):
            rows = slice(start, start := start + len(some))
            found = matches[rows, : len(utterance.context)]
            texts = described[N_TEXTS * rows.start : N_TEXTS * rows.stop]
            found[..., :-N_LISTED] = _compare(utterance, texts, n_layers)
            _mark_listed(utterance, some, found[..., -N_LISTED:])
        traits = np.zeros((len(descriptions), len(Trait)), np.float32)
        for row, description in zip(traits, descriptions, strict=True):
            row.put(description.traits, 1)
        wholes = WHOLE_SCALE * np.stack([each.rows[0, -1] for each in described])
        return Rows(
            np.arange(len(pairs)).repeat([len(some) for _, some in pairs]),
            np.concatenate([wholes.reshape(len(traits), -1), traits], axis=1),
            np.array([self.keys.get(description.key, 0) for description in descriptions]),
            matches,
        )


def _compare(utterance: Utterance, described: Sequence[Described], n_layers: int) -> np.ndarray:
    """Return [descriptions, positions, width] features of each text's whole, and of its words.

    They are a token's best cosine in each layer, whether its stem is there, and the mean and the
    least of how well the request covers the words.
    """
    tokens = unit_layers(utterance.context, n_layers).transpose(1, 2, 0)
    rows = np.concatenate([each.rows for each in described])
    cosines = (rows.transpose(1, 0, 2) @ tokens).transpose(1, 0, 2)
    stems = np.concatenate([each.stems for each in described])
    is_same = stems[:, None] == np.array([NO_REQUEST_STEM, *stems_of(utterance.tokens)])
    sizes = np.array([size for each in described for size in (1, len(each.rows) - 1)])
    starts = sizes.cumsum() - sizes
    covered = cosines.max(axis=2).mean(axis=1)
    found = np.empty((len(sizes), n_layers + 3, tokens.shape[2]), np.float32)
    found[:, :n_layers] = np.maximum.reduceat(cosines, starts)
    found[:, -3] = np.logical_or.reduceat(is_same, starts)
    found[:, -2] = (np.add.reduceat(covered, starts) / sizes)[:, None]
    found[:, -1] = np.minimum.reduceat(covered, starts)[:, None]
    return found.reshape(len(described) // N_TEXTS, -1, found.shape[2]).transpose(0, 2, 1)


def _mark_listed(utterance: Utterance, some: Sequence[Description], found: np.ndarray) -> None:
    """Fill [descriptions, positions, N_LISTED] from the lexicon's matches."""
    for (start, end), entries in utterance.matches.items():
        names = {name for entry in entries for name in (*entry.slots, entry.constant)}
        if not all(entry.slots for entry in entries):
            found[:, start + 1 : end + 1, 3] = 1
        for row, description in zip(found, some, strict=True):
            if not description.listed_as.isdisjoint(names):
                row[start + 1 : end + 1, 0] = row[start + 1, 1] = row[end, 2] = 1
