"""A page's writing as lines of pieces. Lines run downwards here, the first on the right: rows arrive turned."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.imaging.page_pieces import Indices, Numbers, Pieces, cut_apart, peaks, smoothed

MOST_SLANT = 24  # degrees
OFF_LINE = 0.62  # characters from a line's middle, beyond which a piece is beside the line and not in it


@dataclass(frozen=True)
class Line:
    pieces: Indices  # from the top down
    beside: Indices  # where a writer inserts what was forgotten


def straightening(ink: Ink, size: float) -> tuple[Numbers, tuple[int, int]]:
    """The homography under which the lines are upright and parallel, and the size of its result."""
    step = max(1, round(size / 12))
    small = cv2.blur(_edges(ink), (step, step))[::step, ::step]
    rows, columns = np.nonzero(small > 10)
    places, weights = np.stack([columns, rows], 1) * float(step), small[rows, columns]
    centre, span = (places.min(0) + places.max(0)) / 2, np.ptp(places[:, 1]) + size
    places = np.column_stack([places - centre, np.ones(len(places))])

    def homography(slant: float, taper: float) -> Numbers:
        cos, sin = np.cos(np.radians(slant)), np.sin(np.radians(slant))
        return np.array([[cos, -sin, 0], [sin, cos, 0], [taper * sin / span, taper * cos / span, 1]])

    def sharpness(slant: float, taper: float) -> float:
        x, _, depth = homography(slant, taper) @ places.T
        profile = _profile(x / depth, weights, size / 8)
        contrast = profile - smoothed(profile, 6)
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


def _edges(ink: Ink) -> Ink:
    """Outlines weigh a blot no more than a character."""
    return np.asarray(cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3))))


def shift(offset: NDArray) -> Numbers:
    return np.array([[1.0, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])


def _profile(places: Numbers, weights: NDArray, step: float) -> Numbers:
    return np.pad(np.bincount(((places - places.min()) / step).astype(int), weights), 16)


def find_lines(ink: Ink, size: float) -> tuple[Pieces, list[Line]]:
    middles = np.sort(peaks(smoothed(_edges(ink).sum(0), 0.22 * size), 0.85 * size))[::-1]
    pieces = cut_apart(ink, size, middles)
    offsets = _offsets(pieces, middles, size)
    nearest, is_off = np.abs(offsets).argmin(1), np.abs(offsets).min(1) > OFF_LINE * size
    is_dot = is_off & (np.abs(offsets).min(1) < size) & (pieces.areas < 0.25 * pieces.usual_area)
    for dot in np.flatnonzero(is_dot).tolist():  # a wide character's may lie outside the line
        if (owner := _close_to(pieces, dot, ~is_off)) is not None:
            nearest[dot], is_off[dot] = nearest[owner], False
    order = np.argsort(pieces.centres[:, 1], kind="stable")
    lines = [
        Line(order[((nearest == line) & ~is_off)[order]], order[((np.abs(offset) < 1.3 * size) & is_off)[order]])
        for line, offset in enumerate(offsets.T)
    ]
    return pieces, [line for line in lines if len(line.pieces)]


def _close_to(pieces: Pieces, piece: int, among: NDArray[np.bool_]) -> int | None:
    around = np.flatnonzero(among & (np.abs(pieces.centres - pieces.centres[piece]).max(1) < pieces.size))
    distances = np.array([pieces.distance(np.array([piece]), np.array([other])) for other in around])
    return int(around[distances.argmin()]) if distances.min(initial=np.inf) < 0.15 * pieces.size else None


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
