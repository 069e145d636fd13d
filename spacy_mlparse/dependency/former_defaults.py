"""The `model` of the `dep` preset in the first release, which stored things may still assume."""

import copy
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from ..util.presets import default_settings

# By part and setting, each value that the preset has since changed.
FORMER_DEFAULTS = {
    ("reader", "width"): 192,
    ("tagger", "@architectures"): "spacy_mlparse.BiLSTMTagger.v1",
    ("tagger", "width"): 192,
    ("tagger", "depth"): 4,
    ("tagger", "dropout"): 0.3,
    ("scorer", "dropout"): 0.2,
    ("labeller", "dropout"): 0.2,
}


def former_architectures(model: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield what the settings that now give `model` may have given in the first release.

    A setting that has today's default was probably left out, and so had the former one. But it may
    have been given, so the first result changes all such settings, and later ones fewer.
    """
    today = default_settings("dep", "ml_depparser")["model"]
    unset = [(p, key) for p, key in FORMER_DEFAULTS if model[p].get(key) == today[p][key]]
    sizes = [(part, key) for part, key in unset if key in ("width", "depth")]
    for count in range(len(sizes) + 1):
        for given in combinations(sizes, count):
            former = copy.deepcopy(dict(model))
            for part, key in set(unset).difference(given):
                former[part][key] = FORMER_DEFAULTS[part, key]
            yield former
