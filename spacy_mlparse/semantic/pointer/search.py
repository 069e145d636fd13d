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

from ..forms import reads_back
from ..nodes import Candidate
from ..steps import LEAF
from .decoder import PointerDecoder
from .domain import Domain, Reading
from .encoder import Memory
from .grammar import ROOT, Frame, slot_name

# Beyond the beam's width, since a span may give no leaf, and two ways may give the same one.
SPARE = 2
# A choice this much less likely than those in hand can hardly add to one of them.
NEGLIGIBLE = math.log(20)
NOTHING_COPIED = (0, 0)

# A span's probability, and its first and last position.
Pointed = tuple[float, int, int]


class Hypothesis(NamedTuple):
    question: int
    log_prob: float
    frame: Frame
    symbol: int
    copied: dict[int, tuple[int, int]]  # By source.
    row: int  # The first of the rows whose state it continues.


@dataclass
class Choice:
    """A way to go on. A leaf gathers its probability from its symbol and from every span."""

    number: int  # Of the hypothesis.
    symbol: int
    label: str
    log_prob: float
    copied: dict[int, tuple[int, int]] = field(default_factory=dict)


class BeamSearch:
    def __init__(
        self,
        decoder: PointerDecoder,
        domain: Domain,
        memory: Memory,
        questions: Sequence[Sequence[Reading]],
        *,
        width: int,
        strict: bool,
    ) -> None:
        self.decoder, self.domain = decoder, domain
        self.grammar = domain.grammar if strict else domain.loose_grammar
        self.memory, self.questions, self.width = memory, questions, width
        self.first_text = list(accumulate(map(len, questions), initial=0))
        self.device = memory.states.device
        self.looks: list[Tensor] | None = None

    def run(self) -> list[list[Candidate]]:
        """Each question's forms, best first."""
        finished: list[list[Candidate]] = [[] for _ in self.questions]
        beam = [
            Hypothesis(question, 0.0, self.grammar.start, ROOT, {}, self.first_text[question])
            for question in range(len(self.questions))
        ]
        state = self.memory.states.new_zeros(4, self.first_text[-1], self.decoder.width)
        steps = 0
        while beam:
            firsts = list(accumulate((len(self.questions[h.question]) for h in beam), initial=0))
            ranked, pointed, state = self._score(
                beam, state, hurry=steps >= self.grammar.most_steps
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
        self, beam: Sequence[Hypothesis], state: Tensor, *, hurry: bool
    ) -> tuple[list[list[tuple[float, int]]], dict[tuple[int, int], list[list[Pointed]]], Tensor]:
        """Each hypothesis's best symbols, each source's spans for those that copy, and states."""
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
        given, state = table[:, None, :5], state.index_select(1, previous)
        outputs, state = self.decoder(memory, given, state, self.looks)
        outputs = outputs[:, 0]
        masks = np.array([self.grammar.allowed(h.frame, hurry=hurry) for h in beam])
        forbidden = torch.from_numpy(~masks).to(self.device)
        scores = self.decoder.symbols(outputs).float()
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
            if symbol in self.domain.styles
        ]
        pointed = defaultdict(list)
        for (row, symbol), spans in zip(
            copying, self._point(copying, outputs, own, memory), strict=True
        ):
            pointed[rows[row][-1], symbol].append(spans)
        return ranked, pointed, state

    def _point(
        self, copying: list[tuple[int, int]], outputs: Tensor, probs: Tensor, memory: Memory
    ) -> list[list[Pointed]]:
        """For rows and the symbols with which they may copy, the likeliest spans."""
        if not copying:
            return []
        rows, symbols = torch.tensor(copying, device=self.device).T
        log_probs = self.decoder.point(outputs[rows], memory.select(rows))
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
        pointed: dict[tuple[int, int], list[list[Pointed]]],
        room: int,
    ) -> list[Choice]:
        """The best ways to go on from one question's hypotheses."""
        steps = [(beam[n].log_prob + math.log(p), n, s) for n in numbers for p, s in ranked[n]]
        choices: dict[tuple[int, str], Choice] = {}
        best: list[Choice] = []
        for log_prob, number, symbol in sorted(steps, reverse=True):
            if len(best) == room and log_prob < best[-1].log_prob - NEGLIGIBLE:
                break
            if symbol in self.domain.styles:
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
        self, hypothesis: Hypothesis, number: int, symbol: int, pointed: list[list[Pointed]]
    ) -> Iterator[Choice]:
        frame, readings = hypothesis.frame, self.questions[hypothesis.question]
        slot = slot_name(self.grammar.symbols[frame.symbol], len(frame.arguments))
        for source, (reading, spans) in enumerate(zip(readings, pointed, strict=True)):
            for prob, first, last in spans:
                is_real = prob > 0 and 0 < first <= last <= len(reading.keys)
                if is_real and (leaf := self.domain.copy(reading, (first - 1, last), symbol, slot)):
                    log_prob = hypothesis.log_prob + math.log(prob / len(readings))
                    yield Choice(number, symbol, leaf, log_prob, {source: (first, last)})
