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
    unit,
)
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.truetype import as_quadratics

SMALLEST_AREA = 80  # square units; the dot of a fine pen has about 200
FARTHEST = 16_000  # units from the origin, so that any two points are within a font's 16 bits of each other

OPEN, RANGE, FRACTION, EMPTY, EXTREMUM, KINK, SPECK, CROSSING, BACKWARDS, TRUETYPE = (1 << bit for bit in range(10))
RULES = {
    OPEN: "the contour is not closed",
    RANGE: f"a point is over {FARTHEST:,} units from the origin",
    FRACTION: "a coordinate is not a whole number",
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
    return _faults(curves_of(outline), outline.ends)


@kernel
def _faults(curves: Curves, ends: NDArray[np.int64]) -> NDArray[np.int64]:
    found = _local_faults(curves, ends)
    for fault in found:
        if fault & RANGE:
            return found
    crossing, backwards = find_crossings(curves, ends)
    pieces, piece_ends, parents = as_quadratics(curves, ends)
    crossing_pieces, _ = find_crossings(pieces, piece_ends)
    for index in range(found.size):
        found[index] |= CROSSING * crossing[index] + BACKWARDS * backwards[index]
    for piece in range(parents.size):
        if crossing_pieces[piece] and not crossing[parents[piece]]:
            found[parents[piece]] |= TRUETYPE
    return found


@step
def _extent(point: complex) -> float:
    return max(abs(point.real), abs(point.imag))


@step
def stall(a: complex, b: complex, c: complex, d: complex) -> complex:
    """A unit step along each axis on which a curve comes to rest halfway, which font editors take for an extremum."""
    x = np.sign(d.real - a.real) if b.real == d.real and c.real == a.real else 0.0
    return complex(x, np.sign(d.imag - a.imag) if b.imag == d.imag and c.imag == a.imag else 0.0)


@step
def kink_tangent(curves: Curves, previous: int, index: int) -> complex:
    """The direction that would make a kinked join smooth, or zero if the join has no kink.

    A kink is more than whole numbers explain, but less than a corner: under ten degrees, and gone if no handle
    moves by more than three units.
    """
    before, after = arriving(curves, previous), leaving(curves, index)
    line_before, line_after, turn = is_line(curves, previous), is_line(curves, index), abs(cross(before, after))
    if (line_before and line_after) or turn >= 0.176 * dot(before, after) or turn <= 0.8 * length(before + after):
        return 0j
    before, after = before * (1 / 3 if line_before else 1.0), after * (1 / 3 if line_after else 1.0)
    tangent = before if line_before else after if line_after else before + after
    if abs(cross(unit(tangent), before + after)) > 3:
        tangent = before + after
    # Where the contour turns round, the tangent must lie along the axis.
    last, following = curves[index, 0] - curves[previous, 0], curves[index, 3] - curves[index, 0]
    x_runs_on, y_runs_on = last.real * following.real > 0, last.imag * following.imag > 0
    tangent = unit(complex(tangent.real * x_runs_on, tangent.imag * y_runs_on))
    return tangent if max(abs(cross(tangent, before)), abs(cross(tangent, after))) <= 3 else 0j


@step
def _local_faults(curves: Curves, ends: NDArray[np.int64]) -> NDArray[np.int64]:
    found, start = np.empty(len(curves), np.int64), 0
    for end in ends:
        speck = abs(area(curves, start, end)) < SMALLEST_AREA
        for index in range(start, end):
            previous = index - 1 if index > start else end - 1
            a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
            found[index] = (
                OPEN * (curves[previous, 3] != a)
                + RANGE * (max(_extent(a), _extent(b), _extent(c)) > FARTHEST)
                + FRACTION * ((rounded(a) != a) | (rounded(b) != b) | (rounded(c) != c))
                + EMPTY * (a == d)
                + EXTREMUM * ((boxed(b, a, d) != b) | (boxed(c, a, d) != c) | (stall(a, b, c, d) != 0))
                + KINK * (kink_tangent(curves, previous, index) != 0)
                + SPECK * speck
            )
        start = end
    return found
