"""From sentences to their words' vectors in context, by a transformer that is never trained."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np
import torch

from ..nn.tensors import chunk_by_length, pad
from ..runtime.engine import map_on_threads
from ..runtime.precision import autocast, uses_int8
from ..util.errors import MLParseError
from .checkpoint import find_checkpoint
from .export import export
from .pieces import PieceSplitter
from .transformer import Transformer

# Vectors are bytes, cached or not. All but a few channels, which hardly vary, are under this.
LARGEST_STATE = 2.5
PIECES_IN_A_CHUNK = {"cpu": 512, "cuda": 16384}
BOS, PADDING, EOS = range(3)
CPU = torch.device("cpu")
_LOADING = threading.RLock()

# Maps [sequences, pieces, width] embeddings and [sequences] lengths to states of the first shape.
Run = Callable[[torch.Tensor, torch.Tensor], np.ndarray]
Window = list[tuple[int, ...]]  # The pieces of each of some words.


class FrozenEncoder:
    """The first `depth` layers of an XLM-R model. Take one from `frozen_encoder`.

    Args:
        name: The model's name on the hub, or its folder.
        revision: Its commit on the hub.
    """

    def __init__(self, name: str, revision: str, depth: int) -> None:
        self.key = name, revision, depth
        checkpoint = find_checkpoint(name, revision)
        config = checkpoint.read_config()
        if config.get("model_type") != "xlm-roberta":
            raise MLParseError(f"The encoder must be an XLM-R model, which {name} is not.")
        if not 1 <= depth <= (most := config["num_hidden_layers"]):
            raise MLParseError(f"`encoder_depth` must be from 1 to {most}, but got {depth}.")
        self.transformer = Transformer(config, checkpoint.weights, depth)
        self.width: int = config["hidden_size"]
        self._checkpoint = checkpoint
        self._runs: dict[tuple[torch.device, str], Run] = {}

    @cached_property
    def split(self) -> PieceSplitter:
        return PieceSplitter(*self._checkpoint.read_vocabulary())

    def _run(self, device: torch.device, precision: str) -> Run:
        key = device, "int8" if uses_int8(device, precision) else precision
        with _LOADING:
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

    def _windows(self, forms: Sequence[str]) -> Iterator[Window]:
        """Cut a sentence between words, so that each part fits the transformer."""
        window: Window = []
        size = 2
        for pieces in map(self.split, forms):
            if size + len(pieces) > len(self.transformer.positions):
                yield window
                window, size = [], 2
            window.append(pieces)
            size += len(pieces)
        yield window

    def __call__(
        self, sentences: Sequence[Sequence[str]], device: torch.device, precision: str
    ) -> list[np.ndarray]:
        """Return [words, width] int8 for each sentence: the mean of each word's pieces' states."""
        run = self._run(device, precision)
        by_sentence = [list(self._windows(forms)) for forms in sentences]
        windows = list(chain.from_iterable(by_sentence))
        rows = [[BOS, *chain.from_iterable(window), EOS] for window in windows]

        def encode(chunk: list[int]) -> list[np.ndarray]:
            own = [rows[place] for place in chunk]
            embedded = self.transformer.embed(pad(own, CPU, PADDING))
            states = run(embedded, torch.tensor(list(map(len, own))))
            return list(map(_word_means, states, (windows[place] for place in chunk)))

        budget = PIECES_IN_A_CHUNK.get(device.type, PIECES_IN_A_CHUNK["cuda"])
        chunks = list(chunk_by_length(list(map(len, rows)), [0] * len(rows), budget, budget // 20))
        results = (map_on_threads if uses_int8(device, precision) else map)(encode, chunks)
        found = dict(zip(chain(*chunks), chain(*results), strict=True))
        ordered = map(found.__getitem__, range(len(rows)))
        return [np.concatenate([next(ordered) for _ in own]) for own in by_sentence]


def _word_means(states: np.ndarray, window: Window) -> np.ndarray:
    """Map a window's [pieces, width] states, from its BOS on, to [words, width] int8."""
    sizes = np.array(list(map(len, window)))
    sums = np.add.reduceat(states[1 : 1 + sizes.sum()], sizes.cumsum() - sizes)
    sums *= (127 / LARGEST_STATE / sizes[:, None]).astype(np.float32)
    return np.rint(sums.clip(-127, 127)).astype(np.int8)


def _run_in_torch(
    transformer: Transformer,
    device: torch.device,
    precision: str,
    embedded: torch.Tensor,
    lengths: torch.Tensor,
) -> np.ndarray:
    with autocast(device, precision), torch.inference_mode():
        return transformer(embedded.to(device), lengths.to(device)).float().cpu().numpy()


_loaded = cache(FrozenEncoder)


def frozen_encoder(name: str, revision: str, depth: int) -> FrozenEncoder:
    """Return an encoder, of which a process loads only one copy."""
    with _LOADING:
        return _loaded(name, revision, depth)
