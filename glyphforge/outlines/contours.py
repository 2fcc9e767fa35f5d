"""Finding the edges of the ink to a fraction of a pixel."""

import numpy as np
from numpy.typing import NDArray

from glyphforge.outlines.geometry import Points, as_int, kernel, step

MARGIN = 3  # pixels of paper that the picture must have on every side
HALF = 128


@kernel
def follow_edges(grey: NDArray[np.uint8], width: int) -> tuple[Points, NDArray[np.int64], float, float]:
    """Walk the cracks between ink and paper in a flattened picture, with ink on the right as seen with y down.

    Returns the points, the end of each contour among them, the mean contrast across a crack (0 to 1), and the share
    of cracks that have no grey on either side.
    """
    starts, count = np.empty(grey.size, np.uint8), 0
    above, below = grey[:-width], grey[width:]
    for index in range(below.size):
        starts[index] = (above[index] < HALF) & (below[index] >= HALF)
        count += as_int(starts[index])
    for index in range(below.size, grey.size):
        starts[index] = 0
    points, ends = np.empty(2 * grey.size, np.complex128), np.empty(count, np.int64)
    used, contours, contrast, hard, cracks = 0, 0, 0, 0, 0
    words = starts[: starts.size // 8 * 8].view(np.uint64)
    for word in range(words.size):
        if words[word] == 0:
            continue
        for first in range(8 * word, 8 * word + 8):
            if starts[first] == 0:
                continue
            at = first + width
            x, y, dx, dy = at % width, at // width, 1, 0
            while True:
                ahead, out = dx + dy * width, dy - dx * width
                if dx == 1:
                    if starts[at - width] == 0:
                        break
                    starts[at - width] = 0
                ink, paper = as_int(grey[at]), as_int(grey[at + out])
                next_ink, next_paper = as_int(grey[at + ahead]), as_int(grey[at + ahead + out])
                last_ink, last_paper = as_int(grey[at - ahead]), as_int(grey[at - ahead + out])
                across = 2 * (ink - paper) + next_ink - next_paper + last_ink - last_paper
                along = 2 * (next_ink + next_paper - last_ink - last_paper)
                # A crack that the edge crosses at a glancing angle says little about where the edge is.
                if 2 * across >= abs(along) or across <= 0:
                    depth = _depth(as_int(grey[at - out]), ink, paper, as_int(grey[at + 2 * out]))
                    points[used] = complex(x + 0.5 + dy * depth, y + 0.5 - dx * depth)
                    used += 1
                    contrast, hard, cracks = contrast + ink - paper, hard + (ink - paper == 255), cracks + 1
                # Ink that meets at a corner is joined when the four pixels are dark on the whole.
                if next_paper >= HALF and (next_ink >= HALF or ink + paper + next_ink + next_paper >= 510):
                    at, x, y, dx, dy = at + ahead + out, x + dx + dy, y + dy - dx, dy, -dx
                elif next_ink >= HALF:
                    at, x, y = at + ahead, x + dx, y + dy
                else:
                    dx, dy = -dy, dx
            ends[contours] = used
            contours += 1
    return points[:used], ends[:contours], contrast / (255.0 * max(cracks, 1)), hard / max(cracks, 1)


@step
def _depth(inner: int, ink: int, paper: int, outer: int) -> float:
    """How far the edge lies from the ink pixel's centre, given four greys across it.

    The ink's area is exact for a crisp edge; a straight line between two greys is better for a very soft one.
    """
    if ink - paper < 64:
        return (ink - 127.5) / (ink - paper)
    covered = (inner if inner >= ink - 16 else 255) + ink + paper + (outer if outer <= paper + 16 else 0)
    return min(max(covered * (1 / 255) - 1.5, 0.0), 1.0)
