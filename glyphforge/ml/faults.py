"""Planted stroke faults, and harmless wear, for training the verifier. Glyphs here are 128 px."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.alignment import blurred, warped
from glyphforge.ml.verifier import MAP, SIDE

PIXELS = (1, 2, 3)


def uniform(like: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One number for each glyph."""
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, device=like.device)


def grown(glyph: Tensor, radius: int) -> Tensor:
    return F.max_pool2d(glyph, 2 * radius + 1, 1, radius)


def coordinates(like: Tensor) -> tuple[Tensor, Tensor]:
    axis = torch.arange(SIDE, device=like.device, dtype=torch.float32)
    return axis[None, :], axis[:, None]


def random_pixel(mask: Tensor) -> Tensor:
    return (mask * torch.rand_like(mask)).flatten(1).argmax(1)[:, None, None, None]


def stroke_width(glyph: Tensor) -> Tensor:
    edge = (glyph.diff(dim=2)[..., 1:] ** 2 + glyph.diff(dim=3)[..., 1:, :] ** 2).sqrt().sum(PIXELS, keepdim=True)
    return (2 * glyph.sum(PIXELS, keepdim=True) / (edge + 1)).clamp(2, 12)


def random_stroke(pieces: Tensor) -> Tensor:
    """The mask of one piece of a stroke; half the time, also of the pieces that continue it past crossings."""
    labels, (x, y) = pieces.flatten(1).long(), coordinates(pieces)
    ones = torch.ones_like(labels, dtype=torch.float32)
    areas = ones.new_zeros(len(pieces), 256).scatter_add(1, labels, ones)
    eligible = (areas >= 14) & (torch.arange(256, device=pieces.device) > 0)
    chosen = (eligible * torch.rand_like(areas) ** areas.clamp(1, 150) ** -0.7).argmax(1).clamp(min=1)
    mask = (pieces == chosen[:, None, None, None]).float()

    def mean(values: Tensor) -> Tensor:
        return (values * mask).sum(PIXELS, keepdim=True) / (mask.sum(PIXELS, keepdim=True) + 1e-3)

    x, y = x - mean(x), y - mean(y)
    angle = torch.atan2(2 * mean(x * y), mean(x * x) - mean(y * y)) / 2
    along, across = x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()
    in_line = (across.abs() < 5 + 0.08 * along.abs()) & (along.abs() < 45) & (uniform(mask) < 0.5)
    continues = eligible & (torch.zeros_like(areas).scatter_add(1, labels, in_line.flatten(1).float()) > 0.85 * areas)
    return torch.maximum(mask, continues.gather(1, labels).view_as(mask).float())


