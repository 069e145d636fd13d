"""PyTorch inside Thinc: device, precision, optimiser steps, the fork guard and saving.

Thinc's own shim is not used: it pickles, flips the module's mode on every prediction, and zeroes
gradients instead of clearing them, which lets an idle language's weights drift.
"""

import math
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar, cast
from weakref import WeakMethod

import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, Optimizer, Shim, torch2xp, xp2torch

from ..language.network import Network
from ..nn.optimizers import TorchOptimizer
from ..nn.tensors import device_of
from ..nn.update_rules import Progress
from ..runtime import bundled
from ..runtime.devices import default_device
from ..runtime.precision import autocast, keep_recurrent_in_float32
from ..runtime.storage import pack, unpack
from ..util.errors import MLParseError

T = TypeVar("T")
# A `model` section of a config, as plain data.
Architecture = Mapping[str, Any]

_IMPORTING_PROCESS = os.getpid()
_LOADING = threading.Lock()


class ArchitectureMismatch(MLParseError):
    """Stored weights have other shapes than the `model` settings give."""


def builder_of(architecture: Architecture) -> partial:
    """Return what builds the network of a `model` section from an inventory."""
    return registry.resolve({"model": dict(architecture)})["model"].shims[0].builder


class NetworkShim(Shim):
    """Holds a `Network`, which is built late, once an inventory gives its sizes.

    The network rests in evaluation mode, so that threads can predict side by side.

    Attributes:
        kind: The component's factory.
        builder: A network's class with the component's `model` settings, which are plain data.
        architecture: The settings in the stored header of the weights, which count in their place.
        precision: The component's setting of that name.
        uses_bundled: Whether the bundled weights stand in until others are loaded or built.
        predict_docs: The component's `predict`, for `spacy debug model`, which gives the model Docs
            in place of features. The reference is weak, so that weights are freed at once.
    """

    def __init__(self, kind: str, builder: partial) -> None:
        super().__init__(None)
        self.kind = kind
        self.builder = builder
        self.architecture: Architecture | None = None
        self.precision = "float32"
        self.uses_bundled = False
        self.predict_docs: WeakMethod | None = None
        self._owner = _IMPORTING_PROCESS
        self._derived: dict[Any, Any] = {}
        self._batch_sizes: list[float] = []  # Of those whose gradients await a step.

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}, "predict_docs": None}

    def builds_like(self, architecture: Architecture) -> bool:
        """Tell whether the component's `model` settings are these."""
        other = builder_of(architecture)
        return (self.builder.func, self.builder.keywords) == (other.func, other.keywords)

    @property
    def has_weights(self) -> bool:
        return self._model is not None or self.uses_bundled

    @property
    def inventory(self) -> Mapping[str, Any]:
        """The network's inventory. It loads no weights: spaCy asks just before it loads its own."""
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

    def derived(self, make: Callable[[Any], T]) -> T:
        """Return `make(network)`, such as an int8 engine, made once until the weights change."""
        network, derived = self.network, self._derived
        if make not in derived:
            derived[make] = make(network)
        return derived[make]

    def build(
        self, inventory: Mapping[str, Any], architecture: Architecture | None = None
    ) -> Network:
        """Replace the network with an untrained one, by default of the component's settings."""
        try:
            network = self._new_network(inventory, architecture)
        except MLParseError:
            raise
        except (ValueError, RuntimeError) as error:
            raise MLParseError(f"Check the `model` settings of {self.kind}: {error}") from error
        self._install(network, architecture)
        return network

    def _new_network(self, inventory: Any, architecture: Architecture | None) -> Network:
        network = (builder_of(architecture) if architecture else self.builder)(inventory)
        keep_recurrent_in_float32(network)
        return network

    def _install(self, network: Network | None, architecture: Architecture | None) -> None:
        self.architecture, self._derived, self._batch_sizes = architecture, {}, []
        self._model = network and network.to(default_device()).eval()

    def autocast(self) -> AbstractContextManager[None]:
        """Return a context in which PyTorch computes in the precision that the setting allows."""
        return autocast(device_of(self.network), self.precision)

    @contextmanager
    def predicting(self) -> Iterator[Any]:
        """Give the PyTorch network, in a context that keeps no gradients."""
        network = self.network
        with self.autocast() if network.predicts_reduced else nullcontext(), torch.inference_mode():
            yield network

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Any, Callable[..., Any]]:
        """Return the scores, or in training the loss, and a callback that adds its gradients.

        The callback takes the batch's size, by which batches that share a step are weighted.
        """
        if not is_train:
            are_docs = isinstance(inputs, list) and all(isinstance(doc, Doc) for doc in inputs)
            if are_docs and (predict := self.predict_docs and self.predict_docs()):
                return predict(inputs), lambda _: None
            with self.predicting() as network:
                return network(inputs), lambda _: None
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

        def backprop(size: float) -> None:
            self._batch_sizes.append(size)
            (loss * (size / self._batch_sizes[0])).backward()

        return value, backprop

    def finish_update(self, optimizer: Optimizer, progress: Progress | None = None) -> None:
        """Step the weights by the mean of the gradients so far, and clear those.

        Args:
            progress: Where training stands, for the optimiser's schedule.
        """
        sizes, self._batch_sizes = self._batch_sizes, []
        if self._model is None:
            return
        network = self.network
        touched = [(n, p, p.grad) for n, p in network.named_parameters() if p.grad is not None]
        if not touched:
            return
        for _, _, gradient in touched if len(sizes) > 1 else ():
            gradient *= sizes[0] / sum(sizes)
        if not torch.stack([gradient.sum() for _, _, gradient in touched]).sum().isfinite():
            message = f"A gradient of {self.kind} was not finite, so its update was skipped."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        elif isinstance(optimizer, TorchOptimizer):
            optimizer.step_network(network, progress or Progress())
        else:
            for name, parameter, gradient in touched:
                arrays = cast(Any, (torch2xp(parameter.data), torch2xp(gradient)))
                updated, _ = optimizer((self.id, name), *arrays)
                parameter.data.copy_(torch.from_dlpack(updated))
        network.zero_grad(set_to_none=True)
        self._derived = {}

    @contextmanager
    def use_params(self, params: Mapping[Any, Any]) -> Iterator[None]:
        """Swap in the averages that a Thinc optimiser has kept."""
        parameters = () if self._model is None else self._model.named_parameters()
        swapped = [(p, p.data, params[self.id, n]) for n, p in parameters if (self.id, n) in params]
        for parameter, _, average in swapped:
            parameter.data = xp2torch(average, device=parameter.device).view_as(parameter)
        self._derived = {}
        try:
            yield
        finally:
            self._derived = {}
            for parameter, original, _ in swapped:
                parameter.data = original

    def to_device(self, device_type: str, device_id: int) -> None:
        if self._model is not None:
            self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
            self._derived = {}

    def to_bytes(self) -> bytes:
        return pack(self.kind, self.state())

    def from_bytes(self, data: bytes) -> "NetworkShim":
        self.load_state(unpack(self.kind, data))
        return self

    def check_weights(self) -> None:
        """Refuse weights that are no longer finite."""
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise MLParseError(
                f"The weights of {self.kind} are no longer finite, so they were not saved. "
                "Lower the optimizer's `learn_rate`."
            )

    def state(self) -> dict[str, Any]:
        """Return what is stored: the inventory, the weights and any architecture of their own."""
        if not self.has_weights:
            return {}
        self.check_weights()
        state = {"inventory": self.network.inventory, "weights": self.network.state_dict()}
        return {**state, "architecture": self.architecture} if self.architecture else state

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Replace the network with the one that `state` gave."""
        if not state:
            self._install(None, None)
            return
        # The initial weights are thrown away, so they should not use up the host's random numbers.
        with torch.random.fork_rng(devices=[]):
            try:
                network = self._new_network(state["inventory"], state.get("architecture"))
            except (LookupError, TypeError) as error:
                raise MLParseError(
                    f"These weights are not of a {self.kind} that this spacy-mlparse knows "
                    f"({error!r}). Copy them again, or upgrade it."
                ) from None
        try:
            network.load_state_dict(state["weights"])
        except RuntimeError as error:
            reason = str(error).splitlines()[1].strip()[:300]
            raise ArchitectureMismatch(
                f"These weights do not fit the `model` settings of {self.kind}. "
                f"Use the settings that they were trained with. {reason}"
            ) from None
        self._install(network, state.get("architecture"))


def wrap_network(kind: str, builder: partial, encoder: Model | None = None) -> Model:
    """Make a Thinc model around a network.

    Args:
        kind: The component's factory.
        builder: Makes the network from an inventory. Its keywords are plain data.
        encoder: Gives word vectors. The pipe runs it, but as a sublayer it is updated, and is
            found if it is a listener.
    """
    layers = [] if encoder is None else [encoder]
    return Model(kind, _forward, layers=layers, shims=[NetworkShim(kind, builder)])


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    return model.shims[0](inputs, is_train)
