"""Beam search within the grammar, for a batch of questions that may each have several sources.

Every source has its own decoder state. At each step their probabilities are averaged.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..nodes import Candidate
from ..notations import reads_back
from ..symbols import LEAF
from .domain import Utterance
from .grammar import ROOT, Frame, slot_name
from .network.encoder import Memory
from .network.parser import PointerNetwork

# Options kept beyond the beam's width: a span may give no leaf, and two may give the same one.
SPARE = 2
# A choice this far below the worst one kept is dropped: merging it would change little.
NEGLIGIBLE = math.log(20)
NOTHING_COPIED = (0, 0)

# A span's probability, and its first and last position.
ScoredSpan = tuple[float, int, int]


class Hypothesis(NamedTuple):
    """A partial form in the beam. It has one row of decoder state for each source."""

    question: int
    log_prob: float
    frame: Frame
    symbol: int
    copied: dict[int, tuple[int, int]]  # By source, the first and last position just copied.
    row: int  # The first of the rows whose state it continues.


@dataclass
class Choice:
    """An extension of a hypothesis. A leaf's probability sums over its symbol and all spans."""

    number: int  # Of the hypothesis.
    symbol: int
    label: str
    log_prob: float
    copied: dict[int, tuple[int, int]] = field(default_factory=dict)


class BeamSearch:
    """One search over a batch of questions.

    Args:
        network: A network in evaluation mode.
        memory: The encoded sources of all questions, in order.
        questions: Each question's sources.
        width: The number of forms to keep for each question.
        strict: Whether to use the strict grammar.
    """

    def __init__(
        self,
        network: PointerNetwork,
        memory: Memory,
        questions: Sequence[Sequence[Utterance]],
        *,
        width: int,
        strict: bool,
    ) -> None:
        self.network, self.domain = network, network.domain
        self.grammar = self.domain.grammar if strict else self.domain.loose_grammar
        self.memory, self.questions, self.width = memory, questions, width
        self.first_text = list(accumulate(map(len, questions), initial=0))
        self.device = memory.states.device
        self.attentions: list[Tensor] | None = None

    def run(self) -> list[list[Candidate]]:
        """Return each question's forms, best first."""
        finished: list[list[Candidate]] = [[] for _ in self.questions]
        beam = [
            Hypothesis(question, 0.0, self.grammar.start, ROOT, {}, self.first_text[question])
            for question in range(len(self.questions))
        ]
        state = self.network.initial_state(self.memory)
        steps = 0
        while beam:
            firsts = list(accumulate((len(self.questions[h.question]) for h in beam), initial=0))
            ranked, pointed, state = self._score(
                beam, state, must_finish=steps >= self.grammar.most_steps
            )
            following = []
            for question, numbers in groupby(range(len(beam)), key=lambda n: beam[n].question):
                room = self.width - len(finished[question])
                for choice in self._choose(beam, list(numbers), ranked, pointed, room):
                    number, symbol = choice.number, choice.symbol
                    frame = self.grammar.advance(beam[number].frame, symbol, choice.label)
                    if (tree := frame.tree) is None:
                        fields = (choice.log_prob, frame, symbol, choice.copied, firsts[number])
                        following.append(Hypothesis(question, *fields))
                    elif reads_back(self.domain.notation, tree):
                        finished[question].append(Candidate(tree, choice.log_prob))
            beam, steps = following, steps + 1
        return [sorted(found, key=lambda candidate: -candidate.log_prob) for found in finished]

    def _score(
        self, beam: Sequence[Hypothesis], state: Tensor, *, must_finish: bool
    ) -> tuple[
        list[list[tuple[float, int]]], dict[tuple[int, int], list[list[ScoredSpan]]], Tensor
    ]:
        """Run one decoder step for all hypotheses.

        Args:
            beam: The hypotheses of all questions.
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
        scores, outputs, state = self.network.step(memory, table[:, :5], state, self.attentions)
        masks = np.array([self.grammar.allowed(h.frame, must_finish=must_finish) for h in beam])
        forbidden = torch.from_numpy(~masks).to(self.device)
        own = scores.masked_fill(forbidden[owners], -torch.inf).softmax(1)
        probs = own
        if len(rows) > len(beam):
            probs = own.new_zeros(forbidden.shape).index_add(0, owners, own)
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
            copying, self._point(copying, outputs, own, memory), strict=True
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
        log_probs = self.network.point(outputs[rows], memory.select(rows))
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
    ) -> list[Choice]:
        """Return the best `room` extensions of the hypotheses `numbers`, all of one question."""
        steps = [(beam[n].log_prob + math.log(p), n, s) for n in numbers for p, s in ranked[n]]
        choices: dict[tuple[int, str], Choice] = {}
        best: list[Choice] = []
        for log_prob, number, symbol in sorted(steps, reverse=True):
            if len(best) == room and log_prob < best[-1].log_prob - NEGLIGIBLE:
                break
            if symbol in self.domain.formats:
                found = self._copies(beam[number], number, symbol, pointed[number, symbol])
                named = [(LEAF + choice.label, choice) for choice in found]
            else:
                own = Choice(number, symbol, self.grammar.labels[symbol], log_prob)
                named = [(self.grammar.symbols[symbol], own)]
            for name, choice in named:
                if (same := choices.setdefault((number, name), choice)) is not choice:
                    same.log_prob = float(np.logaddexp(same.log_prob, choice.log_prob))
                    if same.copied:
                        same.copied = {**choice.copied, **same.copied}
            best = sorted(choices.values(), key=lambda choice: -choice.log_prob)[:room]
        return best

    def _copies(
        self, hypothesis: Hypothesis, number: int, symbol: int, pointed: list[list[ScoredSpan]]
    ) -> Iterator[Choice]:
        """Yield a choice for each source's spans that give a leaf."""
        frame, utterances = hypothesis.frame, self.questions[hypothesis.question]
        slot = slot_name(self.grammar.symbols[frame.symbol], len(frame.arguments))
        for source, (utterance, spans) in enumerate(zip(utterances, pointed, strict=True)):
            for prob, first, last in spans:
                is_real = prob > 0 and 0 < first <= last <= len(utterance.keys)
                if is_real and (
                    leaf := self.domain.copy(utterance, (first - 1, last), symbol, slot)
                ):
                    log_prob = hypothesis.log_prob + math.log(prob / len(utterances))
                    yield Choice(number, symbol, leaf, log_prob, {source: (first, last)})
