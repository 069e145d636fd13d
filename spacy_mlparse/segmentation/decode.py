"""From the network's probabilities to tokens that spell the text exactly."""

import re
from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import add, ne
from typing import NamedTuple

import numpy as np

from ..pipeline.paragraphs import DocLanguages
from ..ud.boundaries import choose_starts
from .addresses import find_addresses
from .characters import Characters, Kind, follow_spaces
from .contractions import Expander
from .rules import (
    find_edges,
    find_headings,
    find_starts_after_units,
    follows_abbreviation,
    follows_pause,
    follows_wide_stop,
)
from .targets import Start

EXPECTED_STARTS = 1.0
# The probability that a start needs after a word. Raw text has no such starts, so it is too low.
LEAST_UNPUNCTUATED = 0.42
_JOINER = 0x200D
_SKIN_TONES = (0x1F3FB, 0x1F3FF)
_LATER_JAMO = (0x1160, 0x11FF)  # The vowels and finals of decomposed Hangul syllables.
_MAY_CLING = re.compile("[^\0-\u0482\u2010-\u20cf]")  # Most European text has none.
_SPACES_IN_WORDS = " \u00a0\u2009\u202f"
_NO_WORD_FOLLOWS = re.compile(r"[^\w\s]{0,8}(?!\S)")


class Segmentation(NamedTuple):
    """A Doc's tokens, whitespace included, and by their numbers what else was found."""

    texts: list[str]
    spaces: list[bool]
    sentence_starts: list[int]
    contractions: dict[int, list[str]]  # The words of a token that holds several.
    continuations: list[int]  # Tokens that form a multiword token with the one before.


class Given(NamedTuple):
    """Boundaries that override the network's predictions, as character offsets.

    Attributes:
        edges: Where a token begins or ends.
        presets: [tokens] offsets of earlier tokens, and their preset sentence starts.
        phrases: The cuts of strings that have fixed tokens, wherever no word runs into them.
    """

    edges: Sequence[int] = ()
    presets: tuple[np.ndarray, np.ndarray] | None = None
    phrases: Sequence[Sequence[int]] = ()


def find_tokens(
    text: str,
    characters: Characters,
    probs: np.ndarray,
    languages: DocLanguages,
    expanders: Mapping[str, Expander],
    *,
    given: Given = Given(),  # noqa: B008
    split_lines: bool = False,
) -> Segmentation:
    """Cut a text that is more than whitespace into tokens and sentences.

    Args:
        characters: The text's normalised characters.
        probs: [characters, 5]: the probability of each `Start`, then of a contraction.
        expanders: By language.
        split_lines: Whether every line break ends a sentence.
    """
    places, is_whole = _token_places(text, characters, probs, languages, given)
    nothing, word, token, sentence, contracted = probs[places].T
    follows_space = follow_spaces(characters.kinds)[places]
    continues = (word > token + sentence) & (nothing < 0.5) & ~follows_space & ~is_whole
    continues[1:] &= ~is_whole[:-1]
    edges = [*characters.offsets[places].tolist(), len(text)]
    texts, spaces, numbers = _cut_text(text, edges)
    presets = np.zeros(len(texts), np.int64)
    if given.presets is not None:
        presets = _carry_presets(*given.presets, texts, spaces)
        continues &= presets[numbers] != 1
    presets[numbers[continues]] = -1
    scores = sentence_scores(text, characters, probs, places, languages)
    starts = choose_starts(texts, presets, scores, split_lines)
    stands_alone = ~continues & ~np.append(continues, False)[1:] & ~is_whole
    expanded = {}
    for place in np.flatnonzero((contracted > 0.5) & stands_alone).tolist():
        number, lang = int(numbers[place]), languages.at(edges[place])
        if words := expanders[lang](texts[number]):
            expanded[number] = words
    return Segmentation(texts, spaces, starts, expanded, numbers[continues].tolist())


def sentence_scores(
    text: str,
    characters: Characters,
    probs: np.ndarray,
    places: np.ndarray,
    languages: DocLanguages,
) -> np.ndarray:
    """Return a score for each token that is above 0 if it should start a sentence.

    Args:
        places: [tokens], the character at which each begins.
    """
    scores = probs[places, Start.SENTENCE] - 0.5
    before = characters.kinds[np.maximum(places, 2) - 2]
    follows_word = (before >= Kind.LOWER) & (before <= Kind.DIGIT)
    if expected := _expected_starts(scores + 0.5):
        scores[expected] = 0.01
    scores[follows_word] += 0.5 - LEAST_UNPUNCTUATED
    starts = (scores[1:] > 0).nonzero()[0] + 1
    for token, offset in zip(
        starts.tolist(), characters.offsets[places[starts]].tolist(), strict=True
    ):
        if follows_abbreviation(text, offset, languages.at(offset)) or follows_pause(text, offset):
            scores[token] = 0
    scores[follows_wide_stop(text, characters, places)] = 0.5
    for offset in find_starts_after_units(text, languages.at):
        place = characters.offsets.searchsorted(offset)
        scores[places.searchsorted(place) : places.searchsorted(place, "right")] = 0.5
    for span in find_headings(text):
        first, end = places.searchsorted(characters.offsets.searchsorted(span)).tolist()
        scores[first:end] = -0.5
        scores[first : first + 1] = scores[end : end + 1] = 0.5
    return scores


