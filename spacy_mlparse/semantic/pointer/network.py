"""The whole pointer network: its loss, and its forms with the chance that each is right."""

import math
from collections.abc import Mapping, Sequence, Sized
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...language.network import Network
from ...nn.calibration import Calibration
from ...nn.tensors import chunk_by_length, device_of
from ...util.inventories import index_of
from ..design import Design, EncoderDesign
from ..nodes import Attention, Candidate, Node
from .attention import Retracing
from .decoder import IMPOSSIBLE, PointerDecoder
from .domain import Domain, Reading
from .encoder import Memory, QuestionEncoder
from .grammar import ROOT
from .lessons import Batch, Lesson
from .search import BeamSearch

PIECES_AT_ONCE = 8000
ONE_SOURCE, SEVERAL_SOURCES = 0, 1
IGNORED = -100
# Steps in a form of ordinary size. A batch has about as many steps as another, but not forms.
USUAL_STEPS = 10


class Request(NamedTuple):
    questions: Sequence[Sequence[Reading]]
    beam_width: int
    strict: bool


class PointerNetwork(Network):
    predicts_reduced = False

    def __init__(self, inventory: Mapping[str, Any], *, design: Design) -> None:
        super().__init__(inventory)
        self.domain = Domain(inventory)
        self.notation = self.domain.notation
        self.label_smoothing = design.label_smoothing
        sizes = design.encoder
        if not isinstance(sizes, EncoderDesign):
            sizes = EncoderDesign(design.width, design.width, 0.0, design.lstm_dropout, 1)
        self.encoder = QuestionEncoder(
            self.domain,
            index_of(self.languages),
            context_width=inventory["context_width"],
            n_out=design.width,
            **sizes._asdict(),
        )
        self.decoder = PointerDecoder(
            n_symbols=len(inventory["symbols"]),
            embed_width=design.embed_width,
            width=design.width,
            dropout=design.dropout,
            lstm_dropout=design.lstm_dropout,
        )
        self.on_topic = nn.Linear(design.width, 1)
        self.calibration = Calibration(n_languages=2)
        design.initialize(self)

    def loss(self, batch: Batch) -> Tensor:
        lessons, device = batch.lessons, device_of(self)
        memory = self.encoder([lesson.reading for lesson in lessons] + batch.gibberish)
        is_real = torch.arange(len(memory.summary), device=device) < len(lessons)
        topics = self.on_topic(memory.summary)[:, 0].float()
        total = nn.functional.binary_cross_entropy_with_logits(
            topics, is_real.float(), reduction="sum"
        )
        memory = Memory(*(field[: len(lessons)] for field in memory))
        table = torch.from_numpy(_step_table(lessons)).to(device)
        outputs, _ = self.decoder(memory, table[..., :5])
        total = total + nn.functional.cross_entropy(
            self.decoder.symbols(outputs).flatten(0, 1).float(),
            table[..., 5].flatten(),
            ignore_index=IGNORED,
            label_smoothing=self.label_smoothing,
            reduction="sum",
        )
        total = total + self._pointing_loss(lessons, outputs, memory)
        return total * USUAL_STEPS / sum(len(lesson.steps) for lesson in lessons)

    def _pointing_loss(self, lessons: Sequence[Lesson], outputs: Tensor, memory: Memory) -> Tensor:
        copies = [(n, *copy) for n, lesson in enumerate(lessons) for copy in lesson.copies.items()]
        if not copies:
            return outputs.new_zeros(())
        wrong = np.ones((len(copies), *memory.marked.shape[1:]), dtype=bool)
        for own, (_, _, spans) in zip(wrong, copies, strict=True):
            for start, end in spans:
                own[start + 1, end - start - 1] = False
        rows, steps = torch.tensor([copy[:2] for copy in copies], device=outputs.device).T
        chosen = outputs.flatten(0, 1).index_select(0, rows * outputs.shape[1] + steps)
        log_probs = self.decoder.point(chosen, memory.select(rows))
        right = log_probs.masked_fill(torch.from_numpy(wrong).to(outputs.device), IMPOSSIBLE)
        return -right.flatten(1).logsumexp(1).sum()

    def predict(self, batch: Request) -> list[list[Candidate]]:
        questions, width, strict = batch
        found: list[list[Candidate]] = [[] for _ in questions]
        sizes = [len(q) * (1 + max(len(reading.keys) for reading in q)) for q in questions]
        for chunk in chunk_by_length(sizes, [0] * len(sizes), PIECES_AT_ONCE // width):
            asked = [questions[index] for index in chunk]
            memory = self.encoder([reading for question in asked for reading in question])
            topics = nn.functional.logsigmoid(self.on_topic(memory.summary)[:, 0].float()).tolist()
            beams = BeamSearch(
                self.decoder, self.domain, memory, asked, width=width, strict=strict
            ).run()
            firsts = accumulate(map(len, asked), initial=0)
            for index, beam, first in zip(chunk, beams, firsts, strict=False):
                own = topics[first : first + len(questions[index])]
                found[index] = [c._replace(log_prob=c.log_prob + sum(own) / len(own)) for c in beam]
        best = np.array([beam[0].log_prob if beam else 0.0 for beam in found])
        chances = self.calibration.apply_to(best, curves_for(questions)).tolist()
        return [_rescaled(beam, chance) for beam, chance in zip(found, chances, strict=True)]

    def attention(self, request: Request, tree: Node) -> dict[str, Attention]:
        questions, width, strict = request
        memory = self.encoder(questions[0])
        search = Retracing(self.decoder, self.domain, memory, questions, width=width, strict=strict)
        return search.attention(tree)


def curves_for(questions: Sequence[Sized]) -> np.ndarray:
    return np.array([ONE_SOURCE if len(q) == 1 else SEVERAL_SOURCES for q in questions], dtype=int)


def _rescaled(beam: list[Candidate], chance: float) -> list[Candidate]:
    """The best form gets its calibrated chance. The others keep their shares of what is left."""
    if not beam:
        return beam
    best, *others = beam
    left = max(1 - math.exp(best.log_prob), sum(math.exp(c.log_prob) for c in others), 1e-30)
    top, shift = math.log(max(chance, 1e-30)), math.log(max(1 - chance, 1e-30) / left)
    return [
        best._replace(log_prob=top),
        *(c._replace(log_prob=min(top, c.log_prob + shift)) for c in others),
    ]


def _step_table(lessons: Sequence[Lesson]) -> np.ndarray:
    """[lessons, steps, 6]: what the decoder is given at each step, and the symbol wanted."""
    table = np.zeros((len(lessons), max(len(lesson.steps) for lesson in lessons), 6), np.int64)
    table[:, 0, 0], table[..., 5] = ROOT, IGNORED
    for rows, (_, steps, copies) in zip(table, lessons, strict=True):
        rows[: len(steps), [1, 2, 5]] = steps
        rows[1 : len(steps), 0] = steps[:-1, 2]
        for step, ((start, end), *_) in copies.items():
            rows[step + 1 : step + 2, 3:5] = start + 1, end
    return table
