import pytest
import torch

from spacy_mlparse.nn.layers import BiLSTM, Linear


@pytest.mark.parametrize("steps, batch", [(1, 1), (23, 1), (7, 40), (5, 59)])
def test_rounding_sizes_up_in_bfloat16_changes_no_result(steps, batch, monkeypatch):
    torch.manual_seed(0)
    lstm, linear = BiLSTM(12, 10), Linear(20, 7)
    inputs = torch.randn(steps, batch, 12)
    expected = torch.nn.functional.linear(lstm(inputs)[0], linear.weight, linear.bias)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Some CPUs lack its bfloat16.
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        found = linear(lstm.states(inputs))
    assert torch.allclose(found.float(), expected, atol=0.02)
