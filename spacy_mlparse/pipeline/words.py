"""The one view from a Doc's tokens to the words that networks see.

Whitespace tokens are skipped, multiword tokens are expanded, and the text never changes. What a
Doc has no attribute for is kept in the Token extension `ml_conllu`, so that it travels with it.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, pairwise, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc, Token

from ..ud.sentence import NO_SPACE, ROOT_LABEL, Sentence, SurfaceToken, Word, in_ud_order
from ..util.errors import MLParseError
from .extensions import extension_key, extension_keys

FIELDS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
# spaCy sees a head only where there is a label, so an unlabelled arc needs a stand-in.
NO_LABEL = "_"
_UD_LABELS = {"ROOT": ROOT_LABEL, NO_LABEL: None}


def _get_words(token: Token) -> list[dict[str, Any]] | None:
    words = token.doc.user_data.get(extension_key("ml_words", token.idx))
    return None if words is None else list(words)  # Serialising turns lists into tuples.


def _set_words(token: Token, words: list[dict[str, Any]] | None) -> None:
    if words is not None and not all(isinstance(w, dict) and w.get("form") for w in words):
        raise MLParseError(f'`ml_words` must be dicts that each have a "form", but got {words!r}.')
    token.doc.user_data[extension_key("ml_words", token.idx)] = words


Token.set_extension("ml_words", getter=_get_words, setter=_set_words, force=True)
Token.set_extension("ml_head_prob", default=None, force=True)
Token.set_extension("ml_conllu", default=None, force=True)


class Extent(NamedTuple):
    """Where a sentence lies: from token `start` up to `end`, and from word `first` up to `last`."""

    start: int
    end: int
    first: int
    last: int

    @property
    def has_words(self) -> bool:
        return self.last > self.first


class WordView:
    """A Doc's tokens and words as columns. A token's index in the Doc is its position.

    Attributes:
        texts: Each token's text.
        offsets: Each token's offset in the Doc's text.
        presets: [tokens], with 1 for a sentence's start, -1 for none and 0 for undecided.
        is_space: [tokens], true for whitespace.
        multiword: By position, the `ml_words` of each token that has them.
        sizes: [tokens], each token's number of words.
        edges: [tokens + 1], the number of words before each token.
    """

    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        orths, self.spaces, offsets, starts = doc.to_array([ORTH, SPACY, IDX, SENT_START]).T
        self.texts: list[str] = list(map(doc.vocab.strings.__getitem__, orths.tolist()))
        self.offsets: list[int] = offsets.tolist()
        self.presets = starts.astype(np.int64)
        self.is_space = np.fromiter(map(str.isspace, self.texts), bool, len(self.texts))
        self.multiword: dict[int, list[dict[str, Any]]] = self.stored("ml_words")
        self.sizes = 1 - self.is_space
        for position, words in self.multiword.items():
            self.sizes[position] = len(words)
        self.edges = np.concatenate([[0], self.sizes.cumsum()])

    @cached_property
    def positions(self) -> np.ndarray:
        """[words], the position of each word's token."""
        return np.arange(len(self.texts)).repeat(self.sizes)

    @cached_property
    def forms(self) -> list[str]:
        """Each word's form."""
        return self._by_word(self.texts, "form")

    @cached_property
    def spaced(self) -> list[bool]:
        """Whether a space follows each token. The end of the Doc counts as one."""
        spaced = self.spaces.astype(bool)
        spaced[:-1] |= np.fromiter(map(str.isspace, map(itemgetter(0), self.texts[1:])), bool)
        spaced[-1:] = True
        return spaced.tolist()

    def _by_word(self, by_token: list[Any], field: str) -> list[Any]:
        """Turn a value for each token into one for each word, with `field` of `ml_words`."""
        if not self.multiword and not self.is_space.any():
            return by_token
        values = list(map(by_token.__getitem__, self.positions.tolist()))
        for position, words in self.multiword.items():
            own = slice(self.edges[position], self.edges[position + 1])
            values[own] = [word.get(field) or "" for word in words]
        return values

    def stored(self, name: str) -> dict[int, Any]:
        """Return by position each value of a Token extension that is neither empty nor on space."""
        if not self.doc.user_data:
            return {}
        values = self._extension(name)
        return {i: v for i, v in compress(enumerate(values), values) if not self.is_space[i]}

    def _extension(self, name: str) -> list[Any]:
        return list(map(self.doc.user_data.get, extension_keys(name, self.offsets)))

    def store(self, name: str, position: int, value: Any) -> None:
        """Set a Token extension."""
        self.doc.user_data[extension_key(name, self.offsets[position])] = value

    def split(self, starts: Sequence[int]) -> list[Extent]:
        """Return the sentences that begin at `starts`. Some may be only whitespace."""
        tokens = [*starts, len(self.texts)]
        pairs = zip(pairwise(tokens), pairwise(self.edges[tokens].tolist()), strict=True)
        return [Extent(*own_tokens, *own_words) for own_tokens, own_words in pairs]

    @cached_property
    def _conllu(self) -> dict[int, dict[str, Any]]:
        return self.stored("ml_conllu")

    def extents(self) -> list[Extent]:
        """Return the sentences that the Doc already has, without any of whitespace alone."""
        is_start = self.presets == 1
        is_start[:1] = True
        # Serialising a Doc loses the start of a sentence that has no root, but not its comments.
        is_start[[i for i, kept in self._conllu.items() if "comments" in kept]] = True
        return [own for own in self.split(np.flatnonzero(is_start).tolist()) if own.has_words]

    def tagged_words(self) -> Iterable[tuple[str, str, str]]:
        """Return the form, UPOS and features of each word, with "" for a missing tag."""
        upos, feats = map(self._names, self.doc.to_array([POS, MORPH]).T.tolist())
        upos, feats = [tag or "" for tag in upos], [f if f and f != "_" else "" for f in feats]
        columns = self.forms, self._by_word(upos, "upos"), self._by_word(feats, "feats")
        return zip(*columns, strict=True)

    def _names(self, keys: list[int]) -> list[Any]:
        """Return the string of each of the vocabulary's keys, or None for 0."""
        strings = self.doc.vocab.strings
        names = {key: strings[key] if key else None for key in set(keys)}
        return list(map(names.__getitem__, keys))

    def read(self) -> list[Sentence]:
        """Return the Doc's sentences with all their annotation."""
        if not (extents := self.extents()):
            return []
        *columns, offsets = self.doc.to_array([LEMMA, POS, TAG, MORPH, DEP, HEAD]).T
        lemmas, upos, xpos, feats, labels = (self._names(keys.tolist()) for keys in columns)
        heads = self._read_heads(extents, offsets.astype(np.int64), columns[-1] != 0)
        deprels = [
            None if head is None else _UD_LABELS.get(label, label)
            for head, label in zip(heads, labels, strict=True)
        ]
        feats = [own and in_ud_order(own) for own in feats]
        misc = map((NO_SPACE, None).__getitem__, self.spaced)
        rows = self.texts, lemmas, upos, xpos, feats, heads, deprels, repeat(None), misc
        words = list(map(Word, *rows, self._extension("ml_head_prob")))
        tokens = [SurfaceToken(word, [word]) for word in words]
        for position, records in self.multiword.items():
            surface = Word(self.texts[position], misc=words[position].misc)
            tokens[position] = SurfaceToken(surface, list(map(word_from_record, records)))
        sentences = [Sentence() for _ in extents]
        starts = np.array([extent.start for extent in extents])
        is_listed = (~self.is_space).tolist()
        for position, kept in self._conllu.items():
            _restore(tokens[position], kept)
            if "comments" in kept:
                sentence = sentences[starts.searchsorted(position, "right") - 1]
                sentence.comments = list(kept["comments"])
                sentence.empty_nodes = list(kept["empty_nodes"])
        self._join_continuations(tokens, is_listed, set(starts.tolist()))
        for sentence, (start, end, _, _) in zip(sentences, extents, strict=True):
            sentence.tokens = list(compress(tokens[start:end], is_listed[start:end]))
        return sentences

    def _read_heads(
        self, extents: Sequence[Extent], offsets: np.ndarray, has_label: np.ndarray
    ) -> list[int | None]:
        """Return each token's HEAD: None unless it is a word of the same sentence, or the root.

        Args:
            offsets: [tokens], from each token to its head.
            has_label: [tokens], false where spaCy knows no arc.
        """
        starts, _, firsts, _ = np.array(extents).T
        tokens = np.arange(len(offsets))
        sentence = starts.searchsorted(tokens, "right") - 1
        targets = tokens + offsets
        heads = self.edges[targets] - firsts[sentence] + 1
        for position, kept in self._conllu.items():
            if kept.get("head_part") and targets[position] in self.multiword:
                heads[position] += kept["head_part"]
        heads[offsets == 0] = 0
        is_known = has_label & (sentence[targets] == sentence) & ~self.is_space[targets]
        return np.where(is_known, heads, np.array(None)).tolist()

    def _join_continuations(
        self, tokens: list[SurfaceToken], is_listed: list[bool], starts: set[int]
    ) -> None:
        """Make one multiword token again of words that the segmenter gave a token each.

        Args:
            tokens: One for each position. The last of a run is replaced by the whole.
            is_listed: For each position, whether its token is part of the result. It is updated.
            starts: The positions that start a sentence.
        """
        for position, kept in self._conllu.items():
            if kept.get("continues") and position not in starts and is_listed[position - 1]:
                before, token = tokens[position - 1 : position + 1]
                if not before.space_after:
                    form = before.surface.form + token.surface.form
                    words = before.words + token.words
                    tokens[position] = SurfaceToken(Word(form, misc=token.surface.misc), words)
                    is_listed[position - 1] = False
                    for word in words:
                        word.misc = None


def _restore(token: SurfaceToken, kept: dict[str, Any]) -> None:
    """Give a token the columns that its `ml_conllu` holds."""
    word = token.surface
    word.misc, word.deps = kept.get("misc", word.misc), kept.get("deps")
    if token.is_multiword:
        word.lemma, word.upos, word.xpos, word.feats = kept.get("range", (None,) * 4)
    elif word.head is None:
        word.deprel = kept.get("deprel")


def parsed_sentences(doc: Doc) -> list[Sentence]:
    """Return a Doc's sentences, or none if it has no parse."""
    return WordView(doc).read() if doc.has_annotation("DEP") else []


def word_from_record(record: dict[str, Any]) -> Word:
    return Word(record["form"], *map(record.get, FIELDS[1:]))


def word_record(number: int, word: Word) -> dict[str, Any]:
    """Return a word as `ml_words` and JSON have it, with `number` for its id."""
    return {"id": number, **{name: getattr(word, name) for name in FIELDS}}
