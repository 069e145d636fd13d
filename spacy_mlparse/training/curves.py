"""Recording the points of a run's learning curves."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from .saving import Run

CURVES = "curves.html"
# Loss points are this fraction of the steps so far apart, so their number grows logarithmically.
SPACING, MIN_STEPS = 0.02, 10


class Recorder:
    """Appends points to the `losses` and `scores` of a `Run`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._since_point: dict[str, list[float]] = defaultdict(list)
        self._since_evaluation: dict[str, float] = defaultdict(float)

    def note_step(self, losses: Mapping[str, float]) -> None:
        """Record one step's loss by component, and add a point to the curve if one is due."""
        for name, loss in losses.items():
            self._since_evaluation[name] += loss
            if loss:  # A component that skipped the batch reports zero.
                self._since_point[name].append(float(loss))
        last = self.run.losses[-1][0] if self.run.losses else 0
        if self.run.step - last >= max(MIN_STEPS, SPACING * last):
            self._add_point()

    def note_evaluation(
        self, scores: Mapping[str, Any], weights: Mapping[str, float | None]
    ) -> dict[str, float]:
        """Record the dev scores that select the best model, overall and by language.

        Args:
            scores: The result of `nlp.evaluate`, as fractions.
            weights: The config's `score_weights`. Only scores with a non-zero weight are recorded.

        Returns:
            Each component's total loss since the previous evaluation.
        """
        self._add_point()
        values = {}
        for key in (
            key for key, weight in weights.items() if weight and scores.get(key) is not None
        ):
            values[key] = 100 * scores[key]
            metric = key.removeprefix("conll_")
            rows = scores.get(f"{key if metric == key else 'conll'}_per_lang") or {}
            if len(rows) > 1:
                values.update({f"{metric} {lang}": 100 * row[metric] for lang, row in rows.items()})
        if values:
            self.run.scores.append((self.run.step, values))
        losses, self._since_evaluation = self._since_evaluation, defaultdict(float)
        return losses

    def _add_point(self) -> None:
        """Add a point with each component's mean loss since the previous point."""
        if self._since_point:
            means = {name: fmean(losses) for name, losses in self._since_point.items()}
            self.run.losses.append((self.run.step, means))
            self._since_point.clear()
