"""The choice of tracer, and the step from its pixels to font units."""

from collections.abc import Callable
from importlib import import_module

from fontTools.misc.transform import Transform

from glyphforge.glyph import UNITS_PER_PIXEL, Ink
from glyphforge.outlines.outline import Outline


def find_tracer(name: str) -> Callable[[Ink], Outline]:
    """Each tracer is a module of this package with a function `trace`."""
    return import_module(f"glyphforge.outlines.{name}").trace


def in_font_units(traced: Outline, origin: tuple[float, float], pixel: float = UNITS_PER_PIXEL) -> Outline:
    """`origin` is where the font's origin lies in the picture, and `pixel` the size of a pixel in units."""
    return traced.transformed(Transform(pixel, 0, 0, -pixel, -pixel * origin[0], pixel * origin[1]))
