"""From scores to sentence starts, honouring those that were preset."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

# A longer run of tokens with no boundary is cut, which keeps parsing linear in a text's length.
LONGEST_FOUND_SENTENCE = 250
_BULLETS = frozenset("*-+•◦‣▪●·–—")  # noqa: RUF001
_ENUMERATOR = re.compile(r"\(?(\d{1,3}|[a-z])[.)]")


def choose_starts(
    texts: Sequence[str], presets: np.ndarray, scores: np.ndarray, split_lines: bool = False
) -> list[int]:
    """Return the tokens that start a sentence. A blank line and a list's item start one too.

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
    scores = np.where(follows_break, np.inf, scores)
    if any(line_breaks) and len(words):
        firsts = np.unique([0, *following[np.flatnonzero(line_breaks)]])
        for first, size in _list_items(texts, words, firsts[firsts < len(words)].tolist()):
            scores[first], scores[first + 1 : first + size + 1] = np.inf, -np.inf
    open_scores = np.full(len(texts), -np.inf)
    is_open = (presets[words] == 0) & ~has_begun
    open_scores[words[is_open]] = scores[is_open]
    is_start = (presets == 1) | (open_scores > 0)
    is_start[:1] = True
    edges = pairwise([*np.flatnonzero(is_start).tolist(), len(texts)])
    return [cut for start, end in edges for cut in _cut(open_scores, start, end)]


def _list_items(
    texts: Sequence[str], words: np.ndarray, firsts: list[int]
) -> Iterator[tuple[int, int]]:
    """Yield the first word of each line that is a list's item, and its marker's length in words.

    Wrapped prose may begin a line with a dash or a number too. So an item needs a neighbour with
    the same bullet, or with the number or letter next to its own.

    Args:
        words: The tokens that are not whitespace.
        firsts: Which of those begin a line.
    """
    marked: dict[int, tuple[int, int | str]] = {}
    for first, end in pairwise([*firsts, len(words)]):
        start = [texts[word] for word in words[first : min(first + 3, end - 1)].tolist()]
        for size, marker in enumerate(accumulate(start), 1):
            if found := _ENUMERATOR.fullmatch(marker):
                marked[first] = size, int(found[1]) if found[1].isdecimal() else -ord(found[1])
            elif marker in _BULLETS:
                marked[first] = size, marker
    counts = Counter(key for _, key in marked.values())
    for first, (size, key) in marked.items():
        if counts[key] > 1 if isinstance(key, str) else counts[key - 1] or counts[key + 1]:
            yield first, size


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
