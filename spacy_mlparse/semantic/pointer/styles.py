"""How a domain writes the names and numbers in its forms, such as `'new york'` or `new_york:s`."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..nodes import NUMBER, quote_of, unquoted

COPY = "copy:"
# Ties go to the first, so that a question's capitals count only where the forms show that they do.
CASES = {
    "lower": str.lower,
    "upper": str.upper,
    "title": lambda text: " ".join(w.capitalize() if w.islower() else w for w in text.split()),
    "typed": str,
}
_TYPE = re.compile(r":[A-Za-z_]\w*$")
_THOUSANDS = re.compile(r"[,.](?=\d{3}[,.])|,(?=\d{3}$)|(?<=\.\d{3})\.(?=\d{3}$)")


class Kind(NamedTuple):
    """What a leaf shows of its style."""

    quote: str
    suffix: str
    is_number: bool
    is_text: bool  # The notation lets a bare leaf hold spaces, so quotes and colons mean nothing.

    @classmethod
    def of(cls, label: str, is_text: bool) -> "Kind":
        if is_text or quote_of(label):
            return cls("" if is_text else quote_of(label), "", False, is_text)
        suffix = typed[0] if (typed := _TYPE.search(label, 1)) else ""
        return cls("", suffix, bool(NUMBER.fullmatch(label.removesuffix(suffix))), False)

    @property
    def is_bare(self) -> bool:
        return not (self.quote or self.is_text)

    def core(self, label: str) -> str:
        return label if self.is_text else unquoted(label).removesuffix(self.suffix)

    def wrap(self, core: str) -> str:
        if self.quote:
            core = core.replace("\\", "\\\\").replace(self.quote, "\\" + self.quote)
        return f"{self.quote}{core}{self.quote}{self.suffix}"


class Style(NamedTuple):
    kind: Kind
    case: str | None  # None where only the constants of a lexicon may stand.
    joiner: str

    @property
    def symbol(self) -> str:
        return COPY + json.dumps(self)

    @classmethod
    def from_symbol(cls, symbol: str) -> "Style":
        kind, case, joiner = json.loads(symbol.removeprefix(COPY))
        return cls(Kind(*kind), case, joiner)

    def spell(self, text: str) -> str | None:
        """The leaf for a question's own words, if they can be one."""
        if self.case is None:
            return None
        if self.kind.is_number:
            digits = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
            number = _THOUSANDS.sub("", digits).replace(",", ".")
            return self.kind.wrap(number) if NUMBER.fullmatch(number) else None
        return self.kind.wrap(CASES[self.case](text).replace(" ", self.joiner))

    def dress(self, constant: str) -> str | None:
        """The leaf for a lexicon's constant, which may lack its quotes or its type."""
        core = self.kind.core(constant)
        if not self.kind.is_bare:
            return self.kind.wrap(core)
        label = self.kind.wrap("_".join(core.split()))
        return label if not _TYPE.search(core) and Kind.of(label, False) == self.kind else None


def count_styles(kind: Kind, pairs: Iterable[tuple[str, str]]) -> Counter[Style]:
    """For each possible style, how many pairs of words and leaf it gets right."""
    styles = [Style(kind, case, joiner) for joiner in " _"[kind.is_bare :] for case in CASES]
    counts = Counter(dict.fromkeys(styles, 0))
    counts.update(s for text, label in pairs for s in styles if s.spell(text) == label)
    return counts
