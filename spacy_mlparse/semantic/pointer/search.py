"""Beam search within the grammar, for a batch of questions that may each have several sources.

Every source has its own decoder state. At each step their probabilities are averaged.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...forms.matching import canonical
from ...forms.nodes import Candidate, CopiedValue, Node
from ...forms.notations import reads_back
from ...forms.tokens import Interval, overlap
from ..symbols import LEAF
from .domain import Utterance
from .grammar import END, LEFT_OUT, ROOT
from .network.encoder import Memory
from .network.parser import PointerNetwork
from .tagging import TagScores

# Options kept beyond the beam's width: a span may give no leaf, and two may give the same one.
SPARE = 2
# A choice this far below the worst one kept is dropped: merging it would change little.
NEGLIGIBLE = math.log(20)
NOTHING_COPIED = (0, 0)
# With a tagger, the search drops what is this far below its best form, whole or partial.
HOPELESS = math.log(1000)
# For a form that was cut short, as the question had no valid value for an argument.
CUT_SHORT = math.log(0.1)
# Above this probability, an unreadable number or time is not replaced by a less likely span.
SURE = 0.5

# A span's probability, and its first and last position.
ScoredSpan = tuple[float, int, int]
# `PointerNetwork.step`, or its int8 version.
Step = Callable[[Memory, Tensor, Tensor], tuple[Tensor, ...]]


class Copy(NamedTuple):
    """A leaf of a partial form, and what it was copied from."""

    spans: dict[int, Interval]  # By source. Empty if only its symbol wrote it.
    frame: Any  # The partial form before it.
    pointed: Interval | None  # For a number, the part of its first span that the decoder chose.
    is_left_out: bool  # The span gave no leaf, so the form lacks this argument.

    def tagged_spans(self) -> list[Interval | None]:
        """Return its spans for the tagger, which need not know the "minus" of "minus seven"."""
        span = self.spans.get(0)
        if span is None or self.pointed is None or span[1] - span[0] == 1:
            return [span]
        return [(self.pointed[0], self.pointed[0] + 1), None]


class Hypothesis(NamedTuple):
    """A partial form in the beam. It has one row of decoder state for each source."""

    question: int
    log_prob: float
    frame: Any  # Of the grammar.
    symbol: int
    copied: dict[int, tuple[int, int]]  # By source, the first and last position just copied.
    row: int  # The first of the rows whose state it continues.
    copies: tuple[Copy, ...] = ()


@dataclass
class Choice:
    """An extension of a hypothesis. A leaf's probability sums over its symbol and all spans."""

    number: int  # Of the hypothesis.
    symbol: int
    label: str
    log_prob: float
    copied: dict[int, tuple[int, int]] = field(default_factory=dict)
    spans: dict[int, Interval] = field(default_factory=dict)  # Also where a symbol was likelier.
    pointed: Interval | None = None  # As in `Copy`.


