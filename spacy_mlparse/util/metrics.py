"""Scoring that does not depend on the parser."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from .codes import normalize_lang
from .errors import MLParseError

CALIBRATION_BINS = 15


def overall_scores(
    per_lang: dict[str, dict[str, float]], metrics: Iterable[str], main_lang: str | None
) -> dict[str, float | None]:
    """Reduce scores by language to one score for each metric.

    Args:
        per_lang: The scores by language and metric.
        metrics: The metrics to return.
        main_lang: The language whose scores to take, or None for the mean over languages.

    Returns:
        The score of each metric, which is None if `per_lang` is empty.

    Raises:
        MLParseError: `main_lang` has no scores.
    """
    if not per_lang:
        return dict.fromkeys(metrics)
    languages = [normalize_lang(main_lang)] if main_lang else list(per_lang)
    if languages[0] not in per_lang:
        raise MLParseError(
            f"`main_lang` is '{main_lang}', but the dev data has only {', '.join(per_lang)}."
        )
    return {metric: fmean(per_lang[lang][metric] for lang in languages) for metric in metrics}


def calibration_error(probs: ArrayLike, right: ArrayLike) -> float:
    """Compute the expected calibration error, over bins of equal width.

    Args:
        probs: [predictions] The confidence of each prediction.
        right: [predictions] Whether each was correct.
    """
    probs = np.asarray(probs)
    bins = np.minimum(probs * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probs - np.asarray(right))).sum() / len(probs))
