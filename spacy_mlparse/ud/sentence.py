"""A sentence as Universal Dependencies sees it: surface tokens, each of one or more words."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..util.codes import UNDETERMINED, normalize_lang
from ..util.errors import MLParseError
from ..util.text import compose

ROOT_LABEL = "root"
NO_HEAD = -1
NO_SPACE = "SpaceAfter=No"
# A sentence costs the square of its length. Only preset boundaries can make one this long.
LONGEST_SENTENCE = 2000
LONGEST_WORD = 100_000


def check_word(form: str) -> None:
    """Refuse a word that is past the limit."""
    if len(form) > LONGEST_WORD:
        raise MLParseError(
            f"The word that begins {form[:20]!r} has {len(form):,} characters, but the limit is "
            f"{LONGEST_WORD:,}. Take it out of the text, or split it."
        )


def check_sentence(forms: Sequence[str], n_tokens: int) -> None:
    """Refuse a sentence that is past the limit, or that has a word which is."""
    check_word(max(forms, key=len, default=""))
    if n_tokens > LONGEST_SENTENCE:
        raise MLParseError(
            f"The sentence that begins {' '.join(forms[:8])[:40]!r} has {n_tokens} tokens, "
            f"but the limit is {LONGEST_SENTENCE}. Split it, or leave its boundaries unset."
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
    label_prob: float | None = None


@dataclass(slots=True)
class SurfaceToken:
    """A token of the text. `surface` is its own line: its only word, or a range above several."""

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
    """A sentence's tokens. `comments` is None unless it came from CoNLL-U.

    Empty nodes are kept as whole lines.
    """

    tokens: list[SurfaceToken] = field(default_factory=list)
    comments: list[str] | None = None
    empty_nodes: list[str] = field(default_factory=list)
    line: int = field(default=0, compare=False)  # Of its first row, if it came from a file.

    @property
    def words(self) -> list[Word]:
        return [word for token in self.tokens for word in token.words]

    @property
    def text(self) -> str:
        return "".join(t.surface.form + " " * t.space_after for t in self.tokens).rstrip(" ")

    @property
    def lang(self) -> str | None:
        """The language that a `# lang =` comment names, if that is a language's code."""
        with suppress(MLParseError):
            code = normalize_lang(self.comment("lang"))
            return code if len(code) <= 3 and code != UNDETERMINED else None
        return None

    def comment(self, key: str) -> str | None:
        """Return the value of the first `# key = value` comment, if there is one."""
        pairs = (line[1:].partition("=") for line in self.comments or ())
        return next((value.strip() for name, _, value in pairs if name.strip() == key), None)

    def composed(self) -> "Sentence":
        """Return a copy whose forms and lemmas have composed accents, or itself if they do."""
        texts = " ".join([self.text, *(f"{word.form} {word.lemma}" for word in self.words)])
        if compose(texts) == texts:
            return self
        copy = deepcopy(self)
        for word in (word for token in copy.tokens for word in (token.surface, *token.words)):
            word.form, word.lemma = compose(word.form), word.lemma and compose(word.lemma)
        return copy

    def without_annotation(self) -> "Sentence":
        """Return a copy with only the forms and the spaces between them."""
        tokens = []
        for token in self.tokens:
            surface = Word(token.surface.form, misc=None if token.space_after else NO_SPACE)
            words = [Word(word.form) for word in token.words] if token.is_multiword else [surface]
            tokens.append(SurfaceToken(surface, words))
        return Sentence(tokens)


class TrainingSentence(NamedTuple):
    """An annotated sentence, with what is known of its source.

    Attributes:
        has_real_tokens: False where the tokens are only some tokenizer's, as in data for NER.
        has_real_spaces: False for a treebank that has lost the spacing of its text.
        treebank: The name of the treebank whose conventions it follows; empty for the default.
    """

    lang: str
    sentence: Sentence
    has_real_tokens: bool = True
    has_real_spaces: bool = True
    treebank: str = ""


class Analysis(NamedTuple):
    """The annotation of a run of sentences, as columns with an entry for each word.

    The columns are as in `Word`, but the numbers are arrays, and a missing head is NO_HEAD.
    """

    head: np.ndarray
    deprel: Sequence[str | None]
    upos: Sequence[str | None]
    feats: Sequence[str | None]
    head_prob: np.ndarray | None = None
    label_prob: np.ndarray | None = None
    xpos: Sequence[str | None] | None = None

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Analysis":
        heads = np.array([NO_HEAD if word.head is None else word.head for word in words], np.int64)
        labels = [word.deprel for word in words]
        return cls(heads, labels, [word.upos for word in words], [word.feats for word in words])

    @classmethod
    def join(cls, parts: Sequence["Analysis"]) -> "Analysis":
        """Return the annotation of one part's words after another's."""
        columns: list[Any] = []
        for found in zip(*parts, strict=True):
            if isinstance(found[0], np.ndarray):
                columns.append(np.concatenate(found))
            else:
                pairs = zip(found, parts, strict=True)
                filled = (column or [None] * len(part.head) for column, part in pairs)
                columns.append(list(chain.from_iterable(filled)) if any(found) else None)
        return cls(*columns)

    def cut(self, start: int, end: int) -> "Analysis":
        """Return the annotation of the words from `start` up to `end`."""
        columns: Any = [None if column is None else column[start:end] for column in self]
        return Analysis(*columns)


@lru_cache(maxsize=2**14)
def in_ud_order(feats: str) -> str:
    """Sort features as UD does, without regard to letter case. spaCy's "_" for none becomes ""."""
    if feats in ("_", ""):
        return ""
    pairs = sorted((pair.partition("=") for pair in feats.split("|")), key=lambda p: p[0].lower())
    return "|".join(
        f"{name}={','.join(sorted(values.split(','), key=str.lower))}" for name, _, values in pairs
    )


def depths(heads: Sequence[int | None]) -> list[int | None]:
    """Count the arcs above each word; None for a word on or under a cycle.

    Args:
        heads: Each word's head, counted from 1. The root's is 0, and a missing one None.
    """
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
