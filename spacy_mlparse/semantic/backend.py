"""The interface between the pipe and a decoder."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..forms.nodes import Attention, Candidate, Node
from ..forms.schema.checking import Tool
from ..util.errors import MLParseError
from .items import Item
from .names import Names
from .questions import Question

WIDEST_BEAM = 1000


class Options(NamedTuple):
    """The component's current settings, as docs/api.md lists them. A decoder may ignore some."""

    notation: str | None
    beam_width: int
    strict_grammar: bool
    swap_rate: float
    keep_examples: int


class Extras(NamedTuple):
    """The lexicon, tools and off-topic requests that are given with the examples."""

    names: Sequence[dict[str, Any]] = ()  # Lexicon rows.
    tools: Sequence[Tool] = ()
    off_topic: Sequence[str] = ()


class Outcome(NamedTuple):
    """The probability and correctness of a held-out question's best form."""

    prob: float
    is_right: float
    n_sources: int


class Backend(Protocol):
    """Connects the pipe to one decoder's features, network and search."""

    def extend_inventory(
        self,
        known: Mapping[str, Any] | None,
        items: Sequence[Item],
        extras: Extras,
        options: Options,
    ) -> Mapping[str, Any]:
        """Return the `known` inventory, or an empty one, grown by items and extras."""

    def warm_start(self, items: Sequence[Item], saved: Sequence[Any], build: Callable) -> None:
        """Call `build` with an inventory, and copy weights into its network from `saved` states."""

    def add_names(self, names: Names) -> None:
        """Add rows to the trained network's lexicon."""

    def make_batch(self, items: Sequence[Item], options: Options) -> tuple[Any, Callable[[], None]]:
        """Return the input of `network.loss`, and a callback to run after the backward pass."""

    def check_input(self, question: Question) -> None:
        """Raise an error if it cannot take the question's `ml_tools` or `ml_pending`."""

    def parse(self, questions: Sequence[Question], options: Options) -> list[list[Candidate]]:
        """Return each question's candidates, best first. Each must have a source."""

    def attention(self, question: Question, tree: Node, options: Options) -> dict[str, Attention]:
        """Return the attention along a form by language; empty if it cannot be written."""

    def calibrate(
        self, items: Sequence[Item], evaluate: Callable[[], Sequence[Outcome]], options: Options
    ) -> None:
        """Fit the probabilities and the threshold to held-out items, which `evaluate` parses."""


def check_beam_width(width: int) -> None:
    """Raise an error unless the search allows this width."""
    if not 1 <= width <= WIDEST_BEAM:
        raise MLParseError(f"`beam_width` must be from 1 to {WIDEST_BEAM}, but got {width}.")
