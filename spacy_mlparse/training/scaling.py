"""How presets follow the amount of training data, and the model that they start from."""

from collections.abc import Mapping, Sequence

from spacy.util import set_dot_to_object
from thinc.api import Config

from ..data.corpora import DEPPARSER
from ..data.treebanks import cached_file
from ..formats.sources import Source
from ..storage import bundled
from ..util.errors import MLParseError

# For each language, in the mean: small ones are repeated more often, and learned by heart sooner.
LIGHT_FROM_TOKENS = 100_000
# For all languages together. On 200,000 words, a wider network was slower and no better.
WIDE_FROM_TOKENS = 1_000_000
_MODEL = f"components.{DEPPARSER}.model"
LIGHT = {
    f"{_MODEL}.reader.char_dropout": 0.03,
    f"{_MODEL}.tagger.word_dropout": 0.03,
    f"{_MODEL}.tagger.dropout": 0.03,
    f"{_MODEL}.scorer.dropout": 0.0,
    f"{_MODEL}.labeller.dropout": 0.0,
    "training.optimizer.learn_rate": 0.005,
    "training.optimizer.weight_decay": 0.05,
}
WIDE = {
    **LIGHT,
    f"{_MODEL}.reader.filters": 384,
    f"{_MODEL}.reader.width": 192,
    f"{_MODEL}.tagger.width": 192,
}
# From pretrained weights, the preset's own rates cost about a point of LAS.
FROM_FAST = {"training.optimizer.learn_rate": 0.002, "training.optimizer.weight_decay": 0.02}
# The pretrained parser of calls makes this many passes, within these numbers of steps.
CALL_PASSES, CALL_STEPS = 25, range(130, 2001)


def _changes(train: Sequence[Source], init: str | None) -> Mapping[str, float]:
    if init == bundled.DEFAULT and bundled.is_model(init):
        return FROM_FAST
    try:
        files = [cached_file(source) for source in train]
    except MLParseError:  # Training reports the faults of all files together.
        return {}
    tokens = sum(int(file.arrays.documents[:, 1].sum()) for file in files)
    languages = {lang for file in files for lang in file.languages()}
    if tokens >= WIDE_FROM_TOKENS:
        return WIDE
    return LIGHT if languages and tokens >= LIGHT_FROM_TOKENS * len(languages) else {}


def scale(config: Config, train: Sequence[Source], init: str | None) -> None:
    """Adapt the `dep` preset to large treebanks, or to starting from the default model."""
    for name, value in _changes(train, init).items():
        set_dot_to_object(config, name, value)


def scale_calls(config: Config, n_words: int) -> None:
    """Set the steps of the `sem-tools` preset for requests of this many words in all."""
    training = config["training"]
    steps = CALL_PASSES * n_words // training["batcher"]["words"]
    training["max_steps"] = min(max(steps, CALL_STEPS[0]), CALL_STEPS[-1])
