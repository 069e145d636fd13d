import pytest
import torch

from spacy_mlparse.nn.layers import BiLSTM, Linear, prepack


@pytest.mark.parametrize("steps, batch", [(1, 1), (23, 1), (7, 40), (5, 59)])
def test_prepacked_layers_give_what_pytorchs_own_do(steps, batch):
    torch.manual_seed(0)
    lstm, linear = layers = torch.nn.ModuleList([BiLSTM(12, 10), Linear(20, 7)])
    inputs = torch.randn(steps, batch, 12)
    expected = torch.nn.functional.linear(lstm(inputs)[0], linear.weight, linear.bias)
    prepack(layers.bfloat16().requires_grad_(False))
    if lstm.packed is None:
        pytest.skip("oneDNN has no bfloat16 on this processor.")
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        found = linear(lstm.states(inputs))
    assert torch.allclose(found.float(), expected, atol=0.02)
