"""A teacher's scores as the targets of a student, whose inventory may be another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..ud.numbered import HEAD
from ..ud.sentence import NO_HEAD
from ..ud.trees import spanning_tree
from ..util.arrays import softmax, split_by_sizes
from ..util.inventories import index_of
from .decode import Labeller, choose_heads, head_nodes
from .features import Chunk, Scores
from .scoring import ChunkScorer
from .targets import Instance, TeacherScores


def with_teacher_scores(
    teacher: ChunkScorer, instances: Sequence[Instance], student: Mapping[str, Any]
) -> list[Instance]:
    """Return the instances with the teacher's probabilities for their heads, labels and tags.

    Args:
        student: The student's inventory. Labels and tags that it lacks are left out.
    """
    vocabulary = teacher.vocabulary
    if vocabulary.encoder is not None:
        vocabulary.encoder.open_cache()

    def decode(chunk: Chunk, scores: Scores, labeller: Labeller) -> TeacherScores:
        gold = np.concatenate([instances[place].words[:, HEAD] for place in chunk.members])
        heads = np.where(gold == NO_HEAD, choose_heads(chunk, scores.arcs, spanning_tree), gold)
        labels = np.exp(labeller(chunk.words, head_nodes(chunk, heads))) * (heads > 0)[:, None]
        tags = np.zeros((len(heads), len(vocabulary.tags.tags)), np.float32)
        for members in () if scores.tags is None else vocabulary.tags.members:
            tags[:, members] = softmax(scores.tags[:, members])
        return TeacherScores(
            np.exp(scores.arcs.reshape(-1, chunk.rows.shape[1])[chunk.words]),
            heads,
            _reorder(labels, vocabulary.labels, student["labels"]),
            _reorder(tags, vocabulary.tags.tags, student["tags"]),
        )

    taught = list(instances)
    for chunk, joined in teacher.map_chunks([instance.text for instance in instances], decode):
        by_sentence = (split_by_sizes(column, chunk.lengths - 1) for column in joined)
        for place, arcs, *others in zip(chunk.members, *by_sentence, strict=True):
            scores = TeacherScores(arcs[:, : len(arcs) + 1], *others)
            taught[place] = instances[place]._replace(teacher=scores)
    return taught


def _reorder(probs: np.ndarray, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """Map [words, names] to [words, wanted], with zeros for a name that is not there."""
    index = index_of(names)
    return np.pad(probs, [(0, 0), (0, 1)])[:, [index.get(name, -1) for name in wanted]]
