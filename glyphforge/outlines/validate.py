"""The rules that every outline of a built font keeps."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.crossings import find_crossings
from glyphforge.outlines.geometry import (
    Curves,
    area,
    arriving,
    boxed,
    cross,
    curves_of,
    dot,
    is_line,
    kernel,
    leaving,
    length,
    rounded,
    step,
)
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.raster import flatten
from glyphforge.outlines.truetype import as_quadratics

SMALLEST_AREA = 80  # square units; the dot of a fine pen has about 200
FARTHEST = 16_000  # units from the origin, so that any two points are within a font's 16 bits of each other

OPEN, FRACTION, EMPTY, EXTREMUM, KINK, SPECK, CROSSING, BACKWARDS, TRUETYPE = (1 << bit for bit in range(9))
RULES = {
    OPEN: "the contour is not closed",
    FRACTION: "a coordinate is not a whole number within range",
    EMPTY: "a segment has no length",
    EXTREMUM: "an extremum has no point",
    KINK: "a smooth join has a kink",
    SPECK: "a contour is only a speck or a pinhole",
    CROSSING: "contours cross or touch",
    BACKWARDS: "a contour is wound the wrong way",
    TRUETYPE: "contours would cross or touch in TrueType",
}


def violations(outline: Outline) -> list[str]:
    """One line for each broken rule, with the first place where it is broken."""
    found, lines = faults(outline), []
    if found.any():
        for rule, text in RULES.items():
            for x, y in outline.segments[(found & rule) > 0, 0][:1]:
                lines.append(f"{text} near ({x:.0f}, {y:.0f})")
    return lines


def faults(outline: Outline) -> NDArray[np.int64]:
    """For each segment, the sum of the rules that it breaks."""
    if not np.abs(outline.segments).max(initial=0) <= FARTHEST:
        return np.full(len(outline.segments), FRACTION)
    curves, ends = curves_of(outline), outline.ends
    found = _local_faults(curves, ends)
    crossing, backwards = find_crossings(curves, ends, *flatten(curves, 1e9))
    if crossing.any():
        return found | crossing * CROSSING  # winding has no meaning yet
    found[backwards] |= BACKWARDS
    pieces, piece_ends, parents = as_quadratics(curves, ends)
    crossing, _ = find_crossings(pieces, piece_ends, *flatten(pieces, 1e9))
    found[parents[crossing]] |= TRUETYPE
    return found


@step
def is_kink(before: complex, after: complex) -> bool:
    """A join that is all but smooth, by more than whole numbers explain, and by less than a corner is meant to be."""
    turn = abs(cross(before, after))
    return turn < 0.176 * dot(before, after) and 0.8 < turn / length(before + after) <= 3  # 0.176: ten degrees


@kernel
def _local_faults(curves: Curves, ends: NDArray[np.int64]) -> NDArray[np.int64]:
    found, start = np.empty(len(curves), np.int64), 0
    for end in ends:
        speck = abs(area(curves, start, end)) < SMALLEST_AREA
        for index in range(start, end):
            previous = index - 1 if index > start else end - 1
            a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
            curved = not (is_line(curves, previous) and is_line(curves, index))
            found[index] = (
                OPEN * (curves[previous, 3] != a)
                + FRACTION * ((rounded(a) != a) | (rounded(b) != b) | (rounded(c) != c))
                + EMPTY * (a == d)
                + EXTREMUM * ((boxed(b, a, d) != b) | (boxed(c, a, d) != c))
                + KINK * (curved & is_kink(arriving(curves, previous), leaving(curves, index)))
                + SPECK * speck
            )
        start = end
    return found
