"""The default tracer. It reads the position of each edge from the grey levels."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.outlines.contours import MARGIN, follow_edges
from glyphforge.outlines.corners import sharpened, smoothed
from glyphforge.outlines.fitting import fit_run
from glyphforge.outlines.geometry import Curves, Points, cross, kernel, outline_of, unit
from glyphforge.outlines.outline import Outline

FINEST, COARSEST = 0.2, 0.6  # pixels: the range of the tolerance


def trace(ink: Ink) -> Outline:
    """An outline in pixels, y down, still to be repaired."""
    height, width = ink.shape
    grey = np.zeros((height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    grey[MARGIN:-MARGIN, MARGIN:-MARGIN] = ink
    points, ends, contrast, hard = follow_edges(grey.ravel(), grey.shape[1])
    noise = max(_roughness(points), 0.14 * hard**4)
    tolerance = min(max(FINEST, 0.12 + 3 * noise), COARSEST)
    passes = 0 if noise < 0.02 else 1 if noise < 0.1 else 2
    reach = 2 if contrast > 0.5 and not passes else 3
    deepest = 0.75 if reach == 2 else 1.1
    curves, ends = _fit_contours(points, ends, tolerance, passes, reach, deepest)
    return outline_of(curves - complex(MARGIN, MARGIN), ends)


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
    used, contours = np.int64(0), 0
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
