"""Finding known names in a question: the user's, and those learned from the training examples."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from ...util.codes import NO_LANGUAGE
from .pieces import Keys, Span, is_unspaced, keys_of, whole_word

# Shorter words, and names seen less often, are too often one letter away from another name.
SHORTEST_TO_MEND = 5
FEWEST_USES_TO_MEND = 3


class Entry(NamedTuple):
    name: str
    constant: str | None  # None for an entity that only marks a span.
    lang: str
    slots: tuple[str, ...]  # Where it is known to stand.
    uses: int  # In the training examples; 0 for the user's own.


Marks = dict[Span, list[Entry]]


def _with_a_letter_less(word: str) -> Iterator[str]:
    yield word
    yield from (word[:i] + word[i + 1 :] for i in range(len(word)))


def _may_mend(key: str, shortest: int) -> bool:
    return shortest <= len(key) <= 30 and key.isalpha() and not is_unspaced(key)


class Lexicon:
    """`features` are those that the network knows. A word among them is no typo."""

    def __init__(self, entries: Iterable[Entry], features: Container[str] = ()) -> None:
        self.entries = list(entries)
        self._features = features
        self._by_keys = defaultdict(list)
        self._beginnings: set[Keys] = set()
        self._words: set[str] = set()
        self._near: dict[str, str | None] = {}
        mendable: set[str] = set()
        for entry in self.entries:
            keys = keys_of(entry.name)
            self._by_keys[keys].append(entry)
            self._beginnings.update(keys[:end] for end in range(1, len(keys) + 1))
            self._words.update(keys)
            if not 0 < entry.uses < FEWEST_USES_TO_MEND:
                mendable.update(key for key in keys if _may_mend(key, SHORTEST_TO_MEND))
        for word in mendable:
            for variant in set(_with_a_letter_less(word)):
                self._near[variant] = None if variant in self._near else word

    def _mended(self, key: str) -> str:
        """For an unknown word, the only word of a name that is one slip away."""
        is_known = key in self._words or whole_word(key) in self._features
        if is_known or not _may_mend(key, SHORTEST_TO_MEND - 1):
            return key
        near = {self._near[v] for v in _with_a_letter_less(key) if v in self._near}
        return (near.pop() or key) if len(near) == 1 else key

    def find(self, lang: str, keys: Keys) -> Marks:
        keys = tuple(map(self._mended, keys))
        marks = {}
        for start in range(len(keys)):
            end = start + 1
            while end <= len(keys) and (name := keys[start:end]) in self._beginnings:
                entries = self._by_keys.get(name, ())
                if own := [e for e in entries if e.lang == lang or NO_LANGUAGE in (lang, e.lang)]:
                    marks[start, end] = own
                end += 1
        return marks
