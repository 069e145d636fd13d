"""What a corpus's spelling tells of each word, as in Punkt (Kiss and Strunk 2006).

A capital shows a new sentence only if the word seldom has one elsewhere, and a full stop shows an
end only if the word is no abbreviation. Counting finds that out from far more words than the
network could learn by heart. Stored weights depend on the keys and the classes.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from .characters import Kind, read_characters

# A word has one class for its beginning and one for its end. A space has two for the nearest stops.
CLASSES = 16
STOPS = ".!?…。！？।॥؟۔።፡։"  # noqa: RUF001
MOST_WORDS = 10_000  # Of a language.
FEWEST_USES = 3
KEY, USES, INITIAL, FINAL, CAPITALISED, DOTTED = range(6)

_DISTANCES = np.searchsorted([6, 14, 30, 60, 120, 250, 500], np.arange(502))
_SIDES = np.array([1, 0])
_FACTORS = np.cumprod(np.full(32, 0x9E3779B97F4A7C15, np.uint64)).view(np.int64)
_IS_STOP = np.isin(np.arange(2**16), list(map(ord, STOPS)))


def find_words(letters: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the first and the last character of each run of letters, and its 24-bit key."""
    is_letter = np.zeros(len(kinds) + 2, bool)
    is_letter[1:-1] = (kinds >= Kind.LOWER) & (kinds <= Kind.MARK)
    (edges,) = (is_letter[1:] != is_letter[:-1]).nonzero()
    firsts, ends = edges[::2], edges[1::2]
    sizes = ends - firsts
    starts, inner = sizes.cumsum() - sizes, letters[is_letter[1:-1]]
    terms = inner * _FACTORS.take(np.arange(len(inner)) - starts.repeat(sizes), mode="wrap")
    return firsts, ends - 1, np.add.reduceat(terms, starts) >> 40 & 0xFFFFFF


def count_uses(sentences: Sequence[str]) -> np.ndarray:
    """Return [words, 6]: each word's `KEY`, and its counts.

    It is `CAPITALISED` only where it is not `INITIAL`, and `DOTTED` only where it is not `FINAL`.
    """
    offsets, letters, kinds = read_characters(" ".join(sentences))
    firsts, lasts, keys = find_words(letters, kinds)
    ends = np.cumsum([len(sentence) + 1 for sentence in sentences])
    numbers = ends.searchsorted(offsets[firsts], "right")
    is_initial, is_final = np.diff(numbers, prepend=-1) > 0, np.diff(numbers, append=len(ends)) > 0
    is_capitalised = (kinds[firsts] == Kind.UPPER) & ~is_initial
    is_dotted = (np.append(letters, 0)[lasts + 1] == ord(".")) & ~is_final
    columns = keys, np.ones_like(keys), is_initial, is_final, is_capitalised, is_dotted
    return add_uses([np.column_stack(columns)])


def add_uses(counts: Iterable[np.ndarray]) -> np.ndarray:
    """Return the sum of results of `count_uses`."""
    rows = np.concatenate(list(counts))
    keys, inverse = np.unique(rows[:, KEY], return_inverse=True)
    sums = [np.bincount(inverse, column, len(keys)) for column in rows.T[USES:]]
    return np.column_stack([keys, *sums]).astype(np.int32)


def classify_words(counts: np.ndarray) -> np.ndarray:
    """Return a table of the commonest words: sorted numbers, each of a key and two classes."""
    keys, uses, initial, final, capitalised, dotted = counts.astype(np.int64).T

    def level(count: np.ndarray) -> np.ndarray:
        # One use must count for little, or a word's class would give away its own training label.
        return np.searchsorted([0.02, 0.12, 0.3], (np.maximum(count - 1, 0) + 1.2) / (uses + 20))

    case = np.searchsorted([0.03, 0.2, 0.7], (capitalised + 0.1) / (uses - initial + 1))
    dots = np.searchsorted([0.04, 0.2, 0.5], dotted / uses) * (dotted > 1)
    entries = keys << 8 | (4 * case + level(initial)) << 4 | 4 * dots + level(final)
    worth = uses * np.where(dots > 1, 10, 1)
    kept = np.argsort(-worth, kind="stable")[: min(MOST_WORDS, (worth >= FEWEST_USES).sum())]
    return np.sort(entries[kept]).astype(np.uint32)


def merge_classes(earlier: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Add words to a table. Its own keep their classes, which the network has learned from."""
    return np.union1d(earlier, new[~np.isin(new >> 8, earlier >> 8)])


def look_up_words(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the two classes of each word as one byte, or -1 for a word that is not there."""
    if not len(table):
        return np.full(len(keys), -1)
    entries = table.take(table.searchsorted((keys << 8).astype(np.uint32)), mode="clip")
    return np.where(entries >> 8 == keys, entries.astype(np.int64) & 0xFF, -1)


def is_stop(letters: np.ndarray) -> np.ndarray:
    return _IS_STOP.take(letters, mode="clip")


def stop_distances(letters: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the spaces, and [spaces, 2] classes: how far the stops before and after each are.

    The classes also tell a stop from the text's edge, so text with no punctuation stands out.
    The characters must begin and end with some that are `OUTSIDE`.
    """
    (spaces,), is_outside = (kinds == Kind.SPACE).nonzero(), kinds == Kind.OUTSIDE
    (limits,) = (is_stop(letters) | is_outside).nonzero()
    nearest = limits.take(limits.searchsorted(spaces)[:, None] - _SIDES)
    distances = _DISTANCES.take(abs(nearest - spaces[:, None]), mode="clip")
    return spaces, 2 * distances + is_outside[nearest]
