"""Mending what one segment or one join can get wrong: extrema, fractions and kinks."""

import math

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.geometry import (
    Curves,
    arriving,
    as_int,
    boxed,
    cross,
    curves_of,
    dot,
    is_line,
    kernel,
    leaving,
    length,
    outline_of,
    point_at,
    put,
    rounded,
    step,
    unit,
    velocity_at,
)
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.validate import kink_tangent, stall

MOST_PARTS = 8  # of one segment
SHORTEST_HANDLE = 4.0
LEEWAY = 2.0  # units that a handle may be moved; its curve moves by less than half of that


def tidied(outline: Outline) -> Outline:
    return outline_of(*_tidy(curves_of(outline), outline.ends))


@kernel
def _tidy(curves: Curves, ends: NDArray[np.int64]) -> tuple[Curves, NDArray[np.int64]]:
    result, result_ends = np.empty((MOST_PARTS * len(curves), 4), np.complex128), np.empty(ends.size, np.int64)
    used, contours = as_int(0), 0
    for contour in range(ends.size):
        start = used
        for index in range(ends[contour - 1] if contour else 0, ends[contour]):
            used = _split_at_extrema(curves, index, result, used)
        used = _round(result, start, used)
        for index in range(start, used):
            _straighten_join(result, index - 1 if index > start else used - 1, index)
        if used > start:
            result_ends[contours], contours = used, contours + 1
    return result[:used], result_ends[:contours]


@step
def _split_at_extrema(curves: Curves, index: int, result: Curves, used: int) -> int:
    """Add the segment in parts whose handles lie within the box of their ends, or nearly so."""
    a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
    start = 0.0
    for parts_left in range(MOST_PARTS - 1, -1, -1):
        end, tries = 1.0, 4 if parts_left else 0
        while True:
            first, last, third = point_at(a, b, c, d, start), point_at(a, b, c, d, end), (end - start) / 3
            one, two = first + velocity_at(a, b, c, d, start) * third, last - velocity_at(a, b, c, d, end) * third
            if tries == 0 or (_nearly_boxed(one, first, last) and _nearly_boxed(two, last, first)):
                break
            low, high = start + 0.03, end - 0.03
            turn = _last_turn(a.real, b.real, c.real, d.real, low, high)
            turn = max(turn, _last_turn(a.imag, b.imag, c.imag, d.imag, low, high))
            end, tries = turn if turn > 0 else (start + end) / 2, tries - 1
        put(result, used, first, one, two, last)
        used, start = used + 1, end
        if end == 1.0:
            break
    return used


@step
def _nearly_boxed(handle: complex, node: complex, other: complex) -> bool:
    return length(boxed(handle, node, other) - handle) <= min(LEEWAY, 0.5 + 0.1 * length(handle - node))


@step
def _last_turn(a: float, b: float, c: float, d: float, low: float, high: float) -> float:
    """The last time between low and high at which one coordinate of a cubic turns round, or 0."""
    square, linear, constant = d - a + 3 * (b - c), 2 * (a - 2 * b + c), b - a
    discriminant = linear * linear - 4 * square * constant
    if discriminant <= 0:
        return 0.0
    half = -0.5 * (linear + math.copysign(math.sqrt(discriminant), linear))
    one, two = half / square if square != 0 else 0.0, constant / half
    return max(one if low < one < high else 0.0, two if low < two < high else 0.0)


@step
def _round(curves: Curves, start: int, end: int) -> int:
    """Round one contour in place, dropping the points that do nothing. Returns its new end."""
    used, origin = start, rounded(curves[start, 0])
    node = origin
    for index in range(start, end):
        last = rounded(curves[index, 3]) if index + 1 < end else origin
        chord = last - node
        if chord == 0 or (length(chord) < 1.5 and index + 1 < end):
            continue
        one, two = boxed(curves[index, 1], node, last), boxed(curves[index, 2], node, last)
        drawn, span = curves[index, 0], curves[index, 3] - curves[index, 0]
        bulge = max(abs(cross(span, curves[index, 1] - drawn)), abs(cross(span, curves[index, 2] - drawn)))
        one, two = rounded(_not_stubby(one, drawn, node, last)), rounded(_not_stubby(two, drawn + span, last, node))
        one -= stall(node, one, two, last)
        if bulge <= 0.3 * length(span) or (cross(chord, one - node) == 0 and cross(chord, two - node) == 0):
            one, two = node, last
        put(curves, used, node, one, two, last)
        used, node = used + 1, last
        if used > start + 1 and _merge_lines(curves, used - 2, used - 1, used - 2):
            used -= 1
    return used - 1 if used > start + 2 and _merge_lines(curves, used - 1, start, start) else used


@step
def _merge_lines(curves: Curves, first: int, second: int, into: int) -> bool:
    """If the two segments are one straight line, write it at `into`."""
    start, node, end = curves[first, 0], curves[second, 0], curves[second, 3]
    before, after = node - start, end - node
    in_line = dot(before, after) > 0 and abs(cross(before, after)) < 0.72 * min(length(before), length(after))
    if in_line and is_line(curves, first) and is_line(curves, second):
        put(curves, into, start, start, end, end)
        return True
    return False


@step
def _not_stubby(handle: complex, drawn: complex, node: complex, other: complex) -> complex:
    """A tiny handle makes a hook, and rounding would swing it round."""
    least = min(SHORTEST_HANDLE, 0.3 * length(other - node))
    if length(handle - drawn) < least:
        handle = boxed(node + unit(handle - drawn) * least, node, other)
    return handle if length(handle - node) >= 0.4 * least else node + unit(other - node) * least


@step
def _straighten_join(curves: Curves, previous: int, index: int) -> None:
    tangent = kink_tangent(curves, previous, index)
    if tangent == 0:
        return
    before, after = arriving(curves, previous), leaving(curves, index)
    line_before, line_after = is_line(curves, previous), is_line(curves, index)
    start, node, end = curves[previous, 0], curves[index, 0], curves[index, 3]
    # A line that cannot keep its direction becomes a curve.
    if not line_before or abs(cross(tangent, before)) > 1e-6:
        if line_before:
            curves[previous, 1], before = rounded(start + before * (1 / 3)), before * (1 / 3)
        curves[previous, 2] = _handle(node, start, -before, -tangent)
    if not line_after or abs(cross(tangent, after)) > 1e-6:
        if line_after:
            curves[index, 2], after = rounded(end - after * (1 / 3)), after * (1 / 3)
        curves[index, 1] = _handle(node, end, after, tangent)


@step
def _handle(node: complex, other: complex, handle: complex, direction: complex) -> complex:
    """The handle turned to a new direction, and shortened if it would leave its segment's box."""
    room, reach = other - node, length(handle)
    reach = min(reach, (abs(room.real) + 0.4) / (abs(direction.real) + 1e-9))
    reach = min(reach, (abs(room.imag) + 0.4) / (abs(direction.imag) + 1e-9))
    return rounded(node + direction * reach)
