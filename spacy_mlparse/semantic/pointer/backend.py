"""The pointer decoder's backend: training batches, parsing and calibration."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any, cast

import numpy as np
import torch
from spacy.vocab import Vocab
from thinc.api import Model
from torch import Tensor

from ...forms.nodes import Attention, Candidate, Node
from ...forms.notations import read_form
from ...forms.tokens import tokenize
from ...language.calibration import grown_curves
from ...nn.tensors import device_of
from ...pipeline.encoders import initialize_encoder
from ...pipeline.shim import NetworkShim
from ...runtime.devices import default_device
from ...runtime.engine import Engine, uses_int8
from ...util.errors import MLParseError
from ...util.inventories import extended
from ...util.randomness import draw_rng
from ..backend import Extras, Options, Outcome, check_beam_width
from ..items import Item
from ..languages import READABLE, true_lang
from ..names import Names, read_names, warn_of_unknown_types
from ..questions import Question
from ..settings import SUBWORDS, is_sentence_encoder
from ..view import entities_in
from .augmentation import Sample
from .context import (
    frozen_vectors,
    frozen_width,
    trained_vectors,
    with_entities_blank,
    with_joined_syllables,
    with_vectors_of,
)
from .decode import CURVES, attention, curves_for, decode, domain_logits
from .domain import Utterance, has_tags
from .features import Batch, make_batch
from .inventory import Inventory, extend_inventory, held_out_rows, with_live, with_names
from .network.encoder import Memory
from .network.parser import PointerNetwork
from .privacy import with_copyable_values
from .replay import ReplaySampler
from .safeguards import guarded, offered_names
from .similarity import choose_floor, extend_meanings, requests_to_average, similarity
from .threshold import LOWEST_FOR_CALLS, choose_domain_margin, choose_threshold, fit_curves
from .training_data import replayed
from .values import TrainingPair, pairs_in

# With fewer held-out questions than this, a parser that grows keeps the calibration that it had.
FEWEST_TO_RECALIBRATE = 30
# The entries of the inventory that calibration sets.
CHOSEN = ("threshold", "domain_margin", "similarity_floor")


def _int8_step(engine: Engine, memory: Memory, inputs: Tensor, state: Tensor) -> tuple[Tensor, ...]:
    """Do what `PointerNetwork.step` does, which is where a search spends most of its time."""
    tensors = {**memory._asdict(), "inputs": inputs, "state": state}
    found = engine.run("next_step", 0, **{name: t.numpy() for name, t in tensors.items()})
    return tuple(map(torch.from_numpy, found))


class PointerBackend:
    """Implements `Backend` for the pointer decoder.

    Args:
        encoder: The encoder that is trained with it, if there is one.
        vocab: The vocabulary of the Docs that are made for that encoder.
        pretrained: The frozen vectors that a new network is to read, as the settings name them.
    """

    def __init__(
        self,
        shim: NetworkShim,
        encoder: Model | None,
        vocab: Vocab,
        pretrained: Mapping[str, Any] | None,
    ) -> None:
        self.shim, self.encoder, self.vocab, self.pretrained = shim, encoder, vocab, pretrained
        self._sampler = ReplaySampler()
        # The calibration curves and the CHOSEN entries of the parser that this one grows from.
        self._inherited: tuple[np.ndarray, dict[str, float]] | None = None

    @property
    def network(self) -> PointerNetwork:
        return cast(PointerNetwork, self.shim.network)

    @property
    def _lowest_threshold(self) -> float:
        return LOWEST_FOR_CALLS * self.network.domain.has_schema

    def extend_inventory(
        self,
        known: Mapping[str, Any] | None,
        items: Sequence[Item],
        extras: Extras,
        options: Options,
    ) -> Inventory:
        context_width = initialize_encoder(self.encoder, self.vocab) if self.encoder else 0
        inventory = extend_inventory(known, items, extras, options, context_width)
        inventory["calibration"] = grown_curves(
            known["calibration"] if known else None, len(CURVES)
        )
        if self.pretrained and not known:
            inventory["pretrained"] = self.pretrained
            inventory["pretrained_width"] = frozen_width(self.pretrained)
        inventory["gives_reasons"], self._inherited = "schema" in inventory, None
        if known:
            chosen = {key: known[key] for key in CHOSEN}
            self._inherited = self.network.calibration.curves.copy(), chosen
        data = replayed(known, inventory, items, extras, options)
        self._sampler = ReplaySampler(data)
        if is_sentence_encoder(inventory["pretrained"]):
            pairs = [*data.new, *data.earlier, *data.described]
            self._add_meanings(inventory, pairs, replace=bool(data.earlier))
            inventory["readable"] = extended(inventory["readable"], READABLE.split())
        elif self.encoder is not None:
            inventory["readable"] = []  # Nothing says which languages that encoder knows.
        return inventory

    def _add_meanings(
        self, inventory: Inventory, pairs: Sequence[TrainingPair], *, replace: bool
    ) -> None:
        """Apply `extend_meanings` to an inventory, with the vectors of examples."""
        trees = (read_form(str(inventory["notation"]), pair.form) for pair in pairs)
        contexts = {
            function: frozen_vectors(
                inventory["pretrained"] or {},
                list(map(tokenize, texts)),
                as_typed=has_tags(inventory),
                device=default_device(),
                precision=self.shim.precision,
            )
            for function, texts in requests_to_average(pairs, trees).items()
        }
        inventory["meanings"] = extend_meanings(inventory, contexts, replace=replace)
        inventory.pop("request_vectors", None)

    def warm_start(self, items: Sequence[Item], saved: Sequence[Any], build: Callable) -> None:
        raise MLParseError("`warm_start` needs one encoder a language, as sem-paper has.")

    def add_names(self, names: Names) -> None:
        inventory, new = self.network.inventory, read_names(names)
        rows = with_names(inventory["lexicon"], new)
        self.shim.load_state({**self.shim.state(), "inventory": {**inventory, "lexicon": rows}})
        warn_of_unknown_types(new, self.network.domain.slots_of_type)

    def set_values(self, argument: str, rows: list[dict[str, Any]]) -> None:
        """Replace the lexicon rows of an argument's live values."""
        network = self.network
        known = network.domain.slots_of_type
        self.shim.update_inventory(live=with_live(network.inventory, known, argument, rows))
        network.domain = type(network.domain)(network.inventory)

    def make_batch(
        self, items: Sequence[Item], options: Options
    ) -> tuple[Batch, Callable[[], None]]:
        network = self.network
        # The calibration does not fit the weights that this batch will give.
        self._restore_calibration()
        new = [with_copyable_values(pair, network.domain.notation) for pair in pairs_in(items)]
        sample = self._sampler.sample(network, new, options.swap_rate, draw_rng())
        texts = [*(instance.utterance for instance in sample.instances), *sample.negatives]
        texts, backprop_encoder = self._with_context(texts, is_train=True)
        pairs = zip(sample.instances, texts, strict=False)
        instances = [instance._replace(utterance=text) for instance, text in pairs]
        negatives = texts[len(instances) :]
        if network.inventory["pretrained"] == SUBWORDS:
            made_up = negatives[: len(negatives) - len(sample.reasons)]
            negatives[: len(made_up)] = map(
                with_vectors_of, made_up, cycle(texts[: len(instances)])
            )
        sample = Sample(instances, negatives, sample.reasons)
        return make_batch(network.domain, sample, device_of(network)), backprop_encoder

    def parse(self, questions: Sequence[Question], options: Options) -> list[list[Candidate]]:
        check_beam_width(options.beam_width)
        read = self._read(questions)
        with self.shim.predicting() as network:
            is_int8 = uses_int8(device_of(network), self.shim.precision)
            step = partial(_int8_step, self.shim.engine()) if is_int8 else None
            width, strict = options.beam_width, options.strict_grammar
            found = decode(network, read, width=width, strict=strict, step=step)
        return list(map(partial(guarded, network.inventory, network.domain), questions, found))

    def check_input(self, question: Question) -> None:
        offered_names(question)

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
        self._calibrate_domain(pairs_in(items))
        outcomes = evaluate()
        self.shim.update_inventory(held_out=held_out_rows(items, options))
        if len(outcomes) < (FEWEST_TO_RECALIBRATE if self._inherited else 1):
            self._restore_calibration()
            return
        probs, right, n_sources = map(np.array, zip(*outcomes, strict=True))
        probs, curves = probs.clip(min=1e-30), curves_for(n_sources.tolist())
        fit_curves(calibration, outcomes, curves)
        calibrated = calibration.apply_to(np.log(probs), curves)
        kept = calibrated[right > 0].tolist()
        threshold = choose_threshold(kept, len(outcomes) - len(kept))
        self.shim.update_inventory(threshold=max(threshold, self._lowest_threshold))

    def _calibrate_domain(self, pairs: Sequence[TrainingPair]) -> None:
        """Fit the off-topic detector's margin or similarity floor to held-out requests."""
        domain, inventory = self.network.domain, self.network.inventory
        pairs = [pair for pair in pairs if pair.lang in domain.languages]
        if not pairs or not (domain.has_schema or "meanings" in inventory):
            return
        read = self._with_context([domain.read(pair.lang, pair.text) for pair in pairs])[0]
        if "meanings" in inventory:
            found = [
                similarity(
                    inventory, cast(Tensor, utterance.context), read_form(domain.notation, p.form)
                )
                for utterance, p in zip(read, pairs, strict=True)
            ]
            self.shim.update_inventory(
                similarity_floor=choose_floor([cosine for cosine in found if cosine is not None])
            )
        else:
            with self.shim.predicting() as network:
                self.shim.update_inventory(
                    domain_margin=choose_domain_margin(domain_logits(network, read))
                )

    def _restore_calibration(self) -> None:
        """Go back to the calibration of the parser that this one grows from, or to none."""
        calibration = self.network.calibration
        calibration.reset(CURVES)
        if self._inherited:
            calibration.curves[:] = self._inherited[0]
        chosen = self._inherited[1] if self._inherited else dict.fromkeys(CHOSEN, 0.0)
        threshold = max(chosen["threshold"], self._lowest_threshold)
        self.shim.update_inventory(**{**chosen, "threshold": threshold})

    def _read(self, questions: Sequence[Question]) -> list[list[Utterance]]:
        """Tokenise each question's sources, match names, and run any pretrained encoder."""
        domain = self.network.domain
        utterances = [
            domain.read(lang, text, entities_in(question.holder), self._true_lang(question))
            if lang == question.lang
            else domain.read(lang, text)
            for question in questions
            for lang, text in question.sources.items()
        ]
        nows = (question.now for question in questions for _ in question.sources)
        utterances = [u._replace(now=now) for u, now in zip(utterances, nows, strict=True)]
        if is_sentence_encoder(source := self.network.inventory["pretrained"]):
            utterances = [
                with_joined_syllables(source, utterance, domain.features)
                for utterance in utterances
            ]
        ready = iter(self._with_context(utterances)[0])
        return [[next(ready) for _ in question.sources] for question in questions]

    def _true_lang(self, question: Question) -> str | None:
        """Return the language of a question's number words, which the parser need not know."""
        if not question.lang or "meanings" not in self.network.inventory:
            return question.named_lang
        return true_lang(question, question.sources[question.lang])

    def _with_context(
        self, utterances: Sequence[Utterance], *, is_train: bool = False
    ) -> tuple[list[Utterance], Callable[[], None]]:
        """Add pretrained vectors to utterances. The callback backpropagates to the encoder."""
        network, backprop = self.network, lambda: None
        if utterances and self.encoder is not None:
            with self.shim.autocast():
                vectors, backprop = trained_vectors(self.encoder, self.vocab, utterances, is_train)
        elif utterances and (source := network.inventory["pretrained"]):
            vectors = frozen_vectors(
                source,
                [utterance.tokens for utterance in utterances],
                as_typed=network.domain.has_tags,
                device=device_of(network),
                precision=self.shim.precision,
            )
            if source == SUBWORDS:
                vectors = list(map(with_entities_blank, utterances, vectors))
        else:
            return list(utterances), backprop
        return [u._replace(context=v) for u, v in zip(utterances, vectors, strict=True)], backprop
