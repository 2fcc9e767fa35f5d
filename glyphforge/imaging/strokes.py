"""Measuring strokes, and cutting ink into pieces of strokes at the junctions of its skeleton."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from glyphforge.glyph import Ink

AROUND = np.ones((3, 3), np.uint8)


def stroke_pieces(ink: Ink) -> Ink:
    """At half size, a label from 1 for each piece. Paper, and the ink that strokes share where they meet, is 0."""
    ink = np.asarray(cv2.resize(ink, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    solid = ink > 127
    skeleton = skeletonize(solid)
    junctions = skeleton & (ndimage.convolve(skeleton.astype(np.uint8), AROUND) > 3)
    branches, count = ndimage.label(skeleton & ~ndimage.binary_dilation(junctions, AROUND), AROUND)
    if not count:
        return np.zeros_like(ink)
    nearest = ndimage.distance_transform_edt(branches == 0, return_distances=False, return_indices=True)
    pieces = branches[tuple(nearest)].clip(max=255) * (ink > 0)
    if junctions.any():
        reach, junction = ndimage.distance_transform_edt(~junctions, return_indices=True)
        pieces[reach < 0.85 * ndimage.distance_transform_edt(solid)[tuple(junction)]] = 0
    return pieces.astype(np.uint8)


def thickest(ink: Ink) -> float:
    """The diameter of the largest disc that fits into the ink. A blot holds a far larger one than any stroke."""
    return round(2 * float(cv2.distanceTransform((ink > 127).astype(np.uint8), cv2.DIST_L2, 5).max()), 1)


def grain(ink: Ink) -> float:
    """By how many degrees the edge strays from its smoothed self: about 2 for print and 4 for scans."""
    sharp, smooth = (cv2.GaussianBlur(ink.astype(np.float32), (0, 0), radius) for radius in (0.7, 1.6))
    edge = (sharp > 60) & (sharp < 195)
    one, other = (dx[edge] + 1j * dy[edge] for dy, dx in map(np.gradient, (sharp, smooth)))
    return float(np.median(np.abs(np.angle(one * other.conj(), deg=True)))) if edge.any() else 0.0
