"""A page's writing as lines of pieces. Lines run downwards here, the first on the right: rows arrive turned."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.imaging.page_ink import SOLID

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]

MOST_SLANT = 24  # degrees
OFF_LINE = 0.62  # characters from a line's middle, beyond which a piece is beside the line and not in it


@dataclass(frozen=True)
class Pieces:
    """Strokes that touch, cut apart wherever two characters might meet."""

    ink: Ink
    labels: NDArray[np.uint16]  # piece n is n + 1, with its soft edge
    boxes: Indices  # left, top, right, bottom
    centres: Numbers
    areas: Numbers
    wholes: Indices  # the same for pieces that were cut apart

    def box(self, chosen: Indices) -> Indices:
        return np.concatenate([self.boxes[chosen, :2].min(0), self.boxes[chosen, 2:].max(0)])

    def crop(self, chosen: Indices) -> Ink:
        left, top, right, bottom = self.box(chosen)
        window, kept = np.s_[top:bottom, left:right], np.zeros(len(self.areas) + 1, np.uint8)
        kept[chosen + 1] = 1
        return self.ink[window] * kept.take(self.labels[window])


@dataclass(frozen=True)
class Line:
    pieces: Indices  # from the top down
    beside: Indices  # where a writer inserts what was forgotten


def straightening(ink: Ink, size: float) -> tuple[Numbers, tuple[int, int]]:
    """The homography under which the lines are upright and parallel, and the size of its result."""
    step = max(1, round(size / 12))
    small = cv2.blur(ink, (step, step))[::step, ::step]
    rows, columns = np.nonzero(small > 30)
    places, weights = np.stack([columns, rows], 1) * float(step), small[rows, columns]
    centre, span = (places.min(0) + places.max(0)) / 2, np.ptp(places[:, 1]) + size
    places = np.column_stack([places - centre, np.ones(len(places))])

    def homography(slant: float, taper: float) -> Numbers:
        cos, sin = np.cos(np.radians(slant)), np.sin(np.radians(slant))
        return np.array([[cos, -sin, 0], [sin, cos, 0], [taper * sin / span, taper * cos / span, 1]])

    def sharpness(slant: float, taper: float) -> float:
        x, _, depth = homography(slant, taper) @ places.T
        profile = _profile(x / depth, weights, size / 8)
        contrast = profile - _smoothed(profile, 6)
        return float(contrast @ contrast) * (1 - (slant / 50) ** 2 - taper**2 / 2)

    fine = min(2.0, np.degrees(0.25 * size / span))
    slant = max(np.arange(-(MOST_SLANT // fine), MOST_SLANT // fine + 1) * fine, key=lambda angle: sharpness(angle, 0))
    tapers = np.linspace(-0.3, 0.3, 13) if span > 5 * size else [0.0]
    nearby = [(slant + fine * turn / 2, taper) for turn in range(-3, 4) for taper in tapers]
    best = homography(*max(nearby, key=lambda pair: sharpness(*pair)))
    moved = cv2.perspectiveTransform(places[None, :, :2].copy(), best)[0]
    low, high = moved.min(0) - size / 2, moved.max(0) + size / 2
    width, height = (high - low).astype(int).tolist()
    return shift(-low) @ best @ shift(-centre), (width, height)


def shift(offset: NDArray) -> Numbers:
    return np.array([[1.0, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])


def _profile(places: Numbers, weights: NDArray, step: float) -> Numbers:
    return np.pad(np.bincount(((places - places.min()) / step).astype(int), weights), 16)


def _smoothed(profile: NDArray, sigma: float) -> Numbers:
    blurred = cv2.GaussianBlur(
        profile[None].astype(float), (int(3 * sigma) * 2 + 1, 1), sigma, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(blurred[0], np.float64)


def _peaks(profile: Numbers, apart: float) -> list[int]:
    """Highest first; of two that are close, only the higher."""
    padded = np.pad(profile, 1, constant_values=-np.inf)
    tops = np.flatnonzero((profile > padded[:-2]) & (profile >= padded[2:]))
    peaks: list[int] = []
    for top in tops[np.argsort(-profile[tops], kind="stable")]:
        if all(abs(top - peak) >= apart for peak in peaks):
            peaks.append(int(top))
    return peaks


def find_lines(ink: Ink, size: float) -> tuple[Pieces, list[Line]]:
    solid = (ink > SOLID).view(np.uint8)
    middles = np.sort(_peaks(_smoothed(solid.sum(0), 0.22 * size), 0.85 * size))[::-1]
    pieces = _cut_apart(ink, solid, middles, size)
    offsets = _offsets(pieces, middles, size)
    nearest, is_off = np.abs(offsets).argmin(1), np.abs(offsets).min(1) > OFF_LINE * size
    order = np.argsort(pieces.centres[:, 1], kind="stable")
    lines = [
        Line(order[((nearest == line) & ~is_off)[order]], order[((np.abs(offset) < 1.3 * size) & is_off)[order]])
        for line, offset in enumerate(offsets.T)
    ]
    return pieces, [line for line in lines if len(line.pieces)]


def _cut_apart(ink: Ink, solid: Ink, middles: Indices, size: float) -> Pieces:
    count, wholes, stats, _ = cv2.connectedComponentsWithStats(solid)
    labels, parents = np.zeros(ink.shape, np.uint16), []
    boxes, centres, areas = [], [], []
    for whole in np.argsort(-stats[1:, 4])[:10_000] + 1:
        left, top, width, height, _ = stats[whole]
        y, x = np.nonzero(wholes[top : top + height, left : left + width] == whole)
        for column in _between_lines(x, middles - left, size):
            for part in _between_characters(y[column], size):
                xs, ys = x[column][part] + left, y[column][part] + top
                parents.append(whole)
                labels[ys, xs] = len(parents)
                boxes.append((xs.min() - 1, ys.min() - 1, xs.max() + 2, ys.max() + 2))
                centres.append((xs.mean(), ys.mean()))
                areas.append(len(xs))
    labels = np.where(labels > 0, labels, cv2.dilate(labels, np.ones((3, 3))))
    corners = np.array(boxes).reshape(-1, 4).clip(0)
    return Pieces(ink, labels, corners, np.array(centres).reshape(-1, 2), np.array(areas, float), np.array(parents))


def _between_lines(x: Indices, middles: Indices, size: float) -> list[NDArray[np.bool_]]:
    """Ink that reaches well into two lines is cut at its thinnest between them."""
    reached = np.sort(middles[(middles > -0.25 * size) & (middles < x.max() + 0.25 * size)])
    profile, cuts = np.bincount(x), []
    for left, right in zip(reached, reached[1:]):
        places = np.arange(len(profile))
        cuts.append(np.argmin(profile + size * (np.abs(places - (left + right) / 2) / (0.6 * (right - left))) ** 2))
    return _parts(x, cuts)


def _between_characters(y: Indices, size: float) -> list[NDArray[np.bool_]]:
    """Ink that is too long for part of one character is cut at each of its necks."""
    top, length = y.min(), np.ptp(y)
    if length < 0.9 * size:
        return _parts(y, [])
    profile = _smoothed(np.bincount(y - top), 0.03 * size)
    margin = int(0.2 * size)
    inner = profile[margin:-margin]
    necks = [neck for neck in _peaks(-inner, 0.22 * size) if 0 < neck < len(inner) - 1 and inner[neck] < 0.45 * size]
    return _parts(y, sorted(top + margin + neck for neck in necks))


def _parts(places: Indices, cuts: list) -> list[NDArray[np.bool_]]:
    sides = np.searchsorted(cuts, places)
    return [part for side in range(len(cuts) + 1) if (part := sides == side).any()]


def _offsets(pieces: Pieces, middles: Indices, size: float) -> Numbers:
    """Of each piece (rows) from each line's middle (columns), which wanders as the writing does."""
    x, y = pieces.centres.T
    straight = x[:, None] - middles
    offsets = straight.copy()
    for _ in range(2):
        nearest = np.abs(offsets).argmin(1)
        for line in range(len(middles)):
            own = (nearest == line) & (np.abs(offsets[:, line]) < OFF_LINE * size)
            weights = pieces.areas[own] * np.exp(-(((y[:, None] - y[own]) / (2.5 * size)) ** 2))
            drift = weights @ straight[own, line] / (weights.sum(1) + 0.1 * size**2)
            offsets[:, line] = straight[:, line] - drift
    return offsets
