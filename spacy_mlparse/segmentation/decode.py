"""From the network's probabilities to tokens that spell the text exactly."""

from itertools import repeat
from operator import ne
from typing import NamedTuple

import numpy as np

from ..ud.boundaries import choose_starts
from .addresses import find_addresses
from .characters import Characters, Kind
from .contractions import Contractions, expand
from .targets import Start

_JOINER = 0x200D
_SKIN_TONES = (0x1F3FB, 0x1F3FF)
_SPACES_IN_WORDS = " \u00a0\u2009\u202f"


class Segmentation(NamedTuple):
    """A Doc's tokens, whitespace included, and by their numbers what else was found."""

    texts: list[str]
    spaces: list[bool]
    sentence_starts: list[int]
    contractions: dict[int, list[str]]  # The words of a token that holds several.
    continuations: list[int]  # Tokens that form a multiword token with the one before.


def find_tokens(
    text: str, characters: Characters, probs: np.ndarray, contractions: Contractions
) -> Segmentation:
    """Cut a text that is more than whitespace into tokens and sentences.

    Args:
        characters: The text's.
        probs: [characters, 5]: the probability of each `Start`, then of a contraction.
        contractions: Those of its language.
    """
    places, is_whole = _token_places(text, characters, probs)
    _, word, token, sentence, contracted = probs[places].T
    follows_space = np.append(True, characters.kinds == Kind.SPACE)[places]
    continues = (word > token + sentence) & ~follows_space & ~is_whole
    continues[1:] &= ~is_whole[:-1]
    edges = [*characters.offsets[places].tolist(), len(text)]
    texts, spaces, numbers = _cut_text(text, edges)
    presets = np.zeros(len(texts), np.int64)
    presets[numbers[continues]] = -1
    starts = choose_starts(texts, presets, sentence - 0.5)
    stands_alone = ~continues & ~np.append(continues, False)[1:] & ~is_whole
    expanded = {
        number: words
        for number in numbers[(contracted > 0.5) & stands_alone].tolist()
        if (words := expand(texts[number], contractions))
    }
    return Segmentation(texts, spaces, starts, expanded, numbers[continues].tolist())


def _token_places(
    text: str, characters: Characters, probs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the characters at which tokens begin, and which of those tokens are addresses."""
    offsets, letters, kinds = characters
    begins = probs[:, Start.NOTHING] < 0.5
    is_tone = (letters >= _SKIN_TONES[0]) & (letters <= _SKIN_TONES[1])
    clings = (kinds == Kind.MARK) | is_tone | (letters == _JOINER)
    clings[1:] |= letters[:-1] == _JOINER
    follows_space = np.append(True, kinds == Kind.SPACE)[:-1]
    begins = np.where(clings, follows_space, begins)
    is_address = np.zeros_like(begins)
    for span in find_addresses(text):
        first, after = np.searchsorted(offsets, span)
        after += after < len(kinds) and kinds[after] == Kind.SPACE
        begins[first:after] = False
        begins[first] = is_address[first] = True
        begins[after : after + 1] = True
    for place in np.flatnonzero(follows_space & ~begins).tolist():
        # A word may hold one space, but no line break or tab.
        gap = text[offsets[place - 1] : offsets[place]] if place else "\n"
        begins[place] = gap not in tuple(_SPACES_IN_WORDS)
    places = np.flatnonzero(begins & (kinds != Kind.SPACE))
    return places, is_address[places]


def _cut_text(text: str, edges: list[int]) -> tuple[list[str], list[bool], np.ndarray]:
    """Return tokens and their spaces in spaCy's manner, and the number of the one at each edge.

    One space after a token belongs to it, and other whitespace is a token of its own.
    """
    stretches = list(map(text.__getitem__, map(slice, edges, edges[1:])))
    forms = list(map(str.rstrip, stretches))
    gaps = list(map(str.removeprefix, stretches, forms))
    rests = list(map(str.removeprefix, gaps, repeat(" ")))
    has_rest = np.fromiter(map(bool, rests), bool, len(rests))
    numbers = np.arange(len(forms)) + has_rest.cumsum() - has_rest + bool(edges[0])
    size = len(forms) + has_rest.sum() + bool(edges[0])
    texts, spaces = np.empty(size, object), np.zeros(size, bool)
    texts[:1] = text[: edges[0]]
    texts[numbers], spaces[numbers] = forms, list(map(ne, gaps, rests))
    texts[numbers[has_rest] + 1] = list(filter(None, rests))
    return texts.tolist(), spaces.tolist(), numbers
