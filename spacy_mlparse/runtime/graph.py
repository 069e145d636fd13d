"""Builds ONNX graphs from PyTorch layers, with their matrix products in int8.

No scale depends on a batch: each is fixed ahead of time, by the bound of the value that is
multiplied. The few small products whose input has no bound stay in float32, which is quicker than
finding a scale for each row. Graphs are written node by node, which takes milliseconds where
tracing takes seconds.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from . import onnx_format
from .engine import Session

# Without VNNI, x86 adds pairs of products in 16 bits, which weights of 8 bits would overflow.
LARGEST_WEIGHT = 63
LARGEST_INPUT = 127
ZERO_POINT = np.array(128, np.uint8)
# A layer normalisation's output is clipped at this many standard deviations.
NORMALIZED_BOUND = 6.0
CONTRIB = "com.microsoft"
CONTRIB_OPERATORS = frozenset(
    {
        "DynamicQuantizeLSTM",
        "FusedMatMul",
        "Gelu",
        "MatMulIntegerToFloat",
        "MultiHeadAttention",
        "QuickGelu",
    }
)
END = np.iinfo(np.int64).max


class Value(NamedTuple):
    """A tensor in a graph.

    Attributes:
        bound: The magnitude at which it may be clipped, if that is known ahead of time.
        is_quantized: Whether it holds bytes, which stand for -`bound` to `bound`.
    """

    name: str
    bound: float | None = None
    is_quantized: bool = False


def array_of(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


def quantize_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn [..., outputs, inputs] weights into [..., inputs, outputs] integers and their scales."""
    scales = np.maximum(np.abs(weights).max(axis=-1), 1e-12) / LARGEST_WEIGHT
    integers = np.rint(weights / scales[..., None]).astype(np.int8)
    return np.ascontiguousarray(integers.swapaxes(-1, -2)), scales.astype(np.float32)


class ByteTable:
    """Embeddings as bytes. NumPy looks them up several times as quickly as the runtime does.

    Attributes:
        rows: [rows, width], to be given to a graph's `input` with this `bound`.
    """

    def __init__(self, table: Tensor) -> None:
        rows = array_of(table)
        self.bound = max(float(np.abs(rows).max()), 1e-12)
        self.rows = (np.rint(rows * (LARGEST_INPUT / self.bound)) + ZERO_POINT).astype(np.uint8)


