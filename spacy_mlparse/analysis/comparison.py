"""The counts behind the evaluation report: scores by label, and the commonest errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

MAX_ERRORS, MAX_CASES = 15, 20
NOTHING = "(nothing)"


class LabelCounts:
    """How often each label is in the references, is predicted, and is predicted correctly."""

    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.correct: Counter[str] = Counter()

    def add(self, gold: Iterable[str], predicted: Iterable[str], correct: Iterable[str]) -> None:
        """Count the labels of one example."""
        self.gold.update(gold)
        self.predicted.update(predicted)
        self.correct.update(correct)

    def scores(self) -> Iterator[tuple[str, int, int, float | None, float | None, float]]:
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


class Comparison:
    """The counts for one group of examples.

    Attributes:
        labels: The counts for each kind of label, such as `arcs` or `features`.
        errors: For each kind of error, such as `tags`, how often each row of its table occurs.
    """

    def __init__(self) -> None:
        self.labels: dict[str, LabelCounts] = defaultdict(LabelCounts)
        self.errors: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)

    def add_error(self, kind: str, *cells: str | None) -> None:
        """Count an error, given the cells that describe it."""
        self.errors[kind][tuple(cell or NOTHING for cell in cells)] += 1

    def commonest(self, kind: str) -> list[tuple[Any, ...]]:
        """Return the cells, count and percentage of the commonest errors of a kind."""
        counts = self.errors[kind]
        return [(*row, n, 100 * n / counts.total()) for row, n in counts.most_common(MAX_ERRORS)]


class Comparisons(defaultdict[str, Comparison]):
    """A `Comparison` for each language, and one for all languages together."""

    ALL = "All languages"

    def __init__(self) -> None:
        super().__init__(Comparison)

    def of(self, lang: str) -> tuple[Comparison, Comparison]:
        """Return the two groups in which an example in `lang` counts: the total, and its own."""
        return self[self.ALL], self[lang]

    def for_report(self) -> dict[str, Comparison]:
        """Return the groups, without the total if there is only one language."""
        return {name: group for name, group in self.items() if name != self.ALL or len(self) > 2}
