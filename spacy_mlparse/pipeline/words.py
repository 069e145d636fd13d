"""The one view from a Doc's tokens to the words that networks see, and back.

Whitespace tokens are skipped, multiword tokens are expanded, and the text never changes. What a
Doc has no attribute for is kept in the Token extension `ml_conllu`, so that it travels with it.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from spacy.tokens import Token as DocToken
from spacy.vocab import Vocab
from thinc.types import Ints2d

from ..ud.sentence import NO_SPACE, ROOT_LABEL, Analysis, Sentence, Token, Word, depths
from ..util.errors import MLParseError
from .extensions import extension_key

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


class Span(NamedTuple):
    """Where a sentence lies. `positions` has the Doc index of each token that is not whitespace."""

    start: int
    end: int
    positions: list[int]


class Keys:
    """A vocabulary's keys for labels and features. Keep one for a batch, as asking is slow."""

    def __init__(self, vocab: Vocab) -> None:
        self.label = cache(
            lambda deprel: vocab.strings.add("ROOT" if deprel == ROOT_LABEL else deprel or NO_LABEL)
        )
        self.morph = cache(lambda feats: 0 if feats is None else vocab.morphology.add(feats))


class WordView:
    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        orths, self.spaces, offsets, starts = doc.to_array([ORTH, SPACY, IDX, SENT_START]).T
        self.texts: list[str] = list(map(doc.vocab.strings.__getitem__, orths.tolist()))
        self.offsets: list[int] = offsets.tolist()
        # For each token, 1 if it starts a sentence, -1 if it does not, and 0 if nobody said.
        self.presets = starts.astype(np.int64)
        self.is_space = np.fromiter(map(str.isspace, self.texts), bool, len(self.texts))
        self.positions: list[int] = np.flatnonzero(~self.is_space).tolist()
        self.multiword: dict[int, list[dict[str, Any]]] = {}
        if any(type(key) is tuple and key[1:2] == ("ml_words",) for key in doc.user_data):
            stored = ((i, self._stored("ml_words", i)) for i in self.positions)
            self.multiword = {position: words for position, words in stored if words}

    @cached_property
    def spaced(self) -> list[bool]:
        """Whether a space follows each token. The end of the Doc counts as one."""
        return [
            bool(space) or after[0].isspace()
            for space, after in zip(self.spaces.tolist(), [*self.texts[1:], " "], strict=False)
        ]

    def _stored(self, name: str, position: int) -> Any:
        return self.doc.user_data.get(extension_key(name, self.offsets[position]))

    def store(self, name: str, position: int, value: Any) -> None:
        self.doc.user_data[extension_key(name, self.offsets[position])] = value

    def split(self, starts: Sequence[int]) -> list[Span]:
        """The sentences that begin at `starts`. Some may be only whitespace."""
        edges = [(edge, bisect_left(self.positions, edge)) for edge in (*starts, len(self.texts))]
        return [
            Span(start, end, self.positions[first:last])
            for (start, first), (end, last) in pairwise(edges)
        ]

    def word_positions(self, span: Span) -> list[int]:
        """The Doc index of each word's token."""
        return [i for i in span.positions for _ in self.multiword.get(i, [None])]

    def forms(self, span: Span) -> list[str]:
        if not self.multiword:
            return [self.texts[i] for i in span.positions]
        return [
            word["form"]
            for i in span.positions
            for word in self.multiword.get(i) or [{"form": self.texts[i]}]
        ]

    def sentence_spans(self) -> list[Span]:
        """The sentences that the Doc already has."""
        # Serialising a Doc loses the start of a sentence that has no root, but not its comments.
        starts = [
            i
            for i, preset in enumerate(self.presets.tolist())
            if preset == 1 or i == 0 or "comments" in (self._stored("ml_conllu", i) or ())
        ]
        return [span for span in self.split(starts) if span.positions]

    def read(self) -> list[Sentence]:
        """The Doc's sentences with all their annotation."""
        rows = self.doc.to_array([LEMMA, POS, TAG, MORPH, DEP]).tolist()
        heads = self.doc.to_array([HEAD]).astype(np.int64).ravel().tolist()
        return [self._read_sentence(span, rows, heads) for span in self.sentence_spans()]

    def _read_token(self, position: int) -> Token:
        surface = Word(self.texts[position], misc=None if self.spaced[position] else NO_SPACE)
        words = [_word_from(part) for part in self.multiword.get(position, ())]
        return Token(surface, words or [surface])

    def _read_sentence(self, span: Span, rows: list[list[int]], heads: list[int]) -> Sentence:
        strings = self.doc.vocab.strings
        sentence = Sentence([self._read_token(position) for position in span.positions])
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
                part = kept.get("head_part", 0) if head in self.multiword else 0
                word.head = 0 if head == position else first_word[head] + part
        sentence.tokens = self._join_continuations(span, sentence.tokens)
        return sentence

    def _join_continuations(self, span: Span, tokens: Sequence[Token]) -> list[Token]:
        """Make one multiword token again of words that the segmenter gave a token each."""
        joined: list[Token] = []
        for position, token in zip(span.positions, tokens, strict=True):
            kept = self._stored("ml_conllu", position) or {}
            if kept.get("continues") and joined and not joined[-1].space_after:
                before = joined.pop()
                surface = Word(before.surface.form + token.surface.form, misc=token.surface.misc)
                token = Token(surface, before.words + token.words)
                for word in token.words:
                    word.misc = None
            joined.append(token)
        return joined

    def tagged_words(self) -> Iterator[tuple[str, str, str]]:
        """The form, UPOS and features of each word, with "" for a missing tag."""
        name = cache(lambda key: str(self.doc.vocab.strings[key]).removeprefix("_"))
        rows = self.doc.to_array([POS, MORPH]).tolist()
        for position in self.positions:
            if position in self.multiword:
                for word in map(_word_from, self.multiword[position]):
                    yield word.form, word.upos or "", word.feats or ""
            else:
                upos, feats = rows[position]
                yield self.texts[position], name(upos), name(feats)

    def write_lemmas(self, lemmas: Iterable[str], *, overwrite: bool) -> None:
        """Set a lemma for each word. A multiword token gets its words', parted by spaces."""
        given, found = iter(lemmas), list(self.texts)
        for position in self.positions:
            if position not in self.multiword:
                found[position] = next(given)
                continue
            self.multiword[position] = words = [
                {**word, "lemma": lemma if overwrite else word.get("lemma") or lemma}
                for word, lemma in zip(self.multiword[position], given, strict=False)
            ]
            self.store("ml_words", position, words)
            found[position] = " ".join(word["lemma"] for word in words)
        keys = np.array(list(map(self.doc.vocab.strings.add, found)), dtype=np.uint64)
        if not overwrite:
            np.copyto(keys, existing := self.doc.to_array(LEMMA), where=existing != 0)
        self.doc.from_array([LEMMA], cast(Ints2d, keys))

    def write(
        self, spans: Sequence[Span], analyses: Sequence[Analysis], keys: Keys, *, overwrite: bool
    ) -> None:
        """Set heads, labels, UPOS, morphology and sentences. Tags stay unless `overwrite`.

        There is an analysis for each span that is more than whitespace.
        """
        heads: list[int] = []
        labels: list[int] = []
        upos: list[int] = []
        morphs: list[int] = []
        probs: list[float | None] = []
        for span, analysis in zip((s for s in spans if s.positions), analyses, strict=True):
            positions = span.positions
            if self.multiword and any(position in self.multiword for position in positions):
                analysis = self._merge_words(span, analysis, overwrite)
            arcs = list(zip(positions, analysis.head, analysis.deprel, strict=True))
            heads += [positions[head - 1] - position if head else 0 for position, head, _ in arcs]
            labels += [0 if head is None else keys.label(deprel) for _, head, deprel in arcs]
            upos += [POS_IDS[tag or ""] for tag in analysis.upos]
            morphs += map(keys.morph, analysis.feats)
            probs += analysis.head_prob
        self.doc.user_data.update(
            (extension_key("ml_head_prob", self.offsets[position]), prob)
            for position, prob in zip(self.positions, probs, strict=True)
            if prob is not None
        )
        columns = np.zeros((4, len(self.texts)), dtype=np.uint64)
        is_word = ~self.is_space
        columns[:3, is_word] = np.array([upos, morphs, labels], dtype=np.uint64)
        offsets = columns[3].view(np.int64)
        offsets[is_word] = heads
        for position, head in self._whitespace_heads(spans):
            columns[0, position], offsets[position] = POS_IDS["SPACE"], head - position
            columns[2, position] = keys.label(ROOT_LABEL if head == position else "dep")
        existing = self.doc.to_array([POS, MORPH]).T
        np.copyto(columns[:2], existing, where=columns[:2] == 0 if overwrite else existing != 0)
        self.doc.from_array([POS, MORPH, DEP, HEAD], cast(Ints2d, columns.T))
        # spaCy derives sentences from the roots, which fails where heads are missing.
        starts = np.full(len(self.texts), -1)
        starts[[span.start for span in spans]] = 1
        self.doc.from_array([SENT_START], cast(Ints2d, starts.astype(np.uint64)))

    def _whitespace_heads(self, spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
        """Whitespace hangs from the token before it, or at a sentence's start from the next."""
        for span in spans:
            if len(span.positions) < span.end - span.start:
                anchor = span.positions[0] if span.positions else span.start
                for position in range(span.start, span.end):
                    if self.is_space[position]:
                        yield position, anchor
                    else:
                        anchor = position

    def _merge_words(self, span: Span, analysis: Analysis, overwrite: bool) -> Analysis:
        """Fill `ml_words`, and give the analysis of the tokens, each standing for its top word."""
        sizes = [len(self.multiword.get(position, [None])) for position in span.positions]
        owners = [(token, part) for token, size in enumerate(sizes, 1) for part in range(size)]
        levels = depths(analysis.head)
        words: list[list[Any]] = [list(word) for word in zip(*analysis, strict=True)]
        tops = []
        for position, (first, last) in zip(
            span.positions, pairwise(accumulate(sizes, initial=0)), strict=True
        ):
            top = first
            if position in self.multiword:
                # The word nearest the root has its head outside the token, and makes no cycle.
                top = min(range(first, last), key=lambda number: levels[number] or 0)
                records = []
                for number, given in enumerate(self.multiword[position], first):
                    word = _word_from(given)
                    word.head, word.deprel, upos, feats, prob = words[number]
                    if word.upos is None or (overwrite and upos is not None):
                        word.upos = upos
                    if word.feats is None or (overwrite and feats is not None):
                        word.feats = feats
                    words[number] = [word.head, word.deprel, word.upos, word.feats, prob]
                    records.append(word_record(number + 1, word))
                self.multiword[position] = records
                self.store("ml_words", position, records)
            head, *rest = words[top]
            head, part = owners[head - 1] if head else (head, 0)
            if (kept := self._stored("ml_conllu", position)) or part:
                self.store("ml_conllu", position, {**(kept or {}), "head_part": part})
            tops.append((head, *rest))
        return Analysis(*zip(*tops, strict=True))


def parsed_sentences(doc: Doc) -> list[Sentence]:
    return WordView(doc).read() if doc.has_annotation("DEP") else []


def mark_multiwords(
    doc: Doc, contractions: Mapping[int, Sequence[str]], continuations: Iterable[int]
) -> None:
    """Note the words of contracted tokens, and the tokens that continue a multiword token."""
    for position, forms in contractions.items():
        doc[position]._.ml_words = [{"form": form} for form in forms]
    for position in continuations:
        doc[position]._.ml_conllu = {"continues": True}


def _word_from(record: dict[str, Any]) -> Word:
    return Word(record["form"], *map(record.get, FIELDS[1:]))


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
