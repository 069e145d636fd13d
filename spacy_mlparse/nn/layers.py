"""Layers that suit oneDNN, which does PyTorch's bfloat16 products on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

# PyTorch's compiler prepacks weights through these operators. No public function does.
_ONEDNN: Any = torch.ops.mkldnn
_PACKING = (
    "_is_mkldnn_bf16_supported",
    "_linear_pointwise",
    "_reorder_linear_weight",
    "_reorder_mkldnn_rnn_layer_weight",
)


def round_up(count: int) -> int:
    """The next of a few sizes, at most an eighth or 15 more."""
    step = max(16, 2 ** (count.bit_length() - 4))
    return -(-count // step) * step


class Linear(nn.Linear):
    """Rounds its number of rows up: oneDNN compiles, and keeps, a kernel for each new shape."""

    packed: Tensor | None = None

    def prepack(self) -> None:
        self.packed = _ONEDNN._reorder_linear_weight(self.weight, None)

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu") or not input.numel():
            return nn.functional.linear(input, self.weight, self.bias)
        rows = input.flatten(0, -2)
        count = rows.shape[0]
        padded = torch.cat([rows, rows.new_zeros(round_up(count) - count, rows.shape[1])])
        if self.packed is None:
            found = nn.functional.linear(padded, self.weight, self.bias)
        else:
            padded = padded.bfloat16()
            found = _ONEDNN._linear_pointwise(padded, self.packed, self.bias, "none", [], "")
        return found[:count].view(*input.shape[:-1], -1)

    def start_unlikely(self, new: list[int], known: list[int]) -> None:
        """Make the `new` outputs a little less than the mean of the `known`, so never the best."""
        self.weight[new] = self.weight[known].mean(0)
        self.bias[new] = self.bias[known].mean() - 1


class QuickDropout(nn.Dropout):
    """Draws 16 bits for each value, 64 at a time, as a CPU's generator is slow."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or input.device.type != "cpu":
            return super().forward(input)
        bits = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        return input * ((draws >= int(self.p * 2**16) - 2**15).to(input.dtype) / (1 - self.p))


class BiLSTM(nn.LSTM):
    """One layer in both directions, with no biases. Time is the first dimension."""

    LSTM_MODE = 2
    # oneDNN cuts a larger batch into equal blocks, so a prime size takes four times as long.
    LARGEST_UNCUT_BATCH = 48
    BLOCK = 8
    packed: list[list[Tensor]] | None = None

    def __init__(self, n_in: int, width: int) -> None:
        super().__init__(n_in, width, bias=False, bidirectional=True)

    def prepack(self) -> None:
        self.packed = [
            _ONEDNN._reorder_mkldnn_rnn_layer_weight(
                *weights, self.hidden_size, bool(leftward), True, False, [16, 16, self.input_size]
            )
            for leftward, weights in enumerate(self.all_weights)
        ]

    def states(self, inputs: Tensor) -> Tensor:
        batch = inputs.shape[1]
        spare = -batch % self.BLOCK
        if spare and batch > self.LARGEST_UNCUT_BATCH and torch.is_autocast_enabled("cpu"):
            return self.states(nn.functional.pad(inputs, (0, 0, 0, spare)))[:, :batch]
        if self.packed is None:
            return self(inputs)[0]
        inputs, width = inputs.bfloat16().contiguous(), self.hidden_size
        bias, start = inputs.new_zeros(4 * width), inputs.new_zeros(inputs.shape[1], width)
        directions = [
            torch.ops.aten.mkldnn_rnn_layer.default(
                inputs,
                *(*weights, bias, bias, start, start),
                reverse=bool(leftward),
                batch_sizes=[],
                mode=self.LSTM_MODE,
                hidden_size=width,
                num_layers=1,
                has_biases=True,
                bidirectional=False,
                batch_first=False,
                train=False,
            )[0]
            for leftward, weights in enumerate(self.packed)
        ]
        return torch.cat(directions, dim=2)


def prepack(network: nn.Module) -> None:
    """Lay a CPU's bfloat16 weights out for oneDNN once, where it would do so on every call.

    The network then only predicts, and cannot be copied or pickled.
    """
    if all(hasattr(_ONEDNN, name) for name in _PACKING) and _ONEDNN._is_mkldnn_bf16_supported():
        for module in network.modules():
            if isinstance(module, Linear | BiLSTM):
                module.prepack()
