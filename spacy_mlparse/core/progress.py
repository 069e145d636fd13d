"""Tells the schedules where training stands, since spaCy's loop tells an optimiser nothing."""

from collections.abc import Callable, Mapping
from typing import Any

from spacy.language import Language
from spacy.util import registry

from .pipe import network_pipes
from .update_rules import Progress


def measure_progress(
    nlp: Language, training: Mapping[str, Any], *, step: int, epoch: int
) -> Progress:
    """Progress towards the nearer of `max_steps` and `max_epochs` in the [training] section."""
    limits = ((step, training["max_steps"]), (epoch, training["max_epochs"]))
    fraction = max((done / limit for done, limit in limits if limit > 0), default=0.0)
    scores = nlp.meta.get("performance", {})
    weights = training["score_weights"]
    dev_score = sum(weight * (scores.get(key) or 0.0) for key, weight in weights.items() if weight)
    # spaCy reports a score of zero when there is no dev data.
    return Progress(epoch, fraction, dev_score or None)


def announce_progress(nlp: Language, progress: Progress) -> None:
    for pipe in network_pipes(nlp).values():
        pipe.shim.progress = progress


@registry.callbacks("spacy_mlparse.TrackProgress.v1")
def create_tracker() -> Callable[[Language, dict[str, Any]], None]:
    """The `before_update` callback with which schedules work under plain `spacy train`."""
    training: dict[str, Any] = {}

    def track(nlp: Language, info: dict[str, Any]) -> None:
        if not training:
            training.update(nlp.config.interpolate()["training"])
        progress = measure_progress(nlp, training, step=info["step"], epoch=info["epoch"])
        announce_progress(nlp, progress)

    return track
