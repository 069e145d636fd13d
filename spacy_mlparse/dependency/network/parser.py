"""The whole dependency network: reader, tagger, tag predictor, scorer and labeller."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, embedding, nll_loss

from ...encoding.frozen import frozen_encoder
from ...language.branches import find_donor
from ...nn.blocks import pair_offsets
from ...nn.int8 import Int8Linear, measured_layers, normalized_bound
from ...nn.network import Network, PerLanguage, Steps
from ...nn.tagger import ConvAttentionTagger
from ...nn.tensors import copy_leading, length_mask
from ...util.errors import MLParseError
from ..design import Design
from ..features import BOUNDARY_REACH, RESERVED, Chunk, Group, Scores, Spellings
from ..inventory import Inventory
from ..tags import IGNORED, TagSet
from ..targets import Batch, Targets
from .arcs import BilinearScorer, ProductLabeller
from .readers import ContextProjection, ConvReader, EncoderReader
from .sentence_finder import SentenceFinder
from .taggers import BiLSTMTagger
from .tags import TagPredictor

_EXPORTED = (
    ConvReader,
    EncoderReader,
    BiLSTMTagger,
    ConvAttentionTagger,
    BilinearScorer,
    ProductLabeller,
)


class DependencyNetwork(Network):
    """The parts, each with a copy for every language or branch that does not share it."""

    def __init__(self, inventory: Inventory, *, design: Design) -> None:
        super().__init__(inventory)
        self.design = design
        self.branches = inventory["branches"]

        def part(name: str | None, build: Callable[[], nn.Module]) -> PerLanguage:
            shared = name is None or name in design.shared
            return PerLanguage(
                build, n_languages=len(self.languages), shared=shared, branches=self.branches
            )

        self.reader = part("reader", lambda: design.reader.build(inventory))
        self.tagger = part("tagger", lambda: design.tagger.build(self.reader.of(0).width))
        width = self.tagger.of(0).width
        self.scorer = part("parser", lambda: design.scorer.build(width))
        self.labeller = part(
            "parser", lambda: design.labeller.build(width, len(inventory["labels"]))
        )
        self.tag_predictor = None
        if design.tag_layer is not None and inventory["tags"]:
            depth = len(self.tagger.of(0).layers)
            if not 1 <= design.tag_layer <= depth:
                raise MLParseError(
                    f"`tag_layer` must be null or from 1 to the tagger's depth of {depth}, "
                    f"but got {design.tag_layer}."
                )
            members = [tags.tolist() for tags in TagSet(inventory["tags"]).members]
            self.tag_predictor = part("tag_predictor", lambda: TagPredictor(width, members))
        if design.init_std is not None:
            # Such small weights would shrink the deep reader's signal until nothing is learned.
            for module in (self.tagger, self.scorer, self.labeller, self.tag_predictor):
                if module is not None:
                    _initialize_gaussian(module, design.init_std)
        self.sentence_finder = part(None, SentenceFinder)
        self.context = None
        if inventory["context_width"]:
            self.context = ContextProjection(inventory["context_width"], self.reader.of(0).width)
        if design.frozen_encoder and self.context is not None:
            raise MLParseError("A reader that has its own encoder cannot take `model.encoder` too.")

    def context_of(self, language: int) -> Any:
        """Return a language's projection of the encoder's vectors; None if there is no encoder."""
        return getattr(self.reader.of(language), "context", self.context)

    @torch.no_grad()
    def inherit(self, earlier: "DependencyNetwork") -> None:
        """Take an earlier network's weights, so as to parse just as it did until trained."""
        donor = find_donor(self.branches, earlier.branches)
        for name, before in earlier.named_children():
            part = getattr(self, name)
            if not isinstance(before, PerLanguage):
                copy_leading(part, before.state_dict())
                continue
            for copy, source in part.pair_with(before, donor):
                copy_leading(copy, source.state_dict())
                if hasattr(copy, "inherit"):  # It has rows for new characters, labels or tags.
                    copy.inherit(source)

    def steps(self) -> Steps | None:
        reader, width = self.reader.of(0), self.tagger.of(0).width
        parts = self.reader, self.tagger, self.scorer, self.labeller
        if not all(isinstance(part.of(0), _EXPORTED) for part in parts):
            return None
        words, numbers = torch.tensor([1, 2, 3, 5]), torch.zeros(3).long()
        read = {"letters": torch.full((3, 4), RESERVED), "languages": numbers, "cases": numbers + 0}
        if reader.common is not None:
            read["common"] = numbers + 0
        if reader.subwords is not None:
            read["subwords"] = torch.zeros(3, reader.subwords.in_features)
        score = {
            "vectors": torch.zeros(2, 4, reader.width),
            "lengths": torch.tensor([4, 2]),
            "words": words,
        }
        if (context := self.context_of(0)) is not None:
            score["context"] = torch.zeros(4, context.project[1].in_features)
        windows = torch.zeros(2, 2 * BOUNDARY_REACH).long()
        return {
            "read": read,
            "score": score,
            "label": {"states": torch.zeros(8, width), "dependents": words, "heads": words - 1},
            "find_starts": {"features": torch.zeros(3, 4).long(), "windows": windows},
        }

    def int8_layers(self) -> Iterator[tuple[nn.Module, nn.Module]]:
        """Yield the layers whose input is normalised, or has been measured."""
        yield from measured_layers(self)
        by_copies = {
            copies: n for n, copies in enumerate(zip(*self.routes().values(), strict=True))
        }
        for language in by_copies.values():
            reader, tagger = self.reader.of(language), self.tagger.of(language)
            yield from reader.filters.int8_layers()
            bound = normalized_bound(reader.normalize).item()
            if (context := self.context_of(language)) is not None:
                bound = math.hypot(bound, normalized_bound(context.project[2]))
            yield from tagger.int8_layers(bound)
            labeller, bound = self.labeller.of(language), normalized_bound(tagger.norms[-1]).item()
            for layer in (
                self.scorer.of(language).project,
                labeller.dependent[0],
                labeller.head[0],
            ):
                yield layer, Int8Linear(layer, bound)
            if self.tag_predictor is not None and self.design.tag_layer is not None:
                layer, norm = (
                    self.tag_predictor.of(language).output,
                    tagger.norms[self.design.tag_layer - 1],
                )
                yield layer, Int8Linear(layer, normalized_bound(norm))

    def encoder_graphs(self) -> Any:
        settings = self.design.frozen_encoder
        return settings and frozen_encoder(*settings).graphs()

    def forward(self, group: Group) -> list[tuple[Tensor, ...]]:
        """Return the result of `score` for each chunk."""
        vectors = self.reader.of(group.language)(group.spellings)
        return [
            self.score(group.language, embedding(c.rows, vectors), c.lengths, c.words, c.context)
            for c in group.chunks
        ]

    def read(self, language: int, **spellings: Tensor | None) -> Tensor:
        """Map the arrays of `Spellings` to [words, width] vectors, by the reader of `language`."""
        fields: Any = dict.fromkeys(Spellings._fields) | spellings
        return self.reader.of(language)(Spellings(**fields))

    def score(
        self,
        language: int,
        vectors: Tensor,
        lengths: Tensor,
        words: Tensor,
        context: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """Score the arcs and tags of a `Chunk`, whose nodes have [sentences, nodes, width] vectors.

        Returns:
            The fields of `Scores`, without the tags if there is no tag predictor.
        """
        is_node, offsets = length_mask(lengths, vectors.shape[1]), pair_offsets(vectors)
        if (projection := self.context_of(language)) is not None:
            vectors = vectors + projection(context, is_node & (offsets[:1] > 0))
        layers = self.tagger.of(language)(vectors, lengths)
        states = layers[-1].contiguous()
        arcs = self.scorer.of(language)(states).float()
        arcs = arcs.masked_fill((offsets == 0) | ~is_node[:, None], -torch.inf).log_softmax(2)
        if self.tag_predictor is None or self.design.tag_layer is None:
            return arcs, states.flatten(0, 1)
        tagged = layers[self.design.tag_layer - 1].flatten(0, 1).index_select(0, words)
        return arcs, states.flatten(0, 1), self.tag_predictor.of(language)(tagged)

    def label(self, language: int, states: Tensor, dependents: Tensor, heads: Tensor) -> Tensor:
        """Return [arcs, labels] log-probabilities, for [arcs] rows of `states` at both ends."""
        ends = states.index_select(0, dependents), states.index_select(0, heads)
        return self.labeller.of(language)(*ends).float().log_softmax(1)

    def find_starts(self, language: int, features: Tensor, windows: Tensor) -> Tensor:
        """Map the fields of `Windows` to the [tokens] log-odds that a sentence starts."""
        return self.sentence_finder.of(language)(features, windows)

    def loss(self, batch: Batch) -> Tensor:
        """Return the weighted losses of heads, labels and tags, plus the sentence finder's."""
        losses = [
            self._chunk_loss(group.language, chunk, Scores(*scores), answers)
            for group, targets in zip(batch.groups, batch.targets, strict=True)
            for chunk, scores, answers in zip(group.chunks, self(group), targets, strict=True)
        ]
        for language, windows, starts in batch.boundaries:
            scores = self.find_starts(language, *windows)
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
        labels = self.label(language, scores.states, chunk.words, roots + heads)
        loss = design.head_weight * nll_loss(arcs, targets.heads, reduction="sum")
        loss = loss + design.label_weight * nll_loss(labels, targets.labels, reduction="sum")
        if teacher:
            loss = loss - design.head_weight * (teacher.arcs * arcs.nan_to_num(neginf=0.0)).sum()
            loss = loss - design.label_weight * (teacher.labels * labels).sum()
        if self.tag_predictor is None:
            return loss
        predictor = self.tag_predictor.of(language)
        tag_loss = predictor.loss(scores.tags, targets.tags, teacher and teacher.tags)
        share = 1 / targets.tags.shape[1] if design.average_tag_losses else 1
        return loss + design.tag_weight * share * tag_loss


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
