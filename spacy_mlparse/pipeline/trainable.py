"""The PyTorch side of the shim: building a network, its gradients, and its optimiser steps."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, cast

import torch
from thinc.api import Optimizer, torch2xp, xp2torch

from ..nn.engine import TorchEngine
from ..nn.network import Network
from ..nn.optimizers import TorchOptimizer
from ..nn.precision import autocast, keep_recurrent_in_float32
from ..nn.sparse import stored_values
from ..nn.tensors import as_tensors, copy_leading, device_of
from ..runtime.devices import default_device
from ..runtime.engine import Graphs
from ..util.errors import MLParseError
from ..util.progress import Progress


class TrainableNetwork:
    """A network on the chosen device. It stays in evaluation mode, so that threads can share it.

    Args:
        kind: The component's factory.
        build: Makes the network from the inventory.
        weights: Arrays or tensors by name; None for an untrained network.
    """

    def __init__(
        self,
        kind: str,
        build: Callable[[Any], Network],
        inventory: Mapping[str, Any],
        weights: Mapping[str, Any] | None,
    ) -> None:
        self.kind = kind
        with torch.inference_mode(False):
            if weights is None:
                network = self._untrained(build, inventory)
            else:
                network = self._trained(build, inventory, weights)
            keep_recurrent_in_float32(network)
            self.network = network.to(default_device()).eval()
        # Walking a network for these at every step would take longer than stepping it.
        self._modules = list(network.modules())
        self._parameters: list[tuple[str, Any]] = list(network.named_parameters())
        self._batch_sizes: list[float] = []  # Of those whose gradients await a step.

    @property
    def device(self) -> str:
        return str(device_of(self.network))

    def _untrained(self, build: Callable[[Any], Network], inventory: Any) -> Network:
        try:
            return build(inventory)
        except MLParseError:
            raise
        except (ValueError, RuntimeError) as error:
            raise MLParseError(f"Check the `model` settings of {self.kind}: {error}") from error

    def _trained(self, build: Callable[[Any], Network], inventory: Any, weights: Any) -> Network:
        # The initial weights are thrown away, so they should not use up the host's random numbers.
        with torch.random.fork_rng(devices=[]):
            try:
                network = build(inventory)
            except (LookupError, TypeError) as error:
                raise MLParseError(
                    f"These weights are not of a {self.kind} that this spacy-mlparse knows "
                    f"({error!r}). Copy them again, or upgrade it."
                ) from None
        try:
            network.load_state_dict(as_tensors(dict(weights), "cpu"))
        except RuntimeError as error:
            reason = str(error).splitlines()[1].strip()[:300]
            raise MLParseError(
                f"These weights do not fit the `model` settings of {self.kind}. "
                f"Use the settings that they were trained with. {reason}"
            ) from None
        return network

    def inherit(self, weights: Mapping[str, Any]) -> None:
        with torch.no_grad():
            copy_leading(self.network, as_tensors(dict(weights), "cpu"))

    def export(self, identity: str) -> Graphs | None:
        if self.network.steps() is None:
            return None
        from ..nn.export import export  # Importing onnx takes a while.

        return export(self.network, identity)

    def engine(self, precision: str) -> TorchEngine:
        return TorchEngine(self.network, precision if self.network.predicts_reduced else "float32")

    def autocast(self, precision: str) -> AbstractContextManager[None]:
        return autocast(device_of(self.network), precision)

    @contextmanager
    def predicting(self, precision: str) -> Iterator[Any]:
        reduced = self.autocast(precision) if self.network.predicts_reduced else nullcontext()
        with reduced, torch.inference_mode():
            yield self.network

    def begin_update(self, batch: Any, precision: str) -> tuple[float, Callable[[float], None]]:
        """Return the loss on a batch of arrays, and a callback that adds its gradients.

        The callback takes the batch's size, by which batches that share a step are weighted.
        """
        network = self.network
        self._set_training(True)
        try:
            with self.autocast(precision):
                loss = network.loss(as_tensors(batch, device_of(network)))
        finally:
            self._set_training(False)
        value = loss.item()
        if not math.isfinite(value):
            raise MLParseError(f"The loss became {value}. Lower the optimizer's `learn_rate`.")

        def backprop(size: float) -> None:
            self._batch_sizes.append(size)
            (loss * (size / self._batch_sizes[0])).backward()

        return value, backprop

    def _set_training(self, is_training: bool) -> None:
        for module in self._modules:
            module.training = is_training

    def step(self, optimizer: Optimizer, key: int, progress: Progress) -> bool:
        """Step the weights by the mean of the gradients so far, if there are any, and clear those.

        Args:
            key: Identifies this network's parameters in a Thinc optimiser.
        """
        network, sizes, self._batch_sizes = self.network, self._batch_sizes, []
        if not (parameters := [(n, p) for n, p in self._parameters if p.grad is not None]):
            return False
        is_ours = isinstance(optimizer, TorchOptimizer)
        for _, table in (pair for pair in parameters if pair[1].grad.is_sparse):
            takes_sparse = is_ours and cast(Any, optimizer).rule_for(network).takes_sparse
            table.grad = table.grad.coalesce() if takes_sparse else table.grad.to_dense()
        touched = [(name, p, stored_values(p.grad)) for name, p in parameters]
        for _, _, gradient in touched if len(sizes) > 1 else ():
            gradient *= sizes[0] / sum(sizes)
        if not torch.stack([gradient.sum() for _, _, gradient in touched]).sum().isfinite():
            message = f"A gradient of {self.kind} was not finite, so its update was skipped."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        elif isinstance(optimizer, TorchOptimizer):
            optimizer.step_network(network, progress)
        else:
            for name, parameter, gradient in touched:
                arrays = cast(Any, (torch2xp(parameter.data), torch2xp(gradient)))
                updated, _ = optimizer((key, name), *arrays)
                parameter.data.copy_(torch.from_dlpack(updated))
        for _, parameter in parameters:
            parameter.grad = None
        return True

    @contextmanager
    def using(self, params: Mapping[Any, Any], key: int) -> Iterator[None]:
        """Swap in the averages that a Thinc optimiser has kept under `key`."""
        parameters = self.network.named_parameters()
        swapped = [(p, p.data, params[key, n]) for n, p in parameters if (key, n) in params]
        for parameter, _, average in swapped:
            parameter.data = xp2torch(average, device=parameter.device).view_as(parameter)
        try:
            yield
        finally:
            for parameter, original, _ in swapped:
                parameter.data = original

    def check_weights(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise MLParseError(
                f"The weights of {self.kind} are no longer finite, so they were not saved. "
                "Lower the optimizer's `learn_rate`."
            )
