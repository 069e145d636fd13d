"""Chooses the network that parses a language: a specialist, or the parser's main one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from ..pipeline.shim import NetworkShim

T = TypeVar("T")
R = TypeVar("R")


def serving(main: NetworkShim, lang: str) -> NetworkShim:
    return _numbered(main, main.specialists.numbers.get(lang))


def serving_all(main: NetworkShim, languages: Collection[str]) -> NetworkShim:
    """Return the shim that serves all these languages, or else that which serves the most."""
    found = set(map(main.specialists.numbers.get, languages))
    if len(found) == 1 and set(languages) <= set(main.listed("languages")):
        return _numbered(main, found.pop())
    served = Counter(map(main.specialists.numbers.get, main.listed("languages")))
    return _numbered(main, max(served, key=served.__getitem__))


def main_languages(main: NetworkShim) -> list[str]:
    """Return the languages that have no specialist."""
    return [lang for lang in main.listed("languages") if lang not in main.specialists.numbers]


def _numbered(main: NetworkShim, number: int | None) -> NetworkShim:
    found = main if number is None else main.specialists.load(number)
    found.precision = main.precision
    return found


def by_network(main: NetworkShim, langs: Sequence[str]) -> Iterator[tuple[NetworkShim, list[int]]]:
    """Yield each shim that serves any of these languages, and their places."""
    places, numbers = defaultdict(list), main.specialists.numbers
    for place, lang in enumerate(langs):
        places[numbers.get(lang)].append(place)
    return ((_numbered(main, number), found) for number, found in places.items())


def map_by_network(
    main: NetworkShim,
    langs: Sequence[str],
    items: Sequence[T],
    run: Callable[[NetworkShim, list[T]], list[R]],
) -> list[R]:
    """Return a result for each item, from `run` on the items that one shim serves."""
    found: dict[int, R] = {}
    for shim, places in by_network(main, langs):
        found.update(zip(places, run(shim, [items[place] for place in places]), strict=True))
    return [found[place] for place in range(len(items))]
