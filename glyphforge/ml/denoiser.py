"""The generator's network, and the three ways in which it is trained and run.

Glyphs are float tensors of shape (n, 1, 256, 256), ink 1 on paper 0. The noisy state lives at 128 px.

- A *draft* has no state: it is the whole glyph in one pass, from the source alone.
- A *deep* pass denoises a state with the whole network. Pretraining learns shapes from it; a style does without.
- A *shallow* pass denoises with the convolutions only, for a third of the work. That is enough to finish edges.
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.errors import GlyphforgeError
from glyphforge.ml.layers import GRID, AttentionBlock, attend
from glyphforge.ml.weights import load_into, read_weights

WIDTH, DEPTH, STATE = 384, 6, 128
CONTROLS = 6  # width, height, slant, rise, weight, wobble: see augment.restyled
DRAFT_SIGMA = 80.0


def to_state(glyph: Tensor) -> Tensor:
    """Half the resolution, about zero mean and unit variance."""
    return (F.avg_pool2d(glyph, 2) - 0.2) * 2.5


class ConvBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.film = nn.Linear(WIDTH, 2 * channels)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        scale, shift = self.film(condition)[..., None, None].chunk(2, 1)
        bias = self.first.bias[:, None, None].to(shift.dtype)  # type: ignore[index]
        first = F.conv2d(F.silu(x), self.first.weight, padding=1)  # its bias joins the shift, which saves a kernel
        return x + self.second(F.silu(torch.addcmul(shift + bias * (1 + scale), first, 1 + scale)))


class Denoiser(nn.Module):
    """Convolutions at 64 and 32 px around a transformer at 16 px. Returns ink logits."""

    def __init__(self, styles: int) -> None:
        super().__init__()
        self.styles = nn.Parameter(torch.randn(styles, WIDTH) * 0.3)
        self.shallow = nn.Parameter(torch.zeros(WIDTH))
        self.noise_level = nn.Linear(64, WIDTH)
        self.controls = nn.Linear(CONTROLS, WIDTH, bias=False)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.modulate = nn.Linear(WIDTH, 4 * WIDTH)
        self.stem = nn.Conv2d(24, 64, 3, padding=1)
        self.encode64 = ConvBlock(64)
        self.down32 = nn.Conv2d(64, 128, 2, stride=2)
        self.encode32 = ConvBlock(128)
        self.down16 = nn.Conv2d(128, WIDTH, 2, stride=2)
        self.position = nn.Parameter(torch.randn(GRID * GRID, WIDTH) * 0.02)
        self.blocks = nn.ModuleList(AttentionBlock(WIDTH) for _ in range(DEPTH))
        self.up32 = nn.ConvTranspose2d(WIDTH, 128, 2, stride=2)
        self.decode32 = nn.ModuleList(ConvBlock(128) for _ in range(2))
        self.up64 = nn.ConvTranspose2d(128, 64, 2, stride=2)
        self.decode64 = ConvBlock(64)
        self.head = nn.Conv2d(64, 16, 3, padding=1)
        nn.init.zeros_(self.head.weight)

    def forward(
        self, state: Tensor, sigma: Tensor, source: Tensor, style: Tensor, controls: Tensor, deep: bool = True
    ) -> Tensor:
        """`sigma`, `style` and `controls` have a row for each glyph, or one row for all."""
        dtype = self.stem.weight.dtype
        phase = sigma.log()[:, None] * torch.logspace(-1, 1, 32, device=sigma.device)
        condition = self.noise_level(torch.cat([phase.cos(), phase.sin()], -1).to(dtype))
        condition = condition + style + self.controls(controls.to(dtype)) + (0 if deep else self.shallow)
        condition = F.silu(self.mix(F.silu(condition)) + condition)

        state = (state * (1 + sigma**2).rsqrt()[:, None, None, None]).to(dtype)
        patches = torch.cat([F.pixel_unshuffle(state, 2), F.pixel_unshuffle((source * 2.5 - 0.5).to(dtype), 4)], 1)
        patches = F.pad(patches, (0, 0, 0, 0, 0, 4), value=1.0)  # 24 channels suit tensor cores
        skip = self.encode64(self.stem(patches.contiguous(memory_format=torch.channels_last)), condition)
        x = self.encode32(self.down32(skip), condition)
        if deep:
            modulation = self.modulate(condition).unflatten(-1, (4, WIDTH))
            x = x + self.up32(attend(self.down16(x), self.position, self.blocks, modulation))
        for block in self.decode32:
            x = block(x, condition)
        x = self.decode64(self.up64(x) + skip, condition)
        return F.pixel_shuffle(self.head(F.silu(x)), 4).float()

    def draft(self, source: Tensor, style: Tensor, controls: Tensor) -> Tensor:
        blank = source.new_zeros(len(source), 1, STATE, STATE)
        return self(blank, source.new_full((1,), DRAFT_SIGMA), source, style, controls)


def read_denoiser(path: Path) -> tuple[Denoiser, list[str]]:
    """A base model, and the names of its styles."""
    tensors, description = read_weights(path)
    if "styles" not in description:
        raise GlyphforgeError(f"{path} is not a glyphforge generator. Make one with `glyphforge pretrain`.")
    return load_into(Denoiser(len(description["styles"])), tensors, path), description["styles"]
