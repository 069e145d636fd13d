"""The whole pointer network: the encoder, the decoder, and an in-domain classifier."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ....language.calibration import Calibration
from ....nn.int8 import bounded_linear, normalized_bound
from ....nn.network import Network, Steps
from ...refusals import LEARNED
from ...settings import NgramEncoderSettings, PointerSettings, is_sentence_encoder
from ..calls.domain import CallDomain
from ..domain import Domain
from ..features import IGNORED, Batch, QuestionBatch, first_tag
from .decoder import IMPOSSIBLE, PointerDecoder
from .encoder import Memory, QuestionEncoder

# The steps in a typical form. Batches hold similar numbers of steps, so the loss is per step.
USUAL_STEPS = 10


class Scores(NamedTuple):
    """The teacher-forced scores of a batch."""

    in_domain: Tensor  # [texts]: logits.
    symbols: Tensor  # [forms, steps, symbols]: logits.
    spans: Tensor  # [copies, positions, longest name]: log-probabilities.
    tags: Tensor | None  # [forms, positions, tags]: log-probabilities.
    reasons: Tensor | None = None  # [negatives, reasons]: logits.


class PointerNetwork(Network):
    """Scores symbols and spans to copy. Its weights follow the numbering of its `domain`."""

    predicts_reduced = False

    def __init__(self, inventory: Mapping[str, Any], settings: PointerSettings) -> None:
        super().__init__(inventory)
        self.domain = CallDomain(inventory) if "schema" in inventory else Domain(inventory)
        self.label_smoothing = settings.label_smoothing
        over_pretrained = NgramEncoderSettings(
            embed_width=settings.width,
            width=settings.width,
            word_dropout=0.0,
            dropout=settings.lstm_dropout,
            depth=1,
        )
        self.encoder = QuestionEncoder(
            settings.encoder or over_pretrained,
            n_features=len(self.domain.features),
            n_slots=len(self.domain.slots),
            n_languages=len(self.languages),
            context_width=inventory["context_width"] or inventory["pretrained_width"],
            reads_sentence=is_sentence_encoder(inventory["pretrained"]),
            n_out=settings.width,
            has_shapes=self.domain.has_tags,
        )
        self.decoder = PointerDecoder(
            n_symbols=len(inventory["symbols"]),
            embed_width=settings.embed_width,
            width=settings.width,
            dropout=settings.dropout,
            lstm_dropout=settings.lstm_dropout,
        )
        self.on_topic = nn.Linear(settings.width, 1)
        self.reasons = None
        if inventory.get("gives_reasons"):
            self.reasons = nn.Linear(settings.width, len(LEARNED))
        n_tags = first_tag(len(self.domain.slots))
        self.tagger = nn.Linear(settings.width, n_tags) if self.domain.has_tags else None
        # One curve for questions with one source, and one for those with several.
        self.calibration = Calibration(inventory["calibration"])
        settings.initialize(self)

    def forward(self, batch: Batch) -> Scores:
        """Score every text, and each step of the gold forms given the steps before it."""
        memory = self.encode(batch.questions)
        in_domain = self.score_domain(memory)
        negatives = memory.summary[len(batch.inputs) :].detach()
        reasons = None if self.reasons is None else self.reasons(negatives).float()
        memory = Memory(*(field[: len(batch.inputs)] for field in memory))
        outputs, _ = self.decoder(memory, batch.inputs)
        symbols = self.decoder.symbols(outputs).float()
        tags = self.score_tags(memory)
        if not len(batch.copies):
            spans = symbols.new_zeros(batch.gold_spans.shape)
            return Scores(in_domain, symbols, spans, tags, reasons)
        rows, steps = batch.copies.T
        copying = outputs.flatten(0, 1).index_select(0, rows * outputs.shape[1] + steps)
        spans = self.decoder.point(copying, memory.select(rows))
        return Scores(in_domain, symbols, spans, tags, reasons)

    def loss(self, batch: Batch) -> Tensor:
        """Return the sum of the in-domain, symbol, span and tag losses, per typical form."""
        scores = self(batch)
        texts = torch.arange(len(scores.in_domain), device=scores.in_domain.device)
        domain_loss = nn.functional.binary_cross_entropy_with_logits(
            scores.in_domain, (texts < len(batch.inputs)).float(), reduction="sum"
        )
        symbol_loss = nn.functional.cross_entropy(
            scores.symbols.flatten(0, 1),
            batch.targets.flatten(),
            ignore_index=IGNORED,
            label_smoothing=self.label_smoothing,
            reduction="sum",
        )
        # Any span that gives the right leaf counts, so their probabilities add up.
        gold = scores.spans.masked_fill(~batch.gold_spans, IMPOSSIBLE)
        span_loss = -gold.flatten(1).logsumexp(1).sum()
        loss = domain_loss + symbol_loss + span_loss
        if scores.tags is not None and batch.tags is not None:
            loss = loss + nn.functional.nll_loss(
                scores.tags.flatten(0, 1), batch.tags.flatten(), reduction="sum"
            )
        if scores.reasons is not None:
            loss = loss + nn.functional.cross_entropy(
                scores.reasons, batch.reasons, reduction="sum"
            )
        return loss * USUAL_STEPS / batch.n_steps

    def encode(self, questions: QuestionBatch) -> Memory:
        """Encode a batch of texts."""
        return self.encoder(questions)

    def score_domain(self, memory: Memory) -> Tensor:
        """Return [texts] logits that each text is about the parser's domain."""
        return self.on_topic(memory.summary)[:, 0].float()

    def likeliest_reasons(self, memory: Memory) -> list[str]:
        """Return why each text is to be refused, if it is."""
        if self.reasons is None:
            return [LEARNED[0]] * len(memory.summary)
        return [LEARNED[number] for number in self.reasons(memory.summary).argmax(1).tolist()]

    def score_tags(self, memory: Memory) -> Tensor | None:
        """Return [texts, positions, tags] log-probabilities of the slot that each token is in."""
        return None if self.tagger is None else self.tagger(memory.states).float().log_softmax(2)

    def initial_state(self, memory: Memory) -> Tensor:
        """Return the decoder's [4, texts, width] state before the first step."""
        return memory.states.new_zeros(4, len(memory.states), self.decoder.width)

    def step(
        self, memory: Memory, inputs: Tensor, state: Tensor, attentions: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Run the decoder for one step.

        Args:
            memory: The encoded text of each row.
            inputs: [rows, 5], as for one step of `PointerDecoder.forward`.
            state: [4, rows, width], from `initial_state` or the step before.
            attentions: If given, each layer appends its [rows, 1, positions] attention.

        Returns:
            [rows, symbols] logits, [rows, width] outputs for `point`, and the new state.
        """
        encoder: Any = self.encoder
        is_bounded = torch.jit.is_tracing() and isinstance(encoder.project, nn.Identity)
        bound = normalized_bound(encoder.norms[-1]) if is_bounded else None
        outputs, state = self.decoder(memory, inputs[:, None], state, attentions, bound)
        outputs = outputs[:, 0]
        return bounded_linear(self.decoder.symbols, (outputs, 2.0)).float(), outputs, state

    def steps(self) -> Steps:
        states = torch.zeros(2, 3, self.decoder.width)
        memory = {"states": states, "absent": torch.zeros(2, 3).bool(), "summary": states.mean(1)}
        state = torch.zeros(4, 2, self.decoder.width)
        return {"next_step": {**memory, "inputs": torch.zeros(2, 5).long(), "state": state}}

    def next_step(self, _: int, inputs: Tensor, state: Tensor, **memory: Any) -> tuple[Tensor, ...]:
        """Run `step` as an engine calls it, with the fields of `Memory` that it reads."""
        memory.setdefault("known_names", None)
        return self.step(Memory(**memory), inputs, state)
