"""The pointer decoder as the pipe uses it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from spacy.vocab import Vocab
from thinc.api import Model
from torch import Tensor

from ...nn.tensors import device_of, draw_rng
from ...pipeline.encoders import initialize_encoder
from ...pipeline.shim import NetworkShim
from ...util.inventories import extended
from ..backend import Extras, Options, Outcome, check_beam_width
from ..items import Item
from ..names import Names, read_names, warn_of_unknown_types
from ..nodes import Attention, Candidate, Node
from ..questions import Question
from ..view import entities_in
from .calls.inventory import obeying
from .context import sample_with_context, with_context
from .decode import CURVES, attention, curves_for, decode, domain_logits
from .domain import Utterance
from .features import Batch, make_batch
from .inventory import Inventory, extend_inventory, to_keep, with_names
from .network.parser import PointerNetwork
from .replay import ReplaySampler
from .threshold import choose_domain_margin, choose_threshold
from .values import TrainingPair, pairs_except, pairs_in

# With fewer held-out questions than this, a parser that grows keeps the calibration that it had.
FEWEST_TO_RECALIBRATE = 30
MOST_HELD_OUT_KEPT = 500
# Held-out questions are all on topic, and may all be answered rightly. A few wrong answers at these
# probabilities keep a curve from lifting those of off-topic requests.
ANCHORS = (1e-2, 1e-3, 1e-4)
CHOSEN = ("threshold", "domain_margin")  # The entries of the inventory that calibration sets.


class PointerBackend:
    """Implements `Backend` for the pointer decoder.

    Args:
        shim: The holder of the network.
        encoder: The pretrained encoder, if there is one.
        vocab: The vocabulary of the Docs that are made for that encoder.
    """

    def __init__(self, shim: NetworkShim, encoder: Model | None, vocab: Vocab) -> None:
        self.shim, self.encoder, self.vocab = shim, encoder, vocab
        self._sampler = ReplaySampler()
        # The calibration curves and the CHOSEN entries of the parser that this one grows from.
        self._inherited: tuple[Tensor, dict[str, float]] | None = None

    @property
    def network(self) -> PointerNetwork:
        return cast(PointerNetwork, self.shim.network)

    def extend_inventory(
        self,
        known: Mapping[str, Any] | None,
        items: Sequence[Item],
        extras: Extras,
        options: Options,
    ) -> Inventory:
        context_width = initialize_encoder(self.encoder, self.vocab) if self.encoder else 0
        inventory = extend_inventory(known, items, extras, options, context_width)
        earlier, self._inherited = [], None
        if known:
            chosen = {key: known.get(key, 0.0) for key in CHOSEN}
            self._inherited = self.network.calibration.curves.clone(), chosen
        if known and options.keep_examples:
            earlier = pairs_except(known["examples"], pairs_in(items))
            earlier = obeying(known["notation"], earlier, inventory.get("given", ()))
        described = [
            TrainingPair(lang, text, form) for lang, text, form in inventory.get("described", ())
        ]
        off_topic = extended(known.get("off_topic", ()) if known else (), extras.off_topic)
        self._sampler = ReplaySampler(earlier, described, off_topic)
        return inventory

    def add_names(self, names: Names) -> None:
        inventory, new = self.network.inventory, read_names(names)
        rows = with_names(inventory["lexicon"], new)
        self.shim.load_state({**self.shim.state(), "inventory": {**inventory, "lexicon": rows}})
        warn_of_unknown_types(new, self.network.domain.slots_of_type)

    def make_batch(
        self, items: Sequence[Item], options: Options
    ) -> tuple[Batch, Callable[[], None]]:
        network = self.network
        # It was fitted to the weights that are about to change.
        self._restore_calibration()
        sample = self._sampler.sample(
            network.domain, pairs_in(items), options.swap_rate, draw_rng()
        )
        with self.shim.autocast():
            sample, backprop_encoder = sample_with_context(self.encoder, self.vocab, sample)
        return make_batch(network.domain, sample, device_of(network)), backprop_encoder

    def parse(self, questions: Sequence[Question], options: Options) -> list[list[Candidate]]:
        check_beam_width(options.beam_width)
        read = self._read(questions)
        with self.shim.predicting() as network:
            return decode(network, read, width=options.beam_width, strict=options.strict_grammar)

    def attention(self, question: Question, tree: Node, options: Options) -> dict[str, Attention]:
        check_beam_width(options.beam_width)
        (read,) = self._read([question])
        with self.shim.predicting() as network:
            return attention(
                network, read, tree, width=options.beam_width, strict=options.strict_grammar
            )

    def calibrate(
        self, items: Sequence[Item], evaluate: Callable[[], Sequence[Outcome]], options: Options
    ) -> None:
        calibration = self.network.calibration
        # The curves are fitted to the network's raw probabilities.
        calibration.reset(CURVES)
        if self.network.domain.has_tags:
            self._note(domain_margin=choose_domain_margin(self._domain_logits(pairs_in(items))))
        outcomes = evaluate()
        most = min(options.keep_examples, MOST_HELD_OUT_KEPT)
        self._note(held_out=to_keep(pairs_in(items), most))
        if len(outcomes) < (FEWEST_TO_RECALIBRATE if self._inherited else 1):
            self._restore_calibration()
            return
        probs, right, n_sources = map(np.array, zip(*outcomes, strict=True))
        probs, curves = probs.clip(min=1e-30), curves_for(n_sources.tolist())
        for curve in set(curves.tolist()):
            own = curves == curve
            anchors = np.resize(ANCHORS, math.ceil(own.sum() ** 0.5))
            points = np.r_[probs[own], anchors], np.r_[right[own], 0 * anchors]
            calibration.fit(*points, np.full(len(points[0]), curve), covered=[curve])
        calibrated = calibration.apply_to(np.log(probs), curves)
        kept = calibrated[right > 0].tolist()
        self._note(threshold=choose_threshold(kept, len(outcomes) - len(kept)))

    def _domain_logits(self, pairs: Sequence[TrainingPair]) -> list[float]:
        domain = self.network.domain
        read = [domain.read(p.lang, p.text) for p in pairs if p.lang in domain.languages]
        with self.shim.autocast():
            read = with_context(self.encoder, self.vocab, read, False)[0]
        with self.shim.predicting() as network:
            return domain_logits(network, read) if read else []

    def _restore_calibration(self) -> None:
        """Go back to the calibration of the parser that this one grows from, or to none."""
        calibration = self.network.calibration
        calibration.reset(CURVES)
        if self._inherited:
            calibration.curves.copy_(self._inherited[0])
        self._note(**(self._inherited[1] if self._inherited else dict.fromkeys(CHOSEN, 0.0)))

    def _note(self, **entries: Any) -> None:
        """Change entries of the inventory that do not size the network."""
        self.network.inventory = {**self.network.inventory, **entries}

    def _read(self, questions: Sequence[Question]) -> list[list[Utterance]]:
        """Tokenise each question's sources, match names, and run any pretrained encoder."""
        domain = self.network.domain
        utterances = [
            domain.read(lang, text, entities_in(question.holder), question.named_lang)
            if lang == question.lang
            else domain.read(lang, text)
            for question in questions
            for lang, text in question.sources.items()
        ]
        with self.shim.autocast():
            ready = iter(with_context(self.encoder, self.vocab, utterances, False)[0])
        return [[next(ready) for _ in question.sources] for question in questions]
