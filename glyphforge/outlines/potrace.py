"""The second tracer: Peter Selinger's potrace, through pypotrace. It sees only black and white."""

import numpy as np

from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import Ink
from glyphforge.outlines.outline import Outline

try:
    import potrace
except ImportError as error:
    raise GlyphforgeError(
        "--tracer potrace needs pypotrace. Use --tracer subpixel, or run: pip install 'glyphforge[potrace]'\n"
        "It builds with a C compiler, pkg-config, and the headers of potrace and AGG (libpotrace-dev, libagg-dev)."
    ) from error


def trace(ink: Ink) -> Outline:
    """An outline in pixels, y down, still to be repaired."""
    contours = []
    for curve in potrace.Bitmap((ink >= 128).astype(np.uint32)).trace():
        segments, at = [], curve.start_point
        for segment in curve:
            end = segment.end_point
            if segment.is_corner:
                segments += [(at, at, segment.c, segment.c), (segment.c, segment.c, end, end)]
            else:
                segments.append((at, segment.c1, segment.c2, end))
            at = end
        contours.append(np.array(segments, np.float64))
    return Outline.from_contours(contours)
