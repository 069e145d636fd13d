"""Comparing predictions with gold: scores by label, confusions, and the worst cases."""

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
    """Label counts and confusions for one group of examples.

    Attributes:
        gold: How often each label occurs in the references.
        predicted: How often each is predicted.
        correct: How often each is predicted correctly.
        confusions: Counts of (gold, predicted) pairs for each kind of item, such as `tags`.
    """

    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.correct: Counter[str] = Counter()
        self.confusions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def add_confusion(self, what: str, gold: str | None, predicted: str | None) -> None:
        """Count a confusion of the kind `what`, if `gold` is set and `predicted` differs."""
        if gold and gold != predicted:
            self.confusions[what][gold, predicted or NOTHING] += 1

    def label_scores(self) -> Iterator[tuple[str, int, int, float | None, float | None, float]]:
        """Yield each label's scores, the commonest label first.

        Yields:
            The label, its gold and predicted counts, and precision, recall and F1 as percentages.
            An undefined precision or recall is None.
        """
        for label, total in (self.gold + self.predicted).most_common():
            gold, predicted = self.gold[label], self.predicted[label]
            correct = 100 * self.correct[label]
            shares = (correct / predicted if predicted else None, correct / gold if gold else None)
            yield label, gold, predicted, *shares, 2 * correct / total

    def commonest_confusions(self) -> dict[str, list[tuple[str, str, int]]]:
        """Return the commonest (gold, predicted, count) for each kind of item."""
        return {
            what: [(*pair, times) for pair, times in counts.most_common(MAX_CONFUSIONS)]
            for what, counts in self.confusions.items()
        }


class Comparisons(defaultdict[str, Comparison]):
    """A `Comparison` for each language, and one for all languages together."""

    ALL = "all languages"

    def __init__(self) -> None:
        super().__init__(Comparison)

    def of(self, lang: str) -> tuple[Comparison, Comparison]:
        """Return the two groups in which an example in `lang` counts: the total, and its own."""
        return self[self.ALL], self[lang]

    def for_report(self) -> dict[str, Comparison]:
        """Return the groups, without the total if there is only one language."""
        return {name: group for name, group in self.items() if name != self.ALL or len(self) > 2}


class MarkedTree(NamedTuple):
    """A sentence's words, and the indices of those whose arcs are wrong."""

    words: list[Word]
    wrong: list[int]


class WrongTree(NamedTuple):
    """A gold sentence with a wrong arc, and the predicted sentences that overlap it."""

    lang: str
    text: str
    gold: MarkedTree
    predicted: list[MarkedTree]  # From raw text, the parser may find other sentences.


class WrongForm(NamedTuple):
    """A question with its gold form, and the wrong prediction with its probability."""

    lang: str
    text: str
    gold: Node
    predicted: Node | None
    prob: float


def compare_trees(examples: Sequence[Example]) -> tuple[dict[str, Comparison], list[WrongTree]]:
    """Compare predicted dependency trees with their references.

    As in LAS, an arc is correct if its head and its label, without the subtype, both match.

    Returns:
        The comparisons by language, and the sentences with the most wrong arcs.
    """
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
                trees = [_marked(s, correct_words) for s in overlapping]
                cases.append(WrongTree(lang, sentence.text, tree, trees))
    cases.sort(key=lambda case: -len(case.gold.wrong))
    return groups.for_report(), cases[:MAX_CASES]


def _by_sentence(sentences: Sequence[Sentence], words: list[WordSpan]) -> list[list[WordSpan]]:
    """Split the flat list `words` into a list for each of `sentences`."""
    edges = accumulate((len(sentence.words) for sentence in sentences), initial=0)
    return [words[start:end] for start, end in pairwise(edges)]


def _marked(sentence: list[WordSpan], correct_words: set[WordSpan]) -> MarkedTree:
    """Mark as wrong each word of a sentence that is not in `correct_words`."""
    wrong = [index for index, span in enumerate(sentence) if span not in correct_words]
    return MarkedTree([span.word for span in sentence], wrong)


def compare_forms(
    examples: Sequence[Example], parser: NetworkPipe
) -> tuple[dict[str, Comparison], list[WrongForm]]:
    """Compare predicted logical forms with their references.

    A function counts as correct if both forms contain it, in any position.

    Args:
        examples: The examples, with their predictions.
        parser: The semantic parser, whose scorer decides exact match.

    Returns:
        The comparisons by language, and the wrong forms with the highest probability.
    """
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
    """Return the first pair of labels that differ between two canonicalised trees."""
    ordered = (tree and canonical(tree, COMMUTATIVE, rename_variables=False) for tree in trees)
    labels = ([node.label for node in tree.walk()] if tree else [] for tree in ordered)
    pairs = zip_longest(*labels, fillvalue=NOTHING)
    return next(((one, other) for one, other in pairs if one != other), (NOTHING, NOTHING))
