"""The Thinc shim that holds a network's inventory, weights and engine, and serialises them.

Thinc's own shim is not used: it pickles, flips the module's mode on every prediction, and zeroes
gradients instead of clearing them, which lets an idle language's weights drift.

PyTorch's network is built only when something needs it, which prediction on a CPU does not.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar
from weakref import WeakMethod

import numpy as np
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, Optimizer, Shim

from ..runtime.devices import require_torch, uses_gpu
from ..runtime.engine import Engine, Graphs, Int8Engine, uses_int8
from ..runtime.threads import thread_count
from ..storage import bundled
from ..storage.model_file import Architecture, pack, unpack
from ..storage.specialists import Entry
from ..util.errors import MLParseError
from ..util.progress import Progress
from .specialists import Specialists

if TYPE_CHECKING:
    from ..nn.network import Network
    from .trainable import TrainableNetwork

T = TypeVar("T")

_LOADING = threading.RLock()


class Design(Protocol):
    """A registered architecture's settings, which can be read without importing PyTorch."""

    def as_config(self) -> Architecture | None:
        """Return the `model` section that gives this design; None if files are not to record it."""

    def build(self, inventory: Any) -> "Network":
        """Return an untrained network that is sized by an inventory."""


def design_of(architecture: Architecture) -> Design:
    return registry.resolve({"model": dict(architecture)})["model"].shims[0].configured


