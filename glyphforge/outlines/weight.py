"""Measuring and changing the width of strokes."""

import math

import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.outlines.geometry import Points, cross, dot, kernel, length, step, unit
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.raster import fill, frame, polygons
from glyphforge.outlines.repair import repair
from glyphforge.outlines.subpixel import trace
from glyphforge.outlines.tracers import in_font_units

PIXEL = 3.0  # units
SHARE = 0.28  # of a gap, that each of its sides may take
EASE = 0.06  # the steepest change of growth along an edge
LONGEST_MITRE = 1.6  # times the growth


def stroke_width(outline: Outline) -> float:
    """The width of round-ended ribbons that have the outline's area, perimeter, parts and counters. Zero when empty."""
    if not outline:
        return 0.0
    points, ends = polygons(outline)
    steps = np.diff(points, append=0)
    steps[ends - 1] = 0
    areas = np.add.reduceat((points.conj() * steps).imag, np.r_[0, ends[:-1]]) / 2
    area, perimeter = abs(areas.sum()), np.abs(steps).sum()
    parts_less_counters = np.sign(areas * areas.sum()).sum()
    root = math.sqrt(max(perimeter**2 - 4 * math.pi * parts_less_counters * area, 0))
    return float(4 * area / (perimeter + root)) if perimeter else 0.0


def embolden(outline: Outline, units: float) -> Outline:
    """A valid outline whose strokes are wider by `units`, or thinner if that is negative.

    An edge moves less where it faces another, so counters and gaps stay open, and thinned hairlines stay whole.
    """
    outline = repair(outline)
    if not outline or abs(units) < 1:
        return outline
    origin, pixel, shape = frame(outline, PIXEL, abs(units) + 8)
    points, ends = polygons(outline, 3 * pixel)
    points = points.conj() / pixel + complex(*origin)
    moved, ends = _move_edges(points, ends, fill(points, ends, *shape, False), units / 2 / pixel)
    return repair(in_font_units(trace(fill(moved, ends, *shape, False)), origin, pixel))


@kernel
def _move_edges(points: Points, ends: NDArray[np.int64], ink: Ink, growth: float) -> tuple[Points, NDArray[np.int64]]:
    """In pixels, y down. The loops that this leaves at corners vanish when the polygons are filled."""
    moved, moved_ends, used = np.empty(3 * points.size, np.complex128), np.empty(ends.size, np.int64), 0
    ring, reaches, side = np.empty(points.size, np.complex128), np.empty(points.size), math.copysign(1.0, growth)
    for contour in range(ends.size):
        count = 0
        for index in range(ends[contour - 1] if contour else 0, ends[contour] - 1):
            if points[index] != points[index + 1]:
                ring[count], count = points[index], count + 1
        for index in range(count):
            a, b = ring[index], ring[(index + 1) % count]
            gap = _gap(ink, (a + b) * 0.5, unit(b - a) * 1j * side, abs(growth) / SHARE, growth < 0)
            reaches[index] = SHARE * gap
        _ease(ring[:count], reaches)
        for index in range(count):
            previous, node = (index + count - 1) % count, ring[index]
            before, after = unit(node - ring[previous]) * 1j * side, unit(ring[(index + 1) % count] - node) * 1j * side
            one, two, turn = before * reaches[previous], after * reaches[index], cross(before, after)
            if dot(before, after) > 0.94:
                moved[used], used = node + (one + two) * 0.5, used + 1
                continue
            mitre = (before * reaches[index] - after * reaches[previous]) * 1j * (1.0 / (turn + 1e-12))
            mitre *= min(1.0, LONGEST_MITRE * max(reaches[previous], reaches[index]) / (length(mitre) + 1e-12))
            moved[used], moved[used + 1], moved[used + 2] = node + one, node + mitre * (turn * side < 0), node + two
            used += 3
        moved_ends[contour] = used
    return moved[:used], moved_ends


@step
def _gap(ink: Ink, start: complex, direction: complex, farthest: float, through_ink: bool) -> float:
    """The distance to the facing edge, up to `farthest`."""
    distance, last = 1.0, 0.0
    while distance < farthest:
        at = start + direction * distance
        if not (0 <= at.imag < ink.shape[0] and 0 <= at.real < ink.shape[1]):
            break
        grey = ink[int(at.imag), int(at.real)] / 255
        grey = 1 - grey if through_ink else grey
        if grey > 0.5:
            return min(distance + 0.5 - grey - last, farthest)
        distance, last = distance + 1, grey if distance > 1 else 0.0
    return farthest


@step
def _ease(ring: Points, reaches: NDArray[np.float64]) -> None:
    """Lower the growth beside narrow places, so that edges do not ripple. A sharp corner ends the influence."""
    count = ring.size
    for direction in range(-1, 2, 2):
        for lap in range(2 * count):
            index, previous = (direction * lap) % count, (direction * (lap - 1)) % count
            edge, neighbour = ring[(index + 1) % count] - ring[index], ring[(previous + 1) % count] - ring[previous]
            bend = 1 - dot(unit(edge), unit(neighbour))
            reaches[index] = min(reaches[index], reaches[previous] + EASE * length(edge) + 3 * bend)
