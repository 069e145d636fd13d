"""Cutting a text into passages, each of which is in one language.

A text is first cut into pieces wherever a line or a sentence may end. A change of language has a
penalty there, which is higher the less sure it is that a sentence ends.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

# The penalties, in nats, were chosen on development text.
PARAGRAPH = 0.0  # After a blank line. A new passage always starts.
SENTENCE = 3.0  # After a sentence's last mark.
LINE = 6.0  # At a line break without such a mark, or after what may be an abbreviation.
CONTINUATION = 50.0  # Before a small letter, if the writer starts sentences with capitals.

_CLOSERS = r"""(?:["'“”\u2019«»)\]」』]|[^\S\n]»|\[\d{1,3}\]){0,3}"""
_STOPS, _WIDE_STOPS = ".!?…\u061f\u06d4\u0964\u0965\u1362\u0589", "。\uff01\uff1f"
# With one set of characters first, a search is several times as fast as with alternatives.
_BOUNDARY = re.compile(
    rf"[\n{_STOPS}{_WIDE_STOPS}]"
    rf"(?:(?<=\n)\s*|(?<=[{_WIDE_STOPS}])[{_WIDE_STOPS}]*{_CLOSERS}\s*|{_CLOSERS}\s+)"
)
_SHORT_WORD = re.compile(r"\b\w{1,4}\Z")


class Piece(NamedTuple):
    """A line or a sentence, with the penalty for a change of language at its start."""

    start: int
    end: int
    penalty: float


def find_pieces(text: str) -> Iterator[Piece]:
    """Yield pieces that cover the text. Whitespace goes with what precedes it."""
    first = len(text) - len(text.lstrip())
    start, penalty, has_capital = 0, PARAGRAPH, text[first : first + 1].isupper()
    for boundary in _BOUNDARY.finditer(text, first):
        if (end := boundary.end()) == len(text):
            break
        yield Piece(start, end, penalty)
        start, penalty = end, _penalty(boundary, has_capital)
        if penalty != CONTINUATION:
            has_capital = text[end].isupper()
    yield Piece(start, len(text), penalty)


def _penalty(boundary: re.Match[str], has_capital: bool) -> float:
    """Return a boundary's penalty, given whether the sentence before it began with a capital."""
    text, (start, end) = boundary.string, boundary.span()
    if boundary[0].count("\n") > 1:
        return PARAGRAPH
    if text[end].islower():
        return CONTINUATION if has_capital else LINE
    word = text[start] == "." and _SHORT_WORD.search(text, max(0, start - 4), start)
    return LINE if text[start] == "\n" or (word and not word[0].islower()) else SENTENCE


def find_passages(scores: np.ndarray, priors: np.ndarray, pieces: Sequence[Piece]) -> list[int]:
    """Return the pieces at which the likeliest sequence of models changes, by Viterbi's algorithm.

    The first piece, and the first of each paragraph, are always among them.

    Args:
        scores: [pieces, models] log-likelihoods.
        priors: [models] log-probabilities, which a sequence pays at each of its passages.
    """
    penalties = [piece.penalty for piece in pieces]
    # Most texts are one paragraph, in which one model is too good for any change to pay.
    bound = 2 * priors.max() + scores.max(axis=1).sum() - min(penalties[1:], default=np.inf)
    if PARAGRAPH not in penalties[1:] and (priors + scores.sum(axis=0)).max() > bound:
        return [0]
    # Every change has the same penalty, so a model's best sequence is known by its last change.
    best, changed_at = priors + scores[0], np.zeros(len(priors), int)
    last_change = []
    for piece in range(1, len(scores)):
        leader = best.argmax()
        last_change.append(int(changed_at[leader]))
        changing = priors + (best[leader] - penalties[piece])
        changes = (changing > best) | (penalties[piece] == PARAGRAPH)
        changed_at[changes] = piece
        best = np.where(changes, changing, best) + scores[piece]
    starts = [int(changed_at[best.argmax()])]
    while starts[-1]:
        starts.append(last_change[starts[-1] - 1])
    return starts[::-1]
