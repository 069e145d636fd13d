"""From utterances and training instances to the tensors that the pointer network takes.

Position 0 of a text is its language's, and token i is at position i + 1.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...forms.tokens import LONGEST_NAME
from ...nn.tensors import pad
from ...util.inventories import look_up
from .augmentation import Instance, Sample
from .domain import Domain, Utterance
from .grammar import ROOT
from .ngrams import features_of
from .shapes import shapes_of

# The features of a token within a gazetteer match. Those of the slots follow, from SLOTS on.
FIRST, INSIDE, LAST, SLOTS = range(4)
IGNORED = -100  # The target of a padding step.
OUTSIDE = 0  # The tag of a token that is in no value. `first_tag` gives the others.


class Bags(NamedTuple):
    """A bag of feature IDs at each position. Each distinct bag is stored once."""

    ids: Tensor  # [IDs]: all bags, one after another.
    offsets: Tensor  # [bags + 1]: where each bag starts, and where the last ends.
    positions: Tensor  # [texts, positions]: the bag at each. Bag 0 is empty, and pads.


class QuestionBatch(NamedTuple):
    """The encoder's input."""

    words: Bags  # N-grams.
    context: Tensor | None  # [texts, positions, width]: pretrained vectors.
    matches: Bags  # Each token's features from gazetteer matches.
    known_names: Tensor  # [texts, positions, longest name]: the matches, by start and length - 1.
    languages: Tensor  # [texts]
    lengths: Tensor  # [texts]: the tokens, plus one.
    shapes: Bags | None  # From `shapes_of`, if the network tags.


class Batch(NamedTuple):
    """A training batch. Its first texts have a form each, and the others are negatives."""

    questions: QuestionBatch
    inputs: Tensor  # [forms, steps, 5]: see `PointerDecoder.forward`.
    targets: Tensor  # [forms, steps]: the symbol to write, or IGNORED.
    copies: Tensor  # [copies, 2]: the form and the step of each copy.
    gold_spans: Tensor  # [copies, positions, longest name]: the spans that give the right leaf.
    n_steps: int  # Without padding.
    tags: Tensor | None  # [forms, positions]: each token's tag, or IGNORED.
    reasons: Tensor  # [negatives]: why each is refused.


def first_tag(slot: int) -> int:
    """Return the tag of the first token of a slot's value. The next tag is that of its others."""
    return 1 + 2 * slot


def batch_questions(
    domain: Domain, utterances: Sequence[Utterance], device: torch.device
) -> QuestionBatch:
    """Number the tokens and gazetteer matches of some utterances.

    Args:
        utterances: The texts to encode. Either all have a `context`, or none has.
    """
    contexts = [u.context for u in utterances if u.context is not None]
    context = nn.utils.rnn.pad_sequence(contexts, batch_first=True) if contexts else None
    index = domain.features
    ngrams = [
        [(), *(tuple([index[f] for f in bag if f in index]) for bag in features_of(u.keys))]
        for u in utterances
    ]
    matches, known_names = _match_features(domain, utterances)
    rows = [(look_up(domain.languages, u.lang, "language"), len(u.keys) + 1) for u in utterances]
    languages, lengths = torch.tensor(rows, device=device).T
    names = torch.from_numpy(known_names).to(device)
    shapes = None
    if domain.has_tags:
        found = [[(), *(shapes_of(t, u.number_lang) for t in u.tokens)] for u in utterances]
        shapes = make_bags(found, device)
    words, marks = make_bags(ngrams, device), make_bags(matches, device)
    return QuestionBatch(words, context, marks, names, languages, lengths, shapes)


def make_batch(domain: Domain, sample: Sample, device: torch.device) -> Batch:
    """Turn training instances and negatives into a batch."""
    instances = sample.instances
    utterances = [instance.utterance for instance in instances] + sample.negatives
    questions = batch_questions(domain, utterances, device)
    table = torch.from_numpy(_step_table(instances)).to(device)
    copies = [
        (n, *copy) for n, instance in enumerate(instances) for copy in instance.copies.items()
    ]
    gold_spans = np.zeros((len(copies), *questions.known_names.shape[1:]), dtype=bool)
    for is_gold, (_, _, spans) in zip(gold_spans, copies, strict=True):
        for start, end in spans:
            is_gold[start + 1, end - start - 1] = True
    reasons = [0] * (len(sample.negatives) - len(sample.reasons)) + list(sample.reasons)
    return Batch(
        questions,
        table[..., :5],
        table[..., 5],
        torch.tensor([copy[:2] for copy in copies], dtype=torch.long, device=device).view(-1, 2),
        torch.from_numpy(gold_spans).to(device),
        sum(len(instance.steps) for instance in instances),
        _tags(instances, gold_spans.shape[1]).to(device) if domain.has_tags else None,
        torch.tensor(reasons, dtype=torch.long, device=device),
    )


def _tags(instances: Sequence[Instance], n_positions: int) -> Tensor:
    tags = np.full((len(instances), n_positions), IGNORED)
    for row, instance in zip(tags, instances, strict=True):
        row[1 : len(instance.utterance.keys) + 1] = OUTSIDE
        for (start, end), slot in instance.tags:
            row[start + 1], row[start + 2 : end + 1] = first_tag(slot), first_tag(slot) + 1
    return torch.from_numpy(tags)


def make_bags(rows: Sequence[Sequence[tuple[int, ...]]], device: torch.device) -> Bags:
    """Pack the feature IDs at each position of each text."""
    distinct: dict[tuple[int, ...], int] = {(): 0}
    positions = [[distinct.setdefault(bag, len(distinct)) for bag in row] for row in rows]
    return Bags(
        torch.tensor([n for bag in distinct for n in bag], dtype=torch.long, device=device),
        torch.tensor([0, *accumulate(map(len, distinct))], device=device),
        pad(positions, device),
    )


def _match_features(
    domain: Domain, utterances: Sequence[Utterance]
) -> tuple[list[list[tuple[int, ...]]], np.ndarray]:
    """Return the match features at each position, and `QuestionBatch.known_names`."""
    n_positions = 1 + max(len(utterance.keys) for utterance in utterances)
    known = np.zeros((len(utterances), n_positions, min(n_positions, LONGEST_NAME)), dtype=bool)
    rows = []
    for number, utterance in enumerate(utterances):
        row: list[tuple[int, ...]] = [()] * (len(utterance.keys) + 1)
        for (start, end), entries in utterance.matches.items():
            slots = [SLOTS + domain.slots[s] for entry in entries for s in entry.slots]
            for i in range(start, end):
                ends = [FIRST] * (i == start) + [LAST] * (i == end - 1)
                row[i + 1] = tuple(sorted({*row[i + 1], INSIDE, *ends, *slots}))
            # A slice, since an entity may be longer than the longest name.
            known[number, start + 1, end - start - 1 : end - start] = True
        rows.append(row)
    return rows, known


def _step_table(instances: Sequence[Instance]) -> np.ndarray:
    """Return [instances, steps, 6]: the decoder's five inputs at each step, and its target."""
    table = np.zeros(
        (len(instances), max(len(instance.steps) for instance in instances), 6), np.int64
    )
    table[:, 0, 0], table[..., 5] = ROOT, IGNORED
    for rows, (_, steps, copies, _) in zip(table, instances, strict=True):
        rows[: len(steps), [1, 2, 5]] = steps
        rows[1 : len(steps), 0] = steps[:-1, 2]
        for step, ((start, end), *_) in copies.items():
            rows[step + 1 : step + 2, 3:5] = start + 1, end
    return table
