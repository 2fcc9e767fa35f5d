"""Soft ink from a picture: dark on light or light on dark, in any colour, on uneven paper.

The result is 128 halfway between the local paper and the ink's own tone, so strokes keep their weight.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink

Pixels = NDArray[np.uint8]  # RGB, or one channel of it

LEAST_CONTRAST = 0.1  # of the paper's brightness; anything fainter is a stain
PAPER_WINDOW = 13  # pixels of the small copy on which the paper is estimated


def soft_ink(rgb: Pixels, reach: float | None = None, light: bool | None = None) -> Ink:
    """All zero if the picture is blank. Coloured marks vanish unless the writing has their colour.

    `reach` is in pixels and exceeds the thickest stroke: whatever is wider counts as paper. The default suits a
    single character; for a page give about half a character. `light` says that the ink is lighter than its ground.
    """
    reach = reach or 0.4 * max(rgb.shape[:2])
    light = dark_ground(rgb) > 0.5 if light is None else light
    tone = _best_channel(rgb, reach, light)
    return _stretched(_depth(tone, reach))


def dark_ground(rgb: Pixels) -> float:
    """The evidence for light ink on a dark ground, from 0 to 1: the ground fills most of a picture and of its rim."""
    grey = _grey(_thinned(rgb, max(rgb.shape[:2]) // 128))
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    rim = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    by_share = float(dark.mean() + rim.mean()) / 2
    # A shadow can outweigh thin strokes in that count, but only strokes stand out from their surroundings.
    around = cv2.medianBlur(grey, max(grey.shape) // 6 * 2 + 3)
    lighter, darker = cv2.norm(cv2.subtract(grey, around)) ** 2, cv2.norm(cv2.subtract(around, grey)) ** 2
    return (by_share + (lighter + 1) / (lighter + darker + 2)) / 2


def _thinned(pixels: Pixels, step: float) -> Pixels:
    step = max(1, int(step))
    return np.ascontiguousarray(pixels[::step, ::step])


def _best_channel(rgb: Pixels, reach: float, light: bool) -> Pixels:
    """The channel that hides most coloured marks and still shows the writing, with the ink dark."""
    step = max(1, int(reach // 32))
    small = _thinned(rgb, step)

    def tone(channel: Callable[[Pixels], Pixels], pixels: Pixels) -> Pixels:
        return ~channel(pixels) if light else channel(pixels)

    if cv2.norm(_grey(small), _brightest(small), cv2.NORM_INF) >= 8:
        plain = _depth(tone(_grey, small), reach / step)
        marked = plain > _otsu(plain)
        # Red is as bright as paper in the red channel, and as dark as stone in the green one.
        for channel in (_green,) if light else (_brightest, _red):
            shown = _depth(tone(channel, small), reach / step)[marked] > 0.8 * plain[marked]
            if shown.sum() > 0.2 * marked.sum():
                return tone(channel, rgb)
    return tone(_grey, rgb)


def _grey(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def _brightest(rgb: Pixels) -> Pixels:
    red, green, blue = cv2.split(rgb)
    return np.maximum(np.maximum(red, green), blue)


def _red(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.extractChannel(rgb, 0))


def _green(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.extractChannel(rgb, 1))


def _otsu(values: Pixels) -> float:
    return cv2.threshold(values, 0, 1, cv2.THRESH_OTSU)[0]


def _depth(tone: Pixels, reach: float) -> Pixels:
    """The share of the paper's light that each pixel takes away, from 0 to 255."""
    paper = _paper(tone, reach)
    return np.asarray(cv2.divide(cv2.subtract(paper, tone), paper, scale=255))


def _paper(tone: Pixels, reach: float) -> Pixels:
    """The picture as it would be with no ink on it."""
    height, width = tone.shape
    shrink = max(1.0, reach / PAPER_WINDOW)
    size = max(1, round(width / shrink)), max(1, round(height / shrink))
    # The lightest pixel of each block, so that paper shows even between crowded strokes.
    block = _thinned(tone, shrink / 4)
    lightest = cv2.resize(cv2.dilate(cv2.blur(block, (2, 2)), np.ones((5, 5))), size, interpolation=cv2.INTER_NEAREST)
    closed = cv2.morphologyEx(lightest, cv2.MORPH_CLOSE, np.ones((PAPER_WINDOW, PAPER_WINDOW)))
    paper = cv2.resize(cv2.blur(closed, (3, 3)), (width, height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(paper)


def _quantile(counts: NDArray[np.float32], share: float) -> int:
    totals = counts.cumsum()
    return int(np.searchsorted(totals, share * totals[-1]))


def _stretched(depth: Pixels) -> Ink:
    """Paper becomes 0 and ink 255. The grain is cut from both ends alike, which leaves the halfway level in place."""
    counts = np.asarray(cv2.calcHist([depth], [0], None, [256], [0, 256]), np.float32).ravel()
    split = int(_otsu(depth)) + 1
    paper, ink = _quantile(counts[:split], 0.5), split + _quantile(counts[split:], 0.7)
    grain = _quantile(counts[:split], 0.75) - paper
    if ink - paper < max(255 * LEAST_CONTRAST, 6 * grain):
        return np.zeros_like(depth)
    margin = float(np.clip(4 * grain / (ink - paper), 0.08, 0.3))
    levels = ((np.arange(256) - paper) / (ink - paper) - margin) / (1 - 2 * margin)
    return np.asarray(cv2.LUT(depth, (255 * levels.clip(0, 1)).round().astype(np.uint8)))
