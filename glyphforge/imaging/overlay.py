"""A page with its cuts outlined, for the user to check."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from glyphforge.imaging.raster import reference, sized

KEPT, LEFT_OUT = (0, 150, 70), (230, 40, 40)


@dataclass(frozen=True)
class Mark:
    corners: NDArray[np.float64]  # clockwise from the character's top left, in the page's pixels
    label: str
    kept: bool


def overlay(page: Image.Image, marks: Iterable[Mark], longest: int = 1600) -> Image.Image:
    scale = min(2.0, longest / max(page.size))
    reduced = page.reduce(max(1, int(1 / scale)))
    picture = reduced.resize((round(page.width * scale), round(page.height * scale)), Image.Resampling.BILINEAR)
    draw, font = ImageDraw.Draw(picture), sized(reference(), 20)
    for mark in marks:
        corners, colour = mark.corners * scale, KEPT if mark.kept else LEFT_OUT
        draw.line([*map(tuple, corners), tuple(corners[0])], colour, 2)
        if mark.label:
            x, y = np.maximum(corners[0], 11)
            draw.rectangle((x - 11, y - 11, x + 11, y + 11), colour)
            draw.text((x, y), mark.label, "white", font, anchor="mm")
    return picture
