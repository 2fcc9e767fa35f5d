"""The writing on a free page, without its ruled lines, grids, printed codes, pale seals and specks."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.imaging.ink import Pixels, soft_ink
from glyphforge.imaging.page_rules import DARK, SOLID, Mask, without_rules, written_extent

PALEST = 150  # the palest writing that is lifted to full ink
WORKING_SIZE = 72  # pixels to a character
WORKING_PIXELS = 3e6


@dataclass(frozen=True)
class Writing:
    full: Ink  # the whole page at its own resolution, not yet cleaned
    ink: Ink  # cleaned, at the working resolution
    size: float  # of a usual character, in working pixels


def is_rubbing(rgb: Pixels) -> bool:
    """By how strokes differ from their surroundings. The table under a page may fill more of a picture than it."""
    step = max(1, max(rgb.shape) // 400)
    grey = cv2.cvtColor(rgb[::step, ::step], cv2.COLOR_RGB2GRAY)
    around = cv2.medianBlur(grey, max(grey.shape) // 24 * 2 + 3)
    return cv2.norm(cv2.subtract(grey, around)) > cv2.norm(cv2.subtract(around, grey))


def find_writing(rgb: Pixels, characters: int, light: bool) -> Writing | None:
    """None for a blank page. Until the characters are measured, the room that each has stands in for its size."""
    room = (rgb.shape[0] * rgb.shape[1] / characters) ** 0.5
    full = soft_ink(rgb, 0.35 * room, light)
    scale = min(1.0, 2 * WORKING_SIZE / room, (WORKING_PIXELS / full.size) ** 0.5)
    rough = _scaled(full, scale)
    pitch = (written_extent((rough > SOLID).view(np.uint8)).prod() / characters) ** 0.5
    guess = float(np.clip(0.7 * pitch, 0.25 * room * scale, 0.6 * room * scale))
    size = _character_size(without_rules(rough, guess), characters) / scale
    if size < 8:
        return None
    scale = min(2.0, WORKING_SIZE / size, (2 * WORKING_PIXELS / full.size) ** 0.5)
    size *= scale
    ink = _evened(_scaled(full, scale), size)
    solid = without_rules(ink, size)
    solid &= ~_printed_codes(solid, ink, size)
    solid = _without_specks(solid, ink, size)
    if not solid.any():
        return None
    return Writing(full, ink * (cv2.dilate(solid, np.ones((3, 3))) > 0), _character_size(solid, characters))


def _scaled(ink: Ink, scale: float) -> Ink:
    size = [max(1, round(length * scale)) for length in ink.shape[::-1]]
    return np.asarray(cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR))


def _evened(ink: Ink, size: float) -> Ink:
    """Writing that is pale over a whole area, as in a shadow on a rubbing, becomes as dark as the rest."""
    step = max(1, round(size / 4))
    darkest = cv2.dilate(cv2.dilate(ink, np.ones((step, step)))[::step, ::step], np.ones((15, 15)))
    tone = cv2.resize(cv2.blur(np.maximum(darkest, PALEST), (5, 5)), ink.shape[::-1])
    return np.asarray(cv2.divide(ink, tone, scale=255))


def _character_size(solid: Mask, characters: int) -> float:
    """Most characters have one piece that is nearly as long as they are."""
    stats = cv2.connectedComponentsWithStats(solid)[2][1:]
    largest = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA])[:characters]]
    return float(np.percentile(largest[:, 2:4].max(1), 60)) if len(largest) else 0.0


def _stroke_width(solid: Mask) -> float:
    edge = solid - cv2.erode(solid, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    return 2 * cv2.countNonZero(solid) / max(1, cv2.countNonZero(edge))


def _printed_codes(solid: Mask, ink: Ink, size: float) -> Mask:
    """QR codes and pictures, which leave no gaps, and the square within a square that marks a form's corners."""
    codes = _gapless(solid & (ink > DARK), size)
    contours, family = cv2.findContours(solid, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    for core, (_, _, child, hole) in zip(contours, family[0] if contours else []):
        if child < 0 <= hole and (ring := family[0][hole][3]) >= 0 and _is_target(core, contours[ring]):
            cv2.fillPoly(codes, [contours[ring]], 1)
    return codes


def _gapless(solid: Mask, size: float) -> Mask:
    gap, block = (np.ones((int(share * size) | 1,) * 2) for share in (0.16, 1.7))
    closed = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, gap)
    dense = cv2.blur(closed * 255, block.shape, borderType=cv2.BORDER_CONSTANT) > 240
    return np.asarray(cv2.dilate(dense.view(np.uint8), block))


def _is_target(core: NDArray, ring: NDArray) -> bool:
    (centre, inner, _), (middle, outer, _) = cv2.minAreaRect(core), cv2.minAreaRect(ring)
    is_square = min(outer) > 0.7 * max(outer) and cv2.contourArea(ring) > 0.85 * outer[0] * outer[1]
    # A hole runs the other way round, so the middle of 回 has a negative area here.
    is_block = min(inner) > 0.25 * max(outer) and -cv2.contourArea(core, oriented=True) > 0.7 * inner[0] * inner[1]
    return is_square and is_block and np.hypot(*np.subtract(centre, middle)) < 0.1 * max(outer)


def _without_specks(solid: Mask, ink: Ink, size: float) -> Mask:
    """A real dot is about as wide as a stroke, and about as dark."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    pieces = np.asarray(labels, np.int32)
    areas, inked = stats[:, cv2.CC_STAT_AREA], solid > 0
    large = (stats[:, 2:4].max(1) > 0.4 * size)[pieces] & inked
    if not large.any():
        return large.view(np.uint8)
    stroke, tone = _stroke_width(large.view(np.uint8)), np.percentile(ink[large], 60)
    dark = np.bincount(pieces[inked & (ink >= 0.85 * tone)], minlength=count)
    kept = (areas > 0.5 * stroke**2) & (dark > 0.08 * areas)
    return (kept & ~_edges_of_things(pieces, stats[:, 2:4], size)).take(pieces).view(np.uint8)


def _edges_of_things(pieces: NDArray[np.int32], extents: NDArray, size: float) -> NDArray[np.bool_]:
    """Which pieces are a frame, the paper's edge, or a clip that lies along the picture's rim."""
    rim = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    on_rim, length, breadth = np.bincount(rim, minlength=len(extents)), extents.max(1), extents.min(1)
    is_strip = (length > 2 * size) & (breadth < size * np.where(on_rim > 0, 0.8, 0.5))
    return is_strip | ((on_rim > 0.6 * length) & (breadth < 0.45 * size))
