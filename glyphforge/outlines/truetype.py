"""Outlines as TrueType glyphs. The validator checks the very curves that are made here."""

from array import array

import numpy as np
from fontTools.ttLib.tables._g_l_y_f import Glyph, GlyphCoordinates
from fontTools.ttLib.tables.ttProgram import Program
from numpy.typing import NDArray

from glyphforge.outlines.geometry import (
    Curves,
    Points,
    arriving,
    boxed,
    cross,
    curves_of,
    is_line,
    kernel,
    leaving,
    length,
    point_at,
    put,
    rounded,
    step,
    unit,
    velocity_at,
)
from glyphforge.outlines.outline import Outline

TOLERANCE = 0.75  # units between a cubic and its quadratics
MOST_PIECES = 8


def to_glyph(outline: Outline) -> Glyph:
    """A valid outline as a clockwise, quadratic glyph with its bounds set."""
    glyph = Glyph()
    glyph.numberOfContours = len(outline.ends)
    if outline:
        points, on_curve, ends = _truetype_points(curves_of(outline), outline.ends)
        glyph.coordinates = GlyphCoordinates()
        glyph.coordinates.array.frombytes(points.tobytes())
        glyph.flags, glyph.endPtsOfContours = array("B", on_curve.tobytes()), (ends - 1).tolist()
        glyph.xMin, glyph.xMax = int(points.real.min()), int(points.real.max())
        glyph.yMin, glyph.yMax = int(points.imag.min()), int(points.imag.max())
        glyph.program = Program()
        glyph.program.fromBytecode(b"")
    return glyph


@kernel
def _truetype_points(curves: Curves, ends: NDArray[np.int64]) -> tuple[Points, NDArray[np.uint8], NDArray[np.int64]]:
    most = (MOST_PIECES + 1) * len(curves)
    points, on_curve, point_ends = (
        np.empty(most, np.complex128),
        np.empty(most, np.uint8),
        np.empty(ends.size, np.int64),
    )
    controls, used = np.empty(MOST_PIECES, np.complex128), 0
    for contour in range(ends.size):
        for index in range(ends[contour] - 1, (ends[contour - 1] if contour else 0) - 1, -1):
            points[used], on_curve[used], used = rounded(curves[index, 3]), 1, used + 1
            for control in range(_controls(curves, index, controls) - 1, -1, -1):
                points[used], on_curve[used], used = controls[control], 0, used + 1
        point_ends[contour] = used
    return points[:used], on_curve[:used], point_ends


@kernel
def as_quadratics(curves: Curves, ends: NDArray[np.int64]) -> tuple[Curves, NDArray[np.int64], NDArray[np.int64]]:
    """The curves of the TrueType glyph, written as cubics; their contours' ends; and the segment each came from."""
    most = MOST_PIECES * len(curves)
    pieces, parents = np.empty((most, 4), np.complex128), np.empty(most, np.int64)
    controls, piece_ends, used = np.empty(MOST_PIECES, np.complex128), np.empty(ends.size, np.int64), 0
    for contour in range(ends.size):
        for index in range(ends[contour - 1] if contour else 0, ends[contour]):
            count, start = _controls(curves, index, controls), curves[index, 0]
            for piece in range(max(count, 1)):
                end = (controls[piece] + controls[piece + 1]) * 0.5 if piece + 1 < count else curves[index, 3]
                first = start + (controls[piece] - start) * (2 / 3) if count else start
                second = end + (controls[piece] - end) * (2 / 3) if count else end
                put(pieces, used, start, first, second, end)
                parents[used], used, start = index, used + 1, end
        piece_ends[contour] = used
    return pieces[:used], piece_ends, parents[:used]


@step
def _controls(curves: Curves, index: int, controls: Points) -> int:
    """Write the whole-numbered off-curve points for one segment, and return how many there are."""
    if is_line(curves, index):
        return 0
    a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
    before, after = leaving(curves, index), arriving(curves, index)
    meeting = a + before * (cross(d - a, after) / (cross(before, after) + 1e-9))
    if length(boxed(meeting, a, d) - meeting) < 0.5:
        miss, t = (a + d) * 0.25 + meeting * 0.5, 0.5
        for _ in range(3):
            velocity = velocity_at(a, b, c, d, t)
            t = min(
                max(t + cross(miss - point_at(a, b, c, d, t), velocity * 1j) / (length(velocity) ** 2 + 1e-9), 0), 1
            )
        if abs(cross(unit(velocity_at(a, b, c, d, t)), miss - point_at(a, b, c, d, t))) < 0.6 * TOLERANCE:
            controls[0] = rounded(boxed(meeting, a, d))
            return int(controls[0] != a and controls[0] != d)
    # The error falls with the cube of the count. What lies along the curve only changes its speed.
    wobble = d - a + (b - c) * 3.0
    sideways = max(abs(cross(unit(before), wobble)), abs(cross(unit(after), wobble)))
    count, used, last = 2, 0, a
    while count < MOST_PIECES and 0.048 * sideways > TOLERANCE * count * count * count:
        count += 1
    for piece in range(count):
        near, far, reach = piece / count, (piece + 1) / count, 0.5 / count
        forwards = point_at(a, b, c, d, near) + velocity_at(a, b, c, d, near) * reach
        backwards = point_at(a, b, c, d, far) - velocity_at(a, b, c, d, far) * reach
        control = boxed(rounded(forwards + (backwards - forwards) * (piece / (count - 1))), last, d)
        if control != last and control != d:
            controls[used], used, last = control, used + 1, control
    return used
