"""The rules that every outline of a built font keeps."""

from glyphforge.outlines.outline import Outline


def violations(outline: Outline) -> list[str]:
    return [] if (outline.segments == outline.segments.round()).all() else ["a coordinate is not whole"]
