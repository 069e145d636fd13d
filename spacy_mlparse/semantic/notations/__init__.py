"""The notations in which logical forms are written, and how one is recognised."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from spacy.util import registry

from ...util.errors import MLParseError
from ..nodes import Node
from .base import LONGEST_FORM, FormTooLargeError, Notation
from .calls import Calls
from .sexpr import SExpressions
from .top import Top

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
    """Return a built-in notation, or one from `spacy.registry.misc`, by its name."""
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
    """Read a form in the named notation. Accents are composed, however they were typed."""
    reader = get_notation(notation)
    if len(form) > LONGEST_FORM:
        raise MLParseError(f"A form may have at most {LONGEST_FORM:,} characters.")
    try:
        return reader.read(unicodedata.normalize("NFC", form))
    except (ValueError, RecursionError) as error:
        raise MLParseError(str(error)) from None


def reads_back(notation: str, tree: Node) -> bool:
    """Return whether a tree is unchanged after being written and read in the named notation."""
    try:
        return read_form(notation, get_notation(notation).write(tree)) == tree
    except MLParseError:
        return False


def recognize_notation(forms: Iterable[str], setting: str | None = None) -> str:
    """Of the notations that read nearly all forms, pick the one that writes most back unchanged.

    Args:
        forms: The forms, of which about 200 are tried.
        setting: A family, to recognise only the spacing; or another name, which is returned.

    Returns:
        The notation's name.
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
                readable += isinstance(error, FormTooLargeError)
        # A few bad rows must not change the choice: they are to be reported, not reinterpreted.
        return readable * 10 >= len(sample) * 9, exact

    return max((name for name in NOTATIONS if name.startswith(setting or "")), key=fit)
