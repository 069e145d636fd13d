"""Logical forms as trees, and the notations in which they are written."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..core.errors import MLParseError

MOST_SUBTREES = 100
MOST_ARGUMENTS = 100


@dataclass(frozen=True)
class Node:
    """A function with its arguments, or a leaf. `is_call` tells `f()` from `f`.

    A label is as written, with any quotes. A bare list or tuple has the label "".
    """

    label: str
    children: tuple["Node", ...] = ()
    is_call: bool = False

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def in_canonical_order(node: Node, commutative: Collection[str]) -> Node:
    children = [in_canonical_order(child, commutative) for child in node.children]
    if node.label in commutative:
        children.sort(key=repr)
    return Node(node.label, tuple(children), node.is_call)


# A quote opens a string only at the start of a token, so o'hare and x' are plain symbols.
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


class Notation:
    token_pattern: re.Pattern[str]

    def read(self, form: str) -> Node:
        tokens = self.token_pattern.findall(form)
        depth = 0
        for token in tokens:
            depth += (token == "(") - (token == ")")
            if depth < 0:
                raise MLParseError(f"The form {form[:80]!r} closes a bracket that is not open.")
        if depth:
            raise MLParseError(f"The form {form[:80]!r} leaves {depth} bracket(s) open.")
        if not tokens:
            raise MLParseError("The form is empty.")
        if tokens.count("(") >= MOST_SUBTREES:
            raise MLParseError(f"A form may have at most {MOST_SUBTREES - 1} pairs of brackets.")
        tree = self._read_tokens(tokens[::-1])
        if any(len(node.children) > MOST_ARGUMENTS for node in tree.walk()):
            raise MLParseError(f"A function may have at most {MOST_ARGUMENTS} arguments.")
        return tree

    def _read_tokens(self, stack: list[str]) -> Node:
        """Read balanced tokens, of which the first is on top of the stack."""
        raise NotImplementedError

    def write(self, node: Node) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Calls(Notation):
    """Function calls, as in FunQL: `answer(city(cityid('austin', _)))`."""

    comma: str
    opening: str = "("
    closing: str = ")"
    token_pattern = re.compile(rf"(?:{_QUOTED})(?![^\s(),])|[(),]|[^\s(),]+")

    def _read_tokens(self, stack: list[str]) -> Node:
        tree = self._read_term(stack)
        if stack:
            raise MLParseError(f"Expected the end of the form, but found {stack[-1]!r}.")
        return tree

    def _read_term(self, stack: list[str]) -> Node:
        if stack[-1] in (",", ")"):
            raise MLParseError(f"Expected a function or a value, but found {stack[-1]!r}.")
        label = "" if stack[-1] == "(" else stack.pop()
        if not stack or stack[-1] != "(":
            return Node(label)
        stack.pop()
        children: list[Node] = []
        while stack[-1] != ")":
            if children and (found := stack.pop()) != ",":
                raise MLParseError(f"Expected a comma between arguments, but found {found!r}.")
            children.append(self._read_term(stack))
        stack.pop()
        return Node(label, tuple(children), is_call=True)

    def write(self, node: Node) -> str:
        if not node.is_call:
            return node.label
        arguments = self.comma.join(map(self.write, node.children))
        closing = self.closing if arguments else ")"
        return f"{node.label}{self.opening}{arguments}{closing}".strip()


@dataclass(frozen=True)
class SExpressions(Notation):
    """S-expressions, as in `(lambda $0 e (city $0))`. A `bare` one lacks the outer brackets."""

    padding: str
    bare: bool
    token_pattern = re.compile(rf"(?:{_QUOTED})(?![^\s()])|[()]|[^\s()]+")

    def _read_tokens(self, stack: list[str]) -> Node:
        items = self._read_items(stack)
        return items[0] if len(items) == 1 else self._as_call(items)

    def _read_items(self, stack: list[str]) -> list[Node]:
        items = []
        while stack and (token := stack.pop()) != ")":
            items.append(self._as_call(self._read_items(stack)) if token == "(" else Node(token))
        return items

    @staticmethod
    def _as_call(items: list[Node]) -> Node:
        if items and not items[0].is_call:
            return Node(items[0].label, tuple(items[1:]), is_call=True)
        return Node("", tuple(items), is_call=True)

    def write(self, node: Node) -> str:
        items = self._write_items(node)
        return " ".join(items) if self.bare and len(items) > 1 else self._write_bracketed(node)

    def _write_items(self, node: Node) -> list[str]:
        return [node.label] * bool(node.label) + [self._write_bracketed(c) for c in node.children]

    def _write_bracketed(self, node: Node) -> str:
        if not node.is_call:
            return node.label
        return f"({self.padding}{' '.join(self._write_items(node))}{self.padding})"


# Saved models and Docs refer to these names.
NOTATIONS: dict[str, Notation] = {
    "calls": Calls(", "),
    "calls-tight": Calls(","),
    "calls-padded": Calls(" , ", " ( ", " )"),
    "sexpr": SExpressions("", bare=False),
    "sexpr-padded": SExpressions(" ", bare=False),
    "sexpr-bare": SExpressions("", bare=True),
    "sexpr-bare-padded": SExpressions(" ", bare=True),
}


@lru_cache(maxsize=2**14)
def read_form(notation: str, form: str) -> Node:
    return NOTATIONS[notation].read(form)


def recognize_notation(forms: Iterable[str]) -> str:
    """Of the notations that read nearly all forms, the one that writes most back just as given."""
    sample = list(dict.fromkeys(forms))
    sample = sample[:: len(sample) // 200 + 1]

    def fit(name: str) -> tuple[bool, int]:
        exact = readable = 0
        for form in sample:
            try:
                exact += NOTATIONS[name].write(NOTATIONS[name].read(form)) == form
                readable += 1
            except MLParseError:
                continue
        # A few bad rows must not change the choice: they are to be reported, not reinterpreted.
        return readable * 10 >= len(sample) * 9, exact

    return max(NOTATIONS, key=fit)
