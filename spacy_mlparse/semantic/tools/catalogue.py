"""The functions on offer, their arguments and closed values, each with the texts that name it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ...forms.nodes import LIST, OBJECT, quote_of, unquoted
from ...forms.notations import reads_back
from ...forms.notations.json import TOOL_CALLS
from ...forms.notations.typed import branch
from ...forms.schema.checking import Tool
from ...forms.schema.parts import closed_set, types_of
from ...forms.schema.places import Place
from ...forms.tokens import identifier_words
from ..pointer.calls.domain import CallDomain
from ..pointer.calls.grammar import slot_at
from ..pointer.calls.inventory import with_only_tools
from ..symbols import LEAF

# In a larger closed set, values are found only by their names, and not by their meaning.
MOST_OPTIONS = 64
_QUERY = re.compile(r"\b(get|list|query|status|state|check|show|view|read|history|is|how|what)\b")
_CONSTANT_WORDS = {"True": "yes", "False": "no", "None": "none"}

# Saved weights fix their order.
Trait = IntEnum(
    "Trait",
    "STRING INTEGER NUMBER BOOLEAN CLOSED LIST REQUIRED UNIT DATE TIME DATE_TIME DURATION "
    "LEFTOVER NONE_OF_THEM TRUE FALSE NUMERAL PENDING ASKED ASKED_FIRST",
    start=0,
)


class Description(NamedTuple):
    """What the network is told of a function, an argument or a value."""

    texts: tuple[str, str, str]  # Its name, its description, and the words around it in the schema.
    traits: tuple[int, ...] = ()
    key: str = ""  # Names the vector that training may have added for it.
    # It matches the lexicon's entries that have one of these as a slot or as their constant.
    listed_as: frozenset[str] = frozenset()

    def with_traits(self, *traits: int) -> "Description":
        return self._replace(traits=(*self.traits, *traits))


class Argument(NamedTuple):
    """A place in a call that takes a plain value, or a list of them."""

    place: Place
    name: str  # Dotted, as in `ml_missing`.
    description: Description
    options: Mapping[str, Description]  # By label, the values that need not be spelt out.
    copy_symbols: tuple[int, ...]
    may_be_single: bool  # Whether a list of one value is written as that value.

    @property
    def is_list(self) -> bool:
        return self.place[-1] == LIST

    @property
    def none_of_them(self) -> Description:
        """The rival of the options."""
        name = self.description.texts[0]
        return Description(("", name, ""), (Trait.NONE_OF_THEM,), f"{self.description.key}?")


class Function(NamedTuple):
    name: str
    description: Description
    arguments: tuple[Argument, ...]

    @property
    def is_query(self) -> bool:
        return bool(_QUERY.search(self.description.texts[0]))

    @property
    def leftover(self) -> Description:
        """Stands for the words that ask for something that no argument takes."""
        return Description(self.description.texts, (Trait.LEFTOVER,), f"{self.name}?")

    def argument_at(self, place: Place) -> Argument | None:
        return next((a for a in self.arguments if a.place in (place, (*place, LIST))), None)

    def pending(self, asked: Sequence[str]) -> "Function":
        """Return the function as it is offered to a reply, given the names that its call lacks."""

        def marked(argument: Argument) -> Argument:
            places = [
                n for n, name in enumerate(asked) if f"{argument.name}.".startswith(f"{name}.")
            ]
            traits = [Trait.PENDING, *[Trait.ASKED] * bool(places)]
            traits += [Trait.ASKED_FIRST] * (0 in places)
            return argument._replace(description=argument.description.with_traits(*traits))

        description = self.description.with_traits(Trait.PENDING)
        return Function(self.name, description, tuple(map(marked, self.arguments)))


class Catalogue:
    """Some tools, as an inventory's parser reads and writes their calls.

    Attributes:
        functions: By name.
    """

    def __init__(self, inventory: Mapping[str, Any], tools: Sequence[Tool]) -> None:
        notation = inventory["notation"]
        if not all(reads_back(notation, branch(tool["name"], [])) for tool in tools):
            notation = TOOL_CALLS.name  # Python has no function `get-weather`.
        self.domain = CallDomain(with_only_tools({**inventory, "notation": notation}, tools))
        places = defaultdict(list)
        for place in self.domain.grammar.choices:
            places[place[:1]].append(place)
        self.functions = {
            tool["name"]: self._function(tool, places[tool["name"],]) for tool in tools
        }

    def _function(self, tool: Tool, places: Sequence[Place]) -> Function:
        name, order = tool["name"], self.domain.schema.names((tool["name"],))
        taking = [place for place in places if len(place) > 1 and self._takes_values(place)]
        arguments = [
            self._argument(place, may_be_single=place[:-1] in taking)
            for place in taking
            if (*place, LIST) not in taking and place[-2:] != (LIST, LIST)
        ]
        arguments.sort(key=lambda a: [*order, top := a.name.partition(".")[0]].index(top))
        around = ", ".join(argument.description.texts[0] for argument in arguments)
        slots = frozenset().union(*(argument.description.listed_as for argument in arguments))
        texts = identifier_words(name), tool["description"], around
        return Function(name, Description(texts, (), name, slots), tuple(arguments))

    def _takes_values(self, place: Place) -> bool:
        grammar = self.domain.grammar
        return any(symbol not in grammar.arities for symbol in grammar.choices[place])

    def _argument(self, place: Place, *, may_be_single: bool) -> Argument:
        domain, grammar = self.domain, self.domain.grammar
        places = [place, place[:-1]] if may_be_single else [place]
        symbols = list(dict.fromkeys(s for each in places for s in grammar.choices[each]))
        name, slot = domain.schema.argument(place), slot_at(place)
        words = identifier_words(name)
        keyword = place[:-1] if place[-1] == LIST else place
        parts = [*domain.schema.at(keyword), *domain.schema.at(place)]
        described = next(filter(None, (part.get("description") for part in parts)), "")
        texts = words, str(described), identifier_words(place[0])
        # Functions share the vector of an argument's name, as they do its lexicon.
        description = Description(texts, tuple(self._traits(place)), f".{name}", frozenset([slot]))
        labels = [grammar.labels[s] for s in symbols if grammar.symbols[s].startswith(LEAF)]
        if (live := domain.live_labels(place)) is not None:
            labels = live
        options = {label: _option(label, words, f".{name}={label}") for label in labels}
        copy_symbols = tuple(symbol for symbol in symbols if symbol in domain.formats)
        options = options if len(options) <= MOST_OPTIONS else {}
        return Argument(place, name, description, options, copy_symbols, may_be_single)

    def _traits(self, place: Place) -> Iterator[int]:
        domain, schema = self.domain, self.domain.schema
        parts, keyword = schema.at(place), place[:-1] if place[-1] == LIST else place
        kinds: list[str] = [kind for part in parts for kind in types_of(part)]
        kinds += [domain.times[place].format] if place in domain.times else []
        yield from (Trait[name] for name in Trait.__members__ if _kind(name) in kinds)
        name, above = schema.name_of(keyword[:-1], keyword[-1]), schema.at(keyword[:-1])
        is_top = OBJECT not in place
        facts = {
            Trait.CLOSED: any(map(closed_set, parts)),
            Trait.LIST: place[-1] == LIST,
            Trait.REQUIRED: is_top and all(name in part.get("required", ()) for part in above),
            Trait.UNIT: place in domain.measures,
        }
        yield from (trait for trait, holds in facts.items() if holds)


def _kind(trait: str) -> str:
    return trait.lower().replace("_", "-")


def _option(label: str, argument: str, key: str) -> Description:
    if quote_of(label):
        words, traits = identifier_words(unquoted(label)), []
    else:
        words = _CONSTANT_WORDS.get(label, label)
        traits = [Trait.__members__.get(label.upper(), Trait.NUMERAL)]
    return Description((words, argument, ""), tuple(traits), key, frozenset([label]))


def keys_in(functions: Iterable[Function]) -> Iterator[str]:
    """Yield the key of each description that these functions have."""
    for function in functions:
        yield from (function.description.key, function.leftover.key)
        for argument in function.arguments:
            yield from (argument.description.key, argument.none_of_them.key)
            yield from (option.key for option in argument.options.values())
