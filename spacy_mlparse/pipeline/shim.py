"""PyTorch inside Thinc: device, precision, optimiser steps, the fork guard and saving.

Thinc's own shim is not used: it pickles, flips the module's mode on every prediction, and zeroes
gradients instead of clearing them, which lets an idle language's weights drift.
"""

import copy
import math
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any, cast

import torch
from spacy.util import registry
from thinc.api import Model, Optimizer, Shim, torch2xp, xp2torch

from ..language.network import Network
from ..nn.layers import prepack
from ..nn.optimizers import TorchOptimizer
from ..nn.tensors import device_of
from ..nn.update_rules import Progress
from ..runtime import bundled
from ..runtime.devices import default_device
from ..runtime.storage import pack, unpack
from ..util.errors import MLParseError

_IMPORTING_PROCESS = os.getpid()
_LOADING = threading.Lock()


@cache
def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device.type == "cpu" and probe is not None and probe()


def _in_bfloat16(network: Network) -> Network:
    """A copy with parameters of its own, which shares the original's buffers and inventory."""
    replaced: dict[int, Any] = {id(kept): kept for kept in (*network.buffers(), network.inventory)}
    for parameter in network.parameters():
        replaced[id(parameter)] = torch.nn.Parameter(parameter.detach().bfloat16(), False)
    reduced = copy.deepcopy(network, replaced)
    if device_of(reduced).type == "cpu":
        prepack(reduced)
    return reduced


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
        # While no weights were loaded or built, the bundled ones stand in.
        self.uses_bundled = False
        # The `model` settings that the weights brought with them, in place of the component's.
        self.architecture: Mapping[str, Any] | None = None
        self._owner = _IMPORTING_PROCESS
        self._reduced: Network | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_reduced": None}  # Prepacked weights cannot be pickled.

    def builds_like(self, architecture: Mapping[str, Any]) -> bool:
        # Builders are nested partial functions, which show their settings but cannot be compared.
        return repr(self._build) == repr(self._builder(architecture))

    def _builder(self, architecture: Mapping[str, Any] | None) -> Callable[[Any], Network]:
        if architecture is None:
            return self._build
        return registry.resolve({"model": dict(architecture)})["model"].shims[0]._build

    @property
    def has_weights(self) -> bool:
        return self._model is not None or self.uses_bundled

    @property
    def inventory(self) -> Mapping[str, Any]:
        """spaCy asks for labels just before it loads a pipeline's weights, so this loads none."""
        if self._model is not None:
            return self._model.inventory
        return bundled.read_inventory(self.kind) if self.uses_bundled else {}

    @property
    def network(self) -> Network:
        if os.getpid() != self._owner and torch.get_num_threads() > 1:
            # A forked worker hangs on its parent's thread pool, and workers share the cores anyway.
            torch.set_num_threads(1)
        if self._model is None and self.uses_bundled:
            with _LOADING, torch.inference_mode(False):
                if self._model is None:
                    self.load_state(bundled.read_state(self.kind))
        if self._model is None:
            raise MLParseError(
                f"{self.kind} has no weights. Train some with `mlparse train OUT --train FILE` "
                "or `spacy project run demo`, then call spacy.load on the result, or "
                f'nlp.add_pipe("{self.kind}", source=spacy.load("OUT/model-best")). '
                "To train in Python, give nlp.initialize annotated examples."
            )
        return self._model

    def build(
        self, inventory: Mapping[str, Any], architecture: Mapping[str, Any] | None = None
    ) -> Network:
        """Replace the network with an untrained one."""
        try:
            network = self._builder(architecture)(inventory)
        except MLParseError:
            raise
        except (ValueError, RuntimeError) as error:
            raise MLParseError(f"Check the `model` settings of {self.kind}: {error}") from error
        self._model = network.to(default_device()).eval()
        self.architecture = architecture
        self._reduced = None
        return self._model

    def autocast(self) -> torch.autocast:
        """A context in which PyTorch computes in the precision that the setting allows."""
        device = device_of(self.network)
        reduced = self.precision == "auto" and _has_native_bfloat16(device)
        return torch.autocast(device.type, torch.bfloat16, enabled=reduced)

    @contextmanager
    def predicting(self) -> Iterator[Any]:
        """The network to predict with. In reduced precision it is a copy, converted only once."""
        network = self.network
        with self.autocast() if network.predicts_reduced else nullcontext():
            if network.predicts_reduced and torch.is_autocast_enabled(device_of(network).type):
                network = self._reduced = self._reduced or _in_bfloat16(network)
            with torch.inference_mode():
                yield network

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Any, Callable[..., Any]]:
        """Predictions; or in training the loss, and a callback that takes the loss's weight."""
        if not is_train:
            with self.predicting() as network:
                return network.predict(inputs), lambda _: None
        network = self.network
        network.train()
        try:
            with self.autocast():
                loss = network.loss(inputs)
        finally:
            network.eval()
        value = loss.item()
        if not math.isfinite(value):
            raise MLParseError(f"The loss became {value}. Lower the optimizer's `learn_rate`.")
        return value, lambda weight: (loss * weight).backward()

    def finish_update(self, optimizer: Optimizer) -> None:
        if self._model is None:
            return
        network = self.network
        touched = [(n, p, p.grad) for n, p in network.named_parameters() if p.grad is not None]
        if not touched:
            return
        if not torch.stack([gradient.sum() for _, _, gradient in touched]).sum().isfinite():
            message = f"A gradient of {self.kind} was not finite, so its update was skipped."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        elif isinstance(optimizer, TorchOptimizer):
            optimizer.step_network(network, self.progress)
        else:
            for name, parameter, gradient in touched:
                arrays = cast(Any, (torch2xp(parameter.data), torch2xp(gradient)))
                updated, _ = optimizer((self.id, name), *arrays)
                parameter.data.copy_(xp2torch(updated))
        network.zero_grad(set_to_none=True)
        self._reduced = None

    @contextmanager
    def use_params(self, params: Mapping[Any, Any]) -> Iterator[None]:
        """Swap in the averages that a Thinc optimiser has kept."""
        parameters = () if self._model is None else self._model.named_parameters()
        swapped = [(p, p.data, params[self.id, n]) for n, p in parameters if (self.id, n) in params]
        for parameter, _, average in swapped:
            parameter.data = xp2torch(average)
        self._reduced = None
        try:
            yield
        finally:
            self._reduced = None
            for parameter, original, _ in swapped:
                parameter.data = original

    def to_device(self, device_type: str, device_id: int) -> None:
        if self._model is not None:
            self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
            self._reduced = None

    def to_bytes(self) -> bytes:
        return pack(self.kind, self.state())

    def from_bytes(self, data: bytes) -> "NetworkShim":
        self.load_state(unpack(self.kind, data))
        return self

    def check_weights(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise MLParseError(
                f"The weights of {self.kind} are no longer finite, so they were not saved. "
                "Lower the optimizer's `learn_rate`."
            )

    def state(self) -> dict[str, Any]:
        if not self.has_weights:
            return {}
        self.check_weights()
        state = {"inventory": self.network.inventory, "weights": self.network.state_dict()}
        return {**state, "architecture": self.architecture} if self.architecture else state

    def load_state(self, state: Mapping[str, Any]) -> None:
        self._reduced = None
        if not state:
            self._model = None
            return
        # The initial weights are thrown away, so they should not use up the host's random numbers.
        with torch.random.fork_rng(devices=[]):
            try:
                network = self._builder(state.get("architecture"))(state["inventory"])
            except (LookupError, TypeError) as error:
                raise MLParseError(
                    f"These weights are not of a {self.kind} that this spacy-mlparse knows "
                    f"({error!r}). Copy them again, or upgrade it."
                ) from None
        try:
            network.load_state_dict(state["weights"])
        except RuntimeError as error:
            reason = str(error).splitlines()[1].strip()[:300]
            raise MLParseError(
                f"These weights do not fit the `model` settings of {self.kind}. "
                f"Use the settings that they were trained with. {reason}"
            ) from None
        self.architecture = state.get("architecture")
        self._model = network.to(default_device()).eval()


def wrap_network(kind: str, build: Callable[[Any], Network], encoder: Model | None = None) -> Model:
    """A Thinc model around the network that `build` makes from an inventory.

    The pipe runs the `encoder`. As a sublayer it is updated, and found if it is a listener.
    """
    layers = [] if encoder is None else [encoder]
    return Model(kind, _forward, layers=layers, shims=[NetworkShim(kind, build)])


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    return model.shims[0](inputs, is_train)
