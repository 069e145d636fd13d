"""PyTorch inside Thinc: device, precision, optimiser steps, the fork guard and saving.

Thinc's own shim is not used: it pickles, flips the module's mode on every prediction, and zeroes
gradients instead of clearing them, which lets an idle language's weights drift.
"""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import torch
from thinc.api import Model, Optimizer, Shim, get_torch_default_device, torch2xp, xp2torch

from .errors import MLParseError
from .network import Network
from .optimizers import TorchOptimizer
from .storage import pack, unpack
from .update_rules import Progress

_IMPORTING_PROCESS = os.getpid()


@cache
def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device.type == "cpu" and probe is not None and probe()


class NetworkShim(Shim):
    """Holds a `Network`, which is built late, once an inventory gives its sizes.

    The network rests in evaluation mode, so that threads can predict side by side.
    """

    def __init__(self, kind: str, build: Callable[[Any], Network]) -> None:
        super().__init__(None)
        self.kind = kind
        self.precision = "float32"
        self.progress = Progress()
        self._build = build
        self._owner = _IMPORTING_PROCESS

    @property
    def has_weights(self) -> bool:
        return self._model is not None

    @property
    def network(self) -> Network:
        if self._model is None:
            raise MLParseError(
                f"{self.kind} has no weights. Train some with `mlparse train OUT --train FILE` "
                "or `spacy project run demo`, then call spacy.load on the result, or "
                f'nlp.add_pipe("{self.kind}", source=spacy.load("OUT/model-best")). '
                "To train in Python, give nlp.initialize annotated examples."
            )
        if os.getpid() != self._owner and torch.get_num_threads() > 1:
            # A forked worker hangs on its parent's thread pool, and workers share the cores anyway.
            torch.set_num_threads(1)
        return self._model

    def build(self, inventory: Mapping[str, Any]) -> Network:
        """Replace the network with an untrained one."""
        self._model = self._build(inventory).to(get_torch_default_device()).eval()
        return self._model

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Any, Callable[..., Any]]:
        """Predictions; or in training the loss, and a callback that takes the loss's weight."""
        network = self.network
        if not is_train:
            with torch.inference_mode():
                return network.predict(inputs), lambda _: None
        device = next(network.parameters()).device
        reduced = self.precision == "auto" and _has_native_bfloat16(device)
        network.train()
        try:
            with torch.autocast(device.type, torch.bfloat16, enabled=reduced):
                loss = network.loss(inputs)
        finally:
            network.eval()
        value = loss.item()
        if not math.isfinite(value):
            raise MLParseError(f"The loss became {value}. Lower the optimizer's `learn_rate`.")
        return value, lambda weight: (loss * weight).backward()

    def finish_update(self, optimizer: Optimizer) -> None:
        if not self.has_weights:
            return
        network = self.network
        touched = [(n, p, p.grad) for n, p in network.named_parameters() if p.grad is not None]
        if not touched:
            return
        if isinstance(optimizer, TorchOptimizer):
            optimizer.rule_for(network).step(self.progress)
        else:
            for name, parameter, gradient in touched:
                arrays = cast(Any, (torch2xp(parameter.data), torch2xp(gradient)))
                updated, _ = optimizer((self.id, name), *arrays)
                parameter.data.copy_(xp2torch(updated))
        network.zero_grad(set_to_none=True)

    @contextmanager
    def use_params(self, params: Mapping[Any, Any]) -> Iterator[None]:
        """Swap in the averages that a Thinc optimiser has kept."""
        parameters = self.network.named_parameters() if self.has_weights else ()
        swapped = [(p, p.data, params[self.id, n]) for n, p in parameters if (self.id, n) in params]
        for parameter, _, average in swapped:
            parameter.data = xp2torch(average)
        try:
            yield
        finally:
            for parameter, original, _ in swapped:
                parameter.data = original

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.has_weights:
            self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        if not self.has_weights:
            return pack(self.kind, {})
        network = self.network
        return pack(self.kind, {"inventory": network.inventory, "weights": network.state_dict()})

    def from_bytes(self, data: bytes) -> "NetworkShim":
        state = unpack(self.kind, data)
        if not state:
            self._model = None
            return self
        # The initial weights are thrown away, so they should not use up the host's random numbers.
        with torch.random.fork_rng(devices=[]):
            network = self._build(state["inventory"])
        try:
            network.load_state_dict(state["weights"])
        except RuntimeError as error:
            reason = str(error).splitlines()[1].strip()[:300]
            raise MLParseError(
                f"These weights do not fit the `model` settings of {self.kind}. "
                f"Use the settings that they were trained with. {reason}"
            ) from None
        self._model = network.to(get_torch_default_device()).eval()
        return self


def wrap_network(kind: str, build: Callable[[Any], Network]) -> Model:
    """A Thinc model around the network that `build` makes from an inventory."""
    return Model(kind, _forward, shims=[NetworkShim(kind, build)])


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    return model.shims[0](inputs, is_train)
