"""A character's shape as numbers: how much of its outline runs in each of 8 directions, in each of 8 x 8 zones."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink

Vectors = NDArray[np.float32]  # one row for each picture

SIDE, MARGIN, ZONES = 40, 2, 8
FEATURES = 8 * ZONES * ZONES
EVENING = 0.7  # how far the zones follow the ink rather than its bounding box
BATCH = 64  # stays in the processor's cache


def describe(inks: Sequence[Ink]) -> Vectors:
    """Unit vectors that change little with place, size, proportion and stroke weight."""
    features = np.zeros((len(inks), FEATURES), np.float32)
    for start in range(0, len(inks), BATCH):
        planes = _direction_planes(np.stack([_squared(ink) for ink in inks[start : start + BATCH]]))
        edges = planes.sum(1)
        down, across = _zone_weights(edges.sum(2)), _zone_weights(edges.sum(1))
        pooled = down[:, None] @ planes @ across[:, None].swapaxes(2, 3)
        features[start : start + BATCH] = np.sqrt(pooled.reshape(len(planes), -1))
    return unit(features)


def unit(vectors: Vectors) -> Vectors:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _squared(ink: Ink) -> Ink:
    """Stretched most of the way to a square, so that 一 stays flat."""
    square, inner = np.zeros((SIDE, SIDE), np.uint8), SIDE - 2 * MARGIN
    left, top, width, height = cv2.boundingRect((ink > 100).view(np.uint8))
    if width:
        shorter = max(2, round(inner * np.sin(np.pi / 2 * min(width, height) / max(width, height)) ** 0.5))
        across, down = (inner, shorter) if width > height else (shorter, inner)
        x, y = (SIDE - across) // 2, (SIDE - down) // 2
        crop = ink[top : top + height, left : left + width]
        square[y : y + down, x : x + across] = cv2.resize(crop, (across, down), interpolation=cv2.INTER_AREA)
    return square


def _direction_planes(squares: Ink) -> Vectors:
    """Each gradient is shared between the two nearest of the 8 directions."""
    stacked = squares.reshape(-1, SIDE)  # the margins keep the pictures apart
    x, y = (cv2.Sobel(stacked, cv2.CV_32F, *order).reshape(squares.shape) for order in ((1, 0), (0, 1)))
    straight = [x - abs(y), -x - abs(y), y - abs(x), -y - abs(x)]
    slanted = [2**0.5 * np.minimum(a, b) for a in (x, -x) for b in (y, -y)]
    return np.maximum(np.stack(straight + slanted, 1), 0, dtype=np.float32)


def _zone_weights(profiles: Vectors) -> Vectors:
    """Each zone's share of each pixel along one axis. Zones are narrow where strokes crowd."""
    shares = profiles / (profiles.sum(1, keepdims=True) + 1e-9)
    places = EVENING * (shares.cumsum(1) - shares / 2) + (1 - EVENING) * np.linspace(0, 1, SIDE, dtype=np.float32)
    offsets = places[:, None] * ZONES - np.arange(0.5, ZONES, dtype=np.float32)[:, None]
    return np.exp(-np.minimum(offsets**2 / 0.6, 30))
