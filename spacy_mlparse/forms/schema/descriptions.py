"""Training examples that are made from the names and descriptions in a schema."""

import re
import string
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from ..nodes import LIST, OBJECT, Node, keyword_label
from ..notations.typed import branch, data_tree, leaf, members
from ..times import invent_time
from ..times.expressions import ANY_TIME
from ..tokens import identifier_words
from .checking import Schema, Tool
from .parts import closed_set, types_of
from .places import Place, Usage, enter
from .times import TimeArgument, format_at, read_argument

EXAMPLES_OF_A_FUNCTION = 12
LONGEST_PHRASE = 12  # In words.
MOST_OPTIONAL = 3  # Of the optional arguments in one example.

# Words, and the value that they express.
Phrase = tuple[str, Node]


def described_examples(
    schema: Schema, tool: Tool, usage: Mapping[Place, Usage], lang: str
) -> Iterator[Phrase]:
    """Yield requests for a function, each with its form. They are the same on every call.

    A request is the function's name or description, and then some arguments' names or descriptions
    with a value each.

    Args:
        usage: The training forms' values, which are used where there are any.
        lang: The language in which to write times.
    """
    writer = _Writer(schema, usage, Random(tool["name"]), lang)
    openings = _phrases(tool["name"], tool["description"]) or [""]
    for number in range(EXAMPLES_OF_A_FUNCTION):
        text, tree = writer.members((tool["name"],), tool["name"], bare=number < len(openings))
        text = f"{openings[number % len(openings)]} {text}".strip()
        if text and not schema.fault((), tree):
            yield text, tree


def _phrases(name: str, description: Any) -> list[str]:
    """Return a name's words, and the first clause of its description."""
    clause = re.split(r"[.;:,](?:\s|$)|[(\n]", str(description or "").strip())[0]
    return list(filter(None, [identifier_words(name), " ".join(clause.split()[:LONGEST_PHRASE])]))


class _Writer:
    """Draws values that a schema allows, with words for them."""

    def __init__(
        self, schema: Schema, usage: Mapping[Place, Usage], rng: Random, lang: str
    ) -> None:
        self.schema, self.usage, self.rng, self.lang = schema, usage, rng, lang

    def members(self, place: Place, label: str, *, bare: bool = False) -> Phrase:
        """Draw a function's arguments or an object's members; none if `bare`."""
        names, rng = [] if bare else self.schema.names(place), self.rng
        required = {name for option in self.schema.at(place) for name in option.get("required", ())}
        optional = rng.sample(names, rng.randint(0, min(len(names), MOST_OPTIONAL)))
        texts, pairs = [], []
        for name in (name for name in names if name in required or name in optional):
            inside = enter(place, keyword_label(name))
            if (phrase := self.value(inside)) is None:
                continue
            described = next((option.get("description") for option in self.schema.at(inside)), "")
            cue = rng.choice(_phrases(name, described) or [""])
            is_cued = not phrase[0] or rng.random() < 0.7
            texts.append(f"{cue * is_cued} {phrase[0]}".strip())
            pairs.append((name, phrase[1]))
        return " ".join(texts), branch(label, members(pairs))

    def value(self, place: Place) -> Phrase | None:
        """Draw a valid value, or return None if the one drawn is not."""
        options = [option for option in self.schema.at(place) if types_of(option) != ["null"]]
        if not options:
            return None
        option = self.rng.choice(options)
        kind = next((name for name in types_of(option) if name != "null"), "string")
        phrase: Phrase | None
        if kind == "object" and not closed_set(option):
            phrase = self.members(enter(place, OBJECT), OBJECT)
        elif kind == "array" and not closed_set(option):
            drawn = (self.value(enter(place, LIST)) for _ in range(self.rng.randint(1, 2)))
            items = list(dict.fromkeys(filter(None, drawn)))
            phrase = ", ".join(text for text, _ in items), branch(LIST, (n for _, n in items))
        elif fmt := format_at(self.schema, place):
            words, argument = invent_time(fmt, self.lang, self.rng), TimeArgument(fmt, True, [9])
            label = read_argument(self.schema, place, argument, words, self.lang, ANY_TIME)
            return (words, leaf(label)) if label else None
        else:
            value = self._scalar(place, option, kind)
            words = (
                identifier_words(value)
                if closed_set(option) and isinstance(value, str)
                else str(value)
            )
            phrase = "" if value is True else words, data_tree(value)
        is_empty = phrase[1].is_call and not phrase[1].children
        return None if is_empty or self.schema.fault(place, phrase[1]) else phrase

    def _scalar(self, place: Place, option: Mapping[str, Any], kind: str) -> Any:
        rng, seen = self.rng, self.usage.get(place, Usage())
        spelt = [leaf(label).value for label in seen.leaves if label not in seen.unspelt]
        given = closed_set(option) or [*option.get("examples", ()), *spelt]
        if given := [value for value in given if isinstance(value, str | int | float)]:
            return rng.choice(given)
        if kind == "boolean":
            return True
        if kind in ("integer", "number"):
            least = int(option.get("minimum", min(1, option.get("maximum", 1))))
            return rng.randint(least, max(least, min(int(option.get("maximum", 60)), least + 60)))
        letters = (rng.choices(string.ascii_lowercase, k=6) for _ in range(rng.randint(1, 2)))
        return " ".join(map("".join, letters))
