"""The whole dependency network: reader, tagger, tag predictor, scorer and labeller."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...core.errors import MLParseError
from ...core.network import (
    Network,
    PerLanguage,
    chunk_by_length,
    device_of,
    index_of,
    length_mask,
    look_up,
    pad,
)
from ..inventory import Inventory, Item
from ..sentence import ROOT_LABEL, Word
from ..trees import Decoder, are_trees
from .readers import ROOT_FORM
from .sentence_finder import SentenceFinder
from .tags import IGNORED, TagPredictor

PARTS = ("reader", "tagger", "tag_predictor", "parser")
WORDS_AT_ONCE = 2000

Part = Callable[..., nn.Module]


@dataclass(frozen=True, kw_only=True)
class Design:
    """The settings of `spacy_mlparse.DependencyParser.v1`; docs/dependency.md explains them."""

    reader: Part
    tagger: Part
    scorer: Part
    labeller: Part
    shared: Sequence[str]
    tag_layer: int | None
    head_weight: float
    label_weight: float
    tag_weight: float
    average_tag_losses: bool
    loss_per_sentence: bool
    init_std: float | None


class Request(NamedTuple):
    """Sentences to parse, whose words are filled in. Their tags stay unless `overwrite`."""

    items: Sequence[Item]
    decoder: Decoder
    overwrite: bool


class _Encoded(NamedTuple):
    """Sentences of like length that take the same path through the parts."""

    language: int
    sentences: list[list[Word]]
    layers: list[Tensor]  # Each [batch, nodes, width], where node 0 is the root.
    lengths: Tensor  # In nodes.
    is_word: Tensor  # [batch, nodes]

    @property
    def words(self) -> list[Word]:
        return [word for sentence in self.sentences for word in sentence]


class DependencyNetwork(Network):
    def __init__(self, inventory: Inventory, *, design: Design) -> None:
        super().__init__(inventory)
        self.design = design
        self.language_index = index_of(self.languages)
        self.labels = inventory["labels"]
        self.label_index = index_of(self.labels)

        def part(name: str, build: Callable[[], nn.Module]) -> PerLanguage:
            shared = name in design.shared
            return PerLanguage(build, n_languages=len(self.languages), shared=shared)

        self.reader = part("reader", lambda: design.reader(inventory))
        self.tagger = part("tagger", lambda: design.tagger(self.reader.of(0).width))
        width = self.tagger.of(0).width
        self.scorer = part("parser", lambda: design.scorer(width))
        self.labeller = part("parser", lambda: design.labeller(width, len(self.labels)))
        self.tag_predictor = None
        if design.tag_layer is not None and inventory["tags"]:
            depth = len(self.tagger.of(0).layers)
            if not 1 <= design.tag_layer <= depth:
                raise MLParseError(
                    f"`tag_layer` must be null or from 1 to the tagger's depth of {depth}, "
                    f"but got {design.tag_layer}."
                )
            tags = inventory["tags"]
            self.tag_predictor = part("tag_predictor", lambda: TagPredictor(width, tags))
        if design.init_std is not None:
            _initialize_gaussian(self, design.init_std)
        self.sentence_finder = SentenceFinder()

    def _encode(self, items: Sequence[Item]) -> Iterator[_Encoded]:
        languages = [look_up(self.language_index, item.lang, "language") for item in items]
        sentences = [item.sentence.words for item in items]
        parts = [part for part in self.children() if isinstance(part, PerLanguage)]
        paths = [0] * len(items) if all(part.shared for part in parts) else languages
        device = device_of(self)
        for chunk in chunk_by_length([len(words) + 1 for words in sentences], paths, WORDS_AT_ONCE):
            language = languages[chunk[0]]
            # Each distinct word is read once.
            distinct: dict[tuple[int, str], int] = {}
            rows = [
                [
                    distinct.setdefault((languages[index], form), len(distinct))
                    for form in (ROOT_FORM, *(word.form for word in sentences[index]))
                ]
                for index in chunk
            ]
            vectors = self.reader.of(language)(list(distinct))
            inputs = nn.functional.embedding(pad(rows, device), vectors)
            lengths = torch.tensor([len(row) for row in rows], device=device)
            is_word = length_mask(lengths, inputs.shape[1])
            is_word[:, 0] = False
            layers = self.tagger.of(language)(inputs, lengths)
            yield _Encoded(language, [sentences[i] for i in chunk], layers, lengths, is_word)

    def _head_log_probs(self, encoded: _Encoded) -> Tensor:
        """[batch, dependent, head], normalised over the other nodes of the sentence."""
        scores = self.scorer.of(encoded.language)(encoded.layers[-1]).float()
        nodes = scores.shape[1]
        barred = torch.eye(nodes, dtype=torch.bool, device=scores.device)
        barred = barred | ~length_mask(encoded.lengths, nodes)[:, None]
        return scores.masked_fill(barred, -torch.inf).log_softmax(2)

    def _label_scores(self, encoded: _Encoded, heads: Tensor) -> Tensor:
        """[words, labels], given [words] heads."""
        states = encoded.layers[-1]
        sentence, node = encoded.is_word.nonzero(as_tuple=True)
        rows, first = states.flatten(0, 1), sentence * states.shape[1]
        return self.labeller.of(encoded.language)(
            rows.index_select(0, first + node), rows.index_select(0, first + heads)
        )

    def _tag_states(self, encoded: _Encoded) -> Tensor:
        states = encoded.layers[(self.design.tag_layer or 0) - 1]
        return states.flatten(0, 1).index_select(0, encoded.is_word.flatten().nonzero()[:, 0])

    def loss(self, batch: Sequence[Item]) -> Tensor:
        """head_weight L_h + label_weight L_l + tag_weight L_t, plus the sentence finder's loss."""
        design = self.design
        by_language = sorted(batch, key=lambda item: item.lang)
        total = self.sentence_finder.loss([item.sentence for item in by_language])
        n_words = 0
        for encoded in self._encode(batch):
            words = encoded.words
            n_words += len(words)
            gold = [(IGNORED if w.head is None else w.head, self._label_target(w)) for w in words]
            heads, labels = torch.tensor(gold, device=total.device).T
            total = total + design.head_weight * nn.functional.nll_loss(
                self._head_log_probs(encoded)[encoded.is_word], heads, reduction="sum"
            )
            total = total + design.label_weight * nn.functional.cross_entropy(
                self._label_scores(encoded, heads.clamp(min=0)).float(), labels, reduction="sum"
            )
            if self.tag_predictor is not None:
                predictor = self.tag_predictor.of(encoded.language)
                weight = design.tag_weight
                if design.average_tag_losses:
                    weight /= len(predictor.categories)
                total = total + weight * predictor.loss(self._tag_states(encoded), words)
        return total / (len(batch) if design.loss_per_sentence else n_words)

    def _label_target(self, word: Word) -> int:
        if not word.head or word.deprel is None or word.deprel == ROOT_LABEL:
            return IGNORED
        return look_up(self.label_index, word.deprel, "label")

    def predict(self, batch: Request) -> Sequence[Item]:
        for encoded in self._encode(batch.items):
            log_probs = self._head_log_probs(encoded).cpu().numpy()
            lengths, is_word = encoded.lengths.cpu().numpy(), encoded.is_word.cpu().numpy()
            heads = log_probs.argmax(axis=2)
            # Where each word's best head already makes a tree, no decoder could do better.
            for row in np.flatnonzero(~are_trees(heads, lengths)):
                nodes = lengths[row]
                heads[row, :nodes] = batch.decoder(log_probs[row, :nodes, :nodes])
            probs = np.exp(np.take_along_axis(log_probs, heads[..., None], 2)[is_word, 0])
            word_heads = torch.from_numpy(heads[is_word]).to(encoded.lengths.device)
            labels = self._label_scores(encoded, word_heads).argmax(1).tolist()
            words = encoded.words
            for word, head, label, prob in zip(
                words, heads[is_word].tolist(), labels, probs.tolist(), strict=True
            ):
                word.head, word.head_prob = head, prob
                word.deprel = self.labels[label] if head else ROOT_LABEL
            if self.tag_predictor is not None:
                tags = self.tag_predictor.of(encoded.language).predict(self._tag_states(encoded))
                for word, (upos, feats) in zip(words, tags, strict=True):
                    if batch.overwrite or word.upos is None:
                        word.upos = upos
                    if batch.overwrite or word.feats is None:
                        word.feats = feats
        return batch.items


def _initialize_gaussian(network: nn.Module, std: float) -> None:
    """The paper's start: Gaussian weights, zero biases and orthogonal recurrent matrices."""
    for name, parameter in network.named_parameters():
        if "weight_hh" in name:
            for gate in parameter.data.split(parameter.shape[1]):
                nn.init.orthogonal_(gate)
        elif parameter.ndim > 1:
            nn.init.normal_(parameter, std=std)
        elif "bias" in name:
            nn.init.zeros_(parameter)
