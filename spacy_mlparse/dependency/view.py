"""The one view from a Doc's tokens to the words that networks see, and back.

Whitespace tokens are skipped, multiword tokens are expanded, and the text never changes. What a
Doc has no attribute for is kept in the Token extension `ml_conllu`, so that it travels with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, cast

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from spacy.tokens import Token as DocToken
from spacy.vocab import Vocab
from thinc.types import Ints2d

from ..core.errors import MLParseError
from ..core.extensions import extension_key
from .sentence import NO_SPACE, ROOT_LABEL, Sentence, Token, Word, depths

FIELDS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
# spaCy sees a head only where there is a label, so an unlabelled arc needs a stand-in.
NO_LABEL = "_"


def _get_words(token: DocToken) -> list[dict[str, Any]] | None:
    words = token.doc.user_data.get(extension_key("ml_words", token.idx))
    return None if words is None else list(words)  # Serialising turns lists into tuples.


def _set_words(token: DocToken, words: list[dict[str, Any]] | None) -> None:
    if words is not None and not all(isinstance(w, dict) and w.get("form") for w in words):
        raise MLParseError(f'`ml_words` must be dicts that each have a "form", but got {words!r}.')
    token.doc.user_data[extension_key("ml_words", token.idx)] = words


DocToken.set_extension("ml_words", getter=_get_words, setter=_set_words, force=True)
DocToken.set_extension("ml_head_prob", default=None, force=True)
DocToken.set_extension("ml_conllu", default=None, force=True)


@dataclass
class Span:
    """A sentence and where it lies: `positions` holds the Doc index of each of its tokens."""

    start: int
    end: int
    positions: list[int]
    sentence: Sentence


class WordView:
    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        orths, spaces, self.offsets = doc.to_array([ORTH, SPACY, IDX]).T.tolist()
        self.texts: list[str] = [doc.vocab.strings[orth] for orth in orths]
        self.positions = [i for i, text in enumerate(self.texts) if not text.isspace()]
        # The end of the Doc counts as a space.
        self.spaced: list[bool] = [
            bool(space) or after[0].isspace()
            for space, after in zip(spaces, [*self.texts[1:], " "], strict=False)
        ]

    def preset_starts(self) -> list[int]:
        """For each token, 1 if it starts a sentence, -1 if it does not, and 0 if nobody said."""
        return self.doc.to_array([SENT_START]).astype(np.int64).ravel().tolist()

    def _stored(self, name: str, position: int) -> Any:
        return self.doc.user_data.get(extension_key(name, self.offsets[position]))

    def _store(self, name: str, position: int, value: Any) -> None:
        self.doc.user_data[extension_key(name, self.offsets[position])] = value

    def split(self, starts: Sequence[int]) -> list[Span]:
        """The sentences that begin at `starts`, with forms alone. Some may be only whitespace."""
        spans = []
        for start, end in pairwise([*starts, len(self.texts)]):
            positions = [i for i in range(start, end) if not self.texts[i].isspace()]
            tokens = []
            for position in positions:
                surface = Word(
                    self.texts[position], misc=None if self.spaced[position] else NO_SPACE
                )
                parts = self._stored("ml_words", position) or ()
                words = [Word(*(part.get(name) for name in FIELDS)) for part in parts]
                tokens.append(Token(surface, words or [surface]))
            spans.append(Span(start, end, positions, Sentence(tokens)))
        return spans

    def read(self) -> list[Sentence]:
        """The Doc's sentences with all their annotation."""
        # Serialising a Doc loses the start of a sentence that has no root, but not its comments.
        starts = [
            i
            for i, preset in enumerate(self.preset_starts())
            if preset == 1 or i == 0 or "comments" in (self._stored("ml_conllu", i) or ())
        ]
        rows = self.doc.to_array([LEMMA, POS, TAG, MORPH, DEP]).tolist()
        heads = self.doc.to_array([HEAD]).astype(np.int64).ravel().tolist()
        spans = [span for span in self.split(starts) if span.positions]
        for span in spans:
            self._read_annotation(span, rows, heads)
        return [span.sentence for span in spans]

    def _read_annotation(self, span: Span, rows: list[list[int]], heads: list[int]) -> None:
        strings, sentence = self.doc.vocab.strings, span.sentence
        sizes = [len(token.words) for token in sentence.tokens]
        first_word = dict(zip(span.positions, accumulate(sizes, initial=1), strict=False))
        for position, token in zip(span.positions, sentence.tokens, strict=True):
            kept = self._stored("ml_conllu", position) or {}
            word = token.surface
            word.misc, word.deps = kept.get("misc", word.misc), kept.get("deps")
            if "comments" in kept:
                sentence.comments = list(kept["comments"])
                sentence.empty_nodes = list(kept["empty_nodes"])
            if token.is_multiword:
                word.lemma, word.upos, word.xpos, word.feats = kept.get("range", (None,) * 4)
                continue
            word.lemma, word.upos, word.xpos, feats, label = (
                strings[key] if key else None for key in rows[position]
            )
            word.feats = feats and _in_ud_order(feats)
            word.head_prob = self._stored("ml_head_prob", position)
            word.deprel = kept.get("deprel")
            head = position + heads[position]
            if label is not None and head in first_word:
                word.deprel = {"ROOT": ROOT_LABEL, NO_LABEL: None}.get(label, label)
                word.head = 0 if head == position else first_word[head] + kept.get("head_part", 0)

    def write(self, spans: Sequence[Span], *, overwrite: bool) -> None:
        """Set heads, labels, UPOS, morphology and sentences. Tags stay unless `overwrite`."""
        vocab, size = self.doc.vocab, len(self.texts)
        heads, labels = list(range(size)), [""] * size
        upos, morphs = [POS_IDS["SPACE"]] * size, [0] * size
        for span in spans:
            for position, word, head in self._store_words(span):
                upos[position] = POS_IDS[word.upos or ""]
                morphs[position] = 0 if word.feats is None else vocab.morphology.add(word.feats)
                if head is not None:
                    heads[position] = head
                    labels[position] = (
                        "ROOT" if word.deprel == ROOT_LABEL else word.deprel or NO_LABEL
                    )
            # Whitespace hangs from the token before it, or at a sentence's start from the next.
            anchor = span.positions[0] if span.positions else span.start
            for position in range(span.start, span.end):
                if self.texts[position].isspace():
                    heads[position], labels[position] = (
                        anchor,
                        "ROOT" if anchor == position else "dep",
                    )
                else:
                    anchor = position
        tags = np.array([upos, morphs], dtype=np.uint64).T
        existing = self.doc.to_array([POS, MORPH])
        keep = tags == 0 if overwrite else existing != 0
        offsets = (np.array(heads) - np.arange(size)).astype(np.uint64)
        label_keys = np.array([vocab.strings.add(label) for label in labels], dtype=np.uint64)
        columns = np.column_stack([np.where(keep, existing, tags), offsets, label_keys])
        self.doc.from_array([POS, MORPH, HEAD, DEP], cast(Ints2d, columns))
        # spaCy derives sentences from the roots, which fails where heads are missing.
        starts = np.full(size, -1)
        starts[[span.start for span in spans]] = 1
        self.doc.from_array([SENT_START], cast(Ints2d, starts.astype(np.uint64)))

    def _store_words(self, span: Span) -> list[tuple[int, Word, int | None]]:
        """Fill the Token extensions. Return each token's position, top word and head position."""
        tokens, words = span.sentence.tokens, span.sentence.words
        owners = [
            (position, part)
            for position, token in zip(span.positions, tokens, strict=True)
            for part in range(len(token.words))
        ]
        levels = depths(words) if len(words) > len(tokens) else [0] * len(words)
        found, first = [], 0
        for position, token in zip(span.positions, tokens, strict=True):
            numbers = range(first, first + len(token.words))
            first = numbers.stop
            top = words[numbers.start]
            if token.is_multiword:
                # The word nearest the root has its head outside the token, and makes no cycle.
                top = words[min(numbers, key=lambda number: levels[number] or 0)]
                records = [word_record(number + 1, words[number]) for number in numbers]
                self._store("ml_words", position, records)
            if top.head_prob is not None:
                self._store("ml_head_prob", position, top.head_prob)
            head, part = owners[top.head - 1] if top.head else (position, 0)
            if (kept := self._stored("ml_conllu", position)) or part:
                kept = {**(kept or {}), "head_part": part}
                self._store("ml_conllu", position, kept)
            found.append((position, top, None if top.head is None else head))
        return found