def _expected_starts(probs: np.ndarray) -> list[int]:
    """Return further starts for runs of tokens that must hold some, though none is likely itself.

    That happens in text with no punctuation. Each is the likeliest token of a stretch in which the
    probabilities add up to `EXPECTED_STARTS`.
    """
    is_start = probs > 0.5
    is_start[0] = True
    totals = (unsure := probs * ~is_start).cumsum(dtype=float)
    if totals[-1] <= EXPECTED_STARTS:
        return []
    (starts,) = is_start.nonzero()
    ends = np.append(starts[1:], len(probs))
    found = []
    for run in np.flatnonzero(totals[ends - 1] - totals[starts] > EXPECTED_STARTS).tolist():
        start = starts[run]
        while (last := totals.searchsorted(totals[start] + EXPECTED_STARTS)) < ends[run]:
            start += 1 + unsure[start + 1 : last + 1].argmax()
            found.append(start)
    return found


def _carry_presets(
    earlier: np.ndarray, presets: np.ndarray, texts: list[str], spaces: list[bool]
) -> np.ndarray:
    """Return the presets of new tokens, given the offsets and presets of the earlier ones."""
    offsets = np.cumsum([0, *map(add, map(len, texts[:-1]), spaces)])
    owners = earlier.searchsorted(offsets, "right") - 1
    # A cut within an earlier token is undecided, unless all sentences were decided.
    return np.where(earlier[owners] == offsets, presets[owners], -1 if presets.all() else 0)


def _token_places(
    text: str,
    characters: Characters,
    probs: np.ndarray,
    languages: DocLanguages,
    given: Given,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the characters at which tokens begin, and which of those tokens are one word."""
    offsets, letters, kinds = characters

    def place_at(offset: int) -> int:
        place = int(offsets.searchsorted(offset))
        return place + (place < len(kinds) and kinds[place] == Kind.SPACE)

    # One more than there are characters, for the text's end.
    begins = np.append(probs[:, Start.NOTHING] < 0.5, True)
    for edge in find_edges(text):
        begins[place_at(edge)] = True
    follows_space = follow_spaces(kinds)
    if _MAY_CLING.search(text):
        is_tone = (letters >= _SKIN_TONES[0]) & (letters <= _SKIN_TONES[1])
        is_jamo = (letters >= _LATER_JAMO[0]) & (letters <= _LATER_JAMO[1])
        clings = (kinds == Kind.MARK) | is_tone | is_jamo | (letters == _JOINER)
        clings[1:] |= letters[:-1] == _JOINER
        np.copyto(begins[:-1], follows_space, where=clings)
    is_whole = np.zeros_like(begins)

    def fix(cuts: Sequence[int]) -> list[int]:
        places = list(map(place_at, cuts))
        begins[places[0] : places[-1]] = False
        begins[places] = True
        return places

    for span in find_addresses(text, languages.at):
        is_whole[fix(span)[0]] = True
    # Where phrases overlap, a ruler takes the longest.
    for cuts in sorted(given.phrases, key=lambda phrase: phrase[-1] - phrase[0]):
        start, end = cuts[0], cuts[-1]
        is_open = begins[place_at(start)] or _NO_WORD_FOLLOWS.match(
            text[max(0, start - 9) : start][::-1]
        )
        if is_open and (begins[place_at(end)] or _NO_WORD_FOLLOWS.match(text, end)):
            fix(cuts)
    if given.edges:
        begins[list(map(place_at, given.edges))] = True
    begins = begins[:-1]
    for place in (follows_space & ~begins).nonzero()[0].tolist():
        # A word may hold one space, but no line break or tab.
        gap = text[offsets[place - 1] : offsets[place]] if place else "\n"
        begins[place] = gap not in tuple(_SPACES_IN_WORDS)
    (places,) = (begins & (kinds != Kind.SPACE)).nonzero()
    return places, is_whole[places]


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
