"""Faults after which the other strokes are spaced anew, as in 目 for 日. No gap or crowd gives them away.

Only a comparison with the source finds these. Planted in the source, they leave the hand's own glyph untouched.
Each returns the glyph, and the ink that it gained or lost. Glyphs here are 128 px.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from glyphforge.ml.alignment import blurred, warped
from glyphforge.ml.faults import Material, grown, lots
from glyphforge.ml.inkwork import axes_of, in_a_gap, rounded, slope_of, straight_stroke, stroke_width, uniform
from glyphforge.ml.verifier import SIDE

Respaced = tuple[Tensor, Tensor]
Rates = dict[Callable[[Material], Respaced], float]


def folded(of: Material, inward: int) -> Respaced:
    """Fold the paper along a stroke, so that it vanishes. Unfolding it outward shows the stroke twice."""
    glyph, width = of.glyph, stroke_width(of.glyph)
    stroke = glyph * (of.bits & straight_stroke(of.bits) > 0)
    along, across, normal = axes_of(stroke)
    reach = (along.abs() * (stroke > 0.5)).amax((1, 2, 3), True) + 9
    depth = (width * uniform(glyph, 0.65, 0.9) + 3) * (-across.abs() / 24).exp() * ((reach - along.abs()) / 3).sigmoid()
    glyph = warped(glyph, inward * across.sign() * depth * normal * 2 / SIDE)
    return torch.lerp(glyph, rounded(glyph, width), (2 * blurred(stroke, 4.0)).clamp(max=1)), stroke


def dropped(of: Material) -> Respaced:
    return folded(of, 1)


def doubled(of: Material) -> Respaced:
    return folded(of, -1)


def wedged(of: Material) -> Respaced:
    """One of the donor's strokes, for which the others make room."""
    stroke = of.donor * (of.donor_bits & straight_stroke(of.donor_bits) > 0)
    stroke = rounded(in_a_gap(of.glyph, stroke, uniform(stroke, 0.15, 0.3), 0.1), stroke_width(of.glyph))
    slope = slope_of(blurred(stroke, 8.0))
    pixels = slope / (slope.abs().amax((1, 2, 3), True) + 0.008) * uniform(stroke, 0, 5)
    glyph = warped(of.glyph, pixels * 2 / SIDE)
    return glyph.maximum(stroke), stroke * (1 - grown(glyph, 1))


def respaced(material: Material, count: int, rates: Rates) -> Respaced:
    """Each of the first `count` glyphs gets each fault at its rate."""
    glyph, changed = material.glyph.clone(), torch.zeros_like(material.glyph)
    for fault, rate in rates.items():
        rows, won = lots(count, rate, glyph.device)
        faulty, ink = fault(material._replace(glyph=glyph).at(rows))
        glyph[rows], changed[rows] = faulty.where(won, glyph[rows]), changed[rows].maximum(ink * won)
    return glyph, (changed > 0.5).float()
