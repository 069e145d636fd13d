"""The notations in which logical forms are written."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Protocol

from spacy.util import registry

from ..util.errors import MLParseError
from .nodes import Node

LONGEST_FORM = 20_000
MOST_SUBTREES = 1000
DEEPEST_FORM = 100
MOST_ARGUMENTS = 100

# A quote opens a string only at the start of a token, so o'hare and x' are plain symbols.
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


class Notation(Protocol):
    """What a user's own notation must offer too. `read` raises a ValueError for a bad form."""

    def read(self, form: str) -> Node: ...

    def write(self, node: Node) -> str: ...


class _PastLimit(MLParseError):
    """A form that is too large may still be in the notation at hand."""


class Bracketed:
    """Checks a form's brackets and size before it is read."""

    token_pattern: re.Pattern[str]
    brackets = ("(", ")")

    def read(self, form: str) -> Node:
        tokens = self.token_pattern.findall(form)
        opening, closing = self.brackets
        depth = 0
        for token in tokens:
            depth += (token == opening) - (token == closing)
            if depth < 0:
                problem = "closes a bracket that is not open. Remove it, or add its opening one."
                raise MLParseError(f"The form {form[:80]!r} {problem}")
            if depth > DEEPEST_FORM:
                raise _PastLimit(f"A form's brackets may be nested at most {DEEPEST_FORM} deep.")
        if depth:
            raise MLParseError(
                f"The form {form[:80]!r} leaves {depth} bracket(s) open. Close them."
            )
        if not tokens:
            raise MLParseError("The form is empty.")
        if tokens.count(opening) > MOST_SUBTREES:
            raise _PastLimit(f"A form may have at most {MOST_SUBTREES:,} pairs of brackets.")
        stack = tokens[::-1]
        tree = self._read_tokens(stack)
        if stack:
            raise MLParseError(f"Expected the end of the form, but found {stack[-1]!r}.")
        if any(len(node.children) > MOST_ARGUMENTS for node in tree.walk()):
            raise _PastLimit(f"A function may have at most {MOST_ARGUMENTS} arguments.")
        return tree

    def _read_tokens(self, stack: list[str]) -> Node:
        """Read balanced tokens, of which the first is on top of the stack."""
        raise NotImplementedError


@dataclass(frozen=True)
class Calls(Bracketed):
    """Function calls, as in FunQL: `answer(city(cityid('austin', _)))`."""

    comma: str
    opening: str = "("
    closing: str = ")"
    token_pattern = re.compile(rf"(?:{_QUOTED})(?![^\s(),])|[(),]|[^\s(),]+")

    def _read_tokens(self, stack: list[str]) -> Node:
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
            children.append(self._read_tokens(stack))
        stack.pop()
        return Node(label, tuple(children), is_call=True)

    def write(self, node: Node) -> str:
        if not node.is_call:
            return node.label
        arguments = self.comma.join(map(self.write, node.children))
        closing = self.closing if arguments else ")"
        return f"{node.label}{self.opening}{arguments}{closing}".strip()


@dataclass(frozen=True)
class SExpressions(Bracketed):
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


@dataclass(frozen=True)
class Top(Bracketed):
    """Intents and slots, as in `[IN:CALL [SL:CONTACT my aunt ] ]`. A run of words is one leaf."""

    padding: str
    brackets = ("[", "]")
    token_pattern = re.compile(r"[\[\]]|[^\s\[\]]+")

    def _read_tokens(self, stack: list[str]) -> Node:
        if (found := stack.pop()) != "[" or (found := stack.pop()) in self.brackets:
            raise MLParseError(f"Expected a bracket and a label, as in [IN:X, but found {found!r}.")
        children = []
        while stack[-1] != "]":
            words = []
            while stack[-1] not in self.brackets:
                words.append(stack.pop())
            children.append(Node(" ".join(words)) if words else self._read_tokens(stack))
        stack.pop()
        return Node(found, tuple(children), is_call=True)

    def write(self, node: Node) -> str:
        if not node.is_call:
            return node.label
        return f"[{' '.join([node.label, *map(self.write, node.children)])}{self.padding}]"


# Saved models and Docs refer to these names. Of those that fit equally well, the first is taken.
NOTATIONS: dict[str, Notation] = {
    "top": Top(" "),
    "top-tight": Top(""),
    "calls": Calls(", "),
    "calls-tight": Calls(","),
    "calls-padded": Calls(" , ", " ( ", " )"),
    "sexpr": SExpressions("", bare=False),
    "sexpr-padded": SExpressions(" ", bare=False),
    "sexpr-bare": SExpressions("", bare=True),
    "sexpr-bare-padded": SExpressions(" ", bare=True),
}
FAMILIES = ("calls", "sexpr", "top")


@cache
def get_notation(name: str) -> Notation:
    if name in NOTATIONS:
        return NOTATIONS[name]
    if not registry.has("misc", name):
        raise MLParseError(
            f"There is no notation {name!r}. Choose from {', '.join(FAMILIES)}, or import the "
            "code that puts it in spacy.registry.misc (on the command line, with --code)."
        )
    return registry.get("misc", name)()


@lru_cache(maxsize=2**14)
def read_form(notation: str, form: str) -> Node:
    """Accents are composed, so that a form means the same however they were typed."""
    reader = get_notation(notation)
    if len(form) > LONGEST_FORM:
        raise MLParseError(f"A form may have at most {LONGEST_FORM:,} characters.")
    try:
        return reader.read(unicodedata.normalize("NFC", form))
    except (ValueError, RecursionError) as error:
        raise MLParseError(str(error)) from None


def reads_back(notation: str, tree: Node) -> bool:
    """Whether the notation can write this tree."""
    try:
        return read_form(notation, get_notation(notation).write(tree)) == tree
    except MLParseError:
        return False


def recognize_notation(forms: Iterable[str], setting: str | None = None) -> str:
    """Of the notations that read nearly all forms, the one that writes most back just as given.

    A `setting` that names a family leaves only the spacing to be recognised.
    """
    if setting is not None and setting not in FAMILIES:
        return setting
    sample = [form for form in dict.fromkeys(forms) if len(form) <= LONGEST_FORM]
    sample = sample[:: len(sample) // 200 + 1]
    # S-expressions without their outer brackets would read any such tree as a flat list.
    if setting is None and sum(bool(re.match(r"\[\w+:", f)) for f in sample) * 2 > len(sample):
        setting = "top"

    def fit(name: str) -> tuple[bool, int]:
        exact = readable = 0
        for form in sample:
            try:
                exact += NOTATIONS[name].write(NOTATIONS[name].read(form)) == form
                readable += 1
            except MLParseError as error:
                readable += isinstance(error, _PastLimit)
        # A few bad rows must not change the choice: they are to be reported, not reinterpreted.
        return readable * 10 >= len(sample) * 9, exact

    return max((name for name in NOTATIONS if name.startswith(setting or "")), key=fit)
