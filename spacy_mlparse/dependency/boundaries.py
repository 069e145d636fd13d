"""From scores to sentence starts, honouring those that were preset."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# A longer run of tokens with no boundary is cut, which keeps parsing linear in a text's length.
LONGEST_FOUND_SENTENCE = 250


def choose_starts(
    texts: Sequence[str], presets: Sequence[int], scores: Sequence[float]
) -> list[int]:
    """The tokens that start a sentence.

    `presets` has 1, -1 or 0 for each token: starts one, does not, or undecided. `scores` has the
    log-odds of a start for each token that is not whitespace. A blank line starts a sentence too.
    """
    open_scores = np.full(len(texts), -np.inf)
    remaining = iter(scores)
    starts: list[int] = []
    has_word, line_breaks = False, 0
    for position, (text, preset) in enumerate(zip(texts, presets, strict=True)):
        is_word = not text.isspace()
        if is_word:
            score = next(remaining)
            if has_word and preset == 0:
                open_scores[position] = np.inf if line_breaks > 1 else score
        if position == 0 or preset == 1 or open_scores[position] > 0:
            starts.append(position)
            has_word = False
        has_word |= is_word
        line_breaks = 0 if is_word else line_breaks + text.count("\n")
    return [
        cut
        for start, end in pairwise([*starts, len(texts)])
        for cut in _cut(open_scores, start, end)
    ]


def _cut(open_scores: np.ndarray, start: int, end: int) -> list[int]:
    """`start`, and the likeliest undecided points that keep each piece short enough."""
    cuts, position = [start], start
    while end - position > LONGEST_FOUND_SENTENCE:
        # Passing over the first few points keeps the pieces from being single words.
        first = position + LONGEST_FOUND_SENTENCE // 10
        window = open_scores[first : position + LONGEST_FOUND_SENTENCE + 1]
        if window.max() == -np.inf:
            position += len(window)
        else:
            position = first + int(window.argmax())
            cuts.append(position)
    return cuts
