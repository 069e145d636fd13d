"""The table of character n-gram models that ships in the package."""

import re
import unicodedata
import zlib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..storage import bundled
from ..storage.model_file import read_state, write_state
from .detection import BUCKETS

FILE = bundled.FOLDER / "languages.safetensors"
KIND = "language table"
# A cost is minus a log-probability, in whole steps. Finer ones take room and detect no better.
STEPS_IN_A_NAT, HIGHEST_COST = 3, 63
_BEYOND_LATIN = re.compile(r"[^\0-\u024f\u1e00-\u1eff\u2000-\u206f]")


class Table(NamedTuple):
    """Character n-gram models. A language has one for each of its scripts.

    Attributes:
        languages, scripts: [models]. `script_of` names the scripts.
        costs: [models, BUCKETS], from `as_costs`.
        priors: [models], as logarithms.
        gains: [models], by how many nats an n-gram of its own language is expected to be likelier
            under a model than under its script's background. It is 0 if the script has none.
        backgrounds: [backgrounds, BUCKETS] costs, each of a mixture of one script's models.
    """

    languages: list[str]
    scripts: list[str]
    costs: np.ndarray
    priors: np.ndarray
    gains: np.ndarray
    backgrounds: np.ndarray


def as_costs(log_probs: np.ndarray) -> np.ndarray:
    return np.rint(-STEPS_IN_A_NAT * log_probs).clip(0, HIGHEST_COST).astype(np.uint8)


def write_table(path: Path, table: Table) -> None:
    arrays = {"costs": table.costs, "backgrounds": table.backgrounds}
    packed = {name: zlib.compress(costs.tobytes(), 9) for name, costs in arrays.items()}
    write_state(path, KIND, table._asdict() | packed)


def read_table(path: Path) -> Table:
    state = read_state(path, KIND)
    for name in ("costs", "backgrounds"):
        state[name] = np.frombuffer(zlib.decompress(state[name]), np.uint8).reshape(-1, BUCKETS)
    return Table(**state)


@cache
def shipped_table() -> Table:
    """Return the table that scripts/bundle/detector.py makes."""
    return read_table(FILE)


@lru_cache(maxsize=2**14)
def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if name in ("HIRAGANA", "KATAKANA") else name


def script_of(text: str) -> str:
    """Return the script of most of a sample of a text's letters; "" if it has none.

    Latin letters count half, as texts in other scripts often quote them.
    """
    if not _BEYOND_LATIN.search(text):
        return "LATIN" * any(map(str.isalpha, text))
    letters = filter(str.isalpha, text[:: max(1, len(text) // 20)])
    scripts = list(map(_script, letters)) or list(map(_script, filter(str.isalpha, text)))
    shares = {
        script: scripts.count(script) / (1 + (script == "LATIN"))
        for script in dict.fromkeys(scripts)
    }
    return max(shares, key=shares.__getitem__, default="")
