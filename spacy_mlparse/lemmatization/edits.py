"""Candidate lemmas from a language's edit trees."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, count

# spaCy has no public name for its edit trees.
from spacy.pipeline._edit_tree_internals.edit_trees import EditTrees
from spacy.strings import StringStore

from ..util.text import compose, fold, hash_text

# A word that is longer is its own lemma. Finding a tree costs the square of the length.
LONGEST_WORD = 50

# In these, the small letter of I is ı, and the capital of i is İ.
DOTLESS_I = frozenset({"az", "crh", "gag", "ota", "tr"})

# A tree is stored as a word that needs it: UPOS, folded form and folded lemma.
Sample = Sequence[str]


# A lemma, a hash of its tree that is the same in every language, which `_casings` it has, and the
# lemma in lower case.
Candidate = tuple[str, int, int, str]
# By a word's ending and then the beginning that it needs, for each tree: its rank,
# its number and its hash. Each shorter ending is there too, so a search can stop early.
Index = dict[str, dict[str, list[tuple[int, int, int]]]]


def lower_case(word: str, lang: str) -> str:
    """Return a word in its language's small letters, with composed accents."""
    return fold(compose(word).replace("I", "ı").replace("İ", "i") if lang in DOTLESS_I else word)


def upper_case(word: str, lang: str) -> str:
    return (word.replace("i", "İ") if lang in DOTLESS_I else word).upper()


def capitalized(word: str, lang: str) -> str:
    """Give a word in small letters a capital first."""
    return "İ" + word[1:] if lang in DOTLESS_I and word[:1] == "i" else word.capitalize()


class Edits:
    """One language's edit trees, which work on lower case so that "Dogs" and "dogs" share one."""

    def __init__(self, samples: Iterable[Sample] = (), lang: str = "") -> None:
        self.lang = lang
        self.trees = EditTrees(StringStore())
        self._by_upos: dict[str, Index] = defaultdict(dict)
        self._ranks = count()
        self._beginnings: set[str] = set()  # Those that trees need, and their own beginnings.
        self.samples: list[Sample] = []
        for sample in samples:
            self.add(sample)

    def add(self, sample: Sample) -> None:
        """Add the sample's tree, to be tried on words that match the parts that it changes."""
        upos, form, lemma = sample
        is_edit = form != lemma and max(len(form), len(lemma)) <= LONGEST_WORD
        if is_edit and self._add_to(self._by_upos[upos], form, lemma):
            self.samples.append(sample)

    def _add_to(self, index: Index, form: str, lemma: str) -> bool:
        """Put the tree from `form` to `lemma` in an index, and tell whether it was new there."""
        tree = self.trees.add(form, lemma)
        top = self.trees[tree]
        beginning = form[: top.get("prefix_len")]
        # A tree that only appends would otherwise be tried on every word.
        changed = top.get("suffix_len", len(form)) or form[-1] != lemma[-1]
        ending = form[len(form) - changed :]
        for start in range(len(ending) + 1):
            index.setdefault(ending[start:], {})
        known = index[ending].setdefault(beginning, [])
        if is_new := all(tree != number for _, number, _ in known):
            known.append((next(self._ranks), tree, hash_text(self.trees.tree_to_str(tree))))
            if beginning:
                self._beginnings.update(beginning[:end] for end in range(1, len(beginning) + 1))
        return is_new

    @cached_property
    def _for_any_upos(self) -> Index:
        """The trees for a word that has no UPOS. Few pipelines ever need them."""
        index: Index = {}
        for _, form, lemma in self.samples:
            self._add_to(index, form, lemma)
        return index

    def candidates(self, form: str, upos: str) -> list[Candidate]:
        """Return the lemmas that a word may have, of which the first is the form itself."""
        if len(form) > LONGEST_WORD:
            return [(form, 0, 0, form)]
        folded = lower_case(form, self.lang)
        index = self._by_upos.get(upos, {}) if upos else self._for_any_upos
        beginnings, end = [""], 1
        while end <= len(folded) and (beginning := folded[:end]) in self._beginnings:
            beginnings.append(beginning)
            end += 1
        # The trees of longer endings come first, and win a tie.
        trees: list[tuple[int, int, int]] = []
        for start in range(len(folded), -1, -1):
            if (by_beginning := index.get(folded[start:])) is None:
                break
            if by_beginning:
                trees[:0] = sorted(
                    chain.from_iterable(filter(None, map(by_beginning.get, beginnings)))
                )
        apply, found = self.trees.apply, [(folded, 0, 0, folded)]
        found += [(low, name, 0, low) for _, tree, name in trees if (low := apply(tree, folded))]
        if form == folded or (form := compose(form)) == folded:
            return found
        if form[1:].islower() and self.lang not in DOTLESS_I:  # As `_casings`, but quicker.
            both = []
            for candidate in found:
                low, name, _, _ = candidate
                if (title := low.capitalize()) != low:
                    both.append((title, name, 1, low))
                both.append(candidate)
            return both
        return [
            (variant, name, casing, low)
            for _, name, _, low in found
            for variant, casing in _casings(form, low, self.lang).items()
        ]


def _casings(form: str, lemma: str, lang: str) -> dict[str, int]:
    """Number a lemma in lower case, with a capital first and with the form's own capitals."""
    casings = {capitalized(lemma, lang): 1, lemma: 0}
    if not form[1:].islower():
        pairs = zip(form.ljust(len(lemma)), lemma, strict=False)
        letters = (upper_case(new, lang) if old.isupper() else new for old, new in pairs)
        casings.setdefault("".join(letters), 2)
    return casings
