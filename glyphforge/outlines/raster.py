"""Outlines as polygons and as exact pixel coverage, for the steps that work by tracing them again."""

import math

import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.outlines.geometry import Curves, Points, cross, curves_of, kernel, length, point_at, unit
from glyphforge.outlines.outline import Outline


@kernel
def flatten(curves: Curves, longest: float) -> tuple[Points, NDArray[np.int64]]:
    """Straight pieces within 0.1 unit of the curves, and no longer than about `longest`.

    Segment i becomes the points from firsts[i] to firsts[i + 1] - 1, both of its ends included.
    """
    firsts = np.empty(len(curves) + 1, np.int64)
    firsts[0] = 0
    for index in range(len(curves)):
        a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
        direction = unit(d - a if d != a else b + c * 1j - a * (1 + 1j))
        bend = max(abs(cross(direction, a - b - b + c)), abs(cross(direction, b - c - c + d)))
        firsts[index + 1] = firsts[index] + 2 + int(max(math.sqrt(7.5 * bend), length(d - a) / longest))
    points = np.empty(firsts[len(curves)], np.complex128)
    for index in range(len(curves)):
        a, b, c, d = curves[index, 0], curves[index, 1], curves[index, 2], curves[index, 3]
        if a == b and c == d:
            b, c = a + (d - a) * (1 / 3), a + (d - a) * (2 / 3)
        pieces = firsts[index + 1] - firsts[index] - 1
        for piece in range(pieces + 1):
            points[firsts[index] + piece] = point_at(a, b, c, d, piece / pieces)
    return points, firsts


def polygons(outline: Outline, longest: float = 1e9) -> tuple[Points, NDArray[np.int64]]:
    """The points of all contours, some repeated, and the end of each contour among them."""
    points, firsts = flatten(curves_of(outline), longest)
    return points, firsts[outline.ends]


def frame(outline: Outline, pixel: float, margin: float) -> tuple[tuple[float, float], float, tuple[int, int]]:
    """The origin, pixel size and shape of a picture that holds the outline. A huge outline gets larger pixels."""
    left, bottom, right, top = outline.bounds
    width, height = right - left + 2 * margin, top - bottom + 2 * margin
    pixel *= math.ceil(max(width, height, 1) / pixel / 2048)
    origin = math.ceil((margin - left) / pixel), math.ceil((top + margin) / pixel)
    return origin, pixel, (math.ceil(height / pixel) + 2, math.ceil(width / pixel) + 2)


def picture(outline: Outline, origin: tuple[float, float], pixel: float, shape: tuple[int, int]) -> Ink:
    """The ink under the non-zero rule."""
    points, ends = polygons(outline)
    return fill(points.conj() / pixel + complex(*origin), ends, *shape, True)


@kernel
def fill(points: Points, ends: NDArray[np.int64], height: int, width: int, either_way: bool) -> Ink:
    """Polygons in pixels, y down. Unless `either_way`, what is wound backwards stays paper."""
    changes, start = np.zeros((height, width + 2), np.float32), 0
    for end in ends:
        for index in range(start, end):
            a, b = points[index - 1 if index > start else end - 1], points[index]
            sign, top, bottom = (1.0, a, b) if a.imag < b.imag else (-1.0, b, a)
            slope = (bottom.real - top.real) / (bottom.imag - top.imag + 1e-12)
            for row in range(max(int(top.imag), 0), min(int(bottom.imag) + 1, height)):
                upper, lower = max(top.imag, float(row)), min(bottom.imag, row + 1.0)
                one, two = top.real + (upper - top.imag) * slope, top.real + (lower - top.imag) * slope
                left = min(max(min(one, two), 0.0), float(width))
                right = min(max(one, two, 0.0), float(width)) + 1e-9
                rise = sign * max(lower - upper, 0.0) / (right - left)
                for column in range(int(left), int(right) + 1):
                    near, far = max(left, float(column)), min(right, column + 1.0)
                    beyond = (near + far) / 2 - column
                    changes[row, column] += rise * (far - near) * (1 - beyond)
                    changes[row, column + 1] += rise * (far - near) * beyond
        start = end
    ink = np.empty((height, width), np.uint8)
    for row in range(height):
        winding = 0.0
        for column in range(width):
            winding += changes[row, column]
            ink[row, column] = int(min(abs(winding) if either_way else max(winding, 0.0), 1.0) * 255 + 0.5)
    return ink
