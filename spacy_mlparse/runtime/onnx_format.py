"""Writes the few messages of ONNX's protobuf format that a graph needs.

The `onnx` package would do this, but beside PyTorch it takes a second to import, which is more than
all else in our start. The field numbers are those of its onnx.proto, and a test reads with it.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

IR_VERSION = 8
_DATA_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
# For each type of attribute, the field that holds it and the number of the type.
_ATTRIBUTES = {float: (2, 1), int: (3, 2), str: (4, 3), list: (8, 7)}


def _varint(number: int) -> bytes:
    number, encoded = number % 2**64, bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def _message(fields: Mapping[int, Any]) -> bytes:
    """Encode values by field number. A list is a repeated field, and bytes may be a message."""
    parts = []
    for field, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [_varint(field << 3), _varint(value)]
            elif isinstance(value, float):
                parts += [_varint(field << 3 | 5), struct.pack("<f", value)]
            else:
                content = value.encode() if isinstance(value, str) else value
                parts += [_varint(field << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def tensor(name: str, array: np.ndarray) -> bytes:
    """Encode a constant."""
    content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return _message({1: list(array.shape), 2: _DATA_TYPES[array.dtype.name], 8: name, 9: content})


def graph_input(name: str, dtype: type, rank: int) -> bytes:
    """Encode an input with `rank` dimensions of any size."""
    kind = _message({1: _DATA_TYPES[np.dtype(dtype).name], 2: _message({1: [b""] * rank})})
    return _message({1: name, 2: _message({1: kind})})


def node(
    operator: str, domain: str, inputs: list[str], output: str, attributes: Mapping[str, Any]
) -> bytes:
    """Encode an operator's use. An attribute is a number, a string or a list of integers."""
    encoded = []
    for name, value in attributes.items():
        field, kind = _ATTRIBUTES[type(value)]
        encoded.append(_message({1: name, field: value, 20: kind}))
    return _message({1: inputs, 2: output, 4: operator, 5: encoded, 7: domain})


def model(
    nodes: Sequence[bytes],
    constants: Sequence[bytes],
    inputs: Sequence[bytes],
    outputs: Iterable[str],
    opsets: Mapping[str, int],
) -> bytes:
    """Encode a whole model. `opsets` has the version of each domain of operators."""
    declared = [_message({1: name}) for name in outputs]
    graph = _message({1: [*nodes], 2: "graph", 5: [*constants], 11: [*inputs], 12: declared})
    versions = [_message({1: domain, 2: version}) for domain, version in opsets.items()]
    return _message({1: IR_VERSION, 7: graph, 8: versions})
