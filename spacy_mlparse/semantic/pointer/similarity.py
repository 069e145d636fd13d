"""How close a request is in meaning to the training requests, by a sentence encoder's vectors.

A network over pretrained vectors tells made-up negatives by their odd words, and so accepts real
requests on other topics. Their distance from the training requests gives them away.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..nodes import Node

MOST_KEPT = 1000  # Of the requests of one training run.
NEIGHBOURS = 3
SOFTNESS = 0.02  # This much more similarity adds 1 to the logit.
DOUBTED_SHARE = 0.05
# Held-out examples that follow a few patterns are much closer than users' own words will be.
HIGHEST_FLOOR = 0.45


def _meaning(source: Mapping[str, Any], context: Tensor) -> Tensor:
    """Return a text's unit vector from the deepest layer, which languages share most."""
    layers = source["layers"]
    deepest = context[0].chunk(len(layers))[layers.index(max(layers))]
    return nn.functional.normalize(deepest, dim=0).cpu()


def _function_of(tree: Node) -> str:
    return tree.label if tree.is_typed else ""


def extend_meanings(
    inventory: Mapping[str, Any], contexts: Sequence[Tensor], trees: Sequence[Node]
) -> dict[str, Any]:
    """Return an inventory's `meanings` with those of more requests, without repeating one."""
    known = inventory.get("meanings", {"functions": [], "vectors": []})
    functions = [*known["functions"], *map(_function_of, trees)]
    vectors = [*known["vectors"], *(_meaning(inventory["pretrained"], own) for own in contexts)]
    kept = {(f, v.numpy().tobytes()): v for f, v in zip(functions, vectors, strict=True)}
    return {"functions": [f for f, _ in kept], "vectors": torch.stack(list(kept.values()))}


def similarity(inventory: Mapping[str, Any], context: Tensor, tree: Node) -> float:
    """Return a request's mean cosine with its nearest training requests.

    Args:
        tree: Its form. Of a call, only the requests for the same function count, if there are any.
    """
    known, function = inventory["meanings"], _function_of(tree)
    cosines = (known["vectors"] @ _meaning(inventory["pretrained"], context)).numpy()
    same = [n for n, own in enumerate(known["functions"]) if own == function]
    return float(np.sort(cosines[same] if same else cosines)[-NEIGHBOURS:].mean())


def log_prob_near(inventory: Mapping[str, Any], context: Tensor | None, tree: Node) -> float:
    """Return the log-probability that a request is near enough to have this form."""
    if context is None or not (floor := inventory.get("similarity_floor")):
        return 0.0
    return -float(np.logaddexp(0, (floor - similarity(inventory, context, tree)) / SOFTNESS))


def choose_floor(held_out: Sequence[float]) -> float:
    """Return the similarity at which a request is as likely off topic as not."""
    return min(HIGHEST_FLOOR, float(np.quantile(held_out, DOUBTED_SHARE))) if held_out else 0.0
