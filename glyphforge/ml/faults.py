"""Planted stroke faults, for training the verifier. Glyphs here are 128 px."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.alignment import blurred, warped
from glyphforge.ml.inkwork import (
    centre_of,
    in_a_gap,
    moved,
    random_patch,
    random_stroke,
    reinked,
    rounded,
    slope_of,
    stroke_width,
    uniform,
    without,
)
from glyphforge.ml.verifier import MAP, SIDE


class Material(NamedTuple):
    """Glyphs, other glyphs of the same hands to borrow ink from, and the `stroke_bits` of each."""

    glyph: Tensor
    bits: Tensor
    donor: Tensor
    donor_bits: Tensor

    def at(self, rows: Tensor) -> "Material":
        return Material(*(tensor[rows] for tensor in self))


def erased(of: Material) -> Tensor:
    return without(of.glyph, (of.bits == random_stroke(of.bits)).float())


def broken(of: Material) -> Tensor:
    stroke = (of.bits == random_stroke(of.bits)).float()
    return without(of.glyph, stroke * (random_patch(stroke, 7, 18) > 0.5))


def added(to: Material) -> Tensor:
    """One of the donor's strokes, or a part of it, in a gap of the glyph or beside it."""
    glyph, stroke = to.glyph, to.donor * (to.donor_bits & random_stroke(to.donor_bits) > 0)
    stroke = torch.where(uniform(glyph) < 0.5, stroke * random_patch(stroke, 8, 20), stroke)
    stroke = in_a_gap(glyph, stroke, uniform(glyph, 0.06, 0.2), 0.3)
    return glyph.maximum(torch.where(uniform(glyph) < 0.7, rounded(stroke, stroke_width(to.donor)), stroke))


def joined(of: Material) -> Tensor:
    run_together = reinked(blurred(of.glyph, 3.0), uniform(of.glyph, 0.15, 0.4))
    return of.glyph.maximum(crowded_patch(of.glyph, 7, 20) * run_together)


def crumbled(of: Material) -> Tensor:
    crumbs = reinked(blotched(of.glyph, uniform(of.glyph, 2, 5)), uniform(of.glyph, 0.55, 0.8))
    return torch.lerp(of.glyph, crumbs, crowded_patch(of.glyph, 16, 36))


def garbled(of: Material) -> Tensor:
    glyph, part = of.glyph, crowded_patch(of.glyph, 16, 36)
    muddle = torch.lerp(glyph, of.donor, part * uniform(glyph, 0.45, 1))
    return torch.lerp(glyph, reinked(blotched(muddle, uniform(glyph, 0, 2)), uniform(glyph, 0.35, 0.55)), part)


def wavering(of: Material) -> Tensor:
    """A generator torn between two places for the same strokes draws crumbs of both, or runs them together."""
    glyph, part = of.glyph, crowded_patch(of.glyph, 12, 28)
    angle, (x, y) = uniform(glyph, 0, 2 * torch.pi), centre_of(glyph)
    apart = stroke_width(glyph) * uniform(glyph, 0.4, 0.9) + 2
    both = (glyph + moved(glyph, x + apart * angle.cos(), y + apart * angle.sin(), 0.0)) / 2
    haze = blurred(both, 1.3) + blurred(torch.randn_like(glyph), 2.5) * blurred(both, 2.0) * 3
    return torch.lerp(glyph, reinked(haze, uniform(glyph, 0.36, 0.56)), part)


SHARES = {erased: 0.25, broken: 0.18, added: 0.28, joined: 0.05, crumbled: 0.08, garbled: 0.06, wavering: 0.1}


def lots(count: int, rate: float, device: torch.device) -> tuple[Tensor, Tensor]:
    """Some of `count` rows, and which of those win, so that each row wins at this rate.

    The number of rows is fixed, since a CUDA graph replays shapes. Winning is not, so rare faults reach small batches.
    """
    rows = torch.rand(count, device=device).argsort()[: math.ceil(count * rate)]
    return rows, uniform(rows, high=len(rows)) < count * rate


def with_faults(material: Material, count: int, rate: float) -> Tensor:
    """The first `count` glyphs get `rate` faults each, on average."""
    glyph = material.glyph.clone()
    for fault, share in SHARES.items():
        rows, won = lots(count, rate * share, glyph.device)
        glyph[rows] = fault(material._replace(glyph=glyph).at(rows)).where(won, glyph[rows])
    return glyph


def closed_up(truth: Tensor, glyph: Tensor) -> Tensor:
    """Half of the glyphs draw their other strokes into the gap of a lost one, as a generator does."""
    pixels = -slope_of(blurred((truth - glyph).clamp(min=0), 7.0)) * uniform(glyph, -200, 200).clamp(min=0)
    return warped(glyph, 6 * (pixels / 6).tanh() * 2 / SIDE)


def crowded_patch(glyph: Tensor, low: float, high: float) -> Tensor:
    return random_patch((glyph > 0.5) * blurred(glyph, 5.0) ** 4, low, high)


def blotched(glyph: Tensor, strength: Tensor) -> Tensor:
    """The haze of a generator that is unsure where the strokes go."""
    haze = torch.lerp(blurred(glyph, 1.3), blurred(glyph, 2.6), stroke_width(glyph) / 12)
    return haze + strength * blurred(torch.randn_like(glyph), 2.0) * blurred(glyph, 4.0)


def grown(glyph: Tensor, radius: int) -> Tensor:
    return F.max_pool2d(glyph, 2 * radius + 1, 1, radius)


def changes(truth: Tensor, glyph: Tensor) -> Tensor:
    """The pixels where ink was lost or gained, other than along edges."""
    was, now = (truth > 0.5).float(), (glyph > 0.4).float()
    lost, gained = was * (1 - grown(now, 1)), now * (1 - grown(was, 1))
    filled = (1 - was) * (1 - grown(1 - now, 2))
    return torch.maximum(lost + gained, filled)


def fault_labels(changed: Tensor, width: Tensor) -> Tensor:
    """How wrong each cell of the map is, from 0 to 1. A change of about one dot's area counts in full."""
    nearby = F.avg_pool2d(F.avg_pool2d(changed, SIDE // MAP), 5, 1, 2) * (5 * SIDE // MAP) ** 2
    dots = nearby / (width**2).clamp(10, 55)
    return F.max_pool2d(changed, SIDE // MAP) * ((dots - 0.35) / 0.6).clamp(0, 1)
