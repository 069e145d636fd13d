"""Growing a trained network, so that before any more training it parses just as it did."""

from collections import Counter
from typing import TYPE_CHECKING

from ...core.network import PerLanguage, copy_leading

if TYPE_CHECKING:
    from .parser import DependencyNetwork


def inherit_weights(network: "DependencyNetwork", earlier: "DependencyNetwork") -> None:
    donor = _donor(network, earlier)
    for name, _ in earlier.named_children():
        part, before = getattr(network, name), getattr(earlier, name)
        if not isinstance(part, PerLanguage):
            copy_leading(part, before.state_dict())
            continue
        for route in set(part.routes):
            language = part.routes.index(route)
            copy = part.of(language)
            in_training = part.shared and route == 0
            source = before.of(donor if in_training or language >= len(before.routes) else language)
            copy_leading(copy, source.state_dict())
            if name == "reader":
                copy.filters.characters.inherit(source.filters.characters)
            elif name == "tag_predictor":
                copy.inherit(source)
            elif name == "labeller":
                labels, known = list(range(len(network.labels))), len(earlier.labels)
                copy.output.start_unlikely(labels[known:], labels[:known])


def _donor(network: "DependencyNetwork", earlier: "DependencyNetwork") -> int:
    """A language of the earlier branch that training starts from.

    That is the branch with most of the languages in training, or else with most languages.
    """
    known = range(len(earlier.languages))
    candidates = [language for language in known if network.branches[language] == 0] or known
    sizes = Counter(earlier.branches[language] for language in candidates)
    return max(candidates, key=lambda language: sizes[earlier.branches[language]])
