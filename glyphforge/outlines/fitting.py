"""Fitting the fewest lines and cubics to the points between two corners."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.cubic import Floats, fit_handles, guess_handles
from glyphforge.outlines.geometry import Curves, Points, cross, dot, length, put, step, unit

SAMPLES = 3  # points that stand for each edge of the simplified polygon
STRAIGHT = 0.55  # of the tolerance: a curve that strays less from its chord is a line
LONG_LINE = 14.0  # pixels: a shorter straight piece between curves is taken as part of them


@step
def fit_run(points: Points, closed: bool, tolerance: float, curves: Curves, used: int) -> int:
    """Add the segments for one run of points to `curves`, and return the new count. A closed run has no corner."""
    samples, along = _sample_edges(points, _simplify(points, 1.5 * tolerance))
    times, breaks = np.empty(samples.size), np.empty(samples.size, np.int64)
    handles = np.empty((samples.size, 2), np.complex128)
    last, count, breaks[0] = samples.size - 1, 0, 0
    while breaks[count] < last:
        farthest = last - SAMPLES if closed and count == 0 else last
        breaks[count + 1], handles[count, 0], handles[count, 1] = _longest_segment(
            samples, along, times, breaks[count], farthest, tolerance
        )
        count += 1
    if count == 1:
        put(curves, used, samples[0], samples[0] + handles[0, 0], samples[last] + handles[0, 1], samples[last])
        return used + 1
    for index in range(0 if closed else 1, count):
        previous, node = index - 1 if index else count - 1, samples[breaks[index]]
        handles[previous, 1], handles[index, 0] = _share_tangent(
            handles[previous, 1],
            handles[index, 0],
            samples[breaks[previous]] - node,
            samples[breaks[index + 1]] - node,
            tolerance,
        )
    for index in range(count):
        start, end, first, second = breaks[index], breaks[index + 1], handles[index, 0], handles[index, 1]
        used = _refit(samples, along, times, start, end, first, second, tolerance, curves, used)
    return used


@step
def _longest_segment(
    samples: Points, along: Floats, times: Floats, start: int, farthest: int, tolerance: float
) -> tuple[int, complex, complex]:
    """The vertex at which it ends, and its handles, which are zero for a line."""
    end = start + SAMPLES
    first, second = guess_handles(samples, along, start, end)
    may_be_line = samples.size == SAMPLES + 1 or along[end] - along[start] > LONG_LINE
    if may_be_line and _stray(samples, start, end) < STRAIGHT * tolerance:
        while end < farthest and _stray(samples, start, end + SAMPLES) < STRAIGHT * tolerance:
            end += SAMPLES
        return end, 0j, 0j
    while end < farthest:
        one, two = guess_handles(samples, along, start, end + SAMPLES)
        one, two, error = fit_handles(samples, along, times, start, end + SAMPLES, one, two, tolerance, np.bool_(True))
        if error > tolerance:
            break
        end, first, second = end + SAMPLES, one, two
    return end, first, second


@step
def _share_tangent(
    back: complex, forth: complex, back_chord: complex, forth_chord: complex, tolerance: float
) -> tuple[complex, complex]:
    """Bring the two handles at a join into line, unless they are so far out that it is a corner."""
    back_length, forth_length = length(back), length(forth)
    # A line keeps its direction, and a long handle gives way less than a short one.
    if back == 0 or forth == 0:
        tangent = unit(-back_chord if back == 0 else forth_chord)
    else:
        tangent = unit(forth * forth_length - back * back_length)
        # A join beside an extremum becomes the extremum, which saves a point.
        if min(abs(tangent.real), abs(tangent.imag)) * max(back_length, forth_length, 4.0) < 2 * tolerance:
            tangent = unit(tangent.real + 0j if abs(tangent.real) > abs(tangent.imag) else tangent.imag * 1j)
    shift = max(abs(cross(tangent, back)), abs(cross(tangent, forth)))
    if dot(tangent, back) > 0 or dot(tangent, forth) < 0 or shift > 0.4 + 3 * tolerance:
        return back, forth
    return -tangent * back_length, tangent * forth_length


@step
def _refit(
    samples: Points, along: Floats, times: Floats, start: int, end: int, first: complex, second: complex,
    tolerance: float, curves: Curves, used: int,
) -> int:  # fmt: skip
    """Add a segment whose tangents are settled: as one curve if that still fits, else as two."""
    error, held = 0.0, np.bool_(False)
    if first != 0:
        first, second, error = fit_handles(samples, along, times, start, end, first, second, tolerance, held)
    if error > 1.5 * tolerance:
        middle = (start + end) // 2
        tangent = unit(unit(samples[middle + 1] - samples[middle]) + unit(samples[middle] - samples[middle - 1]))
        near, far = (along[middle] - along[start]) / 3, (along[end] - along[middle]) / 3
        one, two, _ = fit_handles(
            samples, along, times, start, middle, unit(first) * near, -tangent * near, tolerance, held
        )
        put(curves, used, samples[start], samples[start] + one, samples[middle] + two, samples[middle])
        start, used = middle, used + 1
        first, second, _ = fit_handles(
            samples, along, times, start, end, tangent * far, unit(second) * far, tolerance, held
        )
    put(curves, used, samples[start], samples[start] + first, samples[end] + second, samples[end])
    return used + 1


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
def _sample_edges(points: Points, vertices: NDArray[np.int64]) -> tuple[Points, Floats]:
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
def _stray(samples: Points, start: int, end: int) -> float:
    direction, worst = unit(samples[end] - samples[start]), 0.0
    for index in range(start + 1, end):
        worst = max(worst, abs(cross(direction, samples[index] - samples[start])))
    return worst
