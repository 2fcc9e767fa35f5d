"""One character's ink from a raw crop, without its bars, ruled lines, neighbours' fragments and noise."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.imaging.ink import Pixels, dark_ground, soft_ink
from glyphforge.imaging.inputs import Unreadable

FLAT = 6  # grey levels within which a bar counts as one colour
NOISY = 12  # specks from which a crop counts as stone or rough paper
MOST_PIECES = 60  # the densest hanzi have about 30

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Pieces:
    """The connected pieces of ink. Index 0 is the paper, with no area."""

    labels: NDArray[np.int32]
    boxes: NDArray[np.int32]  # left, top, right, bottom
    areas: NDArray[np.int32]

    @classmethod
    def of(cls, ink: Ink) -> "Pieces":
        _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 127).view(np.uint8))
        stats[0, 4] = 0
        return cls(np.asarray(labels), np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]), np.asarray(stats[:, 4]))

    def around(self, chosen: Mask) -> NDArray[np.int32]:
        return np.concatenate([self.boxes[chosen, :2].min(0), self.boxes[chosen, 2:].max(0)])

    def gaps(self, box: NDArray[np.int32]) -> NDArray[np.int32]:
        """How far each piece lies outside a box; negative where they overlap."""
        return np.maximum(box[:2] - self.boxes[:, 2:], self.boxes[:, :2] - box[2:]).max(1)


def crop_ink(rgb: Pixels, light: bool | None = None) -> tuple[Ink, float]:
    """Also returns `ink.dark_ground`, so that a folder can overrule a doubtful crop by giving `light`."""
    rgb = _without_bars(rgb)
    evidence = dark_ground(rgb)
    return _cleaned(soft_ink(rgb, light=evidence > 0.5 if light is None else light)), evidence


def _without_bars(rgb: Pixels) -> Pixels:
    """Cut off the flat bars that pad a crop to a square, but not the margins of clean paper."""
    corner = rgb[0, 0].astype(float)
    flat = cv2.inRange(rgb, corner - FLAT, corner + FLAT)
    left, top, width, height = cv2.boundingRect(cv2.bitwise_not(flat))
    if min(width, height) < 16 or (height, width) == flat.shape:
        return rgb
    # JPEG rings along a bar's edge, so the crop begins where most of a line differs.
    columns = np.flatnonzero(cv2.reduce(flat[top : top + height], 0, cv2.REDUCE_AVG).ravel() < 100)
    rows = np.flatnonzero(cv2.reduce(flat[:, left : left + width], 1, cv2.REDUCE_AVG).ravel() < 100)
    if len(columns) < 0.85 * width or len(rows) < 0.85 * height:
        return rgb
    inner = rgb[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if not _is_picture(inner[2:-2, 2:-2], corner):
        return rgb
    return _inside_blur(inner, corner)


def _is_picture(inner: Pixels, bar: NDArray[np.float64]) -> bool:
    """Whether it has both paper and ink of its own, which a bold 一 or 口 on white has not."""
    grey = cv2.cvtColor(inner, cv2.COLOR_RGB2GRAY)
    like_bar = cv2.inRange(inner, bar - FLAT, bar + FLAT) > 0
    if cv2.meanStdDev(grey)[1].item() < 8:
        return False
    is_solid_rim = max(side.mean() for side in (like_bar[0], like_bar[-1], like_bar[:, 0], like_bar[:, -1])) < 0.3
    return bool(like_bar.mean() < 0.05 or (is_solid_rim and like_bar.mean() < 0.35) or np.ptp(bar) + bar[0] < 40)


def _inside_blur(inner: Pixels, bar: NDArray[np.float64]) -> Pixels:
    """Resampling blends a bar into the first lines of the crop."""
    for _ in range(4):
        lines = np.abs(np.median(inner[: min(10, len(inner) // 4)], 1) - bar).sum(1)
        inner = np.rot90(inner[int(np.argmax(lines >= 0.93 * lines[-1])) :])
    return np.ascontiguousarray(inner)


def _cleaned(ink: Ink) -> Ink:
    pieces = Pieces.of(ink)
    if pieces.areas.sum() < 12:
        raise Unreadable("it is blank")
    stroke = _stroke_width(pieces)
    is_noisy = np.count_nonzero(pieces.areas < 0.1 * stroke**2) > NOISY
    smooth = _without_rules(np.asarray(cv2.medianBlur(ink, int(stroke / 6) * 2 + 1)) if is_noisy else ink, stroke)
    if smooth is not ink:
        ink, pieces = smooth, Pieces.of(smooth)
    if not pieces.areas.any():
        raise Unreadable("it is blank")
    kept = pieces.areas >= min((0.5 if is_noisy else 0.1) * stroke**2, pieces.areas.max())
    if kept.sum() > MOST_PIECES:
        raise Unreadable("it holds more than one character; put its transcription beside it, in a .txt of its name")
    kept &= ~_fragments(pieces, kept)
    kept &= ~_strays(pieces, kept, stroke)
    return _only(ink, pieces, kept)


def _stroke_width(pieces: Pieces) -> float:
    """Twice the area over the perimeter, of the large pieces only."""
    large = pieces.areas >= 0.1 * pieces.areas.max()
    solid = (pieces.labels > 0 if large[1:].all() else large.take(pieces.labels)).view(np.uint8)
    contours, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return 2 * float(pieces.areas[large].sum()) / max(4.0, sum(cv2.arcLength(contour, True) for contour in contours))


def _without_rules(ink: Ink, stroke: float) -> Ink:
    """Erase thin lines that run along a whole side, near it. Strokes that cross one keep their ink."""
    thickness = max(2, round(0.6 * stroke))
    for turn in range(4):
        turned = np.rot90(ink, turn)
        band = turned[: len(turned) // 8 + 1]
        if (band.max(0) > 60).mean() < 0.85:
            continue
        solid = np.ascontiguousarray(turned > 60).view(np.uint8)
        thick = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((thickness | 1, 1)), borderValue=0)
        thin = (solid > thick)[: len(band)]
        covered = cv2.dilate(thin.view(np.uint8), np.ones((3, 1))).mean(1) > 0.6
        below = turned[len(band) : len(band) + thickness]
        is_rule = covered.any() and not (turned[0] > 127).any() or covered.any() and (below > 127).mean() < 0.02
        if is_rule:
            ink = ink.copy()
            np.rot90(ink, turn)[: len(band)][thin & covered[:, None]] = 0
    return ink


def _fragments(pieces: Pieces, kept: Mask) -> Mask:
    """Pieces that reach in from an edge and stay clear of the character: its neighbours' strokes."""
    height, width = pieces.labels.shape
    left, top, right, bottom = pieces.boxes.T
    margins = np.stack([left, top, width - right, height - bottom], 1)
    depths = np.stack([right / width, bottom / height, 1 - left / width, 1 - top / height], 1)
    share = pieces.areas / pieces.areas[kept].sum()
    suspects = ((margins <= 1) & (depths < 0.25)) & (kept & (share < 0.3))[:, None]
    core = kept & ~suspects.any(1)
    found = np.zeros_like(kept)
    if not core.any():
        return found
    gaps = pieces.gaps(pieces.around(core)) / max(height, width)
    edges = pieces.labels[:, 0], pieces.labels[0], pieces.labels[:, -1], pieces.labels[-1]
    for piece, side in np.argwhere(suspects):
        length = (right - left if side % 2 else bottom - top)[piece]
        is_cut = np.count_nonzero(edges[side] == piece) >= 0.6 * length
        # Where ink also reaches the far side the crop may be tight, and then the character's own dots touch too.
        is_tight = margins[kept, (side + 2) % 4].min() <= 1 + 0.02 * max(height, width)
        if is_tight:
            found[piece] |= is_cut and gaps[piece] > 0.06 and share[piece] < 0.08
        else:
            found[piece] |= gaps[piece] > (0 if is_cut else 0.06)
    return found


def _strays(pieces: Pieces, kept: Mask, stroke: float) -> Mask:
    """Small spots outside the character. The farther out, the larger a real dot has to be."""
    size = pieces.areas / stroke**2
    core = kept & ((size > 2) | (pieces.areas > 0.08 * pieces.areas[kept].sum()))
    if not core.any():
        return core
    box = pieces.around(core)
    gaps = pieces.gaps(box) / (box[2:] - box[:2]).max()
    return ~core & (gaps > 0) & (size < 0.3 + 5 * gaps)


def _only(ink: Ink, pieces: Pieces, kept: Mask) -> Ink:
    """The kept pieces with their soft edges."""
    solid = (pieces.labels > 0 if kept[1:].all() else kept.take(pieces.labels)).view(np.uint8)
    return np.asarray(cv2.bitwise_and(ink, ink, mask=cv2.dilate(solid, np.ones((5, 5)))))
