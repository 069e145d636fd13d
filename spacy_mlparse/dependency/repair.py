"""Changes the trees that break UD's rules, at the least cost in probability.

A vectorised check screens a whole chunk, so only a few suspect words are searched one by one.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import chain, groupby
from math import inf
from typing import Any, NamedTuple

import numpy as np

from ..ud.sentence import ROOT_LABEL
from ..ud.validity import HEAD_FIRST, SLOTS, Tree, relation, rule_against, suits_tag
from ..util.inventories import index_of
from .bundles import UPOS
from .constraints import LAST_RESORT, Given, Labeller
from .features import Chunk

MOST_HEADS_TRIED = 6  # But a punctuation mark tries them all.
MOST_LABELS_TRIED = 12
# Comparing all of a long sentence's words for each change would take cubic time.
MOST_WORDS_COMPARED = 12
_OPEN = -1


class Arcs(NamedTuple):
    """The predictions for a chunk's words, with their scores. A repair changes them in place.

    Attributes:
        heads: [words], counted within their sentences.
        labels: [words], among the network's.
        label_scores: [words, labels] log-probabilities, given the heads.
        tag_scores: [words, tags]; None if the network gives no tags.
    """

    heads: np.ndarray
    labels: np.ndarray
    label_scores: np.ndarray
    tag_scores: np.ndarray | None


class Change(NamedTuple):
    """A word's new head, label and UPOS, and how much log-probability they lose."""

    cost: float
    word: int
    head: int
    label: int = _OPEN
    tag: int = _OPEN


