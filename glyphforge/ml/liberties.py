"""What a hand or a scanner does to a glyph without making it wrong. The verifier must learn to let it be."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.alignment import blurred
from glyphforge.ml.augment import random_controls, random_grid, smooth_field
from glyphforge.ml.inkwork import centre_of, moved, random_stroke, reinked, stroke_width, uniform, without


def random_pose(glyph: Tensor) -> Tensor:
    """Where to sample a glyph, to have it as a freer hand might have placed it."""
    width, height, slant, rise, _, wobble = random_controls(len(glyph), 0.5, glyph.device)[:, :, None, None].unbind(1)
    x, y = (random_grid(glyph) * uniform(glyph, 0.96, 1.18)).unbind(-1)
    grid = torch.stack([x * (1 - 0.08 * width) + 0.06 * slant * y, y * (1 - 0.08 * height) + 0.09 * rise * x], -1)
    return grid + 0.035 * wobble[..., None] * smooth_field(glyph, 6)


def posed(glyph: Tensor, bits: Tensor) -> tuple[Tensor, Tensor]:
    """The glyph and its `stroke_bits`, in one random pose."""
    grid = random_pose(glyph)
    bits = F.grid_sample(bits.float(), grid, "nearest", align_corners=False).to(bits.dtype)
    return F.grid_sample(glyph, grid, align_corners=False), bits


def nudged(glyph: Tensor, bits: Tensor) -> tuple[Tensor, Tensor]:
    """One stroke a little out of place, as in any hand."""
    bit = random_stroke(bits)
    stroke = glyph * (bits & bit > 0)
    x, y = (centre + uniform(glyph, -2.5, 2.5) for centre in centre_of(stroke))
    stroke = moved(stroke, x, y, 0.12)
    return torch.maximum(without(glyph, (bits == bit).float()), stroke), bits & ~bit | bit * (stroke > 0.1)


def swollen(truth: Tensor, glyph: Tensor) -> tuple[Tensor, Tensor]:
    """Both as a full brush would write them: here and there much thicker, until neighbouring strokes touch."""
    pressure = uniform(truth, 0.0, 0.3) + 0.12 * smooth_field(truth, 6)[:, None, ..., 0]
    level = 0.5 - pressure.clamp(0, 0.38) * (1.2 - 1.4 * blurred(truth, 6.0)).clamp(0.3, 1)
    thin_enough = stroke_width(truth) < 8
    truth, glyph = (x.maximum(thin_enough * reinked(blurred(x, 2.0) / level / 2)) for x in (truth, glyph))
    return truth, glyph


def worn(glyph: Tensor) -> Tensor:
    """Rough edges, uneven weight and specks, as in scans. They also hide the seams of planted faults."""
    soft = torch.lerp(glyph, blurred(glyph, 1.1), uniform(glyph, 0.3, 1.0))
    grain = blurred(torch.randn_like(glyph), 1.0) * uniform(glyph, -0.4, 0.5).clamp(min=0)
    pressure = blurred(torch.randn_like(glyph), 10.0) * uniform(glyph, -1.5, 2.5).clamp(min=0)
    level = uniform(glyph, 0.33, 0.55)
    return (uniform(glyph, 1.6, 4) * (soft + (grain + pressure) * (0.45 + soft * 0.55) - level) + 0.5).clamp(0, 1)
