"""Where a template lies in a picture: corner markers give the perspective, and the dots give the paper's curl."""

from dataclasses import dataclass
from itertools import combinations, product

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from glyphforge.imaging.ink import Pixels
from glyphforge.imaging.sheet_format import CODE, DOT, MAGIC, MARKER_DICTIONARY, MARKERS, Grid, Points

SEARCH_SIZE = 1800  # pixels along the picture's longer side
MARKER_MISFIT = 2.5  # mm; a curled page leaves less, a marker of another sheet much more
DOT_SCALE = 5  # pixels a millimetre
DOT_REACH = 2.5  # mm from where a dot is expected; far less than to the next dot, so no label can shift
CURL_LENGTH = 60  # mm over which paper bends
MAP_STEP = 24  # pixels between the points at which a flattening is computed exactly


@dataclass(frozen=True)
class Placement:
    """Takes the template's millimetres to the picture's pixels."""

    homography: NDArray[np.float64]
    anchors: Points  # places on the template
    shifts: Points  # how far from each the paper's curl has moved it

    def curl(self, places: Points) -> Points:
        return _closeness(places, self.anchors) @ np.linalg.solve(self._covariance(), self.shifts)

    def misfits(self) -> NDArray[np.float64]:
        """How far each anchor is from where the others would put it."""
        inverse = np.linalg.inv(self._covariance())
        return np.linalg.norm(inverse @ self.shifts, axis=1) / inverse.diagonal()

    def _covariance(self) -> NDArray[np.float64]:
        return _closeness(self.anchors, self.anchors) + 3e-4 * np.eye(len(self.anchors))

    def in_picture(self, places: Points) -> Points:
        return _projected(places + self.curl(places), self.homography)

    def flatten(self, grey: Pixels, corner: Points, size: Points, scale: float) -> Pixels:
        """A part of the template, seen straight on at `scale` pixels a millimetre."""
        width, height = (int(length * scale) for length in size)
        rows, columns = np.mgrid[-1 : height // MAP_STEP + 2, -1 : width // MAP_STEP + 2]
        places = corner + (np.stack([columns, rows], -1) + 0.5) * MAP_STEP / scale
        coarse = self.in_picture(places.reshape(-1, 2)).reshape(places.shape).astype(np.float32)
        shrink = int(np.linalg.norm(coarse[1, 1] - coarse[1, 0]) / MAP_STEP + 0.4)
        if shrink > 1:  # sampling alone would skip over thin strokes
            grey = np.asarray(cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA))
            coarse[:] = (coarse + 0.5) / shrink - 0.5
        inside = np.s_[MAP_STEP : MAP_STEP + height, MAP_STEP : MAP_STEP + width]
        x, y = (cv2.resize(part, None, fx=MAP_STEP, fy=MAP_STEP)[inside] for part in cv2.split(coarse))
        return np.asarray(cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _closeness(these: Points, those: Points) -> NDArray[np.float64]:
    """A Matérn kernel, which follows a crease as well as a bend."""
    squares = (these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T
    distance = np.sqrt(squares.clip(0)) / CURL_LENGTH
    return (1 + distance + distance**2 / 3) * np.exp(-distance)


def _projected(points: Points, homography: NDArray[np.float64]) -> Points:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(np.float64), homography)[0])


def find_markers(grey: Pixels) -> dict[int, list[Points]]:
    """The corners of every sighting of each of the template's markers."""
    shrink = max(1, round(max(grey.shape) / SEARCH_SIZE))
    if min(grey.shape) < 64 * shrink:
        return {}
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    parameters.adaptiveThreshWinSizeMin, parameters.adaptiveThreshWinSizeMax = 13, 43
    parameters.adaptiveThreshWinSizeStep = 30
    outlines, numbers, _ = cv2.aruco.ArucoDetector(MARKER_DICTIONARY, parameters).detectMarkers(small)
    seen: dict[int, list[Points]] = {}
    for outline, number in zip(outlines, np.ravel(numbers)):
        if number in MARKERS:
            seen.setdefault(int(number), []).append((outline.reshape(4, 2).astype(np.float64) + 0.5) * shrink - 0.5)
    return seen


