"""The whole dependency network: reader, tagger, tag predictor, scorer and labeller."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...language.network import Network, PerLanguage
from ...nn.calibration import Calibration
from ...nn.tensors import chunk_by_length, device_of, length_mask, pad
from ...ud.alternatives import best_trees, log_sum_of_trees
from ...ud.sentence import ROOT_LABEL, Analysis, Word
from ...ud.trees import Decoder, are_trees
from ...util.errors import MLParseError
from ...util.inventories import index_of, look_up
from ..inventory import Inventory, Item, Text
from .inheritance import inherit_weights
from .readers import ROOT_FORM, ContextProjection
from .sentence_finder import SentenceFinder, Spaced
from .tags import IGNORED, TagPredictor

PARTS = ("reader", "tagger", "tag_predictor", "parser")
WORDS_READ_AT_ONCE = 50_000
WORDS_AT_ONCE = 2000
MOST_PADDING = 200
# In padding no gate saturates, so a gradient can grow at each step until it overflows.
MOST_PADDING_IN_A_ROW = 30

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
    language_dropout: float


class Request(NamedTuple):
    """Sentences to parse."""

    texts: Sequence[Text]
    decoder: Decoder


class _Encoded(NamedTuple):
    """Sentences of like length that take the same path through the parts."""

    language: int
    members: list[int]  # Their places in the batch.
    states: Tensor  # [batch, nodes, width], where node 0 is the root.
    tag_states: Tensor  # The same, from the layer that predicts tags.
    lengths: Tensor  # In nodes.
    is_word: Tensor  # [batch, nodes]


class DependencyNetwork(Network):
    def __init__(self, inventory: Inventory, *, design: Design) -> None:
        super().__init__(inventory)
        self.design = design
        self.language_index = index_of(self.languages)
        self.labels = inventory["labels"]
        self.label_index = index_of(self.labels)
        self.branches = inventory["branches"]

        def part(name: str | None, build: Callable[[], nn.Module]) -> PerLanguage:
            shared = name is None or name in design.shared
            return PerLanguage(
                build, n_languages=len(self.languages), shared=shared, branches=self.branches
            )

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
            # Such small weights would shrink the deep reader's signal until nothing is learned.
            for module in (self.tagger, self.scorer, self.labeller, self.tag_predictor):
                if module is not None:
                    _initialize_gaussian(module, design.init_std)
        self.sentence_finder = part(None, SentenceFinder)
        self.calibration = Calibration(n_languages=len(self.languages))
        self.context = None
        if inventory["context_width"]:
            self.context = ContextProjection(inventory["context_width"], self.reader.of(0).width)

    def inherit(self, earlier: "DependencyNetwork") -> None:
        inherit_weights(self, earlier)

    def branch_mates(self, langs: Iterable[str]) -> list[int]:
        """The numbers of all languages that share weights with any of `langs`."""
        branches = {self.branches[self._number(lang)] for lang in langs}
        return [number for number, branch in enumerate(self.branches) if branch in branches]

    @cached_property
    def _shares_all(self) -> bool:
        return all(part.shared for part in self.children() if isinstance(part, PerLanguage))

    def _disguise(self, text: Text) -> Text:
        """Now and then under another language's marks, so that no language leans on its own."""
        rate = self.design.language_dropout
        if not (self.training and rate and self._shares_all) or torch.rand(()) >= rate:
            return text
        mates = self.branch_mates([text.lang])
        return text._replace(lang=self.languages[mates[torch.randint(len(mates), ())]])

    def _number(self, lang: str) -> int:
        return look_up(self.language_index, lang, "language")

    def _by_finder(self, langs: Sequence[str]) -> dict[SentenceFinder, list[int]]:
        """The places in `langs` that each sentence finder serves."""
        return self.sentence_finder.group(map(self._number, langs))

    def score_starts(
        self, langs: Sequence[str], texts: Sequence[Sequence[Spaced]]
    ) -> list[list[float]]:
        """For each token of each text, the log-odds that it starts a sentence."""
        found: list[list[float]] = [[] for _ in texts]
        for finder, places in self._by_finder(langs).items():
            if any(own := [texts[place] for place in places]):
                scores = iter(finder(own).tolist())
                for place in places:
                    found[place] = list(islice(scores, len(texts[place])))
        return found

    def _encode(self, texts: Sequence[Text]) -> Iterator[_Encoded]:
        languages = [self._number(text.lang) for text in texts]
        paths = [self.branches[number] for number in languages] if self._shares_all else languages
        sizes = [len(text.forms) + 1 for text in texts]
        device = device_of(self)
        for section in chunk_by_length(sizes, paths, WORDS_READ_AT_ONCE):
            language = languages[section[0]]
            # Each distinct word is read once.
            distinct: dict[tuple[int, str], int] = {}
            rows = [
                [
                    distinct.setdefault((languages[index], form), len(distinct))
                    for form in (ROOT_FORM, *texts[index].forms)
                ]
                for index in section
            ]
            vectors = self.reader.of(language)(list(distinct))
            sizes_here = [sizes[index] for index in section]
            for chunk in chunk_by_length(
                sizes_here, [0] * len(rows), WORDS_AT_ONCE, MOST_PADDING, MOST_PADDING_IN_A_ROW
            ):
                members = [section[i] for i in chunk]
                inputs = nn.functional.embedding(pad([rows[i] for i in chunk], device), vectors)
                if self.context is not None:
                    inputs = inputs + self.context([texts[index].context for index in members])
                lengths = torch.tensor([sizes[index] for index in members], device=device)
                is_word = length_mask(lengths, inputs.shape[1])
                is_word[:, 0] = False
                layers = self.tagger.of(language)(inputs, lengths)
                last, tagged = layers[-1], layers[(self.design.tag_layer or 0) - 1]
                yield _Encoded(language, members, last.contiguous(), tagged, lengths, is_word)

    def _head_log_probs(self, encoded: _Encoded) -> Tensor:
        """[batch, dependent, head], normalised over the other nodes of the sentence."""
        scores = self.scorer.of(encoded.language)(encoded.states).float()
        nodes = scores.shape[1]
        barred = torch.eye(nodes, dtype=torch.bool, device=scores.device)
        barred = barred | ~length_mask(encoded.lengths, nodes)[:, None]
        return scores.masked_fill(barred, -torch.inf).log_softmax(2)

    def _label_scores(self, encoded: _Encoded, heads: Tensor) -> Tensor:
        """[words, labels], given [words] heads."""
        states = encoded.states
        sentence, node = encoded.is_word.nonzero(as_tuple=True)
        rows, first = states.flatten(0, 1), sentence * states.shape[1]
        return self.labeller.of(encoded.language)(
            rows.index_select(0, first + node), rows.index_select(0, first + heads)
        )

    def _tag_states(self, encoded: _Encoded) -> Tensor:
        states = encoded.tag_states
        return states.flatten(0, 1).index_select(0, encoded.is_word.flatten().nonzero()[:, 0])

    def loss(self, batch: Sequence[Item]) -> Tensor:
        """head_weight L_h + label_weight L_l + tag_weight L_t, plus the sentence finder's loss."""
        design = self.design
        by_language = sorted(batch, key=lambda item: item.lang)
        total = torch.zeros((), device=device_of(self))
        for finder, places in self._by_finder([item.lang for item in by_language]).items():
            total = total + finder.loss([by_language[place].sentence for place in places])
        n_words = 0
        for encoded in self._encode([self._disguise(item.text) for item in batch]):
            words = [word for index in encoded.members for word in batch[index].words]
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

    def predict(self, batch: Request) -> list[Analysis]:
        found: dict[int, Analysis] = {}
        for encoded in self._encode(batch.texts):
            log_probs = self._head_log_probs(encoded).cpu().numpy()
            lengths, is_word = encoded.lengths.cpu().numpy(), encoded.is_word.cpu().numpy()
            heads = log_probs.argmax(axis=2)
            # Where each word's best head already makes a tree, no decoder could do better.
            for row in np.flatnonzero(~are_trees(heads, lengths)):
                nodes = lengths[row]
                heads[row, :nodes] = batch.decoder(log_probs[row, :nodes, :nodes])
            chosen = np.take_along_axis(log_probs, heads[..., None], 2)[is_word, 0]
            languages = [self.language_index[batch.texts[i].lang] for i in encoded.members]
            probs = self.calibration.apply_to(chosen, np.repeat(languages, lengths - 1))
            columns: tuple[Sequence[Any], ...] = (
                heads[is_word].tolist(),
                self._labels(encoded, heads[is_word]),
                *self._tags(encoded),
                probs.tolist(),
            )
            edges = pairwise(accumulate((lengths - 1).tolist(), initial=0))
            for index, (first, last) in zip(encoded.members, edges, strict=True):
                found[index] = Analysis(*[column[first:last] for column in columns])
        return [found[index] for index in range(len(found))]

    def alternatives(self, texts: Sequence[Text], k: int) -> list[list[dict[str, Any]]]:
        """Each sentence's `k` likeliest trees, each with its own labels."""
        found: list[list[dict[str, Any]]] = [[] for _ in texts]
        for encoded in self._encode(texts):
            batch_log_probs = self._head_log_probs(encoded).cpu().numpy()
            for row, index in enumerate(encoded.members):
                forms = texts[index].forms
                log_probs = batch_log_probs[row, : len(forms) + 1, : len(forms) + 1]
                alone = encoded._replace(
                    states=encoded.states[row, None], is_word=encoded.is_word[row, None]
                )
                trees = list(islice(best_trees(log_probs), k))
                # The determinant loses its precision where all the likely arcs make cycles.
                listed = np.logaddexp.reduce([score for score, _ in trees])
                total = max(listed, log_sum_of_trees(log_probs))
                found[index] = [
                    {
                        "words": list(forms),
                        "heads": heads[1:].tolist(),
                        "deprels": self._labels(alone, heads[1:]),
                        "prob": math.exp(score - total),
                    }
                    for score, heads in trees
                ]
        return found

    def _labels(self, encoded: _Encoded, heads: np.ndarray) -> list[str]:
        scores = self._label_scores(encoded, torch.from_numpy(heads).to(encoded.lengths.device))
        best = scores.float().cpu().numpy().argmax(axis=1)
        names = [*self.labels, ROOT_LABEL]
        return [names[number] for number in np.where(heads, best, -1).tolist()]

    def _tags(self, encoded: _Encoded) -> Iterable[Sequence[Any]]:
        """A column of UPOS and one of features."""
        if self.tag_predictor is None:
            return [[None] * int(encoded.is_word.sum())] * 2
        tags = self.tag_predictor.of(encoded.language).predict(self._tag_states(encoded))
        return zip(*tags, strict=True)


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
