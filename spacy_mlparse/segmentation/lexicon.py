"""Known words of scripts without case, and of other languages whose spaces do not show words."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from .characters import Characters, Kind, hash_ngrams, read_characters

LONGEST_WORD = 10
MOST_COUNTED = 2  # Enough to tell whether another token than this one had it.


def count_words(forms: Iterable[str], with_case: bool = False) -> Counter[int]:
    """Count the forms that have letters without case, or any letters, by their keys."""
    counts: Counter[int] = Counter()
    for form, count in Counter(forms).items():
        if 1 < len(form) <= LONGEST_WORD and (with_case or form.lower() == form.upper()):
            _, letters, kinds = read_characters(form)
            if Kind.UNCASED in kinds or (with_case and Kind.LOWER in kinds):
                counts[int(hash_ngrams(letters, len(letters))[-1, -1])] += count
    return counts


def as_table(counts: Mapping[int, int]) -> np.ndarray:
    """Return sorted rows of a key and its count. The last key keeps any search in range."""
    rows = {key: min(count, MOST_COUNTED) for key, count in counts.items()}
    return np.array(sorted({**rows, np.iinfo(np.int64).max: 0}.items()), np.int64)


def with_counts(table: np.ndarray) -> np.ndarray:
    """Return a whole table. The bundled one has only keys, each of which then counts once."""
    return np.pad(table, ((0, 0), (0, 2 - table.shape[1])), constant_values=1)


def merge_tables(tables: Iterable[np.ndarray]) -> np.ndarray:
    """Return a table with each key's highest count, as some of their data may be the same."""
    rows = np.concatenate(list(map(with_counts, tables)))
    rows = rows[np.lexsort(rows.T[::-1])]
    return rows[np.append(rows[1:, 0] != rows[:-1, 0], True)]


def match_words(
    table: np.ndarray,
    characters: Characters,
    gold_lengths: np.ndarray | None,
    with_case: bool = False,
) -> np.ndarray:
    """Return [characters, 2] lengths of the longest known words that end and begin at each.

    Args:
        table: [2, words], the keys and counts of `as_table`.
        gold_lengths: In training, rows with the length of a token or word that ends at each
            character. Leaving those out of the counts shows the network how new words look.
        with_case: Whether words with case count too.
    """
    longest = np.zeros((len(characters.letters), 2), dtype=np.int64)
    if not with_case and Kind.UNCASED not in characters.kinds:
        return longest
    known, counts = table
    may_end = with_case | ((characters.kinds != Kind.LOWER) & (characters.kinds != Kind.UPPER))
    for length, keys in enumerate(hash_ngrams(characters.letters, LONGEST_WORD).T[1:], 2):
        places = np.searchsorted(known, keys)
        left_out = 0 if gold_lengths is None else (gold_lengths == length).any(axis=0)
        (ends,) = np.nonzero((known[places] == keys) & (counts[places] > left_out) & may_end)
        longest[ends, 0] = longest[np.maximum(0, ends - length + 1), 1] = length
    return longest
