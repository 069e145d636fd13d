"""A sentence as Universal Dependencies sees it: surface tokens, each of one or more words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..util.errors import MLParseError

ROOT_LABEL = "root"
NO_SPACE = "SpaceAfter=No"
# A sentence costs the square of its length. Only preset boundaries can make one this long.
LONGEST_SENTENCE = 2000
LONGEST_WORD = 100_000


def check_word(form: str) -> None:
    if len(form) > LONGEST_WORD:
        raise MLParseError(
            f"The word that begins {form[:20]!r} has {len(form):,} characters, but the limit is "
            f"{LONGEST_WORD:,}. Take it out of the text, or split it."
        )


@dataclass(slots=True)
class Word:
    """CoNLL-U's columns, with None for what is not annotated.

    `feats` is "" for a word that is known to have no features. `head` counts words from 1, and
    0 is the root.
    """

    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = None
    deprel: str | None = None
    deps: str | None = None
    misc: str | None = None
    head_prob: float | None = None


@dataclass(slots=True)
class Token:
    """`surface` is the token's own line: its only word, or the range line above several."""

    surface: Word
    words: list[Word]

    @property
    def is_multiword(self) -> bool:
        return self.surface is not self.words[0]

    @property
    def space_after(self) -> bool:
        return self.surface.misc is None or NO_SPACE not in self.surface.misc.split("|")


@dataclass(slots=True)
class Sentence:
    """`comments` is None unless it came from CoNLL-U. Empty nodes are kept as whole lines."""

    tokens: list[Token] = field(default_factory=list)
    comments: list[str] | None = None
    empty_nodes: list[str] = field(default_factory=list)
    line: int = field(default=0, compare=False)  # Of its first row, if it came from a file.

    @property
    def words(self) -> list[Word]:
        return [word for token in self.tokens for word in token.words]

    @property
    def text(self) -> str:
        return "".join(t.surface.form + " " * t.space_after for t in self.tokens).rstrip(" ")

    def without_annotation(self) -> "Sentence":
        """Only the forms and the spaces between them."""
        tokens = []
        for token in self.tokens:
            surface = Word(token.surface.form, misc=None if token.space_after else NO_SPACE)
            words = [Word(word.form) for word in token.words] if token.is_multiword else [surface]
            tokens.append(Token(surface, words))
        return Sentence(tokens)


class Analysis(NamedTuple):
    """A sentence's annotation as columns, with an entry for each word, as in `Word`."""

    head: Sequence[int | None]
    deprel: Sequence[str | None]
    upos: Sequence[str | None]
    feats: Sequence[str | None]
    head_prob: Sequence[float | None]

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Analysis":
        return cls(*zip(*((w.head, w.deprel, w.upos, w.feats, None) for w in words), strict=True))


def depths(heads: Sequence[int | None]) -> list[int | None]:
    """How many arcs lie above each word; None for a word on or under a cycle."""
    found: dict[int, int | None] = {0: -1}
    for start in range(1, len(heads) + 1):
        path, node = [], start
        while node not in found:
            found[node] = None
            path.append(node)
            node = heads[node - 1] or 0
        if (above := found[node]) is not None:
            found.update((below, above + rise) for rise, below in enumerate(reversed(path), 1))
    return [found[number] for number in range(1, len(heads) + 1)]
