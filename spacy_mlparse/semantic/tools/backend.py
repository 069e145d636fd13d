"""The tool parser's backend: its pretrained weights, training batches, parsing and calibration."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...encoding.sentences import sentence_encoder
from ...forms.nodes import Attention, Candidate, Node
from ...forms.notations import is_typed
from ...forms.schema.checking import Tool
from ...language.calibration import Calibration, grown_curves
from ...pipeline.shim import NetworkShim
from ...storage import bundled
from ...storage.model_file import read_state
from ...util.errors import MLParseError
from ...util.inventories import extended
from ...util.memo import Memo
from ...util.randomness import draw_rng
from ..backend import Extras, Options, Outcome, check_beam_width
from ..items import Item
from ..names import Names, read_names, warn_of_unknown_types
from ..pointer.domain import Utterance
from ..pointer.inventory import extend_inventory, held_out_rows, with_live, with_names
from ..pointer.privacy import with_copyable_values
from ..pointer.threshold import fit_curves
from ..pointer.training_data import Replayed, replayed
from ..pointer.values import pairs_in
from ..questions import Question
from .catalogue import Catalogue, keys_in
from .inventory import ADAPTED_THRESHOLD
from .lessons import Batch, make_batch
from .offers import Offers, check_size, tools_of
from .parsing import MOST_TOKENS, ToolParser
from .reordering import at_times_foreign
from .sampling import LessonSampler

# With fewer held-out requests, the pretrained probabilities are better than a curve would be.
FEWEST_TO_CALIBRATE = 100
TEXTS_KEPT = 2000


def pretrained_state(kind: str) -> dict[str, Any]:
    return read_state(bundled.weights_path(kind), kind)


class ToolBackend:
    """Implements `Backend` for the tool parser."""

    def __init__(self, shim: NetworkShim) -> None:
        self.shim = shim
        self._parser: ToolParser | None = None
        self._data: Replayed | None = None
        self._sampler: LessonSampler | None = None
        self._vectors = Memo[Any, np.ndarray](TEXTS_KEPT)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_parser": None}

    @property
    def parser(self) -> ToolParser:
        shim, found = self.shim, self._parser
        key = shim.device, shim.precision
        if found is None or found.inventory is not shim.inventory or found.key != key:
            if graphs := shim.stored_graphs:
                sentence_encoder(**shim.inventory["pretrained"]).graphs(graphs["encoder"])
            found = self._parser = ToolParser(shim, key)
        return found

    def extend_inventory(
        self,
        known: Mapping[str, Any] | None,
        items: Sequence[Item],
        extras: Extras,
        options: Options,
    ) -> Mapping[str, Any]:
        start = dict(known or pretrained_state(self.shim.kind)["inventory"])
        if not start["keys"]:  # It has had no examples, which decide these.
            start.update(notation=None, languages=[])
        tools = extras.tools or start["offered"] or ()
        inventory: Any = extend_inventory(start, items, extras._replace(tools=tools), options, 0)
        if not is_typed(inventory["notation"]):
            raise MLParseError(
                f"The preset sem-tools learns calls with keywords, but these forms are in "
                f"{inventory['notation']}. Use sem-encoder or sem."
            )
        functions = Catalogue(inventory, inventory["schema"]).functions.values()
        self._data = replayed(known, inventory, items, extras, options)
        uncalibrated = {"calibration": grown_curves(None, 1), "threshold": ADAPTED_THRESHOLD}
        keys = extended(start["keys"], keys_in(functions))
        return {**inventory, **uncalibrated, "keys": keys, "offered": None}

    def begin_training(self, options: Options, *, grows: bool) -> None:
        """Give a new network the pretrained weights, and find the requests that it is to refuse."""
        if not grows:
            self.shim.inherit(pretrained_state(self.shim.kind)["weights"])
        self._sampler = self._new_sampler(options)

    def _new_sampler(self, options: Options) -> LessonSampler:
        inventory = self.shim.inventory
        # Phrases are swapped in like other names, so that the parser learns to copy long ones.
        names = [*inventory["learned"], *inventory.get("phrases", ())]
        catalogue = Catalogue({**inventory, "learned": names}, tools_of(inventory))
        data = self._data or Replayed([], [], [], [])
        return LessonSampler(catalogue, data, options.swap_rate, partial(self._judge, catalogue))

    def _judge(self, catalogue: Catalogue, utterances: Sequence[Utterance]) -> list[np.ndarray]:
        functions = list(catalogue.functions.values())
        scorers = self.parser.scorers(self.shim, utterances)
        return [scorer.functions(functions)[-len(functions) :] for scorer in scorers]

    def warm_start(self, items: Sequence[Item], saved: Sequence[Any], build: Callable) -> None:
        raise MLParseError("`warm_start` needs one encoder a language, as sem-paper has.")

    def set_tools(self, tools: Sequence[Tool]) -> None:
        check_size(tools)
        Offers({**self.shim.inventory, "offered": tools})()
        self.shim.update_inventory(offered=list(tools))

    def add_names(self, names: Names) -> None:
        new = read_names(names)
        self.shim.update_inventory(lexicon=with_names(self.shim.inventory["lexicon"], new))
        if tools_of(self.shim.inventory):
            warn_of_unknown_types(new, self.parser.offers().domain.slots_of_type)

    def set_values(self, argument: str, rows: list[dict[str, Any]]) -> None:
        inventory = self.shim.inventory
        # Tools that come with each Doc may have any argument.
        known = (
            self.parser.offers().domain.slots_of_type if tools_of(inventory) else [argument.lower()]
        )
        self.shim.update_inventory(live=with_live(inventory, known, argument, rows))

    def make_batch(
        self, items: Sequence[Item], options: Options
    ) -> tuple[Batch, Callable[[], None]]:
        inventory, parser = self.shim.inventory, self.parser
        # The curve does not fit the weights to come.
        if inventory["threshold"] != ADAPTED_THRESHOLD:
            self._uncalibrate()
        self._sampler = self._sampler or self._new_sampler(options)
        new = [with_copyable_values(pair, inventory["notation"]) for pair in pairs_in(items)]
        rng = draw_rng()
        lessons = self._sampler.sample(new, rng)
        lessons = [lesson for lesson in lessons if len(lesson.utterance.tokens) <= MOST_TOKENS]
        if not lessons:
            raise MLParseError(
                f"No example of a batch is a plain call of at most {MOST_TOKENS} words."
            )
        vectors = self._vectors.get([tuple(e.utterance.tokens) for e in lessons], parser.encode)
        pairs = zip(lessons, vectors, strict=True)
        lessons = [e._replace(utterance=e.utterance._replace(context=v)) for e, v in pairs]
        lessons = [at_times_foreign(lesson, rng) for lesson in lessons]
        return make_batch(lessons, parser.make_rows), lambda: None

    def check_input(self, question: Question) -> None:
        self.parser.request(question)

    def parse(self, questions: Sequence[Question], options: Options) -> list[list[Candidate]]:
        check_beam_width(options.beam_width)
        return self.parser.parse(self.shim, questions, options.beam_width)

    def attention(self, question: Question, tree: Node, options: Options) -> dict[str, Attention]:
        return {}

    def _uncalibrate(self) -> None:
        self.shim.update_inventory(calibration=grown_curves(None, 1), threshold=ADAPTED_THRESHOLD)

    def calibrate(
        self, items: Sequence[Item], evaluate: Callable[[], Sequence[Outcome]], options: Options
    ) -> None:
        """Fit the probabilities. The threshold moves with them, as dev data lacks near misses."""
        if not self.shim.inventory["keys"]:  # The pretrained weights keep their own threshold.
            return
        self._uncalibrate()
        self.shim.update_inventory(held_out=held_out_rows(items, options))
        if len(items) >= FEWEST_TO_CALIBRATE and (outcomes := evaluate()):
            curves = Calibration(grown_curves(None, 1))
            fit_curves(curves, outcomes, np.zeros(len(outcomes), int))
            if (curves.curves[0, :2] > 0).all():  # Or it would reorder the forms.
                (threshold,) = curves.apply_to(
                    np.log([ADAPTED_THRESHOLD]), np.zeros(1, int)
                ).tolist()
                self.shim.update_inventory(calibration=curves.curves, threshold=threshold)
