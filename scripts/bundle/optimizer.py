"""The optimiser of `fast`'s parser, for `mlparse train --code`.

It gives the hidden layers Muon's updates (Jordan et al. 2024), and lets several runs on one machine
train the same weights, each on its own core and with its own seed.
"""

import fcntl
from functools import partial
from pathlib import Path
from typing import Any

import torch
from spacy.util import registry
from thinc.api import Optimizer
from torch import Tensor, nn

from spacy_mlparse.nn.optimizers import TorchOptimizer
from spacy_mlparse.nn.update_rules import AdamWRule, Progress
from spacy_mlparse.runtime.precision import has_native_bfloat16

MOMENTUM = 0.95
# An odd polynomial that takes singular values close to 1 in five rounds.
POLYNOMIAL, ROUNDS = (3.4445, -4.7750, 2.0315), 5
STEPS_BETWEEN_MERGES = 2


def orthogonalize(matrices: Tensor) -> Tensor:
    """Set the singular values of [batch, rows, columns] matrices to about 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    first, third, fifth = POLYNOMIAL
    found = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).contiguous()
    if has_native_bfloat16(found.device):
        found = found.bfloat16()
    for _ in range(ROUNDS):
        square = found @ found.mT
        powers = torch.baddbmm(square, square, square, beta=third, alpha=fifth)
        found = torch.baddbmm(found, powers, found, beta=first)
    return found


def hidden_matrices(network: nn.Module) -> list[nn.Parameter]:
    """Return the weights of the linear layers, but not of those that score labels or tags."""
    outputs = ("tag_predictor", "sentence_finder")
    return [
        module.weight
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear)
        and not name.startswith(outputs)
        and not (name.startswith("labeller") and name.endswith("output"))
    ]


class SharedWeights:
    """Weights in a file, to which each run adds its own changes. The first run fills it."""

    def __init__(self, path: Path, network: nn.Module) -> None:
        self.own = [parameter.data for parameter in network.parameters()]
        sizes = [own.numel() for own in self.own]
        self.lock = path.with_suffix(".lock").open("w")
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        is_first = not path.exists()
        parts = torch.from_file(str(path), shared=True, size=sum(sizes)).split(sizes)
        self.shared = [part.view_as(own) for part, own in zip(parts, self.own, strict=True)]
        for own, shared in zip(self.own, self.shared, strict=True):
            shared.copy_(own) if is_first else own.copy_(shared)
        fcntl.flock(self.lock, fcntl.LOCK_UN)
        self.merged = [own.clone() for own in self.own]

    def merge(self) -> None:
        """Exchange changes with the other runs. A lock is not worth the few that may be lost."""
        for own, shared, merged in zip(self.own, self.shared, self.merged, strict=True):
            merged.copy_(own.copy_(shared.add_(own.sub_(merged))))


class MuonRule(AdamWRule):
    """`AdamWRule`, but with orthogonal updates of a like size for the hidden matrices."""

    def __init__(self, network: nn.Module, *, shared: str | None, **settings: Any) -> None:
        super().__init__(network, **settings)
        self.weight_decay = settings["weight_decay"]
        self.momenta = {weight: torch.zeros_like(weight) for weight in hidden_matrices(network)}
        self.shared = None if shared is None else SharedWeights(Path(shared), network)

    @torch.no_grad()
    def step(self, progress: Progress) -> None:
        self.memory["steps"] += 1
        self.prepare(progress)
        rate = self.learn_rate * self.lr_factor
        for shape in {weight.shape for weight in self.momenta}:
            weights = [weight for weight in self.momenta if weight.shape == shape]
            directions = [
                own.grad.lerp(self.momenta[own].lerp_(own.grad, 1 - MOMENTUM), MOMENTUM)
                for own in weights
            ]
            for weight, update in zip(weights, orthogonalize(torch.stack(directions)), strict=True):
                weight.mul_(1 - rate * self.weight_decay)
                weight.add_(update, alpha=-0.2 * rate * max(shape) ** 0.5)
                weight.grad = None  # So AdamW passes it over.
        self.optimizer.step()
        if self.shared is not None and self.memory["steps"] % STEPS_BETWEEN_MERGES == 0:
            self.shared.merge()


@registry.optimizers("bundle.Muon.v1")
def muon(
    learn_rate: float,
    beta2: float,
    weight_decay: float,
    warmup_steps: int,
    grad_clip: float,
    shared: str | None = None,
) -> Optimizer:
    """Build the optimiser. `shared` names the file of `SharedWeights`."""
    return TorchOptimizer(
        partial(
            MuonRule,
            shared=shared,
            learn_rate=learn_rate,
            beta2=beta2,
            weight_decay=weight_decay,
            warmup_steps=warmup_steps,
            grad_clip=grad_clip,
        )
    )
