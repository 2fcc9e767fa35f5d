"""Glyph pictures that another tool made, in any size and colour, brought into the frame."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import SIZE, Ink
from glyphforge.imaging.cuts import Cut
from glyphforge.imaging.framing import Draft, fit_of, framed
from glyphforge.imaging.ink import soft_ink
from glyphforge.imaging.loading import Unreadable, load_picture

PROBES = 200


def foreign_glyphs(paths: list[Path], chars: list[str]) -> Callable[[int], Ink]:
    """Fetches each by its index. Nothing is cleaned away, since a stray piece of ink may be the fault."""

    def draft(index: int) -> Draft | None:
        try:
            ink = soft_ink(np.asarray(load_picture(paths[index].read_bytes())))
        except Unreadable as error:
            raise GlyphforgeError(f"{paths[index]} cannot be checked: {error}. Mend or remove it.") from error
        ink = np.asarray(
            cv2.resize(ink, None, fx=(zoom := SIZE / max(ink.shape)), fy=zoom, interpolation=cv2.INTER_AREA)
        )
        return Draft.of(Cut(chars[index], ink, "")) if ink.max() > 127 else None

    fit = fit_of([found for found in map(draft, range(0, len(paths), -(-len(paths) // PROBES))) if found])

    def fetch(index: int) -> Ink:
        found = draft(index)
        return framed(found, fit) if found else np.zeros((SIZE, SIZE), np.uint8)

    return fetch
