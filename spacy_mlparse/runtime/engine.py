"""The int8 engine: sessions of ONNX Runtime, and the threads that run them.

A session has no thread pool, so it gives the same numbers on any number of threads and survives
a fork. Several cores are used by running whole chunks side by side.
"""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch

T = TypeVar("T")
R = TypeVar("R")

# On a CPU, what these make takes longer than the nodes that it replaces.
SLOWER_OPTIMIZERS = [
    "SkipLayerNormFusion",
    "BiasGeluFusion",
    "TransposeOptimizer",
    "TransposeOptimizer_CPUExecutionProvider",
]


class Session:
    """A graph that is ready to run. Threads may share it.

    Args:
        model: A serialised ONNX model.
    """

    def __init__(self, model: bytes) -> None:
        # ONNX Runtime reports its use to Microsoft unless this is set before it starts.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # Here, since every spaCy pipeline imports this package.

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # It would keep a memory plan for each new shape of input.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_OPTIMIZERS
        )
        self._inputs = [node.name for node in self._session.get_inputs()]

    def run(self, arrays: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """Return the graph's outputs. Arrays that it has no input for are ignored."""
        # A sharp softmax gives subnormal numbers, with which attention takes three times as long.
        # The mode belongs to this thread, and is put back as it was.
        was_flushing = sys.float_info.min / 2 == 0
        torch.set_flush_denormal(True)
        try:
            return self._session.run(None, {name: arrays[name] for name in self._inputs})
        finally:
            torch.set_flush_denormal(was_flushing)


def map_on_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply `function` to each item, on at most as many threads as PyTorch is allowed."""
    threads = len(items) > 1 and min(torch.get_num_threads(), len(items))
    if threads <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
