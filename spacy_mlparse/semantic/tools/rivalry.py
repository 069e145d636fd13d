"""Lets a function's arguments compete for a request's words.

The network gives each argument its own probabilities. If three each give a name 0.3, all three
would leave it out, though it is nine times as likely to belong to one of them as to none.
"""

import numpy as np

from ...util.arrays import sigmoid, softmax

# Keeps the factors finite, as the arguments' probabilities may add up to more than 1.
SLACK = 0.05


def with_rivalry(spans: np.ndarray, words: np.ndarray, are_lists: np.ndarray) -> np.ndarray:
    """Return scores whose product, where no two arguments share words, has those probabilities.

    Args:
        spans: [1 + arguments, positions, longest name] scores, with the leftover's first.
        words: [positions], the score of each word being in any of their spans.
        are_lists: [1 + arguments], whether each takes several spans.
    """
    n_rows, size, longest = spans.shape
    probs = softmax(spans.reshape(n_rows, -1)).reshape(spans.shape)
    probs[are_lists] = sigmoid(spans[are_lists] - spans[are_lists, :1, :1])
    probs[:, 0] = 0
    # [rows, positions]: how likely each row is to take each word.
    reaching = probs[..., ::-1].cumsum(2)[..., ::-1]
    taken = np.zeros((n_rows, size + longest))
    for extra in range(longest):
        taken[:, extra : extra + size] += reaching[..., extra]
    every = taken.sum(0)
    every[:size] = np.maximum(every[:size], sigmoid(words))
    gains = np.log((np.maximum(1 - taken, 0) + SLACK) / (np.maximum(1 - every, 0) + SLACK))
    totals = (gains.cumsum(1) - gains)[:, np.arange(size)[:, None] + np.arange(longest + 1)]
    # A span's words are taken together, so it gains their mean and not their sum.
    found = (totals[..., 1:] - totals[..., :1]) / np.arange(1, longest + 1)
    found[:, 0] = 0
    return spans + found
