"""Recurrent layers for padded batches."""

from typing import Any

import torch
from torch import Tensor, nn


class WeightGradient(torch.autograd.Function):
    """An identity on the projected inputs that computes the recurrent matrix's gradient.

    Autograd would build a whole matrix at every step and sum them, which takes longer than all the
    rest of training. The inputs' gradient equals that of the gates, so one product suffices.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, weight: Tensor, history: list[Tensor]) -> Tensor:
        """Return `projected` unchanged.

        Args:
            ctx: Autograd's context.
            projected: [rows, gates * width] The term added to the recurrent product, for all steps
                in order.
            weight: [gates * width, width] The recurrent matrix. The caller's steps must use it
                detached.
            history: The caller appends each step's previous hidden state, detached. Together they
                are [rows, width].
        """
        ctx.history = history
        return projected.view_as(projected)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        """Return the gradients of `projected` and `weight`, given that of the output."""
        (gradient,) = gradients
        return gradient, gradient.T @ torch.cat(ctx.history).to(gradient.dtype), None


class GRU(nn.GRU):
    """One batch-first layer of `nn.GRU` from a zero state, but faster to train on a CPU."""

    def forward(self, inputs: Any, hx: Any = None) -> tuple[Any, Tensor]:
        """Run the layer over a batch.

        Args:
            inputs: [batch, time, n_in]
            hx: Ignored: the initial state is always zero.

        Returns:
            All hidden states, [batch, time, width], and the last, [1, batch, width].
        """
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
            candidate = (from_input[1] + reset_gate * from_hidden[1]).tanh()
            states.append(torch.lerp(candidate, states[-1], update_gate))
        return torch.stack(states[1:], dim=1), states[-1][None]


class Bidirectional(nn.Module):
    """Two unidirectional layers, the second reading each row reversed within its own length.

    Padding never affects a real position. Packed sequences would do the same, but on a CPU
    only padded input gets oneDNN's fused kernels.

    Args:
        cell: The class of each layer.
        n_in: The width of the inputs.
        width: The width of each direction's state.
    """

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], *, n_in: int, width: int) -> None:
        super().__init__()
        self.rightward = cell(n_in, width, batch_first=True)
        self.leftward = cell(n_in, width, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Run both directions over a padded batch.

        Args:
            inputs: [batch, time, n_in] Padded at the end.
            lengths: [batch] The unpadded length of each row.

        Returns:
            The forward and the backward states, each [batch, time, width] in the input's order.
        """
        batch, time, _ = inputs.shape
        steps = torch.arange(time, device=inputs.device)
        reversed_steps = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        row_starts = time * torch.arange(batch, device=inputs.device)[:, None]
        reverse_index = (reversed_steps + row_starts).flatten()

        def reverse(rows: Tensor) -> Tensor:
            """Reverse each row of [batch, time, features], leaving its padding in place."""
            return rows.flatten(0, 1).index_select(0, reverse_index).unflatten(0, (batch, time))

        return self.rightward(inputs)[0], reverse(self.leftward(reverse(inputs))[0])
