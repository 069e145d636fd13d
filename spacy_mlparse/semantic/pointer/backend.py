"""The pointer decoder as the pipe uses it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from spacy.vocab import Vocab
from thinc.api import Model

from ...nn.tensors import device_of, draw_rng
from ...pipeline.encoders import initialize_encoder
from ...pipeline.shim import NetworkShim
from ..backend import Options, Outcome, check_beam_width
from ..items import Item
from ..names import Names, read_names, warn_of_unknown_types
from ..nodes import Attention, Candidate, Node
from ..questions import Question
from ..view import entities_in
from .context import sample_with_context, with_context
from .decode import CURVES, attention, curves_for, decode
from .domain import Utterance
from .features import Batch, make_batch
from .inventory import Inventory, extend_inventory, pairs_in, pairs_to_replay, with_names
from .network.parser import PointerNetwork
from .replay import ReplaySampler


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

    @property
    def network(self) -> PointerNetwork:
        return cast(PointerNetwork, self.shim.network)

    def extend_inventory(
        self,
        known: Mapping[str, Any] | None,
        items: Sequence[Item],
        names: Sequence[dict[str, Any]],
        options: Options,
    ) -> Inventory:
        earlier = pairs_to_replay(known, pairs_in(items)) if known and options.keep_examples else []
        self._sampler = ReplaySampler(earlier)
        return extend_inventory(
            known,
            items,
            notation=options.notation,
            names=names,
            keep_examples=options.keep_examples,
            context_width=initialize_encoder(self.encoder, self.vocab) if self.encoder else 0,
        )

    def add_names(self, names: Names) -> None:
        inventory, new = self.network.inventory, read_names(names)
        rows = with_names(inventory["lexicon"], new)
        self.shim.load_state({**self.shim.state(), "inventory": {**inventory, "lexicon": rows}})
        warn_of_unknown_types(new, self.network.domain.slots_of_type)

    def make_batch(
        self, items: Sequence[Item], options: Options
    ) -> tuple[Batch, Callable[[], None]]:
        network = self.network
        # The curves were fitted to the weights that are about to change.
        network.calibration.reset(CURVES)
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

    def calibrate(self, evaluate: Callable[[], Sequence[Outcome]]) -> None:
        calibration = self.network.calibration
        # The curves are fitted to the network's raw probabilities.
        calibration.reset(CURVES)
        if outcomes := evaluate():
            probs, right, n_sources = map(np.array, zip(*outcomes, strict=True))
            curves = curves_for(n_sources.tolist())
            for curve in set(curves.tolist()):
                own = curves == curve
                calibration.fit(probs[own], right[own], curves[own], covered=[curve])

    def _read(self, questions: Sequence[Question]) -> list[list[Utterance]]:
        """Tokenise each question's sources, match names, and run any pretrained encoder."""
        domain = self.network.domain
        utterances = [
            domain.read(lang, text, entities_in(question.holder) if lang == question.lang else ())
            for question in questions
            for lang, text in question.sources.items()
        ]
        with self.shim.autocast():
            ready = iter(with_context(self.encoder, self.vocab, utterances, False)[0])
        return [[next(ready) for _ in question.sources] for question in questions]
