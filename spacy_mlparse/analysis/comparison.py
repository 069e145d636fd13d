"""Gold beside predicted: scores by label, confusions, and the worst cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from spacy.training import Example

from ..pipeline.languages import example_lang
from ..pipeline.pipe import NetworkPipe
from ..pipeline.words import WordView
from ..semantic.matching import canonical
from ..semantic.nodes import Node
from ..semantic.scores import COMMUTATIVE
from ..ud.alignment import Layout, Placed, align
from ..ud.scores import has_same_head, main_label
from ..ud.sentence import Sentence, Word

MOST_CONFUSIONS, MOST_CASES = 15, 20
NOTHING = "(nothing)"


class Comparison:
    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.found: Counter[str] = Counter()
        self.right: Counter[str] = Counter()
        self.confusions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def confuse(self, what: str, gold: str | None, found: str | None) -> None:
        if gold and gold != found:
            self.confusions[what][gold, found or NOTHING] += 1

    def label_scores(self) -> Iterator[tuple[str, int, int, float | None, float | None, float]]:
        """Each label's counts, precision, recall and F1, the commonest first."""
        for label, total in (self.gold + self.found).most_common():
            gold, found, right = self.gold[label], self.found[label], 100 * self.right[label]
            shares = (right / found if found else None, right / gold if gold else None)
            yield label, gold, found, *shares, 2 * right / total

    def commonest_confusions(self) -> dict[str, list[tuple[str, str, int]]]:
        return {
            what: [(*pair, times) for pair, times in counts.most_common(MOST_CONFUSIONS)]
            for what, counts in self.confusions.items()
        }


class Comparisons(defaultdict[str, Comparison]):
    ALL = "all languages"

    def __init__(self) -> None:
        super().__init__(Comparison)

    def of(self, lang: str) -> tuple[Comparison, Comparison]:
        return self[self.ALL], self[lang]

    def worth_showing(self) -> dict[str, Comparison]:
        return {name: own for name, own in self.items() if name != self.ALL or len(self) > 2}


class MarkedTree(NamedTuple):
    words: list[Word]
    wrong: list[int]


class WrongTree(NamedTuple):
    lang: str
    text: str
    gold: MarkedTree
    found: list[MarkedTree]  # From raw text, the parser may find other sentences.


class WrongForm(NamedTuple):
    lang: str
    text: str
    gold: Node
    found: Node | None
    prob: float


def compare_trees(examples: Sequence[Example]) -> tuple[dict[str, Comparison], list[WrongTree]]:
    """An arc is right as it is for LAS: in its head, and in its label but for the subtype."""
    groups, cases = Comparisons(), []
    for example in examples:
        lang = example_lang(example)
        sides = [WordView(doc).read() for doc in (example.reference, example.predicted)]
        gold, found = (Layout(sentences).words for sentences in sides)
        partner = dict(align(gold, found))
        right = [
            (ours, theirs)
            for ours, theirs in partner.items()
            if has_same_head(ours, theirs, partner)
            and main_label(ours.word) == main_label(theirs.word)
        ]
        for group in groups.of(lang):
            group.gold.update(main_label(placed.word) for placed in gold)
            group.found.update(main_label(placed.word) for placed in found)
            group.right.update(main_label(ours.word) for ours, _ in right)
            for ours, theirs in partner.items():
                group.confuse("labels", main_label(ours.word), main_label(theirs.word))
                group.confuse("tags", ours.word.upos, theirs.word.upos)
        good = {placed for pair in right for placed in pair}
        parsed = _by_sentence(sides[1], found)
        for sentence, own in zip(sides[0], _by_sentence(sides[0], gold), strict=True):
            if (tree := _marked(own, good)).wrong:
                beside = (
                    s for s in parsed if s[0].start < own[-1].end and own[0].start < s[-1].end
                )
                cases.append(
                    WrongTree(lang, sentence.text, tree, [_marked(s, good) for s in beside])
                )
    cases.sort(key=lambda case: -len(case.gold.wrong))
    return groups.worth_showing(), cases[:MOST_CASES]


def _by_sentence(sentences: Sequence[Sentence], words: list[Placed]) -> list[list[Placed]]:
    edges = accumulate((len(sentence.words) for sentence in sentences), initial=0)
    return [words[start:end] for start, end in pairwise(edges)]


def _marked(sentence: list[Placed], good: set[Placed]) -> MarkedTree:
    wrong = [index for index, placed in enumerate(sentence) if placed not in good]
    return MarkedTree([placed.word for placed in sentence], wrong)


def compare_forms(
    examples: Sequence[Example], parser: NetworkPipe
) -> tuple[dict[str, Comparison], list[WrongForm]]:
    """A function counts as right if both forms have it, wherever it stands."""
    groups, cases = Comparisons(), []
    for example in examples:
        gold, found = example.reference._.logical_tree, example.predicted._.logical_tree
        ((lang, scores),) = parser.score([example], main_lang=None)["exact_match_per_lang"].items()
        ours, theirs = (
            Counter(node.label for node in (tree.walk() if tree else ()) if node.is_call)
            for tree in (gold, found)
        )
        for group in groups.of(lang):
            group.gold += ours
            group.found += theirs
            group.right += ours & theirs
            if not scores["exact_match"]:
                group.confuse("symbols", *_first_difference(gold, found))
        if not scores["exact_match"]:
            prob = example.predicted._.logical_form_prob or 0.0
            cases.append(WrongForm(lang, example.reference.text, gold, found, prob))
    return groups.worth_showing(), sorted(cases, key=lambda case: -case.prob)[:MOST_CASES]


def _first_difference(*trees: Node | None) -> tuple[str, str]:
    ordered = (tree and canonical(tree, COMMUTATIVE, rename_variables=False) for tree in trees)
    labels = ([node.label for node in tree.walk()] if tree else [] for tree in ordered)
    pairs = zip_longest(*labels, fillvalue=NOTHING)
    return next(((ours, theirs) for ours, theirs in pairs if ours != theirs), (NOTHING, NOTHING))