def place_by_markers(seen: dict[int, list[Points]]) -> Placement | None:
    """Three markers will do, and those of a sheet lying beside this one are passed over."""
    for count in 4, 3:
        fits = [
            _fit(np.concatenate([MARKERS[number].corners for number in numbers]), np.concatenate(outlines))
            for numbers in combinations(seen, count)
            for outlines in product(*(seen[number][:3] for number in numbers))
        ]
        best = min(fits, key=lambda fit: np.abs(fit.shifts).max(), default=None)
        if best and np.abs(best.shifts).max() < MARKER_MISFIT:
            return best
    return None


def _fit(places: Points, pixels: Points) -> Placement:
    homography = np.asarray(cv2.findHomography(places, pixels)[0], np.float64)
    return Placement(homography, places, _projected(pixels, np.linalg.pinv(homography).astype(np.float64)) - places)


def code_in(grey: Pixels) -> bytes | None:
    codes = zxingcpp.read_barcodes(grey, formats=zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode))
    return next((code.bytes for code in codes if code.bytes.startswith(MAGIC)), None)


def read_code(grey: Pixels, placement: Placement) -> bytes | None:
    """Each scale and sharpening gives a blurred code another chance."""
    area = CODE.grown(6)
    for scale in 10, 14, 7:
        flat = placement.flatten(grey, area.corners[0], np.full(2, area.side), scale)
        blurred = cv2.GaussianBlur(flat, (0, 0), 0.45 * scale)
        for boost in 0, 1.5, 4:
            if code := code_in(np.asarray(cv2.addWeighted(flat, 1 + boost, blurred, -boost, 0))):
                return code
    return None


def follow_curl(grey: Pixels, placement: Placement, grid: Grid) -> tuple[Placement, NDArray[np.bool_]]:
    """Work inwards from the markers, each dot found saying where to expect the next. Also says which were found."""
    dots, sightings = grid.dots, _dot_sightings(grey, placement, grid)
    found, shifts = np.zeros(len(dots), bool), np.zeros_like(dots)

    def fitted() -> Placement:
        anchors = np.concatenate([dots[found], placement.anchors])
        return Placement(placement.homography, anchors, np.concatenate([shifts[found], placement.shifts]))

    while len(sightings):
        current = fitted()
        gaps = np.linalg.norm((dots + current.curl(dots))[:, None] - sightings, axis=2)
        remoteness = np.linalg.norm(dots[:, None] - current.anchors, axis=2).min(1)
        new = ~found & (gaps.min(1) < DOT_REACH) & (remoteness < 60)
        if not new.any():
            break
        new &= remoteness < remoteness[new].min() + 10
        shifts[new] = sightings[gaps.argmin(1)[new]] - dots[new]
        found |= new
    while found.any() and (misfits := fitted().misfits()[: found.sum()]).max() > 0.03 * grid.pitch[0]:
        found[np.flatnonzero(found)[misfits.argmax()]] = False
    return fitted(), found


def _dot_sightings(grey: Pixels, placement: Placement, grid: Grid) -> Points:
    """Whatever looks like a dot with clear paper around it, in millimetres before any curl."""
    corner, size = grid.dots[0] - 12, grid.dots[-1] - grid.dots[0] + 24
    level = Placement(placement.homography, placement.anchors, np.zeros_like(placement.shifts))
    flat = level.flatten(grey, corner, size, DOT_SCALE)
    radius = round(1.4 * DOT * DOT_SCALE)
    profile = (DOT * DOT_SCALE / 2 + 0.5 - np.abs(np.arange(-radius, radius + 1))).clip(0, 1)
    pattern = cv2.GaussianBlur(255 - 255 * np.outer(profile, profile), (0, 0), 1).astype(np.uint8)
    likeness = cv2.matchTemplate(flat, pattern, cv2.TM_CCOEFF_NORMED)
    rows, columns = np.nonzero((likeness > 0.78) & (likeness == cv2.dilate(likeness, np.ones((7, 7)))))
    return corner + (np.stack([columns, rows], 1) + radius + 0.5) / DOT_SCALE
