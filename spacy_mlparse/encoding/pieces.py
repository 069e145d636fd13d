"""Words as the pieces of a SentencePiece vocabulary. Stored weights depend on these rules."""

import unicodedata
from collections.abc import Sequence

import regex

WORD_START = "\u2581"
MOST_PIECES = 8
MOST_CHARACTERS = 64
MOST_WORDS_KEPT = 2**16
# Invisible characters, and the acute accents that mark stress in Cyrillic.
_IGNORED = regex.compile(r"\p{Cf}|(?<=\p{Cyrillic})\u0301")


class PieceSplitter:
    """Splits each word by itself, so that its pieces do not depend on its neighbours.

    Args:
        vocabulary: Each piece with its log-probability.
        unknown: The number of the piece that stands for an unknown character.
    """

    def __init__(self, vocabulary: Sequence[tuple[str, float]], unknown: int) -> None:
        from tokenizers.models import Unigram  # Here, since every spaCy pipeline imports us.

        self._model, self._unknown = Unigram(list(vocabulary), unknown), unknown
        self._known: dict[str, tuple[int, ...]] = {}

    def __call__(self, form: str) -> tuple[int, ...]:
        """Return the numbers of a word's pieces: at least one. A long word loses its middle."""
        if (pieces := self._known.get(form)) is None:
            if len(self._known) > MOST_WORDS_KEPT:
                self._known = {}
            pieces = self._known[form] = self._split(form)
        return pieces

    def _split(self, form: str) -> tuple[int, ...]:
        if len(form) > MOST_CHARACTERS:
            form = form[: MOST_CHARACTERS // 2] + form[-MOST_CHARACTERS // 2 :]
        if not form.isascii():
            form = _IGNORED.sub("", unicodedata.normalize("NFKC", form))
            form = form.encode(errors="replace").decode()
        tokens = self._model.tokenize(WORD_START + WORD_START.join(form.split()))
        # Running text has no space before a comma or a Chinese word, so the bare mark is left out.
        pieces = [token.id for token in tokens if token.value != WORD_START] or [self._unknown]
        if len(pieces) > MOST_PIECES:
            del pieces[MOST_PIECES // 2 : -MOST_PIECES // 2]
        return tuple(pieces)
