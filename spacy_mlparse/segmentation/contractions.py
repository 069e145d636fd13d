"""Multiword tokens whose words do not concatenate to them, such as French "du" for "de le"."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from ..ud.sentence import Sentence, SurfaceToken
from ..util.text import compose, fold

# A token's words, all folded.
Contractions = dict[str, list[str]]

SHORTEST_STEM, LONGEST_AFFIX = 3, 8
# An Ethiopic letter is a consonant and a vowel, between which words may part. Unicode has them in
# rows of eight, where the sixth has no vowel. Private characters stand for the vowels here.
_SYLLABLES = {
    chr(code): chr(code & ~7 | 5) + chr(0xE000 + code % 8)
    for code in range(0x1200, 0x1358)
    if code % 8 != 5
}
_TO_PARTS = str.maketrans(_SYLLABLES)
_FROM_PARTS = {parts: letter for letter, parts in _SYLLABLES.items()}
_PARTS = re.compile("[\u1200-\u1357]?[\ue000-\ue007]")


def is_contraction(token: SurfaceToken) -> bool:
    if not token.is_multiword:
        return False
    spelt, form = "".join(word.form for word in token.words), token.surface.form
    return spelt.lower() != form.lower() or len(spelt) != len(form)


def count_contractions(sentences: Iterable[Sentence]) -> Counter[tuple[str, ...]]:
    """Count each contraction together with its words."""
    return Counter(
        (fold(token.surface.form), *(fold(word.form) for word in token.words))
        for sentence in sentences
        for token in filter(is_contraction, sentence.tokens)
    )


def commonest(counts: Counter[tuple[str, ...]]) -> Contractions:
    """Return each counted contraction with its commonest words."""
    return {form: words for (form, *words), _ in reversed(counts.most_common())}


def _without_acute(text: str) -> str:
    plain = compose(unicodedata.normalize("NFD", text).replace("\u0301", ""))
    return plain if len(plain) == len(text) else text


class _Affix(NamedTuple):
    """How many characters an end of a token loses, and what its words have there instead."""

    size: int
    text: str  # With a tab between words.
    drops_accent: bool = False


class Expander:
    """Finds the words of one language's contractions: from its table, or else by analogy."""

    def __init__(self, contractions: Contractions) -> None:
        self.contractions = contractions

    def __call__(self, form: str) -> list[str] | None:
        """Return a contraction's words, in its letter case; None if no known one is like it."""
        words = self.contractions.get(fold(form)) or self._by_analogy(fold(form))
        if words is None or not form[0].isupper():
            return words
        if len(form) > 1 and form.isupper():
            return [word.upper() for word in words]
        return [words[0].capitalize(), *words[1:]]

    @cached_property
    def _affixes(self) -> tuple[dict[str, Counter[_Affix]], dict[str, Counter[_Affix]]]:
        """Count what happens before and after the stem, by each beginning and ending of a token.

        The stem is the longest part that a token shares with its words.
        """
        prefixes, suffixes = defaultdict[str, Counter](Counter), defaultdict[str, Counter](Counter)
        for token, words in self.contractions.items():
            form, spelt = token.translate(_TO_PARTS), "\t".join(words).translate(_TO_PARTS)
            matcher = SequenceMatcher(None, _without_acute(form), _without_acute(spelt))
            start, other, size = matcher.find_longest_match()
            if size < SHORTEST_STEM:
                continue
            drops_accent = form[start : start + size] != spelt[other : other + size]
            prefix = _Affix(start, spelt[:other])
            suffix = _Affix(len(form) - start - size, spelt[other + size :], drops_accent)
            for length in range(1, len(form) + 1):
                if length >= prefix.size:
                    prefixes[form[:length]][prefix] += 1
                if length >= suffix.size:
                    suffixes[form[-length:]][suffix] += 1
        return prefixes, suffixes

    def _by_analogy(self, form: str) -> list[str] | None:
        """Change each end as in the tokens that share most of it: "mirándole" as "dándole"."""
        (prefixes, suffixes), form = self._affixes, form.translate(_TO_PARTS)
        lengths = range(min(len(form) - 1, LONGEST_AFFIX), 0, -1)
        suffix = _likeliest((suffixes.get(form[-n:]) for n in lengths), len(form) - 1)
        room = len(form) - suffix.size - 1
        prefix = _likeliest((prefixes.get(form[:n]) for n in lengths), room)
        stem = form[prefix.size : len(form) - suffix.size]
        stem = _without_acute(stem) if suffix.drops_accent else stem
        spelt = prefix.text + stem + suffix.text
        words = _PARTS.sub(lambda found: _FROM_PARTS.get(found[0], ""), spelt).split("\t")
        return words if len(words) > 1 and all(words) else None


def _likeliest(counts: Iterable[Counter[_Affix] | None], longest: int) -> _Affix:
    """Return the commonest affix that is short enough, in the first of the counts to have one."""
    ranked = (affix for count in filter(None, counts) for affix, _ in count.most_common())
    return next((affix for affix in ranked if affix.size <= longest), _Affix(0, ""))
