"""One step of the decoder as an int8 graph, which is where a search spends most of its time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ....runtime.graph import Graph, Value, normalized_bound
from .decoder import IMPOSSIBLE, LAST_POSITION, PointerDecoder
from .encoder import Memory
from .parser import PointerNetwork


def _embed(graph: Graph, decoder: PointerDecoder, states: Value) -> Value:
    """Add the [rows, embed width] input of the first LSTM."""
    inputs, summary = graph.input("inputs", np.int64, 2), graph.input("summary", np.float32, 2)
    previous, function, position = (graph.op("Gather", inputs, n, axis=1) for n in range(3))
    ends = graph.op("Unsqueeze", graph.slice(inputs, 3), [2])
    ends = graph.op("GatherND", states, ends, batch_dims=1)
    copied = graph.op("Add", graph.op("ReduceMean", ends, axes=[1], keepdims=0), summary)
    return graph.op(
        "Sum",
        graph.op("Gather", decoder.previous.weight, previous),
        graph.op("Gather", decoder.function.weight, function),
        graph.op("Gather", decoder.position.weight, graph.op("Min", position, LAST_POSITION)),
        graph.apply(decoder.copied, copied),
    )


def _lstm_cell(graph: Graph, lstm: Any, inputs: Value, hidden: Value, cell: Value) -> list[Value]:
    """Add one step of an `nn.LSTM`, and return its hidden and cell states."""
    gates = graph.op(
        "Add",
        graph.linear(inputs, lstm.weight_ih_l0, lstm.bias_ih_l0 + lstm.bias_hh_l0),
        graph.linear(hidden._replace(bound=1.0), lstm.weight_hh_l0),
    )
    write, keep, new, show = (
        graph.op(function, graph.slice(gates, n * lstm.hidden_size, (n + 1) * lstm.hidden_size))
        for n, function in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
    )
    cell = graph.op("Add", graph.op("Mul", keep, cell), graph.op("Mul", write, new))
    return [graph.op("Mul", show, graph.op("Tanh", cell))._replace(bound=1.0), cell]


class Int8Step:
    """Does what `PointerNetwork.step` does, on a CPU and without reporting attention."""

    @torch.no_grad()
    def __init__(self, network: PointerNetwork) -> None:
        decoder: Any = network.decoder
        encoder: Any = network.encoder
        graph, width = Graph(), decoder.width
        states, state = graph.input("states", np.float32, 3), graph.input("state", np.float32, 3)
        mask = graph.op("Unsqueeze", graph.input("mask", np.float32, 2), [1])
        is_normalized = isinstance(encoder.project, nn.Identity)
        bound = normalized_bound(encoder.norms[-1]) if is_normalized else None
        inputs, new_state, mixed = _embed(graph, decoder, states), [], []
        for layer, lstm in enumerate(decoder.lstms):
            own = (graph.op("Gather", state, 2 * layer + n) for n in range(2))
            hidden, cell = _lstm_cell(graph, lstm, inputs, *own)
            new_state += [graph.op("Unsqueeze", value, [0]) for value in (hidden, cell)]
            query = graph.op("Unsqueeze", graph.apply(decoder.queries[layer], hidden), [1])
            scores = graph.op("Add", graph.dot_products(query, states, width**-0.5), mask)
            attended = graph.op("MatMul", graph.op("Softmax", scores), states)
            attended = graph.op("Squeeze", attended, [1])._replace(bound=bound)
            mixer = decoder.mixers[layer]
            both = graph.op(
                "Add",
                graph.linear(hidden, mixer.weight[:, :width], mixer.bias),
                graph.linear(attended, mixer.weight[:, width:]),
            )
            mixed.append(inputs := graph.op("Tanh", both)._replace(bound=1.0))
        outputs = graph.op("Add", *mixed)._replace(bound=2.0)
        symbols = graph.apply(decoder.symbols, outputs)
        self._session = graph.session([symbols, outputs, graph.op("Concat", *new_state, axis=0)])

    def __call__(self, memory: Memory, inputs: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        arrays = {
            "states": memory.states.numpy(),
            "summary": memory.summary.numpy(),
            "mask": memory.absent.numpy() * np.float32(IMPOSSIBLE),
            "inputs": inputs.numpy(),
            "state": state.numpy(),
        }
        return tuple(map(torch.from_numpy, self._session.run(arrays)))
