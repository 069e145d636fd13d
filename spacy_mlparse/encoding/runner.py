"""Running a checkpoint's transformer on rows of pieces, in int8 on a CPU where that is allowed."""

import copy
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TypeVar

import numpy as np
import torch

from ..nn.tensors import chunk_by_length, pad
from ..runtime.engine import map_on_threads
from ..runtime.precision import autocast, uses_int8
from .checkpoint import Checkpoint
from .export import export
from .pieces import PieceSplitter
from .transformer import Transformer

T = TypeVar("T")

PIECES_IN_A_CHUNK = {"cpu": 512, "cuda": 16384}
BOS, PADDING, EOS = range(3)
CPU = torch.device("cpu")
LOADING = threading.RLock()

# Maps [sequences, pieces, width] embeddings and [sequences] lengths to the transformer's states.
Run = Callable[[torch.Tensor, torch.Tensor], np.ndarray]


class TransformerRunner:
    """A transformer that is never trained, with its vocabulary.

    Args:
        checkpoint: Its files.
        outputs: As for `Transformer`.
    """

    def __init__(self, checkpoint: Checkpoint, outputs: Sequence[int]) -> None:
        config = checkpoint.read_config()
        self.transformer = Transformer(config, checkpoint.weights, outputs)
        self.width: int = config["hidden_size"] * len(outputs)
        self._checkpoint = checkpoint
        self._runs: dict[tuple[torch.device, str], Run] = {}

    @cached_property
    def split(self) -> PieceSplitter:
        return PieceSplitter(*self._checkpoint.read_vocabulary())

    def _run(self, device: torch.device, precision: str) -> Run:
        key = device, "int8" if uses_int8(device, precision) else precision
        with LOADING:
            if key not in self._runs and key[1] == "int8":
                session = export(self.transformer)
                self._runs[key] = lambda embedded, lengths: session.run(
                    {"embedded": embedded.numpy(), "lengths": lengths.int().numpy()}
                )[0]
            elif key not in self._runs:
                self._runs[key] = partial(_run_in_torch, self._on(device), device, precision)
        return self._runs[key]

    def _on(self, device: torch.device) -> Transformer:
        if device == CPU:
            return self.transformer
        table = self.transformer.table
        return copy.deepcopy(self.transformer, {id(table): table}).to(device)

    def map_rows(
        self,
        reduce: Callable[[int, np.ndarray], T],
        rows: Sequence[Sequence[int]],
        device: torch.device,
        precision: str,
    ) -> list[T]:
        """Encode each row between BOS and EOS, and return what `reduce` makes of each.

        Args:
            reduce: Takes a row's index and its [pieces + 2, width] states.
        """
        run, lengths = self._run(device, precision), [len(row) + 2 for row in rows]

        def encode(chunk: list[int]) -> list[T]:
            pieces = pad([[BOS, *rows[place], EOS] for place in chunk], CPU, PADDING)
            states = run(self.transformer.embed(pieces), torch.tensor([lengths[n] for n in chunk]))
            return [reduce(n, own[: lengths[n]]) for n, own in zip(chunk, states, strict=True)]

        budget = PIECES_IN_A_CHUNK.get(device.type, PIECES_IN_A_CHUNK["cuda"])
        chunks = list(chunk_by_length(lengths, [0] * len(rows), budget, budget // 20))
        results = (map_on_threads if uses_int8(device, precision) else map)(encode, chunks)
        found = dict(zip(chain(*chunks), chain(*results), strict=True))
        return [found[place] for place in range(len(rows))]


def _run_in_torch(
    transformer: Transformer,
    device: torch.device,
    precision: str,
    embedded: torch.Tensor,
    lengths: torch.Tensor,
) -> np.ndarray:
    with autocast(device, precision), torch.inference_mode():
        return transformer(embedded.to(device), lengths.to(device)).float().cpu().numpy()
