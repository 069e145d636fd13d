"""How close a request is in meaning to the training requests, by a sentence encoder's vectors.

A network over pretrained vectors tells made-up negatives by their odd words, and so accepts real
requests on other topics. Their distance from the training requests gives them away.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

MOST_KEPT = 1000  # Of the requests of one training run.
NEIGHBOURS = 3
SOFTNESS = 0.02  # This much more similarity adds 1 to the logit.
DOUBTED_SHARE = 0.05
# Held-out examples that follow a few patterns are much closer than users' own words will be.
HIGHEST_FLOOR = 0.45


def meanings(source: Mapping[str, Any], contexts: Sequence[Tensor]) -> Tensor:
    """Return [texts, width] unit vectors from the deepest layer, which languages share most."""
    layers = source["layers"]
    by_layer = torch.stack([own[0] for own in contexts]).unflatten(1, (len(layers), -1))
    return nn.functional.normalize(by_layer[:, layers.index(max(layers))], dim=1).cpu()


def similarities(found: Tensor, known: Tensor) -> Tensor:
    """Return [texts]: the mean cosine of each of `found` with its nearest ones of `known`."""
    return (found @ known.T).topk(min(NEIGHBOURS, len(known))).values.mean(1)


def choose_floor(held_out: Sequence[float]) -> float:
    """Return the similarity at which a request is as likely off topic as not."""
    return min(HIGHEST_FLOOR, float(np.quantile(held_out, DOUBTED_SHARE))) if held_out else 0.0
