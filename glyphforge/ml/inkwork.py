"""Picking, moving and rounding strokes in a batch of glyphs at 128 px."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.imaging.untangling import STROKES
from glyphforge.ml.alignment import blurred
from glyphforge.ml.verifier import SIDE

PIXELS = (1, 2, 3)


def uniform(like: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One number for each glyph."""
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, device=like.device)


def coordinates(like: Tensor) -> tuple[Tensor, Tensor]:
    axis = torch.arange(SIDE, device=like.device, dtype=torch.float32)
    return axis[None, :], axis[:, None]


def random_pixel(mask: Tensor) -> Tensor:
    return (mask * torch.rand_like(mask)).flatten(1).argmax(1)[:, None, None, None]


def stroke_width(glyph: Tensor) -> Tensor:
    edge = (glyph.diff(dim=2)[..., 1:] ** 2 + glyph.diff(dim=3)[..., 1:, :] ** 2).sqrt().sum(PIXELS, keepdim=True)
    return (2 * glyph.sum(PIXELS, keepdim=True) / (edge + 1)).clamp(2, 12)


def stroke_flags(bits: Tensor) -> Tensor:
    return (1 << torch.arange(STROKES, device=bits.device, dtype=bits.dtype))[:, None, None]


def random_stroke(bits: Tensor) -> Tensor:
    """The bit of one stroke in each glyph. Specks are never chosen."""
    areas = 4 * (bits[..., ::2, ::2] == stroke_flags(bits)).sum((2, 3))
    return stroke_flags(bits)[((areas >= 14) * torch.rand_like(areas.float())).argmax(1), None]


def straight_stroke(bits: Tensor) -> Tensor:
    """As `random_stroke`, but a bar or a dot if the glyph has one: such a stroke nearly fills its own oblong."""
    strokes = (bits[..., ::2, ::2] & stroke_flags(bits) > 0).float()
    x, y = (axis[::2, ::2] for axis in coordinates(bits))
    x, y = x - mean_over(strokes, x), y - mean_over(strokes, y)
    xx, yy, xy = (mean_over(strokes, moment) for moment in (x * x, y * y, x * y))
    areas, oblongs = 4 * strokes.sum((2, 3), True), 12 * (xx * yy - xy * xy).clamp(min=0).sqrt()
    odds = (areas >= 20) * (0.01 + (oblongs < 1.45 * areas))
    return stroke_flags(bits)[(odds * torch.rand_like(odds)).flatten(1).argmax(1), None]


def random_patch(on: Tensor, low: float, high: float) -> Tensor:
    """A soft ellipse centred somewhere on the mask."""
    pixel, (x, y) = random_pixel(on), coordinates(on)
    distance = ((x - pixel % SIDE) / uniform(on, low, high)) ** 2 + ((y - pixel // SIDE) / uniform(on, low, high)) ** 2
    return (4 * (1 - distance)).sigmoid()


def mean_over(strokes: Tensor, values: Tensor) -> Tensor:
    return (strokes * values).sum((2, 3), True) / (strokes.sum((2, 3), True) + 1e-3)


def centre_of(stroke: Tensor) -> tuple[Tensor, Tensor]:
    x, y = (mean_over(stroke, axis) for axis in coordinates(stroke))
    return x, y


def axes_of(stroke: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How far each pixel lies along the stroke and across it, from its centre, and the direction of across."""
    x, y = (axis - centre for axis, centre in zip(coordinates(stroke), centre_of(stroke)))
    angle = torch.atan2(mean_over(stroke, 2 * x * y), mean_over(stroke, x * x - y * y)) / 2
    cos, sin = angle.cos(), angle.sin()
    return x * cos + y * sin, y * cos - x * sin, torch.cat([-sin, cos], 1)


def slope_of(haze: Tensor) -> Tensor:
    """Uphill, x then y. Taken as a flow, it pushes ink away from the haze."""
    return torch.cat(torch.gradient(haze, dim=(3, 2)), 1)


def moved(stroke: Tensor, to_x: Tensor, to_y: Tensor, freedom: float) -> Tensor:
    """The stroke with its centre at another place, and a little turned and stretched."""
    (x, y), (from_x, from_y) = coordinates(stroke), centre_of(stroke)
    turn, wide, high = (uniform(stroke, -freedom, freedom) for _ in range(3))
    x, y = (x - to_x) * wide.exp(), (y - to_y) * high.exp()
    grid = torch.cat([from_x + x + turn * y, from_y + y - turn * x], 1).permute(0, 2, 3, 1)
    return F.grid_sample(stroke, (grid + 0.5) * 2 / SIDE - 1, align_corners=False)


def in_a_gap(glyph: Tensor, stroke: Tensor, density: Tensor, freedom: float) -> Tensor:
    """The stroke, moved onto bare paper with at least that much ink around it, or else with the most."""
    pixel = random_pixel(blurred(glyph, 12.0).minimum(density) * (blurred(glyph, 2.0) < 0.1))
    return moved(stroke, pixel % SIDE, pixel // SIDE, freedom)


def reinked(haze: Tensor, level: Tensor | float = 0.5) -> Tensor:
    """Ink wherever a blurred glyph is darker than the level. Its ends and joints come out round, as if drawn."""
    return (22 * (haze - level)).sigmoid()


def rounded(ink: Tensor, width: Tensor) -> Tensor:
    """A hairline would not survive the wider blur."""
    return reinked(torch.where(width < 4.5, 1.2 * blurred(ink, 1.0), 1.05 * blurred(ink, 1.8)))


def without(glyph: Tensor, lost: Tensor) -> Tensor:
    """Mostly healed, since a generator leaves no cut edge or stump to give a lost stroke away."""
    cut = glyph * (1 - lost)
    scar = (3 * blurred(lost, 3.0)).clamp(max=1) * (uniform(glyph) < 0.55)
    return torch.lerp(cut, rounded(cut, stroke_width(glyph)), scar)
