"""Training a parser that has specialists, so that a language goes on from its best weights."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..pipeline.shim import NetworkShim
from ..pipeline.specialists import file_of
from ..storage.specialists import Entry
from ..util.inventories import extended, index_of
from .routing import main_languages, serving, serving_all

_BY_LANGUAGE = "calibration", "label_calibration"
# What the pipe reads of the main inventory, for all languages.
_OF_ALL_LANGUAGES = "languages", "ngram_counts", "multiword_languages", "uses_language_table"


def make_main(shim: NetworkShim, trained: Collection[str]) -> None:
    """Make the network that best suits these languages the main one, which then serves them.

    Every other language keeps the weights that it has.
    """
    if not shim.specialists.entries:
        return
    start, entries = serving_all(shim, trained), shim.specialists.stored(without=trained)
    if start is not shim:
        if others := [lang for lang in main_languages(shim) if lang not in trained]:
            entries.append(
                Entry(languages=others, labels=shim.listed("labels"), file=file_of(shim))
            )
        state = _with_all_languages(start.network_state(with_graphs=False), shim.inventory)
        # The sizes are the same, but the config may have other rates of dropout.
        shim.load_state({**state, "overrides_config": shim.design is not shim.configured})
    shim.set_specialists(entries)


def _with_all_languages(state: Mapping[str, Any], main: Mapping[str, Any]) -> dict[str, Any]:
    """Give a specialist the main inventory's languages. Its first stands in for those it lacks."""
    known, weights = state["inventory"], {}
    index = index_of(known["languages"])
    rows = np.array([index.get(lang, 0) for lang in main["languages"]])
    for name, tensor in state["weights"].items():
        if name.endswith(".languages.weight"):
            weights[name] = tensor[rows]
        elif name.endswith(".fences.weight"):
            weights[name] = tensor[(2 * rows[:, None] + np.arange(2)).ravel()]
        elif not name.endswith(".treebanks"):
            weights[name] = tensor
    inventory = {
        **known,
        **{name: main[name] for name in _OF_ALL_LANGUAGES},
        **{name: known[name][rows] for name in _BY_LANGUAGE},
        "branches": [known["branches"][row] for row in rows],
        "treebanks": [],
    }
    return {**state, "inventory": inventory, "weights": weights}


def keep_loaded(shim: NetworkShim, lang: str) -> NetworkShim:
    """Return the shim that serves a language. It is about to change, so it is never read again."""
    if (found := serving(shim, lang)) is not shim:
        shim.specialists.changed[shim.specialists.numbers[lang]] = found
    return found


def learner_for(shim: NetworkShim, lang: str) -> NetworkShim:
    """Return the shim that serves a language, able to learn any label or tag of the main one."""
    if (found := keep_loaded(shim, lang)) is not shim:
        known = found.inventory
        grown = {name: extended(known[name], shim.inventory[name]) for name in ("labels", "tags")}
        if any(len(symbols) > len(known[name]) for name, symbols in grown.items()):
            earlier = found.network
            found.build({**known, **grown}, found.design).inherit(earlier)
    return found
