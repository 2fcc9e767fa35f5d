"""Cleaning a glyph's picture for the tracer. Nothing is thresholded: the greys at an edge say where it lies."""

import cv2
import numpy as np

from glyphforge.glyph import Ink
from glyphforge.imaging.strokes import edges_of, width_of

GRAIN = 1.5  # mean difference from the local median, in grey levels, above which a picture is grainy
PINHOLE = 8  # pixels
LARGEST_SPECK = 30  # pixels
GHOST = 50  # pixels: a smaller mark or hole must be distinct to count
DISTINCT = 185  # of 255


def denoise(ink: Ink) -> Ink:
    """Remove grain, specks, pinholes and faint ghosts. A clean picture keeps every pixel."""
    grainy = cv2.mean(cv2.absdiff(ink, cv2.medianBlur(ink, 3)))[0] > GRAIN
    # A blur moves no edge and keeps the amount of ink.
    ink = np.asarray(cv2.GaussianBlur(ink, (5, 5), 0.6) if grainy else ink.copy(), np.uint8)
    contours = edges_of(solid := ink >= 128)
    areas = [cv2.contourArea(contour, oriented=True) for contour in contours]
    small = [(contour, area > 0) for contour, area in zip(contours, areas) if abs(area) < 2 * GHOST]
    if small:
        stroke = width_of(solid, contours)
        speck = min(0.2 * stroke**2, LARGEST_SPECK)  # a real dot is at least half as wide as a stroke
        for contour, is_hole in small:
            _erase_if_slight(ink, contour, is_hole, PINHOLE if is_hole else max(speck, 5))
    return ink


def _erase_if_slight(ink: Ink, contour: np.ndarray, is_hole: bool, least: float) -> None:
    x, y, width, height = cv2.boundingRect(contour)
    patch, within = ink[y : y + height, x : x + width], np.zeros((height, width), np.uint8)
    cv2.drawContours(within, [contour], 0, 1, cv2.FILLED, offset=(-x, -y))
    strength = 255 - patch if is_hole else patch
    mark = (within > 0) & (strength >= 128)
    size = np.count_nonzero(mark)
    if size < least or (size < GHOST and strength[mark].max() < DISTINCT):
        patch[mark] = 255 if is_hole else 0
