"""Fitting one cubic between two samples of an edge. Handles are measured from their own ends."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.geometry import Points, cross, dot, length, step, unit

Floats = NDArray[np.float64]
DAMPING = 0.0002


@step
def guess_handles(samples: Points, along: Floats, start: int, end: int) -> tuple[complex, complex]:
    """Plain least squares, as if the curve ran at an even speed."""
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
def fit_handles(
    samples: Points, along: Floats, times: Floats, start: int, end: int, first: complex, second: complex,
    tolerance: float, may_turn: np.bool_,
) -> tuple[complex, complex, float]:  # fmt: skip
    """Improve two handles by Gauss-Newton steps on the distances along the normals. Also gives the worst distance.

    The unknowns a and b lengthen the handles, and c and d move them sideways. `times` is scratch space.
    """
    origin, span = samples[start], along[end] - along[start]
    chord, one, two = samples[end] - origin, unit(first), unit(second)
    for index in range(start + 1, end):
        times[index] = (along[index] - along[start]) / span
    best = first, second, 1e9
    for steps_left in range(2, -1, -1):
        aa = bb = DAMPING
        cc = dd = DAMPING if may_turn else 1e9
        ab = ac = ad = bc = bd = cd = ra = rb = rc = rd = worst = 0.0
        linear = first * 3.0
        square = (chord + second - first) * 3.0 - linear
        cube = chord - square - linear
        for index in range(start + 1, end):
            t = times[index]
            miss = samples[index] - origin - (linear + (square + cube * t) * t) * t
            velocity = linear + (square + square + cube * (3.0 * t)) * t
            slowness = 1.0 / (length(velocity) + 1e-9)
            tangent = velocity * slowness
            distance, slip = cross(tangent, miss), dot(tangent, miss)
            times[index] = min(max(t + slip * slowness, 0.0), 1.0)
            worst = max(worst, abs(distance), 0.1 * abs(slip))
            if steps_left == 0:
                continue
            near, far = 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t)
            a, b = near * cross(tangent, one), far * cross(tangent, two)
            c, d = near * dot(tangent, one), far * dot(tangent, two)
            aa, ab, ac, ad, bb = aa + a * a, ab + a * b, ac + a * c, ad + a * d, bb + b * b
            bc, bd, cc, cd, dd = bc + b * c, bd + b * d, cc + c * c, cd + c * d, dd + d * d
            ra, rb, rc, rd = ra + a * distance, rb + b * distance, rc + c * distance, rd + d * distance
        if worst < best[2]:
            best = first, second, worst
        hopeless = may_turn and worst > (1.5 if steps_left == 1 else 4) * tolerance
        if steps_left == 0 or hopeless or worst < 0.3 * tolerance:
            break
        a, b, c, d = _solve(aa, ab, ac, ad, bb, bc, bd, cc, cd, dd, ra, rb, rc, rd)
        first, second = _moved(first, one, a, c, span), _moved(second, two, b, d, span)
    return best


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
