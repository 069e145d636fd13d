"""The tool parser's inventory, which is the pointer decoder's with a few more entries."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...encoding.sentences import sentence_encoder
from ...language.calibration import grown_curves
from ...language.detection import BUCKETS
from ...util.codes import NO_LANGUAGE
from ..languages import READABLE
from ..pointer.inventory import empty_inventory

# Chosen on dev data. Examples make it surer of every answer.
THRESHOLD, ADAPTED_THRESHOLD = 0.3, 0.5
SIZES = {"width": 192, "depth": 3, "pair_width": 96, "dropout": 0.1}


def new_inventory(source: Mapping[str, Any]) -> dict[str, Any]:
    """Return that of a parser with no tools and no examples.

    Args:
        source: The arguments of `sentence_encoder`.
    """
    return {
        **empty_inventory(),
        "languages": [NO_LANGUAGE],
        "ngram_counts": np.zeros((1, BUCKETS), np.float32),
        "notation": "python",
        "pretrained": dict(source),
        "pretrained_width": sentence_encoder(**source).width,
        "calibration": grown_curves(None, 1),
        "threshold": THRESHOLD,
        "readable": READABLE.split(),
        "sizes": SIZES,
        "keys": [],  # Of the descriptions to which training has added a vector.
        "offered": None,  # The tools of `set_tools`, in place of its `schema`.
        "stores_graphs": True,
    }
