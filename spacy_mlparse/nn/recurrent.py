"""Recurrent layers for padded batches."""

from typing import Any

import torch
from torch import Tensor, nn


class WeightGradient(torch.autograd.Function):
    """Passes the projected inputs through, and gives the recurrent matrix its gradient.

    Autograd would build a whole matrix at every step and add them up, which takes longer than
    all else in training. The inputs' gradient is also that of the gates, so one product does it.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, weight: Tensor, history: list[Tensor]) -> Tensor:
        ctx.history = history
        return projected.view_as(projected)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (gradient,) = gradients
        return gradient, gradient.T @ torch.cat(ctx.history).to(gradient.dtype), None


class GRU(nn.GRU):
    """One batch-first layer of `nn.GRU` from a zero state, but quicker to train on a CPU."""

    def forward(self, inputs: Any, hx: Any = None) -> tuple[Any, Tensor]:
        if inputs.device.type != "cpu" or not torch.is_grad_enabled():
            return super().forward(inputs)
        weight_ih, weight_hh, bias_ih, bias_hh = self.parameters()
        batch, time, _ = inputs.shape
        history: list[Tensor] = []
        biases = WeightGradient.apply(bias_hh.expand(time * batch, -1), weight_hh, history)
        steps = nn.functional.linear(inputs, weight_ih, bias_ih).unbind(1)
        states = [steps[0].new_zeros(batch, self.hidden_size)]
        for step, bias in zip(steps, biases.split(batch), strict=True):
            history.append(states[-1].detach())
            from_input = step.split(2 * self.hidden_size, dim=1)
            recurrent = torch.addmm(bias, states[-1], weight_hh.detach().T)
            from_hidden = recurrent.split(2 * self.hidden_size, dim=1)
            reset_gate, update_gate = (from_input[0] + from_hidden[0]).sigmoid().chunk(2, dim=1)
            states.append(
                torch.lerp(
                    (from_input[1] + reset_gate * from_hidden[1]).tanh(), states[-1], update_gate
                )
            )
        return torch.stack(states[1:], dim=1), states[-1][None]


class Bidirectional(nn.Module):
    """Two one-way layers, the second reading each row reversed within its own length.

    Padding never reaches a real position, as with packed sequences, but on a CPU only padded
    input gets oneDNN's fused kernels.
    """

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], *, n_in: int, width: int) -> None:
        super().__init__()
        self.rightward = cell(n_in, width, batch_first=True)
        self.leftward = cell(n_in, width, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, time, n_in] to each direction's states, [batch, time, width]."""
        batch, time, _ = inputs.shape
        steps = torch.arange(time, device=inputs.device)
        reverse_index = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        reverse_index = (
            reverse_index + time * torch.arange(batch, device=inputs.device)[:, None]
        ).flatten()

        def reverse(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, reverse_index).unflatten(0, (batch, time))

        return self.rightward(inputs)[0], reverse(self.leftward(reverse(inputs))[0])
