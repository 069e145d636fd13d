"""From scores to sentence starts, honouring those that were preset."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# A longer run of tokens with no boundary is cut, which keeps parsing linear in a text's length.
LONGEST_FOUND_SENTENCE = 250


def choose_starts(
    texts: Sequence[str], presets: np.ndarray, scores: np.ndarray, split_lines: bool = False
) -> list[int]:
    """Return the tokens that start a sentence. A blank line starts one too.

    Args:
        texts: The tokens, whitespace included.
        presets: [tokens], with 1 for a start, -1 for none and 0 for undecided.
        scores: For each token that is not whitespace, the log-odds of a start.
        split_lines: Whether every line break starts one.
    """
    is_space = np.fromiter(map(str.isspace, texts), bool, len(texts))
    words, spaces = np.flatnonzero(~is_space), np.flatnonzero(is_space)
    line_breaks = [texts[space].count("\n") for space in spaces.tolist()]
    # What the whitespace before each word holds.
    following = np.searchsorted(words, spaces)
    follows_break = np.bincount(following, line_breaks, len(words) + 1)[:-1] > 1 - split_lines
    has_begun = np.bincount(following, presets[spaces] == 1, len(words) + 1)[:-1] > 0
    has_begun[:1] = True
    open_scores = np.full(len(texts), -np.inf)
    is_open = (presets[words] == 0) & ~has_begun
    open_scores[words[is_open]] = np.where(follows_break, np.inf, scores)[is_open]
    is_start = (presets == 1) | (open_scores > 0)
    is_start[:1] = True
    edges = pairwise([*np.flatnonzero(is_start).tolist(), len(texts)])
    return [cut for start, end in edges for cut in _cut(open_scores, start, end)]


def _cut(open_scores: np.ndarray, start: int, end: int) -> list[int]:
    """Return `start`, and the likeliest undecided points that keep each sentence short enough."""
    cuts, position = [start], start
    while end - position > LONGEST_FOUND_SENTENCE:
        # Passing over the first few points keeps the sentences from being single words.
        first = position + LONGEST_FOUND_SENTENCE // 10
        window = open_scores[first : position + LONGEST_FOUND_SENTENCE + 1]
        if window.max() == -np.inf:
            position += len(window)
        else:
            position = first + int(window.argmax())
            cuts.append(position)
    return cuts
