"""What the two GANs share in training: their options, their batches, the pixel loss and the update."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.config import option
from glyphforge.ml.alignment import blurred, flow_onto, warped
from glyphforge.ml.augment import augmented
from glyphforge.ml.devices import autocast, placed
from glyphforge.ml.losses import cross_entropy
from glyphforge.ml.methods.gan_networks import UNet
from glyphforge.ml.pairs import Pairs
from glyphforge.ml.trainer import Lesson

ANCHOR = 4.0  # how firmly an aligned loss holds the layout
ALIGNED_BY = 0.3  # of the training: until the output has strokes, there is nothing to align with


@dataclass(frozen=True)
class GanOptions:
    """The defaults suit a few hundred samples. The recipes in pipelines/ hold the papers' own settings."""

    width: int = option(64, "Channels of the first layer.", least=1)
    batch: int = option(16, "Glyphs in a step.", least=2)
    rate: float = option(1e-3, "Adam's learning rate.", least=0)
    discriminator_pace: float = option(0.25, "The discriminators' rate, as a share of that.", least=0)
    decay: bool = option(True, "Warm the rate up, then lower it to zero.")
    warp: float = option(1.5, "Strength of the random warp that source and target share.", least=0)
    dropout: bool = option(True, "Drop half of the decoder's features at 8 px and below.")
    alignment: float = option(0.9, "How far the target is warped onto the output. 0 gives plain L1.", least=0)
    match_ink: bool = option(True, "Shift the output's edges until it holds as much ink as the samples.")


def plan(samples: int, device: torch.device) -> tuple[int, dict[str, Any]]:
    if device.type == "cuda":
        return min(500 + 3 * samples, 20_000), {}
    return min(500 + 2 * samples, 4000), {"width": 16, "batch": 4, "rate": 3e-3}


@contextmanager
def frozen(net: nn.Module) -> Iterator[None]:
    """A loss computed inside passes through the network but leaves its weights alone."""
    net.requires_grad_(False)
    try:
        yield
    finally:
        net.requires_grad_(True)


def applied(net: nn.Module, images: Tensor) -> Tensor:
    with autocast(images.device):
        return net(images).float()


def pixel_gap(logits: Tensor, target: Tensor) -> Tensor:
    """Each glyph's L1 loss. Wrong pixels keep the sigmoid's steepest slope, or a blank output would stay blank."""
    error = logits.sigmoid() - target
    revived = 0.25 * error.sign() * (error.abs() > 0.5) * (logits - logits.detach())  # zero, with a gradient
    return (error.abs() + revived).mean((1, 2, 3))


def mean_gap(first: Tensor, second: Tensor) -> Tensor:
    """The L1 distance of each pair."""
    return (first - second).abs().mean((1, 2, 3), dtype=torch.float32)


class Contest(Lesson):
    """Networks that learn together. Each loss reaches only its own networks, so one backward pass serves them all."""

    generator: UNet

    def __init__(self, pairs: Pairs, options: GanOptions) -> None:
        super().__init__()
        self.pairs, self.options, self.device = pairs, options, pairs.sources.device
        self.rate, self.discriminator_rate = torch.zeros((), device=self.device), torch.zeros((), device=self.device)

    def get_ready(self) -> None:
        """Call this once the networks are in place."""
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.normal_(layer.weight, std=0.02)
        placed(self, self.device)
        named = list(self.named_parameters())
        groups = [
            {"params": [p for name, p in named if "discriminator" not in name], "lr": self.rate},
            {"params": [p for name, p in named if "discriminator" in name], "lr": self.discriminator_rate},
        ]
        groups = [group for group in groups if group["params"]]
        self.optimisers = [
            torch.optim.Adam(groups, betas=(0.5, 0.999), fused=True, capturable=self.device.type == "cuda")
        ]

    def losses(self, done: Tensor) -> dict[str, Tensor]:
        """The weighted terms of one fresh batch."""
        raise NotImplementedError

    def step(self, done: Tensor) -> Tensor:
        loss = torch.stack(list(self.losses(done).values())).sum()
        loss.backward()
        pace = torch.minimum(done / 0.02 + 0.1, 1.5 * (1 - done)).clamp(max=1)
        self.rate.copy_(self.options.rate * (pace if self.options.decay else torch.ones_like(done)))
        self.discriminator_rate.copy_(self.rate * self.options.discriminator_pace)
        self.optimisers[0].step()
        self.optimisers[0].zero_grad()
        return loss.detach()

    def pick(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Sources and targets, warped alike, and their indices."""
        source, target, picks = self.pairs.pick(count)
        if self.options.warp:
            source, target, _ = augmented(source, target, self.options.warp, restyle=0.0)
        return source, target, picks

    def pixel_loss(self, logits: Tensor, target: Tensor, done: Tensor) -> tuple[Tensor, Tensor]:
        """Each glyph's loss, and the target as it was compared.

        L1 erases a thin stroke whose exact place is unsure. With `alignment` the target is first warped onto the
        output, as in `losses.draft_loss`, and cross-entropy keeps a gradient where the output is wrongly blank.
        """
        output = logits.sigmoid()
        if not self.options.alignment:
            return pixel_gap(logits, target), target
        share = self.options.alignment * (done / ALIGNED_BY).clamp(max=1)
        aligned = warped(target, share * flow_onto(target, output)).clamp(0, 1)
        misplaced = blurred(F.avg_pool2d(output - target, 4), 3.0)
        return cross_entropy(logits, aligned) + ANCHOR * misplaced.square().mean((1, 2, 3)), aligned
