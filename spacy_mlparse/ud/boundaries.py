"""From scores to sentence starts, honouring those that were preset."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

# A longer run of tokens with no boundary is cut, which keeps parsing linear in a text's length.
LONGEST_FOUND_SENTENCE = 250


def choose_starts(
    texts: Sequence[str], presets: Sequence[int], scores: Iterator[float]
) -> list[int]:
    """The tokens that start a sentence.

    `presets` has 1, -1 or 0 for each token: starts one, does not, or undecided. `scores` gives the
    log-odds of a start for each token that is not whitespace. A blank line starts a sentence too.
    """
    open_scores = [-math.inf] * len(texts)
    starts: list[int] = []
    has_word, line_breaks = False, 0
    for position, (text, preset) in enumerate(zip(texts, presets, strict=True)):
        is_word = not text.isspace()
        if is_word:
            score = next(scores)
            if has_word and preset == 0:
                open_scores[position] = math.inf if line_breaks > 1 else score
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


def _cut(open_scores: Sequence[float], start: int, end: int) -> list[int]:
    """`start`, and the likeliest undecided points that keep each piece short enough."""
    cuts, position = [start], start
    while end - position > LONGEST_FOUND_SENTENCE:
        # Passing over the first few points keeps the pieces from being single words.
        first = position + LONGEST_FOUND_SENTENCE // 10
        window = open_scores[first : position + LONGEST_FOUND_SENTENCE + 1]
        if max(window) == -math.inf:
            position += len(window)
        else:
            position = first + int(np.argmax(window))
            cuts.append(position)
    return cuts
