"""The int8 layers against PyTorch's, and against themselves in another batch."""

import numpy as np
import pytest
import torch

from spacy_mlparse.nn.layers import BiLSTM
from spacy_mlparse.runtime import onnx_format
from spacy_mlparse.runtime.graph import Graph, quantize_weights


def relative_error(found, expected):
    return np.abs(found - expected.detach().numpy()).mean() / expected.abs().mean().item()


@pytest.mark.parametrize("bound", [None, 5.0])
def test_a_linear_layer_is_close_to_pytorchs_and_ignores_other_rows(bound):
    torch.manual_seed(0)
    layer, graph, inputs = torch.nn.Linear(200, 30), Graph(), torch.randn(50, 200)
    value = graph.input("x", np.float32, 2, bound)
    session = graph.session([graph.linear(value, layer.weight, layer.bias)])
    (found,) = session.run({"x": inputs.numpy()})
    assert relative_error(found, layer(inputs)) < 0.02
    inputs[1], inputs[2] = 1000.0, 0.0
    beside_others, alone = (session.run({"x": own.numpy()})[0] for own in (inputs, inputs[:1]))
    assert np.isfinite(beside_others).all()
    assert (beside_others[0] == found[0]).all() and (alone[0] == found[0]).all()


def test_the_largest_inputs_and_weights_do_not_overflow():
    """With 8-bit weights, a CPU without VNNI would saturate on these."""
    weight, graph = torch.tensor([[1.0] * 64, [-1.0] * 64]), Graph()
    session = graph.session([graph.linear(graph.input("x", np.float32, 2, 1.0), weight)])
    assert session.run({"x": np.ones((3, 64), np.float32)})[0][0] == pytest.approx([64, -64])
    assert 2 * 255 * int(np.abs(quantize_weights(weight.numpy())[0]).max()) < 2**15


@pytest.mark.parametrize("width", [1, 7, 64])
def test_an_lstm_is_close_to_pytorchs_and_ignores_its_batch(width):
    torch.manual_seed(0)
    layer, graph, lengths = BiLSTM(24, width), Graph(), np.array([9, 30, 1, 17], np.int32)
    for weights in layer.parameters():
        torch.nn.init.normal_(weights, std=0.15)
    given = graph.input("x", np.float32, 3, 5.0), graph.input("lengths", np.int32, 1)
    session = graph.session([graph.bilstm(*given, layer)])
    inputs = torch.randn(30, 4, 24) * torch.tensor([0.3, 1, 1, 30])[:, None]
    (together,) = session.run({"x": inputs.numpy(), "lengths": lengths})
    for row, length in enumerate(lengths):
        own = inputs[:length, row : row + 1].contiguous()
        (alone,) = session.run({"x": own.numpy(), "lengths": lengths[row : row + 1]})
        assert (alone[:, 0] == together[:length, row]).all()
        assert relative_error(alone, layer.states(own.clamp(-5, 5))) < 0.06


def test_onnx_reads_what_we_encode():
    onnx = pytest.importorskip("onnx", reason="the `dev` extra is not installed")
    attributes = {"alpha": 0.5, "axis": -1, "direction": "both", "perm": [2, 0, 300]}
    array = np.arange(-200, 200, dtype=np.int32).reshape(2, 200).T
    found = onnx.load_model_from_string(
        onnx_format.model(
            [onnx_format.node("Op", "ours", ["x", "", "c"], "y", attributes)],
            [onnx_format.tensor("c", array)],
            [onnx_format.graph_input("x", np.uint8, 2)],
            ["y"],
            {"": 17},
        )
    )
    make = onnx.helper
    graph = make.make_graph(
        [make.make_node("Op", ["x", "", "c"], ["y"], domain="ours", **attributes)],
        "graph",
        [make.make_tensor_value_info("x", onnx.TensorProto.UINT8, [None, None])],
        [make.make_empty_tensor_value_info("y")],
        [onnx.numpy_helper.from_array(array, "c")],
    )
    assert found == make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8)