def word_record(number: int, word: Word) -> dict[str, Any]:
    return {"id": number, **{name: getattr(word, name) for name in FIELDS}}


@lru_cache(maxsize=2**14)
def _in_ud_order(feats: str) -> str:
    """spaCy sorts features with regard to letter case, and UD without."""
    if feats == "_":
        return ""
    pairs = sorted((pair.partition("=") for pair in feats.split("|")), key=lambda p: p[0].lower())
    return "|".join(
        f"{name}={','.join(sorted(values.split(','), key=str.lower))}" for name, _, values in pairs
    )


def make_doc(vocab: Vocab, sentences: Sequence[Sentence], lang: str | None = None) -> Doc:
    """A Doc from which `WordView.read` gives the same sentences back."""
    tokens = [token for sentence in sentences for token in sentence.tokens]
    spaces = [token.space_after for token in tokens[:-1]] + [False]
    doc = Doc(vocab, words=[token.surface.form for token in tokens], spaces=spaces)
    doc._.ml_lang = lang
    lexical = [[t.surface.lemma or "", t.surface.xpos or ""] for t in tokens]
    keys = [[vocab.strings.add(text) for text in row] for row in lexical]
    doc.from_array([LEMMA, TAG], cast(Ints2d, np.array(keys, dtype=np.uint64)))
    view, spans, start = WordView(doc), [], 0
    for sentence in sentences:
        positions = list(range(start, start + len(sentence.tokens)))
        for position, token in zip(positions, sentence.tokens, strict=True):
            kept = _without_attribute(token, view.spaced[position])
            if position == start and sentence.comments is not None:
                kept.update(comments=sentence.comments, empty_nodes=sentence.empty_nodes)
            if kept:
                view._store("ml_conllu", position, kept)
        spans.append(Span(start, positions[-1] + 1, positions, sentence))
        start = spans[-1].end
    view.write(spans, overwrite=True)
    return doc


def _without_attribute(token: Token, spaced: bool) -> dict[str, Any]:
    """The columns of a token's line that its Doc attributes cannot give back."""
    word = token.surface
    kept: dict[str, Any] = {}
    if word.misc != (None if spaced else NO_SPACE):
        kept["misc"] = word.misc
    if word.deps:
        kept["deps"] = word.deps
    if word.deprel and word.head is None:
        kept["deprel"] = word.deprel
    if token.is_multiword and any(columns := [word.lemma, word.upos, word.xpos, word.feats]):
        kept["range"] = columns
    return kept
