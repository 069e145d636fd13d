"""Choosing the part of a corpus that serves as dev data."""

import zlib

import numpy as np

MOST_HELD_OUT = 1000


def group_key(group: str) -> int:
    """Hash what the examples of a group have in common, such as their text, in 63 bits."""
    encoded = group.encode(errors="replace")
    return zlib.crc32(encoded) << 31 | zlib.adler32(encoded) >> 1


def held_out(keys: np.ndarray, languages: np.ndarray, share: float) -> np.ndarray:
    """Tell which examples are held out: whole groups, and the same share in each language.

    Neither the seed nor the order of files changes the result.

    Args:
        keys: [examples], each one's `group_key`.
        languages: [examples], a `group_key` of each one's language.
    """
    groups, group_of = np.unique(keys, return_inverse=True)
    pairs = np.unique(np.column_stack([group_of, languages]), axis=0)
    # Groups that are in the same set of languages make a stratum.
    strata = np.zeros(len(groups), np.int64)
    np.add.at(strata, pairs[:, 0], pairs[:, 1])
    is_held = np.zeros(len(groups), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        is_held[members[: min(int(len(members) * share), MOST_HELD_OUT)]] = True
    return is_held[group_of]
