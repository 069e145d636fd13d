"""Fits a parser's probabilities to its answers on held-out data."""

from collections.abc import Sequence

import numpy as np

from ..nn.calibration import ArcCalibration
from ..ud.sentence import NO_HEAD, Analysis

# A language's ID, some words' gold annotation, and what the parser found with its curves reset.
Answer = tuple[int, Analysis, Analysis]


def fit_curves(calibration: ArcCalibration, answers: Sequence[Answer], covered: list[int]) -> None:
    """Fit the curves of heads, and then those of labels, whose estimates depend on them.

    Args:
        covered: The language IDs that get the curves of all the answers together.
    """
    rows = [
        (
            np.full(len(gold.head), language),
            found.head_prob,
            found.label_prob,
            found.head == 0,
            gold.head != NO_HEAD,
            gold.head == found.head,
            np.array([label is not None for label in gold.deprel]),
            np.array(gold.deprel, object) == np.array(found.deprel, object),
        )
        for language, gold, found in answers
    ]
    if not rows:
        return
    languages, heads, labels, is_root, *facts = map(np.concatenate, zip(*rows, strict=True))
    has_head, head_is_right, has_label, label_is_right = facts
    # With the curves reset, this division leaves the labeller's own probability.
    log_probs = np.log(labels / calibration.estimate_labels(heads * 0, heads, is_root, languages))
    if has_head.any():
        columns = heads, head_is_right, languages
        calibration.fit(*(column[has_head] for column in columns), covered=covered)
    if has_label.any():
        heads = calibration.apply_to(np.log(heads), languages)
        estimates = calibration.estimate_labels(log_probs, heads, is_root, languages)
        columns = estimates, label_is_right, languages
        calibration.labels.fit(*(column[has_label] for column in columns), covered=covered)
