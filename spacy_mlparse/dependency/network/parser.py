"""The whole dependency network: reader, tagger, tag predictor, scorer and labeller."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, embedding, nll_loss

from ...language.branches import find_donor, pair_copies
from ...language.network import Network, PerLanguage
from ...nn.calibration import ArcCalibration
from ...nn.tensors import copy_leading, device_of, length_mask
from ...util.errors import MLParseError
from ..context import ContextEncoder
from ..design import Design
from ..features import Chunk, Featurizer, Group, Spellings, Text
from ..inventory import Inventory
from ..tags import IGNORED, TagSet
from ..targets import Batch, BatchMaker, Instance, Targets
from ..xpos import XposTagger
from .readers import ContextProjection
from .sentence_finder import SentenceFinder
from .tags import TagPredictor


class Scores(NamedTuple):
    """What the network says of a chunk.

    Attributes:
        arcs: [sentences, dependent, head] log-probabilities, normalised over a sentence's nodes.
        tags: [words, tags] scores; None if there is no tag predictor.
        states: [sentences * nodes, width], from which `score_labels` labels any arc.
    """

    arcs: Any
    tags: Any
    states: Any


class DependencyNetwork(Network):
    """The parts, each with a copy for every language or branch that does not share it.

    Attributes:
        featurizer, tags, encoder: What turns words into this network's arrays.
        xpos: What gives a treebank's own tags.
    """

    def __init__(self, inventory: Inventory, *, design: Design) -> None:
        super().__init__(inventory)
        self.design = design
        self.labels = inventory["labels"]
        self.branches = inventory["branches"]
        self.tags = TagSet(inventory["tags"])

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
            members = [own.tolist() for own in self.tags.members]
            self.tag_predictor = part("tag_predictor", lambda: TagPredictor(width, members))
        if design.init_std is not None:
            # Such small weights would shrink the deep reader's signal until nothing is learned.
            for module in (self.tagger, self.scorer, self.labeller, self.tag_predictor):
                if module is not None:
                    _initialize_gaussian(module, design.init_std)
        self.sentence_finder = part(None, SentenceFinder)
        self.calibration = ArcCalibration(n_languages=len(self.languages))
        self.context = None
        if inventory["context_width"]:
            self.context = ContextProjection(inventory["context_width"], self.reader.of(0).width)

        self.encoder: ContextEncoder | None = self.reader.of(0).encoder
        if self.encoder is not None and self.context is not None:
            raise MLParseError("A reader that has its own encoder cannot take `model.encoder` too.")

        self.shares_all = all(own.shared for own in self.children() if isinstance(own, PerLanguage))
        self.featurizer = Featurizer(
            inventory,
            max_chars=self.reader.of(0).filters.max_chars,
            routes=self.branches if self.shares_all else range(len(self.languages)),
            has_subwords=self.reader.of(0).has_subwords,
        )
        self.xpos = XposTagger(inventory.get("xpos") or {})
        self._batch_maker = BatchMaker(self.featurizer, self.tags, self.labels, self.branches)

    def make_batch(self, instances: Sequence[Instance]) -> Batch:
        """Turn training instances into this network's arrays."""
        if self.encoder is not None:
            texts = self.encoder(
                [own.text for own in instances], device_of(self), "auto", keep=True
            )
            instances = [
                i._replace(context=t.context) for i, t in zip(instances, texts, strict=True)
            ]
        return self._batch_maker(instances)

    def groups(self, texts: Sequence[Text], precision: str) -> Iterator[Group]:
        """Turn sentences into this network's arrays. `precision` is that of its encoder."""
        if self.encoder is not None:
            texts = self.encoder(texts, device_of(self), precision)
        return self.featurizer.groups(texts)

    def context_of(self, language: int) -> ContextProjection | None:
        """Return what reads an encoder's vectors for a language, if there is an encoder."""
        return self.context if self.encoder is None else self.reader.of(language).context

    def inherit(self, earlier: "DependencyNetwork") -> None:
        """Take an earlier network's weights, so as to parse just as it did until trained."""
        donor = find_donor(self.branches, earlier.branches)
        for name, before in earlier.named_children():
            part = getattr(self, name)
            if not isinstance(before, PerLanguage):
                copy_leading(part, before.state_dict())
                continue
            for copy, source in pair_copies(part, before, donor):
                copy_leading(copy, source.state_dict())
                if hasattr(copy, "inherit"):  # It has rows for new characters, labels or tags.
                    copy.inherit(source)

    def branch_mates(self, languages: Iterable[int]) -> list[int]:
        """Return all languages that share weights with any of `languages`."""
        branches = {self.branches[language] for language in languages}
        return [language for language, branch in enumerate(self.branches) if branch in branches]

    def forward(self, group: Group) -> list[Scores]:
        """Return the scores of each chunk."""
        vectors = self.read(group.language, group.spellings)
        return [self.score(group.language, vectors, chunk) for chunk in group.chunks]

    def read(self, language: int, spellings: Spellings) -> Tensor:
        """Return the [words, width] vectors of distinct words, by the reader of `language`."""
        return self.reader.of(language)(spellings)

    def score(self, language: int, vectors: Tensor, chunk: Chunk) -> Scores:
        """Score a chunk's arcs and tags, given the `vectors` that `read` gave for its group."""
        inputs = embedding(chunk.rows, vectors)
        if (context := self.context_of(language)) is not None:
            inputs = inputs + context(chunk.context)
        layers = self.tagger.of(language)(inputs, chunk.lengths)
        states = layers[-1].contiguous()
        arcs = self.scorer.of(language)(states).float()
        nodes = arcs.shape[1]
        barred = torch.eye(nodes, dtype=torch.bool, device=arcs.device)
        barred = barred | ~length_mask(chunk.lengths, nodes)[:, None]
        tags = None
        if self.tag_predictor is not None and self.design.tag_layer is not None:
            tagged = layers[self.design.tag_layer - 1].flatten(0, 1)
            tags = self.tag_predictor.of(language)(tagged.index_select(0, chunk.words))
        return Scores(
            arcs.masked_fill(barred, -torch.inf).log_softmax(2), tags, states.flatten(0, 1)
        )

    def score_labels(
        self, language: int, states: Tensor, dependents: Tensor, heads: Tensor
    ) -> Tensor:
        """Return [arcs, labels] scores. `dependents` and `heads` are [arcs] rows of `states`."""
        ends = states.index_select(0, dependents), states.index_select(0, heads)
        return self.labeller.of(language)(*ends).float()

    def loss(self, batch: Batch) -> Tensor:
        """Return the weighted losses of heads, labels and tags, plus the sentence finder's."""
        losses = [
            self._chunk_loss(group.language, chunk, scores, own)
            for group, targets in zip(batch.groups, batch.targets, strict=True)
            for chunk, scores, own in zip(group.chunks, self(group), targets, strict=True)
        ]
        for language, windows, starts in batch.boundaries:
            scores = self.sentence_finder.of(language)(windows)
            losses.append(binary_cross_entropy_with_logits(scores[1:], starts[1:], reduction="sum"))
        size = batch.n_sentences if self.design.loss_per_sentence else batch.n_words
        return torch.stack(losses).sum() / size

    def _chunk_loss(self, language: int, chunk: Chunk, scores: Scores, targets: Targets) -> Tensor:
        """Sum the cross-entropies with the gold answers, and with the teacher's probabilities."""
        design, teacher = self.design, targets.teacher
        arcs = scores.arcs.flatten(0, 1).index_select(0, chunk.words)
        heads = torch.where(
            targets.heads != IGNORED, targets.heads, teacher.heads if teacher else 0
        )
        roots = chunk.words - chunk.words % arcs.shape[1]
        labels = self.score_labels(language, scores.states, chunk.words, roots + heads)
        labels = labels.log_softmax(1)
        loss = design.head_weight * nll_loss(arcs, targets.heads, reduction="sum")
        loss = loss + design.label_weight * nll_loss(labels, targets.labels, reduction="sum")
        if teacher:
            loss = loss - design.head_weight * (teacher.arcs * arcs.nan_to_num(neginf=0.0)).sum()
            loss = loss - design.label_weight * (teacher.labels * labels).sum()
        if self.tag_predictor is None:
            return loss
        tags = self.tag_predictor.of(language).log_probs(scores.tags)
        likelihood = (tags.gather(1, targets.tags.clamp(min=0)) * (targets.tags != IGNORED)).sum()
        if teacher:
            likelihood = likelihood + (teacher.tags * tags).sum()
        share = 1 / len(self.tags.categories) if design.average_tag_losses else 1
        return loss - design.tag_weight * share * likelihood


def _initialize_gaussian(network: nn.Module, std: float) -> None:
    """Start as the paper does: Gaussian weights, zero biases and orthogonal recurrent matrices."""
    for name, parameter in network.named_parameters():
        if "weight_hh" in name:
            for gate in parameter.data.split(parameter.shape[1]):
                nn.init.orthogonal_(gate)
        elif parameter.ndim > 1:
            nn.init.normal_(parameter, std=std)
        elif "bias" in name:
            nn.init.zeros_(parameter)
