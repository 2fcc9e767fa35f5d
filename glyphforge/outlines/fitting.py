"""Fitting the fewest lines and cubics to the points between two corners."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.geometry import Curves, Points, cross, dot, length, point_at, put, step, unit, velocity_at

SAMPLES = 3  # points that stand for each edge of the simplified polygon
FREE, HELD = 0.002, 1e6  # resistance of a handle to turning
STRAIGHT = 0.55  # of the tolerance: a curve that strays less from its chord is a line
LONG_LINE = 14.0  # pixels: a shorter straight piece between curves is taken as part of them


@step
def fit_run(points: Points, closed: bool, tolerance: float, curves: Curves, used: int) -> int:
    """Add the segments for one run of points to `curves`, and return the new count. A closed run has no corner."""
    samples, along = _sample_edges(points, _simplify(points, tolerance))
    last, first_curve = samples.size - 1, used
    times, breaks = np.empty(samples.size), np.empty(samples.size, np.int64)
    start = 0
    while start < last:
        end = start + SAMPLES
        first, second = _guess_handles(samples, along, start, end)
        first, second, _ = _fit(samples, along, times, start, end, first, second, FREE)
        straight = _bulge(samples[start], first, second, samples[end]) < STRAIGHT * tolerance
        is_line = straight and (last == SAMPLES or along[end] - along[start] > LONG_LINE)
        farthest = last - SAMPLES if closed and start == 0 else last
        while end < farthest:
            longer = end + SAMPLES
            if is_line:
                if _stray(samples, start, longer) > STRAIGHT * tolerance:
                    break
            else:
                one, two = _guess_handles(samples, along, start, longer)
                one, two, error = _fit(samples, along, times, start, longer, one, two, FREE)
                if error > tolerance:
                    break
                first, second = one, two
            end = longer
        if is_line:
            first = second = 0j
        put(curves, used, samples[start], samples[start] + first, samples[end] + second, samples[end])
        breaks[used - first_curve], used, start = start, used + 1, end
    breaks[used - first_curve] = last
    if used - first_curve > 1:
        _join_smoothly(samples, along, times, breaks, closed, tolerance, curves[first_curve:used])
    return used


@step
def _simplify(points: Points, tolerance: float) -> NDArray[np.int64]:
    """The indices of the Douglas-Peucker vertices."""
    vertices, pending = np.empty(points.size, np.int64), np.empty(points.size, np.int64)
    vertices[0], pending[0], count, waiting = 0, points.size - 1, 1, 1
    while waiting:
        start, end = vertices[count - 1], pending[waiting - 1]
        origin, direction = points[start], unit(points[end] - points[start])
        worst, place = tolerance, -1
        for index in range(start + 1, end):
            distance = abs(cross(direction, points[index] - origin))
            if distance > worst:
                worst, place = distance, index
        if place < 0 and end - start > 2 and length(points[end] - origin) < 0.5 * (end - start):
            place = (start + end) // 2  # the points go out and come back
        if place < 0:
            vertices[count], count, waiting = end, count + 1, waiting - 1
        else:
            pending[waiting], waiting = place, waiting + 1
    return vertices[:count]


@step
def _sample_edges(points: Points, vertices: NDArray[np.int64]) -> tuple[Points, NDArray[np.float64]]:
    """Each vertex and local averages of the points between, with their distances along the run."""
    count = SAMPLES * (vertices.size - 1) + 1
    samples, along = np.empty(count, np.complex128), np.empty(count)
    for edge in range(vertices.size - 1):
        start, span = vertices[edge], vertices[edge + 1] - vertices[edge]
        samples[SAMPLES * edge], spread = points[start], span // 8
        for part in range(1, SAMPLES):
            at, fraction, total = start + span * part // SAMPLES, span * part % SAMPLES / SAMPLES, 0j
            for index in range(at - spread, at + spread + 1):
                total += points[index] + (points[index + 1] - points[index]) * fraction
            samples[SAMPLES * edge + part] = total * (1.0 / (2 * spread + 1))
    samples[count - 1], along[0] = points[points.size - 1], 0.0
    for index in range(1, count):
        along[index] = along[index - 1] + length(samples[index] - samples[index - 1]) + 1e-9
    return samples, along


@step
def _bulge(start: complex, first: complex, second: complex, end: complex) -> float:
    direction = unit(end - start)
    one, two = cross(direction, first), cross(direction, second)
    return 0.375 * abs(one + two) + 0.1 * abs(one - two)


@step
def _stray(samples: Points, start: int, end: int) -> float:
    direction, worst = unit(samples[end] - samples[start]), 0.0
    for index in range(start + 1, end):
        worst = max(worst, abs(cross(direction, samples[index] - samples[start])))
    return worst


@step
def _guess_handles(samples: Points, along: NDArray[np.float64], start: int, end: int) -> tuple[complex, complex]:
    """Plain least squares, as if the curve ran at an even speed. Handles are measured from their own ends."""
    aa = ab = bb = 0.0
    pull_a = pull_b = 0j
    chord, scale = samples[end] - samples[start], 1.0 / (along[end] - along[start])
    for index in range(start + 1, end):
        t = (along[index] - along[start]) * scale
        a, b = 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t)
        miss = samples[index] - samples[start] - chord * (b + t * t * t)
        aa, ab, bb, pull_a, pull_b = aa + a * a, ab + a * b, bb + b * b, pull_a + miss * a, pull_b + miss * b
    inverse = 1.0 / (aa * bb - ab * ab + 1e-12)
    return (pull_a * bb - pull_b * ab) * inverse, (pull_b * aa - pull_a * ab) * inverse


@step
def _fit(
    samples: Points,
    along: NDArray[np.float64],
    times: NDArray[np.float64],
    start: int,
    end: int,
    first: complex,
    second: complex,
    stiffness: float,
) -> tuple[complex, complex, float]:
    """Improve two handles by Gauss-Newton steps on the distances along the normals. Also gives the worst distance."""
    origin, span = samples[start], along[end] - along[start]
    chord = samples[end] - origin
    if end - start == SAMPLES and stiffness == FREE:
        return first, second, 0.0
    for index in range(start + 1, end):
        times[index] = (along[index] - along[start]) / span
    one, two, worst = unit(first), unit(second), 0.0
    for steps_left in range(2, -1, -1):
        aa = bb = 0.0002
        cc = dd = stiffness if stiffness == HELD else 0.0002
        ab = ac = ad = bc = bd = cd = ra = rb = rc = rd = worst = 0.0
        for index in range(start + 1, end):
            t = times[index]
            miss = samples[index] - origin - point_at(0j, first, chord + second, chord, t)
            velocity = velocity_at(0j, first, chord + second, chord, t)
            slowness = 1.0 / (length(velocity) + 1e-9)
            tangent = velocity * slowness
            distance, slip = cross(tangent, miss), dot(tangent, miss)
            times[index] = min(max(t + slip * slowness, 0.0), 1.0)
            worst = max(worst, abs(distance), 0.1 * abs(slip))
            near, far = 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t)
            a, b = near * cross(tangent, one), far * cross(tangent, two)
            c, d = near * dot(tangent, one), far * dot(tangent, two)
            aa, ab, ac, ad, bb = aa + a * a, ab + a * b, ac + a * c, ad + a * d, bb + b * b
            bc, bd, cc, cd, dd = bc + b * c, bd + b * d, cc + c * c, cd + c * d, dd + d * d
            ra, rb, rc, rd = ra + a * distance, rb + b * distance, rc + c * distance, rd + d * distance
        if steps_left == 0 or worst < 0.04:
            break
        a, b, c, d = _solve(aa, ab, ac, ad, bb, bc, bd, cc, cd, dd, ra, rb, rc, rd)
        first = _moved(first, one, a, c, span)
        second = _moved(second, two, b, d, span)
    return first, second, worst


@step
def _moved(handle: complex, direction: complex, lengthwise: float, sideways: float, span: float) -> complex:
    """Very short and very long handles make hooks and loops between the samples."""
    reach = min(max(dot(handle, direction) + lengthwise, 0.1 * span), 0.75 * span)
    return direction * complex(reach, cross(direction, handle) + sideways)


@step
def _solve(
    aa: float, ab: float, ac: float, ad: float, bb: float, bc: float, bd: float, cc: float, cd: float, dd: float,
    ra: float, rb: float, rc: float, rd: float,
) -> tuple[float, float, float, float]:  # fmt: skip
    """Four symmetric equations by elimination, in registers: a call to LAPACK would take longer than the fit."""
    a, b, c = ad / dd, bd / dd, cd / dd
    aa, ab, ac, bb, bc, cc = aa - a * ad, ab - a * bd, ac - a * cd, bb - b * bd, bc - b * cd, cc - c * cd
    ra, rb, rc = ra - a * rd, rb - b * rd, rc - c * rd
    a, b = ac / cc, bc / cc
    aa, ab, bb, ra, rb = aa - a * ac, ab - a * bc, bb - b * bc, ra - a * rc, rb - b * rc
    inverse = 1.0 / (aa * bb - ab * ab)
    a, b = (ra * bb - rb * ab) * inverse, (rb * aa - ra * ab) * inverse
    c = (rc - ac * a - bc * b) / cc
    return a, b, c, (rd - ad * a - bd * b - cd * c) / dd


@step
def _join_smoothly(
    samples: Points,
    along: NDArray[np.float64],
    times: NDArray[np.float64],
    breaks: NDArray[np.int64],
    closed: bool,
    tolerance: float,
    curves: Curves,
) -> None:
    """Give neighbours one tangent where they meet, and refit the lengths of their handles."""
    count = len(curves)
    for index in range(0 if closed else 1, count):
        node, previous = curves[index, 0], index - 1 if index else count - 1
        before, after = node - curves[previous, 2], curves[index, 1] - node
        # A line keeps its direction, and a long handle gives way less than a short one.
        if before == 0:
            tangent = unit(node - curves[previous, 0])
        elif after == 0:
            tangent = unit(curves[index, 3] - node)
        else:
            tangent = unit(before * length(before) + after * length(after))
        if min(dot(tangent, before), dot(tangent, after)) < 0:
            continue
        if max(abs(cross(tangent, before)), abs(cross(tangent, after))) < 5 * tolerance:  # else it is a corner
            curves[previous, 2], curves[index, 1] = node - tangent * length(before), node + tangent * length(after)
    for index in range(count):
        first, second = curves[index, 1] - curves[index, 0], curves[index, 2] - curves[index, 3]
        if first != 0:
            first, second, _ = _fit(samples, along, times, breaks[index], breaks[index + 1], first, second, HELD)
            curves[index, 1], curves[index, 2] = curves[index, 0] + first, curves[index, 3] + second
