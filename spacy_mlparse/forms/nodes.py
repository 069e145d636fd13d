"""A logical form as a tree: its values, its variables, and running it."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..util.errors import MLParseError

QUANTIFIERS = ("lambda", "exists", "forall")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# Labels in the typed notations, `python` and `json`.
LIST, OBJECT = "", "{}"
CONSTANTS = {"True": True, "False": False, "None": None}


def quote_of(label: str) -> str:
    """Return the quote character around a label, or "" if it has none."""
    return label[0] if len(label) > 1 and label[0] == label[-1] and label[0] in "'\"" else ""


def unquoted(label: str) -> str:
    """Remove a label's quotes and the escapes within them."""
    return re.sub(r"""\\(['"\\])""", r"\1", label[1:-1]) if quote_of(label) else label


def quoted(text: str, quote: str = '"') -> str:
    """Add quotes and escapes: the inverse of `unquoted`."""
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def keyword_label(name: str) -> str:
    """Return the label of a keyword argument or an object's member: `time=` or `"due date"=`."""
    return (name if name.isidentifier() else json.dumps(name, ensure_ascii=False)) + "="


def keyword_name(label: str) -> str | None:
    """Return the name in a `keyword_label`, or None for a function, a list or an object."""
    if not label.endswith("="):
        return None
    return json.loads(label[:-1]) if label.startswith('"') else label[:-1]


def untyped(label: str) -> str:
    """Remove a label's type: `$0:e` becomes `$0`."""
    return label.partition(":")[0]


@dataclass(frozen=True)
class Node:
    """A function with its arguments, or a leaf. `is_call` tells `f()` from `f`.

    A label is as written, with any quotes. A bare list or tuple has the label "".

    In the notations `python` and `json`, nodes are `is_typed`. There an object has the label "{}",
    and a keyword argument or a member is a node such as `time=`, whose one child is the value.
    """

    label: str
    children: tuple["Node", ...] = ()
    is_call: bool = False
    is_typed: bool = field(default=False, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "children", tuple(self.children))
        object.__setattr__(self, "is_call", self.is_call or bool(self.children))

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, in preorder."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def keyword(self) -> str | None:
        """The name of a keyword argument or of an object's member. None for any other node."""
        return keyword_name(self.label) if self.is_typed and self.is_call else None

    @property
    def value(self) -> Any:
        """The label as a number or a typed constant if it is one, and else without its quotes."""
        if self.is_typed and self.label in CONSTANTS:
            return CONSTANTS[self.label]
        if number := NUMBER.fullmatch(self.label):
            return float(self.label) if number[1] else int(self.label)
        return unquoted(self.label)

    def to_python(self) -> Any:
        """Return the form as strings, numbers, booleans, None, lists and dicts.

        A call becomes `{"name": ..., "arguments": ...}`. Its arguments are a dict by keyword, in
        which a positional one has its index as key; or a list, if all are positional.
        """
        if not self.is_call:
            return self.value
        if self.keyword is not None:
            return self.children[0].to_python()
        values = [child.to_python() for child in self.children]
        if self.label == LIST:
            return values
        keys = [i if c.keyword is None else c.keyword for i, c in enumerate(self.children)]
        by_key = dict(zip(keys, values, strict=True))
        if self.is_typed and self.label == OBJECT:
            return by_key
        is_positional = values and all(isinstance(key, int) for key in keys)
        return {"name": self.label, "arguments": values if is_positional else by_key}

    def evaluate(self, functions: Mapping[str, Any]) -> Any:
        """Call a function for each node on the values of its arguments, from the leaves up.

        Under a node that binds a variable, each subtree arrives as a function of that variable.

        Returns:
            The root's value.
        """
        return _evaluate(self, functions, {})


class CopiedValue(NamedTuple):
    """A value's character offsets in the question, and the argument that it fills."""

    start: int
    end: int
    argument: str


class Candidate(NamedTuple):
    """A form that a decoder found."""

    tree: Node
    log_prob: float
    values: tuple[CopiedValue, ...] = ()  # In the question's first source.
    missing: tuple[str, ...] = ()  # The required arguments that it lacks.
    refusal: str | None = None  # The likeliest reason for it to be wrong, if the decoder knows.
    notation: str | None = None  # If it is not the parser's usual one.


class Attention(NamedTuple):
    """A decoder's attention over one source. `weights` is [nodes of `tree.walk()`, words]."""

    words: list[str]
    weights: list[list[float]]


def bound_by(node: Node, scope: Collection[str]) -> str | None:
    """Return the variable that a node binds, or None. `scope` has those bound above it."""
    if len(node.children) < 2 or (first := node.children[0]).is_call or quote_of(first.label):
        return None
    name = untyped(first.label)
    is_quantifier = untyped(node.label).strip("_").lower() in QUANTIFIERS
    has_sigil = name.startswith(("$", "?"))
    if is_quantifier and has_sigil:
        return name
    if is_quantifier or (has_sigil and name not in scope):
        below = (n for child in node.children[1:] for n in child.walk() if not n.is_call)
        return name if any(untyped(leaf.label) == name for leaf in below) else None
    return None


def _evaluate(node: Node, functions: Mapping[str, Any], scope: Mapping[str, Any]) -> Any:
    if not node.is_call:
        return scope.get(untyped(node.label), node.value)
    is_data = node.label == LIST or (node.is_typed and node.label == OBJECT)
    if not is_data and node.label not in functions:
        raise MLParseError(f"The form calls {node.label!r}, which is not among the functions.")
    if node.is_typed:
        items = [_evaluate(c, functions, scope) for c in node.children if c.keyword is None]
        members = {
            child.keyword: _evaluate(child.children[0], functions, scope)
            for child in node.children
            if child.keyword is not None
        }
        if is_data:
            return items if node.label == LIST else members
        return functions[node.label](*items, **members)
    variable = bound_by(node, scope)

    def argument(child: Node) -> Any:
        if variable is None or not (child.is_call or untyped(child.label) == variable):
            return _evaluate(child, functions, scope)
        return lambda value: _evaluate(child, functions, {**scope, variable: value})

    arguments = tuple(map(argument, node.children[variable is not None :]))
    return functions[node.label](*arguments) if node.label in functions else arguments
