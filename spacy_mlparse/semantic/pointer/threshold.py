"""Choosing the calibration, the threshold and the domain margin on held-out questions."""

import math
from collections.abc import Sequence

import numpy as np

from ...language.calibration import Calibration
from ..backend import Outcome

# Held-out questions are all on topic, and may all be answered rightly. A few wrong answers at these
# probabilities keep a curve from lifting those of off-topic requests.
ANCHORS = (1e-2, 1e-3, 1e-4)
# The share of right answers that is expected to fall below it. Nine in ten are to be kept, and
# this leaves room for the chance in a small sample.
LOST_SHARE = 0.07
LOWEST_FOR_CALLS = 0.3  # A call is acted on, so this holds with no dev data too.
HIGHEST = 0.5  # A form that is likelier right than wrong is always given.
# With fewer mistakes than this, held-out questions say little of hard ones, which score lower.
FEWEST_MISTAKES = 10
HIGHEST_WITHOUT_MISTAKES = 0.3
# The domain margin leaves this share of held-out questions under even odds, unless it is widest.
DOUBTED_SHARE = 0.1
WIDEST_MARGIN = 4.0


def choose_domain_margin(logits: Sequence[float]) -> float:
    """Return what to subtract from in-domain logits, given those of held-out questions.

    Made-up negatives are easier to tell than real off-topic requests, so the logits run high.
    """
    return float(np.clip(np.quantile(logits, DOUBTED_SHARE), 0, WIDEST_MARGIN)) if logits else 0.0


def fit_curves(calibration: Calibration, outcomes: Sequence[Outcome], curves: np.ndarray) -> None:
    """Fit each curve to the held-out answers that have its number in `curves`."""
    probs, right, _ = map(np.array, zip(*outcomes, strict=True))
    for curve in set(curves.tolist()):
        is_on_curve = curves == curve
        anchors = np.resize(ANCHORS, math.ceil(is_on_curve.sum() ** 0.5))
        points = (
            np.r_[probs[is_on_curve].clip(min=1e-30), anchors],
            np.r_[right[is_on_curve], 0 * anchors],
        )
        calibration.fit(*points, np.full(len(points[0]), curve), covered=[curve])


def choose_threshold(probs: Sequence[float], n_wrong: int) -> float:
    """Return the threshold, given the right held-out answers' `probs`, and the number of others.

    Of n such probabilities, a new one falls below the k-th lowest with a chance of k / (n + 1).
    """
    if not len(probs):
        return 0.0
    rank, ordered = int(LOST_SHARE * (len(probs) + 1)), sorted(probs)
    highest = HIGHEST if n_wrong >= FEWEST_MISTAKES else HIGHEST_WITHOUT_MISTAKES
    return min(highest, float(ordered[rank - 1] if rank else ordered[0] / 2))
