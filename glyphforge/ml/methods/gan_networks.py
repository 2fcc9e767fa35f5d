"""The networks of the two GANs: a U-Net, and discriminators for whole pairs and for patches."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

Norm = Literal["batch", "instance"]
Skips = Literal["residual", "plain", "none"]

RESIDUAL_LEVELS = 6, 5  # of eight, counted from 0 at 128 px: the skips at 2 and 4 px
DROPOUT_FROM = 4  # the level at 8 px, and those below it
PAPER_LOGIT = -1.5  # most of a glyph is paper


@dataclass(frozen=True)
class Shape:
    """All that is needed to rebuild a U-Net."""

    width: int
    levels: int
    norm: Norm
    skips: Skips = "plain"
    leak: float = 0.0  # of the encoder's ReLUs
    dropout: float = 0.0


def widths(first: int, count: int) -> list[int]:
    return [first * min(2**level, 8) for level in range(count)]


def block(convolution: nn.Conv2d | nn.ConvTranspose2d, norm: Norm, leak: float = 0.0) -> nn.Sequential:
    channels = convolution.out_channels
    normalise = nn.BatchNorm2d(channels) if norm == "batch" else nn.InstanceNorm2d(channels, affine=True)
    return nn.Sequential(convolution, normalise, nn.LeakyReLU(leak) if leak else nn.ReLU())


def halving(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 4, 2, 1, bias=False)


def doubling(inputs: int, outputs: int, bias: bool = False) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=bias)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first, second = (nn.Conv2d(width, width, 3, 1, 1, bias=False) for _ in range(2))
        self.branch = nn.Sequential(block(first, "batch"), second, nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.branch(x)).relu()


class UNet(nn.Module):
    """Each list is indexed by level: 0 holds the features at 128 px, 1 those at 64 px, and so on."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        channels, joined = widths(shape.width, shape.levels), 1 if shape.skips == "none" else 2
        self.encoder = nn.ModuleList(block(halving(a, b), shape.norm, shape.leak) for a, b in pairwise([1, *channels]))
        self.skips, self.decoder = nn.ModuleList(), nn.ModuleList()
        for level, (here, below) in enumerate(pairwise(channels)):
            residual = shape.skips == "residual" and level in RESIDUAL_LEVELS
            self.skips.append(Residual(here) if residual else nn.Identity())
            layer = block(doubling(below if level == shape.levels - 2 else below * joined, here), shape.norm)
            self.decoder.append(layer.append(nn.Dropout(shape.dropout)) if level >= DROPOUT_FROM else layer)
        self.head = doubling(shape.width * joined, 1, bias=True)
        self.head.bias = nn.Parameter(torch.full((1,), PAPER_LOGIT))

    def forward(self, glyphs: Tensor) -> Tensor:
        """Logits of ink."""
        return self.with_features(glyphs)[0]

    def with_features(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Logits of ink, and the decoder's features by level."""
        encoded: list[Tensor] = []
        decoded: list[Tensor] = []
        for layer in self.encoder:
            encoded.append(x := layer(x))
        for level in reversed(range(len(self.decoder))):
            decoded.insert(0, x := self.decoder[level](x))
            if self.shape.skips != "none":
                x = torch.cat([x, self.skips[level](encoded[level])], 1)
        return self.head(x).float(), decoded


def pair_discriminator(width: int) -> nn.Sequential:
    """One logit for a source glyph stacked on a styled one."""
    channels = widths(width, 7)
    blocks = [block(halving(a, b), "batch") for a, b in pairwise([2, *channels])]
    return nn.Sequential(*blocks, nn.Conv2d(channels[-1], 1, 2))


def patch_discriminator(width: int, strides: Sequence[int], bounded: bool) -> nn.Sequential:
    """A map of scores from 3 x 3 convolutions with these strides."""
    channels = widths(width, len(strides) - 1)
    blocks = [
        block(nn.Conv2d(a, b, 3, stride, 1, bias=False), "instance")
        for (a, b), stride in zip(pairwise([1, *channels]), strides)
    ]
    return nn.Sequential(
        *blocks, nn.Conv2d(channels[-1], 1, 3, strides[-1], 1), nn.Sigmoid() if bounded else nn.Identity()
    )
