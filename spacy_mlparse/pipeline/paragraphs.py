"""The language of each of a Doc's passages, and the extensions that give it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..language.guessing import Guess
from .extensions import extension_key, text_length

# In `user_data`: the text's length, a hash of the languages that were chosen among, and a row for
# each passage with its start and its `Guess`.
_STORED = "ml_paragraph_languages"
_DETECTED, _PROB = extension_key("ml_detected_lang"), extension_key("ml_lang_prob")


class DocLanguages(NamedTuple):
    """The languages in which a component reads a Doc.

    Attributes:
        main: The language of most of the text.
        starts, langs: Where in the text each stretch of one language starts, and that language.
        guesses: Each passage's start and guess; empty if the language was given.
        among: A hash of the languages that they were chosen among.
    """

    main: str
    starts: Sequence[int]
    langs: Sequence[str]
    guesses: Sequence[tuple[int, Guess]] = ()
    among: int = 0

    @classmethod
    def given(cls, lang: str) -> "DocLanguages":
        return cls(lang, [0], [lang])

    @classmethod
    def guessed(cls, doc: Doc, guesses: Sequence[tuple[int, Guess]], among: int) -> "DocLanguages":
        runs = [next(run) for _, run in groupby(guesses, lambda pair: pair[1].lang)]
        starts, langs = [start for start, _ in runs], [guess.lang for _, guess in runs]
        main = langs[0] if len(runs) == 1 else _commonest(langs, _sizes(doc, starts))
        return cls(main, starts, langs, guesses, among)

    @classmethod
    def stored_in(cls, doc: Doc, among: int) -> "DocLanguages | None":
        """Return an earlier component's guesses, if it made them among the same languages."""
        length, key, rows = doc.user_data.get(_STORED, (0, None, ()))
        if key != among or length != text_length(doc):
            return None
        return cls.guessed(doc, [(start, Guess(*guess)) for start, *guess in rows], among)

    def at(self, offset: int) -> str:
        """Return the language of the character at this place in the text."""
        return self.langs[bisect_right(self.starts, offset) - 1]

    def note(self, doc: Doc) -> None:
        """Record the guesses on the Doc, unless an earlier component made one."""
        if not self.guesses or doc.user_data.get(_DETECTED) is not None:
            return
        starts, guesses = zip(*self.guesses, strict=True)
        _, detected, prob = guesses[0]
        if len(guesses) > 1:
            sizes = _sizes(doc, starts)
            detected = _commonest([guess.detected for guess in guesses], sizes)
            agreeing = [
                (g.prob, n) for g, n in zip(guesses, sizes, strict=True) if g.detected == detected
            ]
            prob = sum(p * size for p, size in agreeing) / sum(size for _, size in agreeing)
        rows = [[start, *guess] for start, guess in self.guesses]
        doc.user_data.update({_DETECTED: detected, _PROB: prob})
        doc.user_data[_STORED] = [text_length(doc), self.among, rows]


def _sizes(doc: Doc, starts: Sequence[int]) -> list[int]:
    return [end - start for start, end in zip(starts, [*starts[1:], text_length(doc)], strict=True)]


def _commonest(langs: Sequence[str], sizes: Sequence[int]) -> str:
    totals = Counter[str]()
    for lang, size in zip(langs, sizes, strict=True):
        totals[lang] += size
    return totals.most_common(1)[0][0]


def _detected_in(span: Span) -> str | None:
    """Return the language detected in the passage of a span's first word."""
    doc = span.doc
    length, _, rows = doc.user_data.get(_STORED, (0, None, ()))
    # A slice of a Doc, or a join of several, has the rows of another text.
    if len(rows) < 2 or length != text_length(doc):
        return doc.user_data.get(_DETECTED)
    offset = next((token.idx for token in span if not token.is_space), span.start_char)
    return rows[bisect_right(rows, offset, key=lambda row: row[0]) - 1][2]


Doc.set_extension("ml_lang_prob", default=None, force=True)
Span.set_extension("ml_detected_lang", getter=_detected_in, force=True)
