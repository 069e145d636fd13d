"""Branches keep a grown model's earlier languages as they were.

Each language is in one branch, whose languages share a copy of the weights. Only branch 0 learns.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any

from ..util.inventories import extended, index_of
from .network import PerLanguage


def assign_branches(
    languages: Sequence[str], known: Sequence[int], trained: Container[str]
) -> list[int]:
    """Number each language's branch: 0 for those in training, while others stay grouped.

    Args:
        languages: All language codes, with the earlier model's first.
        known: The earlier model's branch for each of its languages.
        trained: The codes that the new training data has.
    """
    keys = [None if lang in trained else known[index] for index, lang in enumerate(languages)]
    numbers = index_of(extended([None], keys))
    return [numbers[key] for key in keys]


def find_donor(branches: Sequence[int], earlier: Sequence[int]) -> int:
    """Return a language of the earlier branch that training starts from.

    That is the branch with most of the languages in training, or else with most languages.

    Args:
        branches: Each language's branch in the grown model.
        earlier: Each language's branch in the earlier one.
    """
    known = range(len(earlier))
    candidates = [language for language in known if branches[language] == 0] or known
    sizes = Counter(earlier[language] for language in candidates)
    return max(candidates, key=lambda language: sizes[earlier[language]])


def pair_copies(part: PerLanguage, before: PerLanguage, donor: int) -> Iterator[tuple[Any, Any]]:
    """Yield each copy of a grown part, with the earlier copy whose weights it is to take.

    Args:
        before: The same part of the earlier model.
        donor: The language whose copy the copies in training start from.
    """
    for route in set(part.routes):
        language = part.routes.index(route)
        is_new = (part.shared and route == 0) or language >= len(before.routes)
        yield part.of(language), before.of(donor if is_new else language)
