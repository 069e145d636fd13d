"""Words that a hyphen breaks at the end of a line."""

from collections.abc import Callable

import numpy as np

from ..util.text import LINE_HYPHEN
from .characters import Characters, Kind
from .orthography import find_words

_LONGEST_PART = 30


def join_broken_words(
    text: str, characters: Characters, are_known: Callable[[int, np.ndarray], np.ndarray]
) -> Characters:
    """Leave out each such hyphen and its line break, so that the network sees the whole word.

    The hyphen is the word's own, and stays, if both parts are known words and the whole is not.

    Args:
        are_known: Takes an offset and words' keys, and tells which its language has.
    """
    if "\n" not in text:
        return characters
    offsets, letters, kinds = characters
    is_kept = np.ones(len(offsets), bool)
    for found in LINE_HYPHEN.finditer(text):
        start, end = offsets.searchsorted(found.span()).tolist()
        if not 0 < start <= end < len(kinds) or kinds[end] != Kind.LOWER:
            continue
        before, after = slice(max(0, start - _LONGEST_PART), start), slice(end, end + _LONGEST_PART)
        firsts, _, left = find_words(letters[before], kinds[before])
        _, _, right = find_words(letters[after], kinds[after])
        if len(firsts) and kinds[start - 1] in (Kind.LOWER, Kind.UPPER):
            joined = np.r_[before.start + firsts[-1] : start, end : min(after.stop, len(kinds))]
            whole = find_words(letters[joined], kinds[joined])[2][0]
            *parts, is_word = are_known(found.start(), np.array([left[-1], right[0], whole]))
            is_kept[start:end] = all(parts) and not is_word and found[0][0] != "\u00ad"
    return characters if is_kept.all() else Characters(*(column[is_kept] for column in characters))