class BeamSearch:
    """One search over a batch of questions.

    Args:
        memory: The encoded sources of all questions, in order.
        questions: Each question's sources.
        width: The number of forms to keep for each question.
        strict: Whether to use the strict grammar.
        step: Runs the decoder, in place of the network.
    """

    def __init__(
        self,
        network: PointerNetwork,
        memory: Memory,
        questions: Sequence[Sequence[Utterance]],
        *,
        width: int,
        strict: bool,
        step: Step | None = None,
    ) -> None:
        self.step = step or network.step
        self.network, self.domain = network, network.domain
        self.grammar = self.domain.grammar if strict else self.domain.loose_grammar
        self.memory, self.questions, self.width = memory, questions, width
        self.first_text = list(accumulate(map(len, questions), initial=0))
        self.device = memory.states.device
        self.tags = TagScores(network.score_tags(memory))
        self.margin = HOPELESS if self.domain.has_tags else math.inf

    def run(self) -> list[list[Candidate]]:
        """Return each question's forms, best first."""
        finished: list[list[Candidate]] = [[] for _ in self.questions]
        beam = [
            Hypothesis(question, 0.0, self.grammar.start, ROOT, {}, self.first_text[question])
            for question in range(len(self.questions))
        ]
        state = self.network.initial_state(self.memory)
        steps, best_finished = 0, [-math.inf] * len(self.questions)
        while beam:
            firsts = list(accumulate((len(self.questions[h.question]) for h in beam), initial=0))
            ranked, pointed, state = self._score(
                beam, state, must_finish=steps >= self.grammar.most_steps
            )
            following: list[Hypothesis] = []
            for question, numbers in groupby(range(len(beam)), key=lambda n: beam[n].question):
                room = self.width - len(finished[question])
                members, n_open = list(numbers), len(following)
                floor = max(beam[members[0]].log_prob, best_finished[question]) - self.margin
                for choice in self._choose(beam, members, ranked, pointed, room, floor):
                    old, symbol = beam[choice.number], choice.symbol
                    if (frame := self.grammar.advance(old.frame, symbol, choice.label)) is None:
                        continue
                    is_leaf = symbol != END and symbol not in self.grammar.arities
                    copy = Copy(choice.spans, old.frame, choice.pointed, choice.label == LEFT_OUT)
                    copies = old.copies + (copy,) * is_leaf
                    fields = (choice.log_prob, frame, symbol, choice.copied, firsts[choice.number])
                    new = Hypothesis(question, *fields, copies)
                    if (tree := frame.tree) is None:
                        following.append(new)
                    elif found := self._finish(new, tree):
                        finished[question] += found
                        best_finished[question] = max(best_finished[question], new.log_prob)
                if len(following) == n_open and not finished[question]:
                    best = beam[members[0]]
                    best = best._replace(log_prob=best.log_prob + CUT_SHORT)
                    finished[question] += self._finish(best, self.grammar.cut_short(best.frame))
            beam, steps = following, steps + 1
        return [self._ranked(found) for found in finished]

    def _finish(self, hypothesis: Hypothesis, tree: Node | None) -> list[Candidate]:
        """Return the candidate of a complete form, or nothing if it cannot be written."""
        if tree is None or not reads_back(self.domain.notation, tree):
            return []
        utterance, *others = self.questions[hypothesis.question]
        kept = (copy for copy in hypothesis.copies if not copy.is_left_out)
        copies = [(copy.spans[0], copy.frame) for copy in kept if 0 in copy.spans]
        log_prob = hypothesis.log_prob
        if self.domain.has_tags and not others:
            slots = (
                (span, self.grammar.slot(copy.frame))
                for copy in hypothesis.copies
                for span in copy.tagged_spans()
            )
            tagged = [(span, self.domain.slots[s]) for span, s in slots if s in self.domain.slots]
            text = self.first_text[hypothesis.question]
            log_prob = self.tags.combine(log_prob, text, len(utterance.keys), tagged)
        values = dict.fromkeys(
            CopiedValue(
                *self.domain.value_offsets(utterance, span, frame), self.domain.argument(frame)
            )
            for span, frame in copies
        )
        unread = (self.domain.argument(c.frame) for c in hypothesis.copies if c.is_left_out)
        missing = dict.fromkeys([*self.domain.missing(tree), *unread])
        return [Candidate(tree, log_prob, tuple(values), tuple(missing))]

    def _ranked(self, found: Sequence[Candidate]) -> list[Candidate]:
        """Sort candidates. Those that differ only in the order of keywords become one."""
        merged: dict[Node, Candidate] = {}
        for candidate in sorted(found, key=lambda candidate: -candidate.log_prob):
            tree = candidate.tree
            key = canonical(tree, (), rename_variables=False) if tree.is_typed else tree
            if (same := merged.setdefault(key, candidate)) is not candidate:
                log_prob = min(0.0, float(np.logaddexp(same.log_prob, candidate.log_prob)))
                merged[key] = same._replace(log_prob=log_prob)
        return sorted(merged.values(), key=lambda candidate: -candidate.log_prob)

    def _score(
        self, beam: Sequence[Hypothesis], state: Tensor, *, must_finish: bool
    ) -> tuple[
        list[list[tuple[float, int]]], dict[tuple[int, int], list[list[ScoredSpan]]], Tensor
    ]:
        """Run one decoder step for all hypotheses.

        Args:
            state: [4, rows, width] the states after the last step.
            must_finish: As for `Grammar.allowed`.

        Returns:
            Each hypothesis's best probabilities and symbols; each source's best spans, by
            hypothesis and copy symbol; and the new states.
        """
        rows = [
            (
                *(h.symbol, h.frame.symbol, len(h.frame.arguments)),
                *h.copied.get(source, NOTHING_COPIED),
                *(self.first_text[h.question] + source, h.row + source, number),
            )
            for number, h in enumerate(beam)
            for source in range(len(self.questions[h.question]))
        ]
        table = torch.from_numpy(np.array(rows)).to(self.device)
        texts, previous, owners = table[:, 5:].unbind(1)
        memory = self.memory.select(texts)
        state = state.index_select(1, previous)
        scores, outputs, state = self.step(memory, table[:, :5], state)
        masks = np.array([self.grammar.allowed(h.frame, must_finish=must_finish) for h in beam])
        forbidden = torch.from_numpy(~masks).to(self.device)
        source_probs = scores.masked_fill(forbidden[owners], -torch.inf).softmax(1)
        probs = source_probs
        if len(rows) > len(beam):
            probs = source_probs.new_zeros(forbidden.shape).index_add(0, owners, source_probs)
            probs /= probs.sum(1, keepdim=True)
        best, symbols = probs.topk(min(self.width + SPARE, probs.shape[1]))
        ranked = [
            [(prob, symbol) for prob, symbol in zip(*pair, strict=True) if prob > 0]
            for pair in zip(best.tolist(), symbols.tolist(), strict=True)
        ]
        copying = [
            (row, symbol)
            for row, fields in enumerate(rows)
            for _, symbol in ranked[fields[-1]]
            if symbol in self.domain.formats
        ]
        pointed = defaultdict(list)
        for (row, symbol), spans in zip(
            copying, self._point(copying, outputs, source_probs, memory), strict=True
        ):
            pointed[rows[row][-1], symbol].append(spans)
        return ranked, pointed, state

    def _point(
        self, copying: list[tuple[int, int]], outputs: Tensor, probs: Tensor, memory: Memory
    ) -> list[list[ScoredSpan]]:
        """Return the likeliest spans for each row and copy symbol in `copying`."""
        if not copying:
            return []
        rows, symbols = torch.tensor(copying, device=self.device).T
        log_probs = self.network.decoder.point(outputs[rows], memory.select(rows))
        longest, log_probs = log_probs.shape[2], log_probs.flatten(1)
        best, places = log_probs.topk(min(self.width + SPARE, log_probs.shape[1]))
        starts = places // longest
        columns = (best.exp() * probs[rows, symbols, None], starts, starts + places % longest)
        lists = (column.tolist() for column in columns)
        return [list(zip(*row, strict=True)) for row in zip(*lists, strict=True)]

    def _choose(
        self,
        beam: Sequence[Hypothesis],
        numbers: Sequence[int],
        ranked: list[list[tuple[float, int]]],
        pointed: dict[tuple[int, int], list[list[ScoredSpan]]],
        room: int,
        floor: float,
    ) -> list[Choice]:
        """Return the best `room` extensions of the hypotheses `numbers`, all of one question.

        None has a log-probability below `floor`.
        """
        steps = [(beam[n].log_prob + math.log(p), n, s) for n in numbers for p, s in ranked[n]]
        choices: dict[tuple[int, str], Choice] = {}
        best: list[Choice] = []
        for log_prob, number, symbol in sorted(steps, reverse=True):
            if log_prob < floor or (
                len(best) == room and log_prob < best[-1].log_prob - NEGLIGIBLE
            ):
                break
            if symbol in self.domain.formats:
                least = math.exp(floor - beam[number].log_prob)
                spans = [[s for s in scored if s[0] > least] for scored in pointed[number, symbol]]
                found = self._copies(beam[number], number, symbol, spans)
                named = [(LEAF + choice.label, choice) for choice in found]
            else:
                label, utterance = (
                    self.grammar.labels[symbol],
                    self.questions[beam[number].question][0],
                )
                if not self.domain.may_write(utterance, label, beam[number].frame):
                    continue
                named = [(self.grammar.symbols[symbol], Choice(number, symbol, label, log_prob))]
            for name, choice in named:
                if (same := choices.setdefault((number, name), choice)) is not choice:
                    same.log_prob = float(np.logaddexp(same.log_prob, choice.log_prob))
                    same.spans = {**choice.spans, **same.spans}
                    if same.copied:
                        same.copied = {**choice.copied, **same.copied}
            best = sorted(choices.values(), key=lambda choice: -choice.log_prob)[:room]
        return best

    def _copies(
        self, hypothesis: Hypothesis, number: int, symbol: int, pointed: list[list[ScoredSpan]]
    ) -> Iterator[Choice]:
        """Yield a choice for each source's spans that give a leaf."""
        frame, utterances = hypothesis.frame, self.questions[hypothesis.question]
        is_exclusive = not self.domain.may_overlap(self.grammar.slot(frame))
        is_number = self.domain.formats[symbol].kind.is_number
        for source, (utterance, spans) in enumerate(zip(utterances, pointed, strict=True)):
            taken = [copy.spans[source] for copy in hypothesis.copies if source in copy.spans]
            for prob, first, last in spans:
                if not 0 < first <= last <= len(utterance.keys):
                    continue
                span = self.domain.whole_span(utterance, (first - 1, last), symbol)
                if is_exclusive and any(overlap(span, other) for other in taken):
                    continue
                leaf = self.domain.copy(utterance, span, symbol, frame)
                is_left_out = not leaf and self.domain.may_leave_out(utterance, span, symbol, frame)
                is_unusable = is_left_out or (
                    not leaf and is_number and span in utterance.numbers()
                )
                if leaf or is_left_out:
                    log_prob = hypothesis.log_prob + math.log(prob / len(utterances))
                    copied = {source: (span[0] + 1, span[1])}
                    part = (first - 1, last) if is_number else None
                    label = leaf or LEFT_OUT
                    yield Choice(number, symbol, label, log_prob, copied, {source: span}, part)
                if is_unusable and prob > SURE:
                    break
