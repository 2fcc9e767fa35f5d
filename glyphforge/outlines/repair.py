"""Making any outline valid, with the least change that does it."""

from collections.abc import Iterator

import numpy as np
import pathops
from fontTools.misc.transform import Transform
from numpy.typing import NDArray

from glyphforge.outlines.outline import Outline
from glyphforge.outlines.raster import frame, picture
from glyphforge.outlines.subpixel import trace
from glyphforge.outlines.tidy import tidied
from glyphforge.outlines.tracers import in_font_units
from glyphforge.outlines.validate import BACKWARDS, CROSSING, FARTHEST, SPECK, faults

SHAKES = 40


def repair(outline: Outline) -> Outline:
    """The same ink under the non-zero rule, within a few units. A valid outline is returned as it is."""
    if not outline or (outline.segments[0, 0, 0].is_integer() and not faults(outline).any()):
        return outline
    outline = Outline(outline.segments.clip(-FARTHEST, FARTHEST), outline.ends)
    if _area(outline) < 0:
        outline = _reversed(outline, np.ones(len(outline.ends), bool))
    mended = tidied(outline)
    found = faults(mended)
    if not found.any():
        return mended
    tangled = (found & (CROSSING | BACKWARDS)).any()
    for version in _untangled(outline) if tangled else [mended]:
        if (shaken := _shaken(version)) is not None:
            return shaken
    return _pixel_polygon(outline)


def _area(outline: Outline) -> float:
    """Of the control polygon, which is enough to tell which way the whole is wound."""
    points = outline.segments
    return float((points[:, :3, 0] * points[:, 1:, 1] - points[:, :3, 1] * points[:, 1:, 0]).sum()) / 2


def _reversed(outline: Outline, which: NDArray[np.bool_]) -> Outline:
    return Outline.from_contours(part[::-1, ::-1] if turn else part for part, turn in zip(outline.contours(), which))


def _untangled(outline: Outline) -> Iterator[Outline]:
    """The ink without overlaps: first with its own curves, then traced again from a picture."""
    origin, pixel, shape = frame(outline, 4, 8)
    ink = picture(outline, origin, pixel, shape)
    path = pathops.Path()
    outline.draw(path.getPen())
    try:
        path.simplify()
    except pathops.PathOpsError:
        pass
    else:
        merged = Outline.from_drawing(path.draw)
        # Skia can lose a contour without a word.
        if (np.abs(picture(merged, origin, pixel, shape).astype(np.int16) - ink) > 200).sum() < 4:
            yield merged
    for pixel in 2.0, 4.0:
        origin, pixel, shape = frame(outline, pixel, 8)
        yield in_font_units(trace(picture(outline, origin, pixel, shape)), origin, pixel)


def _shaken(outline: Outline) -> Outline | None:
    """Move the points of faulty segments by a unit or two, at random, keeping each move that does no harm.

    Rounding makes close contours touch in more ways than rules could undo. The seed is fixed.
    """
    random = np.random.default_rng(0)
    outline, found = _settled(outline)
    for attempt in range(SHAKES):
        if not found.any():
            break
        moved, still = _settled(_jolted(outline, found > 0, 1 + attempt // 12, random))
        if np.count_nonzero(still) <= np.count_nonzero(found):
            outline, found = moved, still
    return None if found.any() else outline


def _settled(outline: Outline) -> tuple[Outline, NDArray[np.int64]]:
    """An outline without overlaps, tidied, rid of specks and rightly wound, with its remaining faults."""
    outline = tidied(outline)
    found = faults(outline)
    if (found & SPECK).any():
        specks = found[outline.ends - 1] & SPECK
        outline = Outline.from_contours(part for part, speck in zip(outline.contours(), specks) if not speck)
        found = faults(outline)
    if (found & BACKWARDS).any():
        outline = _reversed(outline, (found[np.r_[0, outline.ends[:-1]]] & BACKWARDS) > 0)
        found = faults(outline)
    return outline, found


def _jolted(outline: Outline, faulty: NDArray[np.bool_], size: int, random: np.random.Generator) -> Outline:
    count = len(faulty)
    following = np.arange(1, count + 1)
    following[outline.ends - 1] = np.r_[0, outline.ends[:-1]]
    loose = faulty.copy()
    loose[following[faulty]] = True
    moves = random.integers(-size, size + 1, (count, 2)) * (loose & (random.random(count) < 0.6))[:, None]
    nodes = outline.segments[:, [0, 0, 3, 3]]
    handles = outline.segments - nodes
    # Shorter handles open cusps and undo small loops.
    handles[faulty] *= random.choice([1, 1, 1, 1 - 0.2 * size], (np.count_nonzero(faulty), 4, 1))
    return Outline(nodes + handles + np.stack([moves, moves, moves[following], moves[following]], 1), outline.ends)


def _pixel_polygon(outline: Outline) -> Outline:
    """The last resort. Lines between the middles of pixels' sides are whole-numbered and can never touch."""
    from skimage.measure import find_contours

    origin, pixel, shape = frame(outline, 4, 8)
    rings = find_contours(picture(outline, origin, pixel, shape) >= 128, 0.5)
    traced = Outline.from_contours(np.stack([ring[:-1], ring[:-1], ring[1:], ring[1:]], 1) for ring in rings)
    polygon = in_font_units(traced.transformed(Transform(0, 1, 1, 0, 0.5, 0.5)), origin, pixel)
    return _settled(polygon)[0]
