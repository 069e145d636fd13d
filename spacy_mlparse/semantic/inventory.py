"""The languages, words and symbols that size the tree decoder's network, and training items."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from ..util.inventories import extended
from .forms import read_form, recognize_notation
from .steps import count_waves, symbol_of

# One question: its text in each of its languages.
Sources = Mapping[str, str]


class Entity(NamedTuple):
    """One of `doc.ents`, by its characters in the question."""

    start: int
    end: int
    label: str
    constant: str | None


class Item(NamedTuple):
    """What the network learns from."""

    sources: Sources
    form: str
    entities: Sequence[Entity] = ()  # In the first source.


class Inventory(TypedDict):
    languages: list[str]
    words: list[str]  # Of all languages.
    frequent_words: dict[str, list[str]]  # By language, those seen at least twice.
    symbols: list[str]
    notation: str | None
    most_waves: int


def empty_inventory() -> Inventory:
    return Inventory(
        languages=[], words=[], frequent_words={}, symbols=[], notation=None, most_waves=0
    )


def split_words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text.lower()).split()


def extend_inventory(
    known: Mapping[str, Any] | None, items: Sequence[Item], notation: str | None
) -> Inventory:
    known = known or empty_inventory()
    notation = known["notation"] or recognize_notation((item.form for item in items), notation)
    trees = [read_form(notation, form) for form in {item.form for item in items}]
    counts: dict[str, Counter[str]] = {}
    for item in items:
        for lang, text in item.sources.items():
            counts.setdefault(lang, Counter()).update(split_words(text))
    frequent_words = dict(known["frequent_words"])
    for lang, words in counts.items():
        frequent = sorted(word for word, count in words.items() if count > 1)
        frequent_words[lang] = extended(frequent_words.get(lang, ()), frequent)
    symbols = {symbol_of(node) for tree in trees for node in tree.walk()}
    return Inventory(
        languages=extended(known["languages"], counts),
        words=extended(known["words"], sorted(set().union(*counts.values()))),
        frequent_words=frequent_words,
        symbols=extended(known["symbols"], sorted(symbols)),
        notation=notation,
        most_waves=max(known["most_waves"], *map(count_waves, trees)),
    )
