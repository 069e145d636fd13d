"""The transformer as an int8 graph.

A few channels of its states are tens of times as large as the rest. On one scale with them the rest
would lose most of their bits, so those few are multiplied in float32.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..runtime.engine import Session
from ..runtime.graph import Graph, Value, array_of, quantize_weights
from .transformer import Layer, Transformer

LARGE_CHANNELS = 16
HEADROOM = 1.2
# The least that GELU gives is -0.17, so bytes from this zero point are nearly all for positives.
GELU_ZERO_POINT = 16
LEAST_GELU_BOUND = 2.6


def _measure_inputs(transformer: Transformer) -> dict[nn.Module, Tensor]:
    """Return the largest size of each channel that a linear layer reads, on random pieces."""
    draws = np.random.RandomState(0).random_sample((8, min(32, len(transformer.positions))))
    # A vocabulary starts with its commonest pieces.
    pieces = torch.from_numpy(draws**5 * len(transformer.table)).long()
    pieces[:, 0] = 0
    sizes = {}

    def note(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        sizes[layer] = inputs[0].abs().amax((0, 1))

    linear = [module for module in transformer.modules() if isinstance(module, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(note) for layer in linear]
    transformer(transformer.embed(pieces), torch.tensor(pieces.shape[1:]).expand(len(pieces)))
    for hook in hooks:
        hook.remove()
    return sizes


def _products(graph: Graph, states: Value, sizes: Tensor, *layers: nn.Linear) -> list[Value]:
    """Add linear layers that read the same states, whose channels have these largest `sizes`."""
    largest, channels = sizes.topk(min(LARGE_CHANNELS + 1, len(sizes)))
    large = channels[:-1].sort().values
    # Rounding makes the bound the same on processors whose last digits differ.
    small = graph.quantize(states._replace(bound=float(f"{HEADROOM * largest[-1]:.2g}")))
    kept = graph.op("Gather", states, large.numpy(), axis=2)
    return [
        graph.op(
            "Add",
            graph.linear(small, layer.weight.index_fill(1, large, 0.0), layer.bias),
            graph.linear(kept, layer.weight[:, large]),
        )
        for layer in layers
    ]


def _contract(graph: Graph, hidden: Value, layer: nn.Linear) -> Value:
    """Add the product with GELU's output, which has no useful bound, with a scale for each row."""
    rows = graph.op("Flatten", hidden, axis=2)
    bounds = graph.op("Max", graph.op("ReduceMax", rows, axes=[1], keepdims=0), LEAST_GELU_BOUND)
    scales = graph.op("Div", bounds, float(255 - GELU_ZERO_POINT))
    zero = np.array(GELU_ZERO_POINT, np.uint8)
    zeros = graph.op("Expand", zero, graph.op("Shape", scales))
    small = graph.op("QuantizeLinear", rows, scales, zeros, axis=0)
    integers, weight_scales = quantize_weights(array_of(layer.weight))
    found = graph.op("MatMulIntegerToFloat", small, integers, 1.0, weight_scales, zero)
    found = graph.op("Add", graph.op("Mul", found, graph.op("Unsqueeze", scales, [1])), layer.bias)
    shape = graph.op("Concat", graph.op("Shape", hidden, end=2), [-1], axis=0)
    return graph.op("Reshape", found, shape)


def _layer(graph: Graph, layer: Layer, states: Value, lengths: Value, sizes: Any) -> Value:
    inputs = _products(graph, states, sizes[layer.query], layer.query, layer.key, layer.value)
    mixed = graph.op("MultiHeadAttention", *inputs, None, lengths, num_heads=layer.heads)
    (attended,) = _products(graph, mixed, sizes[layer.attended], layer.attended)
    states = graph.layer_norm(graph.op("Add", states, attended), layer.attention_norm)
    (hidden,) = _products(graph, states, sizes[layer.expand], layer.expand)
    contracted = _contract(graph, graph.op("Gelu", hidden), layer.contract)
    return graph.layer_norm(graph.op("Add", states, contracted), layer.output_norm)


@torch.no_grad()
def export(transformer: Transformer) -> Session:
    """Build the graph of `Transformer.forward`, whose `lengths` are int32."""
    graph, sizes = Graph(), _measure_inputs(transformer)
    lengths = graph.input("lengths", np.int32, 1)
    states = [graph.layer_norm(graph.input("embedded", np.float32, 3), transformer.norm)]
    for layer in transformer.layers:
        assert isinstance(layer, Layer)
        states.append(_layer(graph, layer, states[-1], lengths, sizes))
    return graph.session([graph.op("Concat", *(states[n] for n in transformer.outputs), axis=2)])
