"""Measuring strokes."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphforge.glyph import Ink, Place

MOTE = 12  # pixels


def edges_of(solid: np.ndarray) -> Sequence[np.ndarray]:
    """The contours of ink and of holes. Those of holes have a positive oriented area."""
    return cv2.findContours(solid.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]


def length_of(edges: Sequence[np.ndarray]) -> float:
    return max(4.0, sum(cv2.arcLength(edge, True) for edge in edges))


def width_of(solid: np.ndarray, edges: Sequence[np.ndarray]) -> float:
    """The mean width of the strokes: twice their area over their perimeter."""
    return 2 * int(np.count_nonzero(solid)) / length_of(edges)


def smallest_piece(ink: Ink) -> tuple[float, Place]:
    """Its area in square stroke widths, which is about 2 or more for a dot, and its centre. Motes are passed over."""
    edges = edges_of(solid := ink > 127)
    width = width_of(solid, edges)
    inside = [(-cv2.contourArea(edge, oriented=True), edge) for edge in edges]
    pieces = [(area + cv2.arcLength(edge, True) / 2 + 1, edge) for area, edge in inside if area > 0]  # Pick's theorem
    boxed = ((area, cv2.boundingRect(edge)) for area, edge in pieces if area > MOTE)
    area, (left, top, wide, high) = min(boxed, default=(np.inf, (0, 0, 0, 0)))
    return area / (width**2 or 1), (left + wide // 2, top + high // 2)


def thickest(ink: Ink) -> float:
    """The diameter of the largest disc that fits into the ink. A blot holds a far larger one than any stroke."""
    return round(2 * float(cv2.distanceTransform((ink > 127).astype(np.uint8), cv2.DIST_L2, 5).max()), 1)


def grain(ink: Ink) -> float:
    """By how many degrees the edge strays from its smoothed self: about 2 for print and 4 for scans."""
    sharp, smooth = (cv2.GaussianBlur(ink.astype(np.float32), (0, 0), radius) for radius in (0.7, 1.6))
    edge = (sharp > 60) & (sharp < 195)
    one, other = (dx[edge] + 1j * dy[edge] for dy, dx in map(np.gradient, (sharp, smooth)))
    return float(np.median(np.abs(np.angle(one * other.conj(), deg=True)))) if edge.any() else 0.0
