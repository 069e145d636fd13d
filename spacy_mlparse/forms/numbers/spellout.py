"""Whole numbers in words, read and written by CLDR's spell-out rules."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import regex

from ...util.codes import NO_LANGUAGE
from .vocabulary import SPELLINGS

# A word may be in any gender or case, so the public rule sets of each purpose are merged.
CARDINAL, ORDINAL = "cardinal", "ordinal"
LIMIT = 10**18  # From here on, the rules write digits.
LONGEST_NUMBER = 400  # In letters.
_CLDR_CODES = {NO_LANGUAGE: "en", "nb": "no", "tl": "fil"}
_SPACING = regex.compile(r"[\s\p{Pd}\p{Cf}'’ʼ]+")
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u093c]")

# Where a number ends, and its value.
Reading = tuple[int, int]


class Substitution(NamedTuple):
    """The place in a rule where another rule set spells a part of the number."""

    role: str  # "quotient", "remainder" or "whole".
    ruleset: str


# The spellings of a piece of text, or a substitution.
Part = frozenset[str] | Substitution


class Rule(NamedTuple):
    """One way to spell the numbers from `least` up to, but not including, `limit`."""

    least: int
    limit: int
    divisor: int
    parts: tuple[Part, ...]


@lru_cache(maxsize=2**14)
def squeeze(text: str) -> str:
    """Return a text without case, spaces and hyphens, in which spellings of numbers differ."""
    folded = unicodedata.normalize("NFKC", _SPACING.sub("", text)).casefold()
    return folded.replace("i\u0307", "i")  # The Turkish İ.


def spellings(texts: Iterable[str], lang: str) -> frozenset[str]:
    """Return squeezed texts, as they are and as people also type them."""
    found = set(map(squeeze, texts))
    for standard, other in SPELLINGS.get(lang, ()):
        found |= {re.sub(standard, other, text) for text in found}
    return frozenset(found | set(map(without_accents, found)))


def without_accents(text: str) -> str:
    """Remove the accents and vowel points that people often do not type."""
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def cldr_codes(lang: str) -> list[str]:
    """Return a language's code in CLDR, and then those of its other scripts and regions."""
    from unicode_rbnf import RbnfEngine

    code = _CLDR_CODES.get(lang, lang)
    return [code, *(c for c in RbnfEngine.get_supported_languages() if c.startswith(f"{code}_"))]


@cache
def _engines(lang: str) -> list[Any]:
    from unicode_rbnf import RbnfEngine

    known = RbnfEngine.get_supported_languages()
    return [RbnfEngine.for_language(code) for code in cldr_codes(lang) if code in known]


def spell_number(number: int, lang: str) -> str:
    """Write a number in words, or in digits if there are no rules for the language."""
    engines = _engines(lang)
    return engines[0].format_number(number).text.replace("\u200b", "") if engines else str(number)


class Spellout:
    """A language's rules, indexed for reading.

    Attributes:
        rules: By rule set, and by first letter; that is "" if a substitution may come first.
        scales: The words that multiply the number before them, such as "hundred".
        minus: The words for a negative number.
        point: The words before decimals.
        openings: By rule set, the texts that its numbers start with.
    """

    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.rules: dict[str, dict[str, set[Rule]]] = defaultdict(lambda: defaultdict(set))
        self.scales: dict[str, int] = {}
        self.minus: set[str] = set()
        self.point: set[str] = set()
        for engine in _engines(lang):
            for name, ruleset in engine.rulesets.items():
                self._add_ruleset(engine, name, ruleset)
        self.rules = {name: dict(by_letter) for name, by_letter in self.rules.items()}
        self.openings = self._find_openings()

    def _find_openings(self) -> dict[str, tuple[str, ...]]:
        """Compute the grammar's FIRST sets. That of a rule set which may spell nothing has ""."""
        openings: dict[str, set[str]] = defaultdict(set)
        rules = [(name, r) for name in self.rules for r in set().union(*self.rules[name].values())]
        size = -1
        while size < (size := sum(map(len, openings.values()))):
            for name, rule in rules:
                for part in rule.parts:
                    texts = part if isinstance(part, frozenset) else openings[part.ruleset]
                    openings[name] |= texts - {""}
                    if "" not in texts:
                        break
                else:
                    openings[name].add("")
        return {name: tuple(texts) for name, texts in openings.items()}

    def _add_ruleset(self, engine: Any, name: str, ruleset: Any) -> None:
        merged = _merged_name(engine, name)
        bases = [*sorted(base for base in ruleset.numeric_rules if base < LIMIT), LIMIT]
        for base, limit in zip(bases, bases[1:], strict=False):
            source, divisor = ruleset.numeric_rules[base], 1
            while divisor * source.radix <= base:
                divisor *= source.radix
            # A rule for 1001 leaves round numbers, such as 2000, to that for 1000.
            if limit == base + 1 and base == divisor > 1:
                limit = bases[bases.index(limit) + 1]
            for parts in self._expand(source.parts, engine, name, is_round=base % divisor == 0):
                self._add_rule(merged, Rule(base, limit, divisor, parts))
        for kind, source in ruleset.special_rules.items() if merged == CARDINAL else ():
            texts = [part.text for part in source.parts if hasattr(part, "text")]
            words = {"negative_number": self.minus, "improper_fraction": self.point}
            words.get(kind.value, set()).update(filter(str.strip, texts))

    def _add_rule(self, name: str, rule: Rule) -> None:
        if rule.parts == (Substitution("whole", name),):
            return  # It refers to a rule set that is merged with its own.
        first = rule.parts[0] if rule.parts else None
        for letter in {text[:1] for text in first} if isinstance(first, frozenset) else [""]:
            self.rules[name][letter].add(rule)
        match rule.parts:
            case (Substitution("quotient"), frozenset() as words):
                if name == CARDINAL and rule.divisor >= 100:
                    self.scales.update(dict.fromkeys(filter(None, words), rule.divisor))

    def _expand(
        self, sources: Iterable[Any], engine: Any, name: str, *, is_round: bool
    ) -> list[tuple[Part, ...]]:
        """Convert the library's parts of a rule. That of a round number may omit optional ones."""
        from unicode_rbnf.engine import PluralFormatPart, ReplaceRulePart, TextRulePart

        found: list[tuple[Part, ...]] = [()]
        for part in sources:
            options: list[tuple[Part, ...]]
            if isinstance(part, TextRulePart):
                options = [self._text(part.text)]
            elif isinstance(part, PluralFormatPart):
                options = [self._text(*re.findall(r"\{(.*?)\}", part.function_name))]
            elif isinstance(part, ReplaceRulePart):
                options = [(Substitution("whole", _merged_name(engine, part.ruleset_name)),)]
            else:
                inner = Substitution(
                    part.type.value, _merged_name(engine, part.ruleset_name or name)
                )
                options = [(*self._text(part.text_before), inner, *self._text(part.text_after))]
                options += [()] * (part.is_optional and is_round)
            found = [start + option for start in found for option in options]
        return found

    def _text(self, *texts: str) -> tuple[Part, ...]:
        found = spellings(texts, self.lang)
        return (found,) if any(found) else ()


