"""Rounds a parser's weights to few values, so that they compress well."""

import numpy as np

from spacy_mlparse.storage.model_file import Coded

# A tensor is rounded to this many steps in its root mean square, and then takes about
# 2 + log2(steps) bits a weight. Table rows are added to many other terms, and need fewer.
STEPS = {"fast": 8.0, "accurate": 4.0}
TABLE_STEPS = {"common.vectors": 2.5, "embed.weight": 1.0}
LARGEST_CODE, SMALLEST_ROUNDED = 127, 4000


def rounded(name: str, array: np.ndarray, model: str, fineness: float = 1) -> np.ndarray | Coded:
    """Return a tensor of a model as it is to be stored, with `fineness` times the usual steps."""
    if array.size < SMALLEST_ROUNDED:
        return array if name.endswith(".bound") else array.astype(np.float16)
    steps = next((n for end, n in TABLE_STEPS.items() if name.endswith(end)), STEPS[model])
    size = np.sqrt(np.square(array).mean())
    step = max(size / steps / fineness, np.abs(array).max() / LARGEST_CODE)
    values = (np.arange(2 * LARGEST_CODE + 1) - LARGEST_CODE) * step
    return Coded(values.astype(np.float16), (np.rint(array / step) + LARGEST_CODE).astype(np.uint8))
