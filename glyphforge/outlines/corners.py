"""Smoothing a contour's points, and restoring the corners that pixels have rounded."""

import math

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.geometry import Points, cross, dot, step, unit

WRAP = 16  # points repeated at each end of a ring, so that neighbours need no modulo
LEAST_TURN = math.cos(math.radians(28))
CONCENTRATION = 0.62  # share of the turn between a corner's sides that must happen at the corner itself


@step
def wrapped(points: Points) -> Points:
    count = points.size
    ring = np.empty(count + 2 * WRAP, np.complex128)
    for index in range(count):
        ring[index + WRAP] = points[index]
    for index in range(WRAP):
        ring[WRAP - 1 - index] = ring[WRAP - 1 - index + count]
        ring[WRAP + count + index] = ring[WRAP + index]
    return ring


@step
def smoothed(points: Points) -> Points:
    """A low-pass filter that does not shrink curves, so the amount of ink stays."""
    ring, result = wrapped(points), np.empty(points.size, np.complex128)
    for index in range(points.size):
        at = index + WRAP
        near, far, farthest = ring[at - 1] + ring[at + 1], ring[at - 2] + ring[at + 2], ring[at - 3] + ring[at + 3]
        result[index] = (ring[at] * 14.0 + near * 9.0 + far * 1.8 - farthest * 1.8) * (1 / 32)
    return result


@step
def sharpened(points: Points, reach: int, deepest: float) -> tuple[Points, NDArray[np.int64]]:
    """Replace the `reach` points around each corner by the meeting point of its sides, if within `deepest` pixels.

    Returns the points, beginning and ending at one corner (or at the tightest bend), and the corners' indices, with
    the last point's at the end. A contour without corners has no indices.
    """
    count, ring = points.size, wrapped(points)
    straightness = np.empty(ring.size)
    for at in range(reach, ring.size - reach):
        before, after = ring[at] - ring[at - reach], ring[at + reach] - ring[at]
        along = dot(before, after)
        straightness[at] = along * abs(along) / (dot(before, before) * dot(after, after) + 1e-12)
    places, tips, found, tightest = np.empty(count, np.int64), np.empty(count, np.complex128), 0, WRAP
    for at in range(WRAP, WRAP + count if count > 4 * reach else WRAP):
        if straightness[at] < straightness[tightest]:
            tightest = at
        if straightness[at] > LEAST_TURN**2 or not _is_least(straightness, at, reach):
            continue
        if found and (at - places[found - 1] < 2 * reach - 1 or places[0] + count - at < 2 * reach - 1):
            continue
        is_corner, tip = _tip(ring, at, reach, deepest)
        if is_corner:
            places[found], tips[found] = at, tip
            found += 1

    result, used = np.empty(count + 1, np.complex128), 0
    if found == 0:
        for index in range(count + 1):
            result[index] = points[(tightest - WRAP + index) % count]
        return result, places[:0]
    corners = np.empty(found + 1, np.int64)
    for index in range(found):
        corners[index], result[used] = used, tips[index]
        used += 1
        following = places[index + 1] if index + 1 < found else places[0] + count
        for at in range(places[index] + reach, following - reach + 1):
            result[used] = ring[at if at < ring.size else at - count]
            used += 1
    corners[found], result[used] = used, tips[0]
    return result[: used + 1], corners


@step
def _is_least(values: NDArray[np.float64], at: int, reach: int) -> bool:
    for offset in range(1, reach + 1):
        if values[at - offset] <= values[at] or values[at + offset] < values[at]:
            return False
    return True


@step
def _tip(ring: Points, at: int, reach: int, deepest: float) -> tuple[bool, complex]:
    """Whether the bend at this point is a corner, and where its tip is."""
    point, entry, exit = ring[at], ring[at - reach], ring[at + reach]
    before, after = unit(entry - ring[at - 2 * reach]), unit(ring[at + 2 * reach] - exit)
    turn = math.atan2(cross(before, after), dot(before, after))
    inner_turn = math.atan2(cross(point - entry, exit - point), dot(point - entry, exit - point))
    if abs(inner_turn) > 1.9 and (abs(turn) > 2.9 or turn * inner_turn < 0):
        return True, point  # the end of a hairline, whose sides never meet
    if dot(before, after) > LEAST_TURN or turn * inner_turn < CONCENTRATION * turn * turn * (1 - 0.1 * abs(turn)):
        return False, point
    run = cross(exit - entry, after) / (cross(before, after) + 1e-12)
    tip = entry + before * run
    depth = dot(tip - point, unit(before - after))
    if run > 0 and dot(exit - tip, after) > 0 and depth < deepest * (0.15 + 0.35 * turn * turn):
        return True, tip
    return abs(inner_turn) > 1.4, point
