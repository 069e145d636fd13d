"""Growing a trained network, so that before any more training it parses just as it did."""

from typing import TYPE_CHECKING

from ...language.branches import find_donor, heirs
from ...language.network import PerLanguage
from ...nn.tensors import copy_leading

if TYPE_CHECKING:
    from .parser import DependencyNetwork


def inherit_weights(network: "DependencyNetwork", earlier: "DependencyNetwork") -> None:
    donor = find_donor(network.branches, earlier.branches)
    for name, _ in earlier.named_children():
        part, before = getattr(network, name), getattr(earlier, name)
        if not isinstance(part, PerLanguage):
            copy_leading(part, before.state_dict())
            continue
        for copy, source in heirs(part, before, donor):
            copy_leading(copy, source.state_dict())
            if name == "reader":
                copy.filters.characters.inherit(source.filters.characters)
            elif name == "tag_predictor":
                copy.inherit(source)
            elif name == "labeller":
                labels, known = list(range(len(network.labels))), len(earlier.labels)
                copy.output.start_unlikely(labels[known:], labels[:known])
