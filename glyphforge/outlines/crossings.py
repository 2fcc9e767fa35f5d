"""Where contours cross or touch, and which way they are wound."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.geometry import Curves, Points, area, arriving, cross, dot, leaving, step, unit
from glyphforge.outlines.raster import flatten

CLEARANCE = 0.4  # units: contours that come closer than this touch
SHARPEST = 0.035  # radians: the sides of a sharper tip lie on one another


@step
def find_crossings(curves: Curves, ends: NDArray[np.int64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which segments meet another, and which begin a wrongly wound contour. Winding counts only if none meet."""
    count, tangled = len(curves), False
    points, firsts = flatten(curves, 1e9)
    boxes, following = np.empty((4, count)), np.empty(count, np.int64)
    crossing, backwards = np.empty(count, np.bool_), np.empty(count, np.bool_)
    for index in range(count):
        a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
        boxes[0, index], boxes[1, index] = min(a.real, b.real, c.real, d.real), max(a.real, b.real, c.real, d.real)
        boxes[2, index], boxes[3, index] = min(a.imag, b.imag, c.imag, d.imag), max(a.imag, b.imag, c.imag, d.imag)
        following[index], crossing[index], backwards[index] = index + 1, False, False
    for contour in range(ends.size):
        following[ends[contour] - 1] = ends[contour - 1] if contour else 0
    for one in range(count):
        left, right, bottom, top = boxes[0, one], boxes[1, one], boxes[2, one], boxes[3, one]
        if _doubles_back(curves, one, following[one], points, firsts):
            crossing[one] = crossing[following[one]] = tangled = True
        for other in range(one + 1, count):
            wide = min(right, boxes[1, other]) - max(left, boxes[0, other])
            tall = min(top, boxes[3, other]) - max(bottom, boxes[2, other])
            if min(wide, tall) < -CLEARANCE:
                continue
            joined = following[one] == other or following[other] == one
            if joined and min(wide, tall) <= 0:
                continue
            if _meet(points, firsts[one], firsts[one + 1], firsts[other], firsts[other + 1], joined):
                crossing[one] = crossing[other] = tangled = True
    for contour in range(0 if tangled else ends.size):
        start, end = following[ends[contour] - 1], ends[contour]
        nested = _is_nested(curves[start, 0], start, end, boxes, points, firsts)
        backwards[start] = nested != (area(curves, start, end) < 0)
    return crossing, backwards


@step
def _is_nested(
    point: complex, start: int, end: int, boxes: NDArray[np.float64], points: Points, firsts: NDArray[np.int64]
) -> bool:
    """Whether an odd number of other contours surround the point."""
    inside, y = False, point.imag + 0.01
    for segment in range(firsts.size - 1):
        if boxes[2, segment] <= y <= boxes[3, segment] and not start <= segment < end:
            for index in range(firsts[segment], firsts[segment + 1] - 1):
                a, b = points[index], points[index + 1]
                if (a.imag > y) != (b.imag > y):
                    inside ^= a.real + (y - a.imag) * (b.real - a.real) / (b.imag - a.imag) > point.real
    return inside


@step
def _doubles_back(curves: Curves, one: int, other: int, points: Points, firsts: NDArray[np.int64]) -> bool:
    """Whether a tip is a cusp, or its sides swap over right beside it."""
    before, after = unit(arriving(curves, one)), unit(leaving(curves, other))
    if dot(before, after) > -0.8:
        return False
    node = curves[other, 0]
    pieces_turn = cross(node - points[firsts[one + 1] - 2], points[firsts[other] + 1] - node)
    return abs(cross(before, after)) < SHARPEST or pieces_turn * cross(before, after) <= 0


@step
def _meet(points: Points, start: int, end: int, other_start: int, other_end: int, joined: bool) -> bool:
    """Whether two polylines cross or touch. Joined ones may come close, and share an end."""
    for one in range(start, end - 1):
        a, b = points[one], points[one + 1]
        left, right = min(a.real, b.real) - CLEARANCE, max(a.real, b.real) + CLEARANCE
        bottom, top = min(a.imag, b.imag) - CLEARANCE, max(a.imag, b.imag) + CLEARANCE
        for other in range(other_start, other_end - 1):
            c, d = points[other], points[other + 1]
            if (
                (max(c.real, d.real) < left)
                | (min(c.real, d.real) > right)
                | (max(c.imag, d.imag) < bottom)
                | (min(c.imag, d.imag) > top)
            ) or (joined and (b == c or a == d)):
                continue
            if cross(b - a, c - a) * cross(b - a, d - a) < 0 and cross(d - c, a - c) * cross(d - c, b - c) < 0:
                return True
            gap = min(_squared_gap(a, c, d), _squared_gap(b, c, d), _squared_gap(c, a, b), _squared_gap(d, a, b))
            if gap < (0.1 if joined else CLEARANCE) ** 2:
                return True
    return False


@step
def _squared_gap(point: complex, a: complex, b: complex) -> float:
    gap = point - a - (b - a) * min(max(dot(point - a, b - a) / (dot(b - a, b - a) + 1e-12), 0.0), 1.0)
    return dot(gap, gap)
