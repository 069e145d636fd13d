"""The lemmas that a language's edit trees can make of a word."""

import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.pipeline._edit_tree_internals.edit_trees import EditTrees
from spacy.strings import StringStore

from ..util.text import fold

# A word that is longer is its own lemma. Finding a tree costs the square of the length.
LONGEST_WORD = 50

# A tree is stored as a word that needs it: UPOS, folded form and folded lemma.
Sample = Sequence[str]


class Candidate(NamedTuple):
    lemma: str
    tree: int  # A hash that is the same in every language.
    casing: int


def hash_text(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class Edits:
    """Trees work on lower case, so that "Dogs" and "dogs" share one. Case is chosen apart."""

    def __init__(self, samples: Iterable[Sample] = ()) -> None:
        self.trees = EditTrees(StringStore())
        # By UPOS ("" for any) and ending: each tree's number and beginning, and its hash.
        self.index: dict[tuple[str, str], dict[tuple[int, str], int]] = defaultdict(dict)
        self.samples: list[Sample] = []
        for sample in samples:
            self.add(sample)

    def add(self, sample: Sample) -> None:
        """A tree will be tried on words that are like the sample in the parts that it changes."""
        upos, form, lemma = sample
        if form == lemma or max(len(form), len(lemma)) > LONGEST_WORD:
            return
        tree = self.trees.add(form, lemma)
        top = self.trees[tree]
        beginning = form[: top.get("prefix_len")]
        # A tree that only appends would otherwise be tried on every word.
        changed = top.get("suffix_len", len(form)) or form[-1] != lemma[-1]
        ending = form[len(form) - changed :]
        if (tree, beginning) not in self.index[upos, ending]:
            name = hash_text(self.trees.tree_to_str(tree))
            for tag in (upos, ""):
                self.index[tag, ending][tree, beginning] = name
            self.samples.append(sample)

    def candidates(self, form: str, upos: str) -> list[Candidate]:
        """At least one: the form itself."""
        if len(form) > LONGEST_WORD:
            return [Candidate(form, 0, 0)]
        folded = fold(form)
        found = [Candidate(folded, 0, 0)]
        for start in range(len(folded) + 1):
            if trees := self.index.get((upos, folded[start:])):
                found += [
                    Candidate(lemma, name, 0)
                    for (tree, beginning), name in trees.items()
                    if folded.startswith(beginning) and (lemma := self.trees.apply(tree, folded))
                ]
        form = unicodedata.normalize("NFC", form)
        if form == folded:
            return found
        return [
            Candidate(variant, name, casing)
            for lemma, name, _ in found
            for variant, casing in _casings(form, lemma).items()
        ]


def _casings(form: str, lemma: str) -> dict[str, int]:
    """Of lower case, a capital first and the form's own capitals, those that differ."""
    casings = {lemma.capitalize(): 1, lemma: 0}
    if not form[1:].islower():
        pairs = zip(form.ljust(len(lemma)), lemma, strict=False)
        casings.setdefault("".join(new.upper() if old.isupper() else new for old, new in pairs), 2)
    return casings