class Graph:
    """A graph under construction. Each method adds nodes, and returns their result."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._inputs: list[bytes] = []
        self._constants: list[bytes] = []
        self._quantized: dict[Value, Value] = {}

    def input(self, name: str, dtype: type, rank: int, bound: float | None = None) -> Value:
        """Declare an input with `rank` dimensions of any size."""
        self._inputs.append(onnx_format.graph_input(name, dtype, rank))
        return Value(name, bound, is_quantized=dtype is np.uint8)

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Add an ONNX operator.

        Args:
            inputs: Values; constants as arrays, tensors, numbers or lists of integers; or None for
                an optional input that is left out.
        """
        name, domain = f"node{len(self._nodes)}", CONTRIB if operator in CONTRIB_OPERATORS else ""
        names = list(map(self._name_of, inputs))
        self._nodes.append(onnx_format.node(operator, domain, names, name, attributes))
        return Value(name)

    def _name_of(self, given: Any) -> str:
        if given is None or isinstance(given, Value):
            return given.name if given else ""
        if isinstance(given, Tensor):
            given = array_of(given)
        elif not isinstance(given, np.ndarray):
            given = np.array(given, np.float32 if isinstance(given, float) else np.int64)
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx_format.tensor(name, given))
        return name

    def rearrange(self, operator: str, value: Value, *inputs: Any, **attributes: Any) -> Value:
        """Add an operator that only moves or selects numbers, so that their bound still holds."""
        return value._replace(name=self.op(operator, value, *inputs, **attributes).name)

    def slice(self, value: Value, start: int, end: int = END, axis: int = -1) -> Value:
        return self.rearrange("Slice", value, [start], [end], [axis])

    def quantize(self, value: Value) -> Value:
        """Turn a value that has a bound into bytes, only once however many layers read it."""
        assert value.bound is not None
        if not value.is_quantized and value not in self._quantized:
            found = self.op("QuantizeLinear", value, value.bound / LARGEST_INPUT, ZERO_POINT)
            self._quantized[value] = Value(found.name, value.bound, is_quantized=True)
        return self._quantized.get(value, value)

    def linear(self, value: Value, weight: Tensor, bias: Tensor | None = None) -> Value:
        """Multiply [..., inputs] by [outputs, inputs] weights, and add [outputs] biases."""
        if value.bound is None:
            found = self.op("MatMul", value, weight.T)
            return found if bias is None else self.op("Add", found, bias)
        integers, scales = quantize_weights(array_of(weight))
        inputs = self.quantize(value), integers, value.bound / LARGEST_INPUT, scales
        return self.op("MatMulIntegerToFloat", *inputs, ZERO_POINT, None, bias)

    def apply(self, layer: Any, value: Value) -> Value:
        """Add an `nn.Linear`."""
        return self.linear(value, layer.weight, layer.bias)

    def split_linear(self, layer: Any, value: Value, sizes: list[int]) -> list[Value]:
        """Add an `nn.Linear` as several products, which costs less than cutting its result up."""
        blocks = zip(layer.weight.split(sizes), layer.bias.split(sizes), strict=True)
        return [self.linear(value, *block) for block in blocks]

    def dot_products(self, left: Value, right: Value, scale: float = 1.0) -> Value:
        """Map [..., i, width] and [..., j, width] to [..., i, j] times `scale`, in float32."""
        return self.op("FusedMatMul", left, right, transB=1, alpha=scale)

    def layer_norm(self, value: Value, layer: nn.LayerNorm) -> Value:
        found = self.op("LayerNormalization", value, layer.weight, layer.bias, epsilon=layer.eps)
        return found._replace(bound=normalized_bound(layer))

    def bilstm(self, value: Value, lengths: Value, layer: nn.LSTM) -> Value:
        """Run one bidirectional LSTM layer that has no biases.

        ONNX Runtime's int8 LSTM takes its scales from the extremes of the whole batch. So the input
        is clipped, and gets two columns at its bounds; and the state gets two units that are
        saturated at 1 and -1. Nothing reads these, but they fix the extremes, and so the scales.

        Args:
            value: [time, batch, inputs], with a bound.
            lengths: [batch], as int32.

        Returns:
            [time, batch, 2 * hidden], which is zero past each length.
        """
        assert value.bound is not None
        hidden, saturated = layer.hidden_size, 20.0
        matrices: list[Any] = []
        for kind in ("ih", "hh"):
            names = (f"weight_{kind}_l0", f"weight_{kind}_l0_reverse")
            gates = np.stack([array_of(getattr(layer, name)) for name in names])
            # PyTorch orders the gates input, forget, cell, output; ONNX puts output second.
            gates = gates.reshape(2, 4, hidden, -1)[:, [0, 3, 1, 2]]
            gates = np.pad(gates, [(0, 0), (0, 0), (0, 2), (0, 2)])
            matrices += quantize_weights(gates.reshape(2, 4 * (hidden + 2), -1))
        input_weights, input_scales, state_weights, state_scales = matrices
        extremes = np.array([0] * hidden + [1, -1], np.float32)
        biases = np.zeros((2, 8, hidden + 2), np.float32)
        biases[:, :3], biases[:, 3] = saturated * np.abs(extremes), saturated * extremes

        # An uneven range puts the zero point on a whole number.
        low, high = -value.bound * 128 / 127, value.bound
        rows = self.op("Shape", value, end=2)
        bounds = self.op("Expand", np.array([low, high], np.float32), self._shape(rows, [2]))
        inputs = self.op("Concat", self.op("Clip", value, low, high), bounds, axis=2)
        state_shape = self._shape([2], self.op("Shape", lengths), [hidden + 2])
        first_state = self.op("Expand", extremes, state_shape)
        first_cell = self.op("Expand", saturated * extremes, state_shape)
        zeros = np.zeros(input_scales.shape, np.int8)
        states = self.op(
            "DynamicQuantizeLSTM",
            *(inputs, input_weights, state_weights, biases.reshape(2, -1), lengths),
            *(first_state, first_cell, None, input_scales, zeros, state_scales, zeros),
            hidden_size=hidden + 2,
            direction="bidirectional",
        )
        states = self.op("Transpose", self.slice(states, 0, hidden), perm=[0, 2, 1, 3])
        return self.op("Reshape", states, [0, 0, -1])

    def _shape(self, *parts: Value | list[int]) -> Value:
        return self.op("Concat", *parts, axis=0)

    def session(self, outputs: Sequence[Value]) -> Session:
        """Finish the graph."""
        names, opsets = (output.name for output in outputs), {"": 17, CONTRIB: 1}
        return Session(onnx_format.model(self._nodes, self._constants, self._inputs, names, opsets))


def normalized_bound(layer: nn.LayerNorm) -> float:
    """Return the magnitude at which a layer normalisation's output is clipped."""
    spread = float(np.sqrt(np.mean(np.square(array_of(layer.weight), dtype=np.float64))))
    return max(NORMALIZED_BOUND * spread + float(np.abs(array_of(layer.bias)).max()), 1e-6)
