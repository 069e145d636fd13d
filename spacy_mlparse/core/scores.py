"""Turning scores per language into the flat scores on which spaCy selects a model."""

from collections.abc import Iterable
from statistics import fmean

from .codes import normalize_lang
from .errors import MLParseError


def overall_scores(
    per_lang: dict[str, dict[str, float]], metrics: Iterable[str], main_lang: str | None
) -> dict[str, float | None]:
    """The main language's scores, or with none the mean over languages; None with no data."""
    if not per_lang:
        return dict.fromkeys(metrics)
    languages = [normalize_lang(main_lang)] if main_lang else list(per_lang)
    if languages[0] not in per_lang:
        raise MLParseError(
            f"`main_lang` is '{main_lang}', but the dev data has only {', '.join(per_lang)}."
        )
    return {metric: fmean(per_lang[lang][metric] for lang in languages) for metric in metrics}
