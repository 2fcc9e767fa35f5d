"""Side bearings for written letters, the spaces, and the glyph for a missing character."""

import unicodedata
from typing import Any

import numpy as np
from fontTools.misc.transform import Offset

from glyphforge.fonts.reshaping import Reshaper
from glyphforge.fonts.typeface import NO_INK, Fit, Shape, Typeface
from glyphforge.outlines.outline import Outline, sampled

# Thousandths of the em.
BEARING = 52  # beside a straight stem
DEEPEST = 90  # white further from the ink's edge than this belongs to the letter, not to the gap
BANDS = np.linspace(0, 500, 11)  # from the baseline to the height of lower-case letters
SPACE = 300
SPACES = " \u00a0"


def spaced(shape: Shape, char: str, fit: Fit, reshaper: Reshaper) -> Shape:
    """Round and open sides get less room than straight ones, so that the white between letters looks even."""
    left, _, right, _ = shape.bounds
    before = after = fit.units(BEARING)
    if unicodedata.category(char)[0] in "LN":
        x, y = sampled(shape.outline.segments, 16).reshape(-1, 2).T
        band = np.digitize(y, BANDS * fit.em / 1000)
        rows = [x[band == number] for number in range(1, len(BANDS)) if (band == number).any()] or [x]
        depths = np.minimum([(row.min() - left, right - row.max()) for row in rows], fit.units(DEEPEST))
        before, after = (round(before - depth / 2) for depth in depths.mean(0))
    return reshaper.moved(shape, Offset(before - left, 0), before + right - left + after)


def space(char: str, typeface: Typeface) -> Shape:
    if char not in SPACES:
        return Shape(NO_INK, typeface.fit.advance)
    return Shape(
        NO_INK, typeface.shape(typeface.names[" "]).advance if " " in typeface.names else typeface.fit.units(SPACE)
    )


def notdef(fit: Fit, reshaper: Reshaper) -> Shape:
    def draw(pen: Any) -> None:
        for left, right, bottom, top in (150, 850, -20, 780), (800, 200, 30, 730):
            pen.moveTo((left, bottom))
            for corner in (right, bottom), (right, top), (left, top):
                pen.lineTo(corner)
            pen.closePath()

    return reshaper.moved(
        reshaper.made("notdef", lambda: Outline.from_drawing(draw), 0), Fit().onto(fit, False), fit.advance
    )
