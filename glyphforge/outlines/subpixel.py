"""The default tracer. It reads the position of each edge from the grey levels."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.outlines.contours import MARGIN, follow_edges
from glyphforge.outlines.corners import sharpened, smoothed
from glyphforge.outlines.fitting import fit_run
from glyphforge.outlines.geometry import Curves, Points, as_int, cross, kernel, outline_of, unit
from glyphforge.outlines.outline import Outline

FINEST, COARSEST = 0.2, 0.6  # pixels: the range of the tolerance
STAIRS = 0.14  # pixels: the noise of a 1-bit edge, which its long level steps hide from the median
# Lumpy edges are traced more coarsely until they fit this budget, which bounds the size of a font.
ALLOWANCE, POINTS_PER_SEGMENT = 120, 20


def trace(ink: Ink) -> Outline:
    """An outline in pixels, y down, still to be repaired."""
    height, width = ink.shape
    grey = np.zeros((height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    grey[MARGIN:-MARGIN, MARGIN:-MARGIN] = ink
    points, ends, contrast, hard = follow_edges(grey.ravel(), grey.shape[1])
    noise = max(_roughness(points), STAIRS * hard**4)
    tolerance = min(max(FINEST, 0.12 + 3 * noise), COARSEST)
    passes = 0 if noise < 0.02 else 1 if noise < 0.1 else 2
    # Blur and smoothing round a corner over more points, and cut more off its tip.
    reach, deepest = (2, 0.92) if contrast > 0.5 and not passes else (3, 1.1)
    while True:
        curves, curve_ends = _fit_contours(points, ends, tolerance, passes, reach, deepest)
        if tolerance > 1.5 * COARSEST or len(curves) <= max(ALLOWANCE, len(points) / POINTS_PER_SEGMENT):
            return outline_of(curves - complex(MARGIN, MARGIN), curve_ends)
        tolerance *= 1.5


@kernel
def _roughness(points: Points) -> float:
    """The typical distance of a point from a smooth curve through its neighbours, in pixels. Corners do not count."""
    counts, total = np.zeros(256, np.int64), 0
    for at in range(4, points.size - 4, 3):
        near, far = points[at - 2] + points[at + 2], points[at - 4] + points[at + 4]
        miss = cross(unit(points[at + 2] - points[at - 2]), points[at] - near * (2 / 3) + far * (1 / 6))
        counts[min(int(abs(miss) * 500), 255)] += 1
        total += 1
    level, seen = 0, counts[0]
    while 2 * seen < total:
        level += 1
        seen += counts[level]
    return level / 500


@kernel
def _fit_contours(
    points: Points, ends: NDArray[np.int64], tolerance: float, passes: int, reach: int, deepest: float
) -> tuple[Curves, NDArray[np.int64]]:
    curves, curve_ends = np.empty((2 * points.size, 4), np.complex128), np.empty(ends.size, np.int64)
    used, contours = as_int(0), 0
    for index in range(ends.size):
        contour = points[ends[index - 1] if index else 0 : ends[index]]
        if contour.size < 5:
            continue
        for _ in range(passes):
            contour = smoothed(contour)
        contour, corners = sharpened(contour, reach, deepest)
        for run in range(max(corners.size - 1, 1)):
            between = contour[corners[run] : corners[run + 1] + 1] if corners.size else contour
            used = fit_run(between, corners.size == 0, tolerance, curves, used)
        curve_ends[contours] = used
        contours += 1
    return curves[:used], curve_ends[:contours]
