"""How a Doc's tokens line up with its words and sentences."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDX, ORTH, SENT_START, SPACY
from spacy.tokens import Doc

from ..util.text import hash_text, plain_forms
from .extensions import extension_key, extension_keys
from .multiwords import ORIGIN, SHARED, Origin, Records, new_origin, with_token_edits


class Extent(NamedTuple):
    """Where a sentence lies: from token `start` up to `end`, and from word `first` up to `last`."""

    start: int
    end: int
    first: int
    last: int

    @property
    def has_words(self) -> bool:
        return self.last > self.first


class WordLayout:
    """A Doc's tokens and words as columns. A token's index in the Doc is its position.

    Attributes:
        texts: Each token's text.
        offsets: Each token's offset in the Doc's text.
        presets: [tokens], with 1 for a sentence's start, -1 for none and 0 for undecided.
        is_space: [tokens], true for whitespace.
        multiword: By position, the `ml_words` of each token that has them, with its edits. Their
            heads are as they were written: `read_heads` has the present ones.
        origins: By position, the `Origin` of such tokens.
        sizes: [tokens], each token's number of words.
        edges: [tokens + 1], the number of words before each token.
    """

    def __init__(self, doc: Doc, found: Mapping[int, Sequence[str]] | None = None) -> None:
        """Read a Doc, as if the tokens at the positions in `found` held the words given there."""
        self.doc = doc
        columns = doc.to_array([ORTH, SPACY, IDX, SENT_START]).T
        self.texts: list[str] = list(map(doc.vocab.strings.__getitem__, columns[0].tolist()))
        self.spaces, self.presets = columns[1], columns[3].astype(np.int64)
        self.offsets: list[int] = columns[2].tolist()
        self.is_space = np.fromiter(map(str.isspace, self.texts), bool, len(self.texts))
        self.multiword: dict[int, Records] = self.stored("ml_words")
        self.origins: dict[int, Origin] = {}
        for position, forms in (found or {}).items():
            self.multiword[position] = [{"form": form} for form in forms]
            self.origins[position] = new_origin(self.texts[position])
        self.sizes = 1 - self.is_space
        if self.multiword:
            self._read_origins()
        self.edges = np.zeros(len(self.texts) + 1, np.int64)
        np.add.accumulate(self.sizes, out=self.edges[1:])

    def _read_origins(self) -> None:
        """Forget the words of merged and split tokens, and give the rest their tokens' edits."""
        rows = self.doc.to_array(list(SHARED))[list(self.multiword)].tolist()
        for (position, words), values in zip(list(self.multiword.items()), rows, strict=True):
            key = extension_key(ORIGIN, self.offsets[position])
            if origin := self.origins.get(position) or self.doc.user_data.get(key):
                if origin["length"] != len(self.texts[position]):
                    del self.multiword[position]
                    continue
                self.origins[position] = origin
                strings = self.doc.vocab.strings
                self.multiword[position] = with_token_edits(words, origin, values, strings)
            self.sizes[position] = len(words)

    @cached_property
    def positions(self) -> np.ndarray:
        """[words], the position of each word's token."""
        return np.arange(len(self.texts)).repeat(self.sizes)

    @cached_property
    def forms(self) -> list[str]:
        """Each word's form, as treebanks spell it."""
        return plain_forms(self.by_word(self.texts, "form"))

    @cached_property
    def spaced(self) -> list[bool]:
        """Whether a space follows each token. The end of the Doc counts as one."""
        following = [*self.texts[1:], " "]
        pairs = zip(self.spaces.tolist(), following, strict=False)
        return [space == 1 or text[0].isspace() for space, text in pairs]

    def by_word(self, by_token: list[Any], field: str) -> list[Any]:
        """Turn a value for each token into one for each word, with `field` of `ml_words`."""
        if not self.multiword and not self.is_space.any():
            return by_token
        values = list(map(by_token.__getitem__, self.positions.tolist()))
        for position, words in self.multiword.items():
            span = slice(self.edges[position], self.edges[position + 1])
            values[span] = [word.get(field) or "" for word in words]
        return values

    def stored(self, name: str) -> dict[int, Any]:
        """Return by position each value of a Token extension that is neither empty nor on space."""
        if not self.doc.user_data:
            return {}
        values = self.extension(name)
        return {i: v for i, v in compress(enumerate(values), values) if not self.is_space[i]}

    def extension(self, name: str) -> list[Any]:
        """Return each token's value of an extension, or None."""
        return list(map(self.doc.user_data.get, extension_keys(name, self.offsets)))

    def store(self, name: str, position: int, value: Any) -> None:
        """Set a Token extension."""
        self.doc.user_data[extension_key(name, self.offsets[position])] = value

    def split(self, starts: Sequence[int]) -> list[Extent]:
        """Return the sentences that begin at `starts`. Some may be only whitespace."""
        tokens = [*starts, len(self.texts)]
        words = list(map(self.edges.item, tokens))
        return list(map(Extent, tokens, tokens[1:], words, words[1:]))

    @cached_property
    def conllu(self) -> dict[int, dict[str, Any]]:
        """Each token's `ml_conllu`, by position."""
        return self.stored("ml_conllu")

    def treebank_starts(self) -> list[int]:
        """Return the tokens that began a sentence of CoNLL-U."""
        return [position for position, kept in self.conllu.items() if "comments" in kept]

    def root_label(self, word: int) -> str | None:
        """Return the label of a word that was a treebank's root, unless that was UD's own."""
        return self.conllu.get(int(self.positions[word]), {}).get("root_label")

    def extents(self) -> list[Extent]:
        """Return the sentences that the Doc already has, without any of whitespace alone."""
        marked = compress(count(), (self.presets == 1).tolist())
        # Serialising a Doc loses the start of a sentence that has no root, but not its comments.
        starts = sorted({0, *marked, *self.treebank_starts()})
        return [extent for extent in self.split(starts) if extent.has_words]

    def checksum(self, extent: Extent) -> int:
        """Return a hash that changes when a sentence gets other tokens or more words."""
        start, end, first, last = extent
        return hash_text("\t".join([*self.texts[start:end], str(last - first)]))

    def is_as_given(self, extent: Extent) -> bool:
        """Tell whether a sentence came from a treebank, and still has the tokens that it had."""
        kept = self.conllu.get(extent.start, {})
        return (
            kept["checksum"] == self.checksum(extent) if "checksum" in kept else "comments" in kept
        )
