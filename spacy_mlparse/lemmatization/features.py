"""From words and their candidate lemmas to hashed features. Stored weights depend on the hashes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, compress, groupby
from operator import add, itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..ud.sentence import TrainingSentence
from ..util.arrays import columns_of
from ..util.inventories import index_of, look_up
from ..util.memo import Memo
from ..util.text import compose, hash_text, hash_texts
from .dictionary import Table
from .edits import Candidate, Edits, lower_case
from .evidence import Dictionaries, slices
from .inventory import (
    LEFT_FACTOR,
    RIGHT_FACTOR,
    Inventory,
    pair,
    paired,
    read_attested,
    read_samples,
)
from .model import Design

# All that a word's lemma depends on: language, form, UPOS and features. A missing tag is "".
Query = tuple[str, str, str, str]

FEATURES_READ = 8  # Of a word's morphological features.
NO_FEATURE = -1
MOST_ENDINGS_KEPT = 2**16
LONGEST_ACRONYM = 5
# Columns of `word_features`.
LANG_UPOS, FORM, SHAPE, LANG, NOTHING, ALL_TAGS = 0, 1, 2, 4, 5, 6
LAST_TWO, UPOS, CAPITALS = 16, 21, 22
# These go with a candidate's casing, its last two letters, its last four, and then its tree.
PAIRED_COLUMNS = np.array([SHAPE, LANG_UPOS, LANG_UPOS, *range(SHAPE + 1, UPOS)])


class Choices(NamedTuple):
    """The candidates of some words, one word's after another's.

    Attributes:
        ids: [candidates, features], the weights that score each.
        is_present: [candidates, features], false where a word has fewer features.
        is_attested: [candidates, 2], whether training saw the lemma with this UPOS, or this form.
        is_candidate: [words, most candidates], true for as many as each word has.
    """

    ids: Any
    is_present: Any
    is_attested: Any
    is_candidate: Any


def score_choices(weights: Any, trust: Any, choices: Choices) -> Any:
    """Return the [candidates] scores of a log-linear model, for arrays or tensors alike.

    Args:
        weights: [candidates, features], those that `choices.ids` names.
        trust: [2], the weights of `choices.is_attested`.
    """
    return (
        (weights * choices.is_present).sum(1)
        + choices.is_attested[:, 0] * trust[0]
        + choices.is_attested[:, 1] * trust[1]
    )


class Group(NamedTuple):
    """Words with a choice, for the weights of `language`. `is_right` is as `is_candidate` is."""

    language: int
    choices: Choices
    is_right: Any


@lru_cache(maxsize=2**14)
def _tag_features(lang: str, upos: str, feats: str) -> bytes:
    """Return as int64 the hashes of each of four shapes, of the UPOS, and of the other tags."""
    pairs = sorted(feats.split("|"))
    names = [f"{lang} {upos} {first} {rest}" for first in (False, True) for rest in (False, True)]
    names += [f"{lang} {upos}", lang, "", f"{upos}/{'|'.join(pairs)}"]
    names += [f"{lang} {upos} {feature}" for feature in pairs[:FEATURES_READ]]
    return np.array(
        [*map(hash_text, names), *[NO_FEATURE] * (FEATURES_READ - len(pairs))]
    ).tobytes()


def _hash_endings(endings: Sequence[str]) -> list[bytes]:
    """Return as int64 the hashes of each ending's last two letters, and of all of it."""
    hashes = np.column_stack([hash_texts(slices(endings, -2)), hash_texts(endings)])
    return hashes.view("V16").ravel().tolist()


def _capitals(form: str, upos: str) -> str:
    """Describe a word's capitals in a way that serves every language. Acronyms are short."""
    if not form[0].isupper():
        return upos + "/"
    return f"{upos} {min(len(compose(form)), LONGEST_ACRONYM + 1) * form.isupper()}"


def word_features(queries: Sequence[Query]) -> np.ndarray:
    """Return [words, hashes]: two contexts, the shape, the language with the UPOS, and the rest."""
    langs, forms, upos, feats = columns_of(queries, 4)
    folded = list(map(lower_case, forms, langs))
    tags = np.frombuffer(b"".join(map(_tag_features, langs, upos, feats)), np.int64)
    tags = tags.reshape(len(queries), -1)
    pairs = zip(map(compose, forms), folded, strict=True)
    shapes = [3 if f == low else 2 * (f[0] == low[0]) + (f[1:] == low[1:]) for f, low in pairs]
    texts = chain(
        map("\t".join, zip(langs, folded, strict=True)),
        *(map(add, langs, slices(folded, -length)) for length in range(1, 5)),
        map("{}{} ".format, langs, slices(folded, None, 2)),
        map(add, upos, slices(folded, -2)),
        map(" ".__add__, upos),
        map(_capitals, forms, upos),
    )
    by_form = hash_texts(texts).reshape(-1, len(queries)).T
    shape = tags[np.arange(len(queries)), shapes, None]
    return np.concatenate(
        [tags[:, 4:5], by_form[:, :1], shape, tags[:, 4:], by_form[:, 1:]], axis=1
    )