class NetworkShim(Shim):
    """Holds a component's model, as stored arrays and graphs or as a PyTorch network.

    Attributes:
        kind: The component's factory.
        configured: The design of the component's `model` settings.
        design: That of the weights. It differs for weights that came from a bundled model.
        precision: The component's setting of that name.
        uses_bundled: Whether the bundled weights stand in until others are loaded or built.
        predict_docs: The component's `predict`, for `spacy debug model`, which gives the model Docs
            in place of features. The reference is weak, so that weights are freed at once.
    """

    def __init__(self, kind: str, design: Design) -> None:
        super().__init__(None)
        self.kind, self.configured = kind, design
        self.precision = "float32"
        self.uses_bundled = False
        self.predict_docs: WeakMethod | None = None
        self._install({}, design)
        self.set_specialists(())

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}, "_prepared": {}, "predict_docs": None}

    def _install(
        self,
        inventory: Mapping[str, Any],
        design: Design,
        *,
        trainable: "TrainableNetwork | None" = None,
        weights: Mapping[str, np.ndarray] | None = None,
        graphs: Graphs | None = None,
    ) -> None:
        self.design, self._trainable = design, trainable
        self._weights, self._graphs = weights, graphs
        self._model = trainable and trainable.network
        self._derived: dict[Any, Any] = {}
        self._prepared: dict[Any, Any] = {}
        self._inventory = inventory  # Last, as it tells other threads that all is there.

    def set_specialists(self, entries: Iterable[Entry]) -> None:
        make = partial(NetworkShim, self.kind, self.configured)
        self._specialists = Specialists(self.kind, make, entries)

    @property
    def specialists(self) -> Specialists["NetworkShim"]:
        self.require_weights()
        return self._specialists

    @property
    def has_weights(self) -> bool:
        return bool(self._inventory) or self.uses_bundled

    def listed(self, name: str) -> Any:
        """Return a list in the inventory. It loads no weights, as spaCy may replace them next."""
        is_waiting = self.uses_bundled and not self._inventory
        return (bundled.read_inventory(self.kind) if is_waiting else self._inventory).get(name, ())

    def listed_specialists(self) -> list[Entry]:
        """Return the specialists' entries. Like `listed`, it loads no weights."""
        is_waiting = self.uses_bundled and not self._inventory
        return bundled.specialists(self.kind) if is_waiting else self._specialists.entries

    @property
    def inventory(self) -> Mapping[str, Any]:
        """The languages, symbols and tables that go with the weights; empty if there are none."""
        if self.uses_bundled and not self._inventory:
            with _LOADING:
                if not self._inventory:
                    self.load_state(bundled.read_state(self.kind))
        return self._inventory

    def update_inventory(self, **entries: Any) -> None:
        """Change entries of the inventory that do not size the network."""
        self._inventory = {**self.inventory, **entries}
        if self._trainable is not None:
            self.network.inventory = self._inventory
        self._prepared = {}

    def require_weights(self) -> None:
        if not self.inventory:
            raise MLParseError(
                f"{self.kind} has no weights. Train some with `mlparse train OUT --train FILE` "
                "or `spacy project run demo`, then call spacy.load on the result, or "
                f'nlp.add_pipe("{self.kind}", source=spacy.load("OUT/model-best")). '
                "To train in Python, give nlp.initialize annotated examples."
            )

    @property
    def trainable(self) -> "TrainableNetwork":
        """The PyTorch side, which is built from the stored weights when it is first asked for."""
        self.require_weights()
        thread_count()  # It keeps a forked worker from hanging.
        with _LOADING:
            if self._trainable is None:
                self._trainable = self._new_trainable(self.design, self._inventory, self._weights)
                self._model = self._trainable.network
                self._weights = None
        return self._trainable

    def _new_trainable(self, design: Design, inventory: Any, weights: Any) -> "TrainableNetwork":
        require_torch("Training, or running this model," if weights else "Training")
        from .trainable import TrainableNetwork

        return TrainableNetwork(self.kind, design.build, inventory, weights)

    @property
    def network(self) -> Any:
        return self.trainable.network

    def weight(self, name: str) -> np.ndarray:
        """Return a tensor of the network as an array."""
        if (weights := self._weights) is not None:
            return weights[name]
        return self.derived(_state_dict)[name].numpy(force=True)

    def prepared(self, make: Callable[[Any, Any], T]) -> T:
        """Return `make(inventory, design)`, such as a featurizer, made once for an inventory."""
        if make not in self._prepared:
            self.require_weights()
            self._prepared.setdefault(make, make(self._inventory, self.design))
        return self._prepared[make]

    def derived(self, make: Callable[["NetworkShim"], T]) -> T:
        """Return `make(self)`, such as a cache of results, made once until the weights change."""
        if make not in self._derived:
            self.require_weights()
            self._derived.setdefault(make, make(self))
        return self._derived[make]

    def graphs(self) -> Graphs | None:
        """Return the exported network; None if only PyTorch can run it."""
        self.require_weights()
        if self._graphs is None:
            self._graphs = self.trainable.export(repr(self.design))
        return self._graphs

    @property
    def stored_graphs(self) -> Graphs | None:
        """The graphs, if there are any without exporting the network."""
        return self._graphs

    @property
    def device(self) -> str:
        return "cpu" if self._trainable is None else self._trainable.device

    def engine(self) -> Engine:
        """Return the inference engine for the current `precision` and device."""
        device, precision = self.device, self.precision
        if uses_int8(device, precision) and uses_int8(
            device, precision, can_export=bool(self.graphs())
        ):
            return self.derived(_int8_engine)
        return self.trainable.engine(precision)

    def build(self, inventory: Mapping[str, Any], design: Design | None = None) -> "Network":
        """Replace the main network with an untrained one, by default of the configured design."""
        design = design or self.configured
        self._install(inventory, design, trainable=self._new_trainable(design, inventory, None))
        return self.network

    def inherit(self, weights: Mapping[str, np.ndarray]) -> None:
        """Take the weights of a network whose inventory this one's extends."""
        self.trainable.inherit(weights)
        self._note_new_weights()

    def autocast(self) -> AbstractContextManager[None]:
        """Return a context in which PyTorch computes in the precision that the setting allows."""
        return self.trainable.autocast(self.precision)

    def predicting(self) -> AbstractContextManager[Any]:
        """Return a context that gives the PyTorch network, and keeps no gradients."""
        return self.trainable.predicting(self.precision)

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Any, Callable[..., Any]]:
        """Return the scores, or in training the loss, and a callback that adds its gradients."""
        if is_train:
            return self.trainable.begin_update(inputs, self.precision)
        are_docs = isinstance(inputs, list) and all(isinstance(doc, Doc) for doc in inputs)
        if are_docs and (predict := self.predict_docs and self.predict_docs()):
            return predict(inputs), lambda _: None
        with self.predicting() as network:
            return network(inputs), lambda _: None

    def finish_update(self, optimizer: Optimizer, progress: Progress | None = None) -> None:
        """Step the weights by the mean of the gradients so far, and clear those.

        Args:
            progress: Where training stands, for the optimiser's schedule.
        """
        if self._trainable and self._trainable.step(optimizer, self.id, progress or Progress()):
            self._note_new_weights()
        for specialist in self._specialists.changed.values():
            specialist.finish_update(optimizer, progress)

    def _note_new_weights(self) -> None:
        self._derived, self._graphs = {}, None

    @contextmanager
    def use_params(self, params: Mapping[Any, Any]) -> Iterator[None]:
        """Swap in the averages that a Thinc optimiser has kept."""
        is_swapped = self._trainable is not None and any(key[0] == self.id for key in params)
        with ExitStack() as stack:
            for specialist in self._specialists.changed.values():
                stack.enter_context(specialist.use_params(params))
            if is_swapped:
                stack.callback(self._note_new_weights)
                stack.enter_context(self.trainable.using(params, self.id))
                self._note_new_weights()
            yield

    def to_device(self, device_type: str, device_id: int) -> None:
        if self._trainable is not None or (self._inventory and device_type != "cpu"):
            self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
            self._derived = {}
        for specialist in self._specialists.in_memory():
            specialist.to_device(device_type, device_id)

    def to_bytes(self) -> bytes:
        return pack(self.kind, self.state())

    def from_bytes(self, data: bytes) -> "NetworkShim":
        self.load_state(unpack(self.kind, data, self.configured.as_config()))
        return self

    def check_weights(self) -> None:
        """Raise if any weight is NaN or infinite."""
        if self._trainable is not None:
            self._trainable.check_weights()

    def state(self, *, with_graphs: bool = True) -> dict[str, Any]:
        """Return the state to save, as in docs/api.md. A checkpoint needs no graphs."""
        if not self.has_weights:
            return {}
        return {
            **self.network_state(with_graphs=with_graphs),
            "specialists": self.specialists.stored(),
        }

    def network_state(self, *, with_graphs: bool = True) -> dict[str, Any]:
        """Return `state` without the specialists."""
        self.require_weights()
        self.check_weights()
        stores_graphs = self.design.as_config() or self._inventory.get("stores_graphs")
        graphs = self.graphs() if with_graphs and stores_graphs else None
        return {
            "inventory": self._inventory,
            "weights": self._weights or self.network.state_dict(),
            "architecture": self.design.as_config(),
            "overrides_config": self.design is not self.configured,
            "graphs": graphs,
        }

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Replace the model with the one that `state` gave."""
        self.set_specialists(state.get("specialists", ()))
        if not state:
            self._install({}, self.configured)
            return
        architecture, graphs = state.get("architecture"), state.get("graphs")
        design = design_of(architecture or {}) if state["overrides_config"] else self.configured
        inventory, weights = state["inventory"], state["weights"]
        is_stored = all(isinstance(array, np.ndarray) for array in weights.values())
        fits = state["overrides_config"] or architecture == design.as_config()
        if graphs and is_stored and fits and not uses_gpu():
            self._install(inventory, design, weights=weights, graphs=graphs)
        else:
            self._install(
                inventory, design, trainable=self._new_trainable(design, inventory, weights)
            )


def _state_dict(shim: NetworkShim) -> dict[str, Any]:
    return shim.network.state_dict()


def _int8_engine(shim: NetworkShim) -> Int8Engine:
    graphs = shim.graphs()
    assert graphs is not None
    # A plain reference to the shim would make a cycle, and keep its weights until a collection.
    weight = WeakMethod(shim.weight)
    return Int8Engine(graphs, lambda name: weight()(name))  # type: ignore[misc]


def wrap_network(kind: str, design: Design, encoder: Model | None = None) -> Model:
    """Make a Thinc model around a network.

    Args:
        kind: The component's factory.
        encoder: Gives word vectors. The pipe runs it, but as a sublayer it is updated, and is
            found if it is a listener.
    """
    layers = [] if encoder is None else [encoder]
    return Model(kind, _forward, layers=layers, shims=[NetworkShim(kind, design)])


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    return model.shims[0](inputs, is_train)
