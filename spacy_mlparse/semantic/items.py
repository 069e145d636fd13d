"""The training input that both decoders share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# One question: its text in each of its languages.
Sources = Mapping[str, str]


class Entity(NamedTuple):
    """One of `doc.ents`, with its character offsets in the question."""

    start: int
    end: int
    label: str
    constant: str | None


class Item(NamedTuple):
    """A training question in one or more languages, with its gold form."""

    sources: Sources
    form: str
    entities: Sequence[Entity] = ()  # In the first source.
