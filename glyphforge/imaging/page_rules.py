"""Ruled lines and grids at any angle, solid or dashed. Strokes that cross or touch one keep their ink."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint8]  # 0 or 1

SEARCH_SIZE = 36  # pixels to a character
CLEARANCE = 3  # pixels from a rule's middle to clear paper, at that size
MOST_LINES = 1200
FINE_GRID = 4  # lengths of rule in the area of a character, from which they run through the characters


@dataclass(frozen=True)
class Kind:
    length: float  # in characters; no stroke is as long
    gap: float  # the longest break, in characters
    bare: float  # the least share of it that has paper on both sides


KINDS = Kind(2.4, 0.03, 0.6), Kind(3.4, 0.03, 0.3), Kind(4.2, 0.14, 0.4)


def find_rules(inked: Mask, size: float) -> Mask:
    """The pixels to erase. `size` is a character's, in pixels."""
    shrink = max(1.0, size / SEARCH_SIZE)
    shape = [max(1, round(length / shrink)) for length in inked.shape[::-1]]
    small = (cv2.resize(inked * 255, shape, interpolation=cv2.INTER_AREA) > 50).view(np.uint8)
    lines = _on_long_lines(small, size / shrink)
    if not lines.any():
        return np.zeros_like(inked)
    band = np.asarray(cv2.resize(cv2.dilate(lines, _disc(1)), inked.shape[::-1]))
    radius = _rule_radius(inked, band)
    thick = cv2.morphologyEx(inked, cv2.MORPH_OPEN, _disc(radius))
    is_fine_grid = np.count_nonzero(lines) > FINE_GRID * _written_area(small) * shrink / size
    if is_fine_grid and np.count_nonzero(thick & ~band) > 0.8 * np.count_nonzero(inked & ~band):
        return inked & ~thick  # under a brush, all that is thin is grid, even where it was not followed
    crossing = cv2.morphologyEx(inked & ~band, cv2.MORPH_CLOSE, np.ones((2 * radius + int(2 * shrink) + 3,) * 2))
    return band & ~thick & ~crossing


def _written_area(inked: Mask) -> float:
    low, high = np.percentile(np.nonzero(inked), (5, 95), axis=1)
    return float(np.prod((high - low) / 0.9))


def _rule_radius(inked: Mask, band: Mask) -> int:
    """Of a disc that just fails to fit in a rule."""
    depths = cv2.distanceTransform(inked, cv2.DIST_L2, 3)
    crests = depths[(band > 0) & (depths > 0) & (depths >= cv2.dilate(depths, np.ones((3, 3))))]
    return int(np.percentile(crests, 65) + 1.1) if len(crests) else 1


def _disc(radius: int) -> Mask:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))


def _on_long_lines(inked: Mask, size: float) -> Mask:
    """Walk along each line that the Hough transform proposes, and keep the stretches that are rules."""
    lines = np.zeros_like(inked)
    thin = inked & ~cv2.morphologyEx(inked, cv2.MORPH_OPEN, _disc(CLEARANCE - 1))
    proposed = cv2.HoughLines(thin, 1, np.pi / 540, int(1.2 * size))
    if proposed is None or not len(proposed):
        return lines
    distance, angle = proposed.reshape(-1, 2)[:MOST_LINES].T[..., None]
    cos, sin, (height, width) = np.cos(angle), np.sin(angle), inked.shape
    steps = np.arange(-np.hypot(width, height) / 2, np.hypot(width, height) / 2, dtype=np.float32)
    along = steps + (height * cos - width * sin) / 2
    x, y = distance * cos - along * sin, distance * sin + along * cos

    def beside(offset: float) -> Mask:
        return np.asarray(cv2.remap(inked, x + offset * cos, y + offset * sin, cv2.INTER_NEAREST))

    on = beside(-0.5) | beside(0.5)
    bare = on & ~beside(-CLEARANCE) & ~beside(CLEARANCE)
    ruled = np.any([_stretches(on, bare, kind, size) for kind in KINDS], 0)
    lines[y[ruled].round().astype(int).clip(0, height - 1), x[ruled].round().astype(int).clip(0, width - 1)] = 1
    return lines


def _stretches(on: Mask, bare: Mask, kind: Kind, size: float) -> Mask:
    """Each row is one line's samples."""
    length = int(kind.length * size) | 1
    joined = cv2.morphologyEx(on, cv2.MORPH_CLOSE, np.ones((1, int(kind.gap * size + 1) | 1)), borderValue=0)
    middles = (cv2.blur(joined * 255, (length, 1)) > 250) & (cv2.blur(bare * 255, (length, 1)) > 255 * kind.bare)
    return np.asarray(cv2.dilate(middles.view(np.uint8), np.ones((1, length))))
