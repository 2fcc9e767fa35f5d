"""Muon for a network's hidden matrices and AdamW for the rest, under one learning rate."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from glyphforge.ml.devices import fast_dtype
from glyphforge.ml.distributed import average_gradients

EDGES = ("stem", "head", "controls", "noise_level", "film")


def orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps toward the nearest orthogonal matrices."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices.mT if tall else matrices).to(fast_dtype(matrices.device))
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Matrices of one shape are orthogonalised together. The rate is a tensor, so a CUDA graph can replay a step."""

    def __init__(self, matrices: list[nn.Parameter], rate: Tensor, decay: float, momentum: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in by_shape.values()], {})
        self.rate, self.decay, self.momentum = rate, decay, momentum

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradient = torch.stack([matrix.grad.flatten(1) for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["average"] = torch.zeros_like(gradient)
            average = state["average"].lerp_(gradient, 1 - self.momentum)
            updates = orthogonalised(gradient.lerp_(average, self.momentum))
            updates = updates.float().mul_(-0.2 * max(updates.shape[1:]) ** 0.5 * self.rate)
            if self.decay:
                torch._foreach_mul_(matrices, 1 - self.rate * self.decay)
            torch._foreach_add_(matrices, [update.reshape(matrices[0].shape) for update in updates])


class Descent:
    """One call turns a loss into an update of the network."""

    def __init__(self, net: nn.Module, decay: float = 0.0, momentum: float = 0.95, style_boost: float = 3.0) -> None:
        named = {name: p for name, p in net.named_parameters() if p.requires_grad}
        hidden = [name for name in named if name.endswith("weight") and not any(edge in name for edge in EDGES)]
        self.parameters = list(named.values())
        device = self.parameters[0].device
        self.rate, self.style_rate = torch.zeros((), device=device), torch.zeros((), device=device)
        self.style_boost = style_boost
        groups = [
            {"params": [p for name, p in named.items() if name not in [*hidden, "styles"]], "lr": self.rate},
            {"params": [p for name, p in named.items() if name == "styles"], "lr": self.style_rate},
        ]
        self.adam = torch.optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=0, fused=True, capturable=device.type == "cuda"
        )
        self.optimisers = [self.adam, Muon([named[name] for name in hidden], self.rate, decay, momentum)]

    def __call__(self, loss: Tensor, rate: Tensor) -> Tensor:
        loss.backward()
        average_gradients(self.parameters)
        nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.rate.copy_(rate)
        self.style_rate.copy_(rate * self.style_boost)
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss.detach()
