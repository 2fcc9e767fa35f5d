"""Random warps and restylings of training pairs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.denoiser import CONTROLS


def smooth_field(like: Tensor, knots: int) -> Tensor:
    """A random displacement of unit variance for each pixel of these glyphs, as (n, side, side, 2)."""
    side = like.shape[-1]
    distance = torch.linspace(0, knots - 1, side, device=like.device)[:, None] - torch.arange(knots, device=like.device)
    spread = (-2 * distance**2).softmax(1) * 1.2
    return (spread @ torch.randn(len(like), 2, knots, knots, device=like.device) @ spread.T).permute(0, 2, 3, 1)


def random_grid(like: Tensor, strength: float = 1.0) -> Tensor:
    """Where to sample for a slight scaling, shift and warp. One glyph in four stays as it is."""
    count, side, device = len(like), like.shape[-1], like.device
    axis = (torch.arange(side, device=device) + 0.5) * 2 / side - 1
    amount = strength * (torch.rand(count, 1, 1, 1, device=device) < 0.75)
    scale, shift = torch.randn(2, count, 1, 1, 2, device=device).clamp(-2, 2) * amount
    grid = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1)
    return grid * (1 + 0.04 * scale) + 0.02 * shift + 0.025 * amount * smooth_field(like, 4)


def random_controls(count: int, share: float, device: torch.device) -> Tensor:
    raw = torch.randn(count, CONTROLS, device=device).clamp(-2, 2)
    raw = raw * (torch.rand(count, CONTROLS, device=device) < share)
    return torch.cat([raw[:, :4], raw[:, 4:5].round().clamp(min=-1), raw[:, 5:].abs()], 1)


def restyled(glyphs: Tensor, grid: Tensor, controls: Tensor) -> Tensor:
    """Sample the glyphs on the grid, made wider, taller, slanted, rising, bolder and wobblier as the controls say."""
    width, height, slant, rise, weight, wobble = controls[:, :, None, None].unbind(1)
    x, y = grid.unbind(-1)
    grid = torch.stack([x * (1 - 0.06 * width) + 0.07 * slant * y, y * (1 - 0.06 * height) + 0.06 * rise * x], -1)
    grid = grid + 0.025 * wobble[..., None] * smooth_field(glyphs, 5)
    weight = weight[:, None]
    sign = torch.where(weight < 0, -1.0, 1.0)
    once = F.max_pool2d(glyphs * sign, 3, 1, 1) * sign
    glyphs = torch.where(weight == 0, glyphs, torch.where(weight == 2, F.max_pool2d(once, 3, 1, 1), once))
    return F.grid_sample(glyphs, grid, align_corners=False)


def augmented(source: Tensor, target: Tensor, warp: float, restyle: float) -> tuple[Tensor, Tensor, Tensor]:
    """Warp the pair alike, then restyle the target alone.

    The restyling is told to the network as controls, so it does not leak into glyphs drawn at controls = 0.
    """
    grid, controls = random_grid(source, warp), random_controls(len(source), restyle, source.device)
    source = F.grid_sample(source, grid, align_corners=False)
    target = restyled(target, grid, controls) if restyle else F.grid_sample(target, grid, align_corners=False)
    return source, target.clamp(0, 1), controls
