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
from ..ud.alignment import TextSpans, WordSpan, align
from ..ud.scores import has_same_head, main_label
from ..ud.sentence import Sentence, Word

MAX_CONFUSIONS, MAX_CASES = 15, 20
NOTHING = "(nothing)"


class Comparison:
    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.correct: Counter[str] = Counter()
        self.confusions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def add_confusion(self, what: str, gold: str | None, predicted: str | None) -> None:
        if gold and gold != predicted:
            self.confusions[what][gold, predicted or NOTHING] += 1

    def label_scores(self) -> Iterator[tuple[str, int, int, float | None, float | None, float]]:
        """Each label's counts, precision, recall and F1, the commonest first."""
        for label, total in (self.gold + self.predicted).most_common():
            gold, predicted, correct = (
                self.gold[label],
                self.predicted[label],
                100 * self.correct[label],
            )
            shares = (correct / predicted if predicted else None, correct / gold if gold else None)
            yield label, gold, predicted, *shares, 2 * correct / total

    def commonest_confusions(self) -> dict[str, list[tuple[str, str, int]]]:
        return {
            what: [(*pair, times) for pair, times in counts.most_common(MAX_CONFUSIONS)]
            for what, counts in self.confusions.items()
        }


class Comparisons(defaultdict[str, Comparison]):
    ALL = "all languages"

    def __init__(self) -> None:
        super().__init__(Comparison)

    def of(self, lang: str) -> tuple[Comparison, Comparison]:
        return self[self.ALL], self[lang]

    def for_report(self) -> dict[str, Comparison]:
        return {name: group for name, group in self.items() if name != self.ALL or len(self) > 2}


class MarkedTree(NamedTuple):
    words: list[Word]
    wrong: list[int]


class WrongTree(NamedTuple):
    lang: str
    text: str
    gold: MarkedTree
    predicted: list[MarkedTree]  # From raw text, the parser may find other sentences.


class WrongForm(NamedTuple):
    lang: str
    text: str
    gold: Node
    predicted: Node | None
    prob: float


def compare_trees(examples: Sequence[Example]) -> tuple[dict[str, Comparison], list[WrongTree]]:
    """An arc is right as it is for LAS: in its head, and in its label but for the subtype."""
    groups, cases = Comparisons(), []
    for example in examples:
        lang = example_lang(example)
        sides = [WordView(doc).read() for doc in (example.reference, example.predicted)]
        gold, predicted = (TextSpans(sentences).words for sentences in sides)
        alignment = dict(align(gold, predicted))
        correct = [
            (gold_span, system_span)
            for gold_span, system_span in alignment.items()
            if has_same_head(gold_span, system_span, alignment)
            and main_label(gold_span.word) == main_label(system_span.word)
        ]
        for group in groups.of(lang):
            group.gold.update(main_label(span.word) for span in gold)
            group.predicted.update(main_label(span.word) for span in predicted)
            group.correct.update(main_label(gold_span.word) for gold_span, _ in correct)
            for gold_span, system_span in alignment.items():
                group.add_confusion(
                    "labels", main_label(gold_span.word), main_label(system_span.word)
                )
                group.add_confusion("tags", gold_span.word.upos, system_span.word.upos)
        correct_words = {span for pair in correct for span in pair}
        parsed = _by_sentence(sides[1], predicted)
        for sentence, spans in zip(sides[0], _by_sentence(sides[0], gold), strict=True):
            if (tree := _marked(spans, correct_words)).wrong:
                overlapping = (
                    s for s in parsed if s[0].start < spans[-1].end and spans[0].start < s[-1].end
                )
                cases.append(
                    WrongTree(
                        lang, sentence.text, tree, [_marked(s, correct_words) for s in overlapping]
                    )
                )
    cases.sort(key=lambda case: -len(case.gold.wrong))
    return groups.for_report(), cases[:MAX_CASES]


def _by_sentence(sentences: Sequence[Sentence], words: list[WordSpan]) -> list[list[WordSpan]]:
    edges = accumulate((len(sentence.words) for sentence in sentences), initial=0)
    return [words[start:end] for start, end in pairwise(edges)]


def _marked(sentence: list[WordSpan], correct_words: set[WordSpan]) -> MarkedTree:
    wrong = [index for index, span in enumerate(sentence) if span not in correct_words]
    return MarkedTree([span.word for span in sentence], wrong)


def compare_forms(
    examples: Sequence[Example], parser: NetworkPipe
) -> tuple[dict[str, Comparison], list[WrongForm]]:
    """A function counts as right if both forms have it, wherever it stands."""
    groups, cases = Comparisons(), []
    for example in examples:
        gold, predicted = example.reference._.logical_tree, example.predicted._.logical_tree
        ((lang, scores),) = parser.score([example], main_lang=None)["exact_match_per_lang"].items()
        gold_calls, predicted_calls = (
            Counter(node.label for node in (tree.walk() if tree else ()) if node.is_call)
            for tree in (gold, predicted)
        )
        for group in groups.of(lang):
            group.gold += gold_calls
            group.predicted += predicted_calls
            group.correct += gold_calls & predicted_calls
            if not scores["exact_match"]:
                group.add_confusion("symbols", *_first_difference(gold, predicted))
        if not scores["exact_match"]:
            prob = example.predicted._.logical_form_prob or 0.0
            cases.append(WrongForm(lang, example.reference.text, gold, predicted, prob))
    return groups.for_report(), sorted(cases, key=lambda case: -case.prob)[:MAX_CASES]


def _first_difference(*trees: Node | None) -> tuple[str, str]:
    ordered = (tree and canonical(tree, COMMUTATIVE, rename_variables=False) for tree in trees)
    labels = ([node.label for node in tree.walk()] if tree else [] for tree in ordered)
    pairs = zip_longest(*labels, fillvalue=NOTHING)
    return next((pair for pair in pairs if pair[0] != pair[1]), (NOTHING, NOTHING))