class Repairer:
    """UD's rules as tables over a parser's labels and tags.

    Attributes:
        rules: The names of the rules to enforce, by language.
        upos_columns: The places of `upos` among the network's tags.
    """

    def __init__(self, inventory: Mapping[str, Any], _: object = None) -> None:
        self.rules = {lang: set(names) for lang, names in inventory.get("constraints", {}).items()}
        tags = [tag.partition("=") for tag in inventory["tags"]]
        self.upos_columns = np.flatnonzero([name == UPOS for name, _, _ in tags])
        # The last stands for a tag that the network does not give.
        self.upos = [*(value for name, _, value in tags if name == UPOS), None]
        self.relations = [*map(relation, inventory["labels"]), ROOT_LABEL]
        names = index_of(dict.fromkeys(self.relations))
        self.suits = {name: np.array([suits_tag(name, tag) for tag in self.upos]) for name in names}
        # A word's kind numbers its relation and its UPOS together.
        kinds = [(name, tag) for name in names for tag in self.upos]
        self._first_kind = np.array([names[name] * len(self.upos) for name in self.relations])
        barred = np.array([[rule_against(*kind, name) for name in names] for kind in kinds], bool)
        self._is_barred = barred.repeat(len(self.upos), 1) | ~np.hstack([*self.suits.values()])
        self._is_head_first = np.array([name in HEAD_FIRST for name, _ in kinds])
        self._is_punct = np.array([name == "punct" for name, _ in kinds])
        slots = index_of(dict.fromkeys([None, *SLOTS.values()]))
        self._slots = np.array([slots[SLOTS.get(name)] for name, _ in kinds])

    def __call__(
        self,
        chunk: Chunk,
        scores: np.ndarray,
        labeller: Labeller,
        arcs: Arcs,
        langs: Sequence[str],
        given: Sequence[Given | None] = (),
    ) -> None:
        """Repair a chunk's trees.

        Args:
            scores: `Scores.arcs`.
            langs, given: For each sentence of the batch.
        """
        if not self.rules:
            return
        if arcs.tag_scores is None or not len(self.upos_columns):
            tags = np.full(len(arcs.heads), len(self.upos) - 1)
        else:
            tags = arcs.tag_scores.take(self.upos_columns, axis=1).argmax(axis=1)
        labels, width = np.where(arcs.heads, arcs.labels, -1), scores.shape[1]
        suspects = self.suspects(chunk, arcs.heads, self._first_kind.take(labels) + tags)
        if given:  # The screen saw only predicted labels, not preset ones.
            is_given = np.array([given[member] is not None for member in chunk.members])
            suspects |= is_given[chunk.words // width]
        if not (places := suspects.nonzero()[0].tolist()):
            return
        nodes = chunk.words[places].tolist()
        for row, run in groupby(zip(nodes, places, strict=True), lambda pair: pair[0] // width):
            pairs, member = list(run), chunk.members[row]
            if rules := self.rules.get(langs[member]):
                words = [node % width for node, _ in pairs]
                start = pairs[0][1] - words[0] + 1
                span = slice(start, start + chunk.lengths[row] - 1)
                sentence = Arcs._make(None if a is None else a[span] for a in arcs)
                tree = Tree(
                    [0, *sentence.heads.tolist()],
                    ["", *map(self.relations.__getitem__, labels[span].tolist())],
                    [None, *map(self.upos.__getitem__, tags[span].tolist())],
                )
                search = _Search(self, rules, tree, sentence, scores[row], labeller, row * width)
                search.run(words, given[member] if given else None)

    def suspects(self, chunk: Chunk, heads: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """Return a [words] mask with at least one of the words of each conflict."""
        rows, nodes = np.divmod(chunk.words, chunk.rows.shape[1])
        steps = heads - nodes
        head_nodes = chunk.words + steps
        node_kinds, node_heads = np.zeros((2, chunk.rows.size), np.int64)
        node_kinds.fill(self._first_kind[-1])
        node_kinds[chunk.words], node_heads[chunk.words] = kinds, heads
        found = self._is_barred[node_kinds.take(head_nodes), kinds]
        found |= self._is_head_first.take(kinds) & (steps > 0)
        slots = self._slots.take(kinds)
        places = slots * chunk.rows.size + head_nodes
        found |= np.bincount(places, slots).take(places) > slots
        marks = self._is_punct.take(kinds).nonzero()[0]
        # Two arcs cross if just one end of the second is between the ends of the first.
        ends = node_heads.reshape(chunk.rows.shape).take(rows.take(marks), axis=0)
        mark, head, others = nodes[marks, None], heads[marks, None], np.arange(ends.shape[1])
        sides = (others - mark) * (others - head) * (ends - mark) * (ends - head)
        found[marks] |= sides.min(axis=1) < 0
        return found


class _Search:
    """Repairs one sentence greedily. A word changes once at most, and is then in no conflict.

    Args:
        scores: [nodes, nodes] The sentence's arc scores.
        root: The place of its node 0 among the chunk's nodes.
    """

    def __init__(
        self,
        tables: Repairer,
        rules: Collection[str],
        tree: Tree,
        arcs: Arcs,
        scores: np.ndarray,
        labeller: Labeller,
        root: int,
    ) -> None:
        self.tables, self.rules, self.tree, self.arcs = tables, rules, tree, arcs
        self.scores, self.labeller, self.root = scores, labeller, root
        self._label_scores: dict[tuple[int, int], np.ndarray] = {}

    def run(self, suspects: list[int], given: Given | None) -> None:
        tree, settled = self.tree, set()
        for word, name in enumerate(given.labels if given else (), 1):
            if name:
                tree.relations[word] = relation(name)
                settled.add(word)
        words = list(self._count_conflicts(suspects))
        if len(words) > MOST_WORDS_COMPARED:
            words.sort(key=self._log_prob)  # The least sure change first, so the surest stay.
        for start in range(0, len(words), MOST_WORDS_COMPARED):
            self._repair(sorted(words[start : start + MOST_WORDS_COMPARED]), settled)

    def _repair(self, words: list[int], settled: set[int]) -> None:
        """Change some of `words`, until none is in a conflict that it can resolve."""
        tree, arcs = self.tree, self.arcs
        while conflicts := self._count_conflicts(words):
            words = [word for word in words if word in conflicts]
            free = {w: conflicts[w] for w in words if w not in settled and tree.heads[w]}
            if (change := self._cheapest(free)) is None:
                return
            _, word, head, label, tag = change
            settled.add(word)
            arcs.label_scores[word - 1] = self._score_labels(word, head)
            arcs.heads[word - 1], arcs.labels[word - 1] = head, label
            if arcs.tag_scores is not None and tree.tags[word] != self.tables.upos[tag]:
                arcs.tag_scores[word - 1, self.tables.upos_columns[tag]] = -LAST_RESORT
            self._set(word, head, self.tables.relations[label], self.tables.upos[tag])

    def _count_conflicts(self, words: list[int]) -> Counter[int]:
        """Count the conflicts that involve `words`, for each of their two sides."""
        pairs = {frozenset((word, other)) for word in words for other in self._conflicts(word)}
        return Counter(chain.from_iterable(pairs))

    def _log_prob(self, word: int) -> float:
        label = self.arcs.label_scores.item(word - 1, self.arcs.labels[word - 1])
        return self.scores.item(word, self.tree.heads[word]) + label

    def _cheapest(self, conflicts: Mapping[int, int]) -> Change | None:
        """Find the change with the least cost per conflict that resolves all of a word's conflicts.

        The search is best-first. A head, a label and then a tag are chosen, and each adds to the
        cost, so the network labels another head only if that could still win.
        """
        queue: list[tuple[float, Change, Iterator[Change]]] = []

        def push(changes: Iterator[Change]) -> None:
            if change := next(changes, None):
                heappush(queue, (change.cost / conflicts[change.word], change, changes))

        for word in conflicts:
            push(self._with_heads(word))
        while queue:
            _, change, dearer = heappop(queue)
            if change.label == _OPEN:
                push(self._with_labels(change))
            elif change.tag == _OPEN:
                push(self._with_tag(change))
            elif self._frees_word(change):
                return change
            push(dearer)
        return None

    def _with_heads(self, word: int) -> Iterator[Change]:
        """Yield a word's heads from the best. It cannot become the root, or leave a given head."""
        scores = self.scores[word, : len(self.tree.heads)]
        present, score = self.tree.heads[word], self._log_prob(word)
        heads = (-scores).argsort()[: None if self._is_mark(word) else MOST_HEADS_TRIED].tolist()
        for head in heads if present in heads else (*heads, present):
            if head == present or (
                head and scores.item(head) > LAST_RESORT and not self.tree.dominates(word, head)
            ):
                yield Change(score - scores.item(head), word, head)

    def _with_labels(self, change: Change) -> Iterator[Change]:
        """Yield the best label of each of the likeliest relations."""
        cost, word, head, _, _ = change
        scores, seen = self._score_labels(word, head), set()
        if self._is_mark(word) and head != self.tree.heads[word]:
            labels = [self.arcs.labels.item(word - 1)]
        else:
            labels = (-scores).argsort()[:MOST_LABELS_TRIED].tolist()
        for label in labels:
            if (name := self.tables.relations[label]) not in seen:
                seen.add(name)
                yield Change(cost - scores.item(label), word, head, label)

    def _with_tag(self, change: Change) -> Iterator[Change]:
        """Yield the likeliest UPOS that suits the label."""
        cost, word, head, label, _ = change
        tables, scores = self.tables, self.arcs.tag_scores
        suits, tag = tables.suits[tables.relations[label]], tables.upos.index(self.tree.tags[word])
        if scores is not None and "tags" in self.rules and not suits[tag]:
            scores = scores[word - 1].take(tables.upos_columns)
            costs = np.where(suits[:-1], scores[tag] - scores, inf)
            cost += costs.item(tag := int(costs.argmin()))
        if cost < inf:
            yield Change(cost, word, head, label, tag)

    def _frees_word(self, change: Change) -> bool:
        (_, word, head, label, tag), tree = change, self.tree
        before = tree.heads[word], tree.relations[word], tree.tags[word]
        if before == (after := (head, self.tables.relations[label], self.tables.upos[tag])):
            return False
        self._set(word, *after)
        is_free = not any(self._conflicts(word))
        self._set(word, *before)
        return is_free

    def _set(self, word: int, head: int, name: str, tag: str | None) -> None:
        self.tree.heads[word], self.tree.relations[word], self.tree.tags[word] = head, name, tag

    def _conflicts(self, word: int) -> Iterator[int]:
        return (other for rule, other in self.tree.conflicts(word) if rule in self.rules)

    def _is_mark(self, word: int) -> bool:
        """Tell whether a word is punctuation, whose label is then the same under any head."""
        return self.tree.relations[word] == "punct" and self.tree.tags[word] in ("PUNCT", None)

    def _score_labels(self, word: int, head: int) -> np.ndarray:
        if head == self.tree.heads[word] or self._is_mark(word):
            return self.arcs.label_scores[word - 1]
        if (word, head) not in self._label_scores:
            nodes = np.array([[self.root + word], [self.root + head]])
            self._label_scores[word, head] = self.labeller(*nodes)[0]
        return self._label_scores[word, head]
