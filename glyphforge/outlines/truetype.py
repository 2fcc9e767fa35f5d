"""Outlines as TrueType glyphs. The validator checks the very curves that are made here."""

import struct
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
    dot,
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


class _WholeGlyph(Glyph):
    """Hands fontTools' encoder its deltas ready made. Working them out point by point takes longer than tracing."""

    def compileCoordinates(self, **options: bool) -> bytes:
        points = np.frombuffer(self.coordinates.array).astype(np.int64).reshape(-1, 2)
        deltas = [points[0].tolist(), *(points[1:] - points[:-1]).tolist()]
        code = self.program.getBytecode()
        head = struct.pack(f">{self.numberOfContours + 1}H", *self.endPtsOfContours, len(code))
        return b"".join([head, code, *self.compileDeltasGreedy(self.flags, deltas)])


def to_glyph(outline: Outline) -> Glyph:
    """A valid outline as a clockwise, quadratic glyph with its bounds set."""
    glyph = _WholeGlyph()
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


@step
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
    """Write the whole-numbered off-curve points for one segment, and return how many there are.

    One right beside an end would make a hook, so it is left out.
    """
    if is_line(curves, index):
        return 0
    a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
    before, after = leaving(curves, index), arriving(curves, index)
    meeting = a + before * (cross(d - a, after) / (cross(before, after) + 1e-9))
    inside = length(boxed(meeting, a, d) - meeting) < 0.5
    if inside and _distance(a, b, c, d, (a + d) * 0.25 + meeting * 0.5) < 0.6 * TOLERANCE:
        controls[0] = rounded(boxed(meeting, a, d))
        return int(min(length(controls[0] - a), length(controls[0] - d)) > 1.5)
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
        if control != last and min(length(control - a), length(control - d)) > 1.5:
            controls[used], used, last = control, used + 1, control
    return used


@step
def _distance(a: complex, b: complex, c: complex, d: complex, point: complex) -> float:
    """From a cubic to a point near its middle."""
    t = 0.5
    for _ in range(3):
        velocity = velocity_at(a, b, c, d, t)
        t += dot(point - point_at(a, b, c, d, t), velocity) / (dot(velocity, velocity) + 1e-9)
        t = min(max(t, 0.0), 1.0)
    return length(point - point_at(a, b, c, d, t))
