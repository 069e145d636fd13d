"""The tree decoder's backend: training batches and parsing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from ...forms.nodes import Attention, Candidate, Node
from ...forms.notations import family_of, is_typed, reads_back
from ...forms.tokens import check_length
from ...nn.tensors import device_of
from ...pipeline.shim import NetworkShim
from ...runtime.engine import uses_int8
from ...semantic.backend import Extras, Options, Outcome
from ...semantic.items import Item, Sources
from ...semantic.names import Names
from ...semantic.questions import Question
from ...util.errors import MLParseError
from .decode import attention, decode
from .features import Batch
from .inventory import Inventory, extend_inventory
from .network.parser import Seq2TreeNetwork
from .warm_start import copy_weights, find_donors, inherited_inventory

_NO_LEXICON = (
    "This parser has the tree decoder, which copies no names and so takes no lexicon. "
    "Train one with the `sem` preset."
)


class Seq2TreeBackend:
    """Implements `Backend` for the network in `shim`. It has no lexicon, beam or calibration."""

    def __init__(self, shim: NetworkShim) -> None:
        self.shim = shim

    def extend_inventory(
        self,
        known: Mapping[str, Any] | None,
        items: Sequence[Item],
        extras: Extras,
        options: Options,
    ) -> Inventory:
        if extras.names:
            raise MLParseError(_NO_LEXICON)
        if extras.tools or extras.off_topic:
            raise MLParseError(
                "The tree decoder takes no schema or off-topic requests. Use the `sem` preset."
            )
        return extend_inventory(known, items, options.notation)

    def warm_start(self, items: Sequence[Item], saved: Sequence[Any], build: Callable) -> None:
        languages = dict.fromkeys(lang for item in items for lang in item.sources)
        donors = find_donors(saved, list(languages))
        build(inherited_inventory(donors))
        copy_weights(self.shim.network, donors)

    def add_names(self, names: Names) -> None:
        raise MLParseError(_NO_LEXICON)

    def make_batch(
        self, items: Sequence[Item], options: Options
    ) -> tuple[Batch, Callable[[], None]]:
        network = cast(Seq2TreeNetwork, self.shim.network)
        return network.featurizer.make_batch(items, device_of(network)), lambda: None

    def check_input(self, question: Question) -> None:
        if question.holder.doc._.ml_tools is not None:
            raise MLParseError("The tree decoder takes no `ml_tools`.")

    def parse(self, questions: Sequence[Question], options: Options) -> list[list[Candidate]]:
        uses_int8(device_of(self.shim.network), self.shim.precision, can_export=False)
        with self.shim.predicting() as network:
            found = decode(network, [_checked_sources(question) for question in questions])
        notation = network.inventory["notation"]
        if not is_typed(notation) and family_of(notation) != "sql":
            return found
        # It has no grammar, and in these notations not every tree is a form.
        return [[c for c in candidates if reads_back(notation, c.tree)] for candidates in found]

    def attention(self, question: Question, tree: Node, options: Options) -> dict[str, Attention]:
        with self.shim.predicting() as network:
            return attention(network, _checked_sources(question), tree)

    def calibrate(
        self, items: Sequence[Item], evaluate: Callable[[], Sequence[Outcome]], options: Options
    ) -> None:
        pass


def _checked_sources(question: Question) -> Sources:
    for text in question.sources.values():
        check_length(text)
    return question.sources
