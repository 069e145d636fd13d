"""Words as the pieces of a SentencePiece vocabulary. Stored weights depend on these rules."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import regex

WORD_START = "\u2581"
MOST_PIECES = 8
MOST_CHARACTERS = 64
MOST_WORDS_KEPT = 2**16
# Invisible characters, and the acute accents that mark stress in Cyrillic.
_IGNORED = regex.compile(r"\p{Cf}|(?<=\p{Cyrillic})\u0301")
_SPACES = regex.compile(r"\s+")


def _normalized(form: str) -> str:
    if len(form) > MOST_CHARACTERS:
        form = form[: MOST_CHARACTERS // 2] + form[-MOST_CHARACTERS // 2 :]
    if form.isascii():
        return form
    return _IGNORED.sub("", unicodedata.normalize("NFKC", form)).encode(errors="replace").decode()


class PieceSplitter:
    """Splits words into the pieces of a vocabulary.

    Args:
        vocabulary: Each piece with its log-probability.
        unknown: The number of the piece that stands for an unknown character.
    """

    def __init__(self, vocabulary: Sequence[tuple[str, float]], unknown: int) -> None:
        from tokenizers.models import Unigram  # Here, since every spaCy pipeline imports us.

        self._model, self._unknown = Unigram(list(vocabulary), unknown), unknown
        self._known: dict[str, tuple[int, ...]] = {}

    def __call__(self, form: str) -> tuple[int, ...]:
        """Return the numbers of a lone word's pieces: at least one. A long one loses its middle."""
        if (pieces := self._known.get(form)) is None:
            if len(self._known) > MOST_WORDS_KEPT:
                self._known = {}
            pieces = self._known[form] = self._split(form)
        return pieces

    def in_text(self, words: Sequence[tuple[str, str]]) -> tuple[list[int], list[tuple[int, int]]]:
        """Split running text, in which a piece may span several words of an unspaced script.

        Args:
            words: Each word, and the spaces and punctuation after it.

        Returns:
            The numbers of the pieces, and for each word the range of those that it overlaps.
        """
        parts = [_SPACES.sub(WORD_START, _normalized(part)) for word in words for part in word]
        # A word that normalising empties still needs a piece.
        parts[::2] = [part or "?" for part in parts[::2]]
        tokens = self._model.tokenize((WORD_START + "".join(parts)).removesuffix(WORD_START))
        ends = [token.offsets[1] for token in tokens]  # In bytes.
        edges = list(accumulate(len(part.encode()) for part in (WORD_START, *parts)))
        last = len(tokens) - 1
        ranges = [
            (min(bisect_right(ends, start), last), min(bisect_left(ends, end), last) + 1)
            for start, end in zip(edges[::2], edges[1::2], strict=False)
        ]
        return [token.id for token in tokens], ranges

    def _split(self, form: str) -> tuple[int, ...]:
        tokens = self._model.tokenize(WORD_START + WORD_START.join(_normalized(form).split()))
        # Running text has no space before a comma or a Chinese word, so the bare mark is left out.
        pieces = [token.id for token in tokens if token.value != WORD_START] or [self._unknown]
        if len(pieces) > MOST_PIECES:
            del pieces[MOST_PIECES // 2 : -MOST_PIECES // 2]
        return tuple(pieces)