def random_patch(on: Tensor, low: float, high: float) -> Tensor:
    """A soft ellipse centred somewhere on the mask."""
    pixel, (x, y) = random_pixel(on), coordinates(on)
    distance = ((x - pixel % SIDE) / uniform(on, low, high)) ** 2 + ((y - pixel // SIDE) / uniform(on, low, high)) ** 2
    return (4 * (1 - distance)).sigmoid()


def moved_onto(stroke: Tensor, glyph: Tensor) -> Tensor:
    """Shift a stroke to a gap near the glyph's ink."""
    pixel, (x, y) = random_pixel((blurred(glyph, 7.0) > 0.06) * (1 - grown(glyph, 2))), coordinates(glyph)
    mass = stroke.sum(PIXELS, keepdim=True) + 1e-3
    dx = (stroke * x).sum(PIXELS, keepdim=True) / mass - pixel % SIDE
    dy = (stroke * y).sum(PIXELS, keepdim=True) / mass - pixel // SIDE
    return warped(stroke, torch.cat([dx, dy], 1) * 2 / SIDE)


def reinked(haze: Tensor, level: Tensor | float = 0.5) -> Tensor:
    """Ink wherever a blurred glyph is darker than the level. Its ends and joints come out round, as if drawn."""
    return (22 * (haze - level)).sigmoid()


def without(glyph: Tensor, lost: Tensor) -> Tensor:
    """Mostly healed, since a generator leaves no cut edge or stump to give a lost stroke away."""
    cut = glyph * (1 - lost)
    scar = (3 * blurred(lost, 3.0)).clamp(max=1) * (uniform(glyph) < 0.65)
    hairline = stroke_width(glyph) < 4.5  # it would not survive the wider blur
    healed = reinked(torch.where(hairline, 1.2 * blurred(cut, 1.0), blurred(cut, 1.8)))
    return torch.lerp(cut, healed, scar)


def blotched(glyph: Tensor, strength: Tensor) -> Tensor:
    """The haze of a generator that is unsure where the strokes go."""
    haze = torch.lerp(blurred(glyph, 1.3), blurred(glyph, 2.6), stroke_width(glyph) / 12)
    return haze + strength * blurred(torch.randn_like(glyph), 2.0) * blurred(glyph, 4.0)


def with_fault(glyph: Tensor, pieces: Tensor, donor: Tensor, donor_pieces: Tensor, kind: Tensor) -> Tensor:
    """`kind` runs from 0 to 1 through the faults; above 1 the glyph is left alone."""
    stroke, crowded = random_stroke(pieces), (glyph > 0.5) * blurred(glyph, 5.0) ** 4
    spot, part = random_patch(crowded, 7, 20), random_patch(crowded, 16, 36)
    erased = without(glyph, torch.where(kind < 0.32, stroke, stroke * random_patch(stroke, 5, 16)))
    added = torch.maximum(glyph, moved_onto(donor * random_stroke(donor_pieces), glyph))
    joined = torch.maximum(glyph, spot * reinked(blurred(glyph, 3.0), uniform(glyph, 0.15, 0.4)))
    crumbled = torch.lerp(glyph, reinked(blotched(glyph, uniform(glyph, 2, 5)), uniform(glyph, 0.55, 0.8)), part)
    muddle = torch.lerp(glyph, donor, part * uniform(glyph, 0.45, 1))
    garbled = torch.lerp(glyph, reinked(blotched(muddle, uniform(glyph, 0, 2)), uniform(glyph, 0.35, 0.55)), part)
    for below, faulty in ((1.0, garbled), (0.9, crumbled), (0.78, joined), (0.72, added), (0.42, erased)):
        glyph = torch.where(kind < below, faulty, glyph)
    return glyph


def fault_labels(truth: Tensor, glyph: Tensor) -> Tensor:
    """How wrong each cell of the map is, from 0 to 1. A change of about one dot's area counts in full."""
    was, now = (truth > 0.5).float(), (glyph > 0.5).float()
    lost, gained = was * (1 - grown(now, 1)), now * (1 - grown(was, 1))
    filled = (1 - was) * (1 - grown(1 - now, 2))
    changed = torch.maximum(lost + gained, filled)
    nearby = F.avg_pool2d(F.avg_pool2d(changed, SIDE // MAP), 5, 1, 2) * (5 * SIDE // MAP) ** 2
    dots = nearby / (stroke_width(truth) ** 2).clamp(10, 55)
    return F.max_pool2d(changed, SIDE // MAP) * ((dots - 0.35) / 0.6).clamp(0, 1)


def worn(glyph: Tensor) -> Tensor:
    """Rough edges, uneven weight and specks, as in scans. They also hide the seams of planted faults."""
    soft = torch.lerp(glyph, blurred(glyph, 1.1), uniform(glyph, 0.3, 1.0))
    grain = blurred(torch.randn_like(glyph), 1.0) * uniform(glyph, -0.4, 0.5).clamp(min=0)
    pressure = blurred(torch.randn_like(glyph), 10.0) * uniform(glyph, -1.5, 2.5).clamp(min=0)
    level = uniform(glyph, 0.33, 0.55)
    return (uniform(glyph, 1.6, 4) * (soft + (grain + pressure) * (0.45 + soft * 0.55) - level) + 0.5).clamp(0, 1)
