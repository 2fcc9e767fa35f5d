"""Making any outline valid."""

import pathops

from glyphforge.outlines.outline import Outline


def repair(outline: Outline) -> Outline:
    path = pathops.Path()
    outline.draw(path.getPen())
    merged = Outline.from_drawing(pathops.simplify(path).draw)
    return Outline(merged.segments.round(), merged.ends)
