"""Cleaning a glyph's picture for the tracer."""

from glyphforge.glyph import Ink


def denoise(ink: Ink) -> Ink:
    return ink