class Featurizer:
    """Finds candidates and their features."""

    def __init__(self, inventory: Inventory, design: Design) -> None:
        self.inventory, self.buckets = inventory, design.buckets
        self.language_index = index_of(inventory["languages"])
        self._edits: dict[str, Edits] = {}
        self._dictionaries = Dictionaries(inventory.get("dictionaries", {}))
        self._endings = Memo[str, bytes](MOST_ENDINGS_KEPT)
        self._attested: dict[int, Table] = {}

    def by_branch(self, queries: Iterable[Query]) -> dict[int, list[Query]]:
        """Return the queries that each copy of the weights serves."""
        found: dict[int, list[Query]] = defaultdict(list)
        for lang, run in groupby(queries, itemgetter(0)):
            found[self.inventory["branches"][look_up(self.language_index, lang, "language")]] += run
        return found

    def candidates(self, query: Query) -> list[Candidate]:
        lang, form, upos, _ = query
        if lang not in self._edits:
            if lang not in self.inventory["samples"]:
                return [(form, 0, 0, form)]
            self._edits[lang] = Edits(read_samples(self.inventory, lang), lang)
        return self._edits[lang].candidates(form, upos)

    def choices(
        self,
        branch: int,
        queries: Sequence[Query],
        candidates: Sequence[list[Candidate]],
        is_right: Any = 0,
    ) -> Choices:
        """Return the features of each query's candidates.

        Args:
            is_right: In training, [candidates, 1], with 1 for those that the word itself attests.
                Leaving that count out shows the network how new words look.
        """
        sizes = np.fromiter(map(len, candidates), np.int64, len(candidates))
        lemmas, *numbers, lowered = columns_of(list(chain.from_iterable(candidates)), 4)
        trees, casings = (np.fromiter(column, np.int64) for column in numbers)
        hashed = b"".join(self._endings.get(list(slices(lemmas, -4)), _hash_endings))
        last_two, last_four = np.frombuffer(hashed, np.int64).reshape(-1, 2).T
        hashes = hash_texts(lowered)
        exact, is_cased = hashes.copy(), casings > 0
        exact[is_cased] = hash_texts(compress(lemmas, is_cased.tolist()))
        words = word_features(queries)
        seen = pair(words[:, :2].repeat(sizes, axis=0), exact[:, None])
        is_attested = self._attested_table(branch)(seen) > is_right
        langs, _, upos, _ = columns_of(queries, 4)
        listed_as, frequency, known, graded, of_form, head = self._dictionaries.look_up(
            langs, upos, sizes, lowered, hashes
        )
        is_form, attested = trees == 0, is_attested[:, 0] + 2 * is_attested[:, 1]
        graded = graded * 2 + is_form
        # Each feature pairs a hash of the word, which is the sum of two columns, with one of the
        # candidate. Only a language with a dictionary has the first ones.
        with_dictionary = [
            (LANG_UPOS, NOTHING, 1 + known * 8 + attested * 2 + is_form),
            (LANG, NOTHING, 1 + graded * 4 + attested),
            (UPOS, NOTHING, graded),
            (LANG, LANG, frequency * 16 + of_form * 2 + is_form),
            (LANG, UPOS, head),
            (CAPITALS, NOTHING, casings),
            (CAPITALS, LANG, listed_as * 16 + attested * 4 + casings),
            (FORM, UPOS, trees),
            (ALL_TAGS, LAST_TWO, trees),
            (ALL_TAGS, LANG, last_two),
        ]
        first, second, of_candidates = zip(*with_dictionary, strict=True)
        summed = words.take(first, axis=1) + words.take(second, axis=1)
        left = np.concatenate([summed, words.take(PAIRED_COLUMNS, axis=1)], axis=1)
        right = np.array([*of_candidates, casings, last_two, last_four, trees]).T * RIGHT_FACTOR
        sums = (left * LEFT_FACTOR).repeat(sizes, axis=0)
        sums[:, : right.shape[1]] += right
        sums[:, right.shape[1] :] += right[:, -1:]
        is_present = left != NO_FEATURE
        is_present.T[: len(first)] = list(map(self._dictionaries.stored.__contains__, langs))
        keys = paired(sums)
        return Choices(
            keys - keys // self.buckets * self.buckets,  # NumPy's % is several times as slow.
            is_present.repeat(sizes, axis=0),
            is_attested,
            np.arange(sizes.max()) < sizes[:, None],
        )

    def _attested_table(self, branch: int) -> Table:
        if branch not in self._attested:
            table = read_attested(self.inventory["attested"][branch])
            self._attested[branch] = Table(table["keys"], table["counts"], 31)
        return self._attested[branch]

    def batch(self, items: Iterable[TrainingSentence]) -> list[Group]:
        """Make a batch of the distinct words whose lemma is one of several candidates."""
        by_treebank: dict[str, dict[Query, str]] = defaultdict(dict)
        for item in items:
            by_treebank[item.treebank].update(
                ((item.lang, word.form, word.upos or "", word.feats or ""), word.lemma)
                for word in item.sentence.words
                if word.lemma
            )
        return [group for item in by_treebank.items() for group in self.groups(*item)]

    def _with_treebank(self, choices: Choices, treebank: str) -> Choices:
        """Add a copy of each feature, whose weight only that treebank has."""
        ids = (choices.ids + hash_text(treebank) % self.buckets) % self.buckets
        return choices._replace(
            ids=np.hstack([choices.ids, ids]), is_present=np.tile(choices.is_present, 2)
        )

    def groups(self, treebank: str, lemmas: dict[Query, str]) -> list[Group]:
        """Return the words that have a choice, given each one's right lemma."""
        groups = []
        for branch, asked in self.by_branch(lemmas).items():
            queries, candidates, right = [], [], []
            for query in asked:
                found = self.candidates(query)
                matches = [candidate == lemmas[query] for candidate, *_ in found]
                if any(matches) and not all(matches):
                    queries.append(query)
                    candidates.append(found)
                    right += matches
            if queries:
                choices = self.choices(branch, queries, candidates, np.array(right)[:, None])
                if treebank:
                    choices = self._with_treebank(choices, treebank)
                is_right = np.zeros_like(choices.is_candidate)
                is_right[choices.is_candidate] = right
                groups.append(Group(self.inventory["branches"].index(branch), choices, is_right))
        return groups