def _merged_name(engine: Any, name: str) -> str:
    is_public = name in engine.rulesets and not engine.rulesets[name].is_private
    if engine.language == "ky" and "verbose" in name:
        is_public = False  # These rules write 200,000 as "two thousand".
    # Years and days of the month have spellings that are no amounts: "twelve thirty".
    if is_public and not re.search("year|days|digits", name):
        if name.startswith(("spellout-cardinal", "spellout-numbering")):
            return CARDINAL
        if name.startswith("spellout-ordinal"):
            return ORDINAL
    return f"{engine.language} {name}"


spellout_of = cache(Spellout)


class WordReader:
    """A chart parser that runs a language's rules backwards over one `squeeze`d text."""

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.spellout = text, spellout_of(lang)
        self._chart: dict[tuple[str, int, int], set[Reading]] = {}

    def read(self, ruleset: str, start: int, limit: int = LIMIT) -> set[Reading]:
        """Return every number below `limit` that a rule set spells from `start` on."""
        if not self.text.startswith(self.spellout.openings.get(ruleset, ()), start):
            return set()
        key = (ruleset, start, limit)
        if key not in self._chart:
            self._chart[key] = set()
            # A rule with no first letter may add an ending to what the others have just found.
            for letter in (self.text[start : start + 1], ""):
                self._chart[key] = self._chart[key] | {
                    reading
                    for rule in self.spellout.rules.get(ruleset, {}).get(letter, ())
                    if rule.least < limit and (letter or self._may_apply(rule, start))
                    for reading in self._apply(rule, start, min(limit, rule.limit))
                }
        return self._chart[key]

    def _may_apply(self, rule: Rule, start: int) -> bool:
        """Return whether a rule's words are near. This spares most of the search."""
        words = next((part for part in rule.parts if isinstance(part, frozenset)), [""])
        return any(self.text.find(word, start, start + LONGEST_NUMBER) >= 0 for word in words)

    def _apply(self, rule: Rule, start: int, limit: int) -> Iterator[Reading]:
        # Each has a position, a quotient and a remainder.
        states = {(start, *divmod(rule.least, rule.divisor))}
        for part in rule.parts:
            states = {new for state in states for new in self._advance(rule, part, limit, *state)}
            if not states:
                return
        for end, quotient, remainder in states:
            if rule.least <= (value := quotient * rule.divisor + remainder) < limit:
                yield end, value

    def _advance(
        self, rule: Rule, part: Part, limit: int, start: int, quotient: int, remainder: int
    ) -> Iterable[tuple[int, int, int]]:
        if isinstance(part, frozenset):
            matches = (text for text in part if self.text.startswith(text, start))
            return [(start + len(text), quotient, remainder) for text in matches]
        if part.role == "quotient":
            found = self.read(part.ruleset, start, -(-limit // rule.divisor))
            return [(end, value, remainder) for end, value in found]
        if part.role == "remainder":
            found = self.read(part.ruleset, start, rule.divisor)
            # No language adds a word for zero: "twenty zero" is not 20.
            return [(end, quotient, n) for end, n in found if n or part.ruleset != CARDINAL]
        found = self.read(part.ruleset, start, limit)
        return [(end, *divmod(value, rule.divisor)) for end, value in found]
