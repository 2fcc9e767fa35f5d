"""What every stage agrees on about one glyph: its frame, its file name and its picture.

In memory a glyph is `Ink`: 256 x 256 bytes, 255 for ink and 0 for paper. On disk it is dark ink on white.
"""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glyphforge.errors import GlyphforgeError

Ink = NDArray[np.uint8]
Place = tuple[int, int]  # a pixel, x then y

SIZE = 256
BODY = 214  # pixels: four in five common hanzi of a style have ink no wider or taller than this
UNITS_PER_EM = 1000
UNITS_PER_PIXEL = 4

IDEOGRAPH = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
FILE_NAME = re.compile(r"(?:uni([0-9A-F]{4})|u([0-9A-F]{5}))(?:\.\d+)?\.png")


class Take(NamedTuple):
    """A glyph that is to be drawn."""

    char: str
    number: int = 0  # how often the user asked for another
    earlier: Path | None = None  # the best picture of this take so far


def is_ideograph(char: str) -> bool:
    return IDEOGRAPH.fullmatch(char) is not None


def is_proportional(char: str) -> bool:
    """Latin letters, digits and ASCII punctuation take their own width; all else is one em wide."""
    return ord(char) < 0x250 and char not in "·×÷±°§¨¤"


def origin_in_frame(char: str) -> tuple[float, float]:
    """The pixel position (x, y down) of the font's origin.

    The frame is centred on the em square, which runs from 880 to -120. Proportional glyphs sit higher in it, so
    that their descenders fit.
    """
    return 3.0, 192.0 if is_proportional(char) else 223.0


def glyph_name(char: str) -> str:
    return f"uni{ord(char):04X}" if ord(char) <= 0xFFFF else f"u{ord(char):05X}"


def file_name(char: str, instance: int = 1) -> str:
    return f"{glyph_name(char)}.png" if instance == 1 else f"{glyph_name(char)}.{instance}.png"


def character_of(name: str) -> str | None:
    """The inverse of `file_name`; None for any other name."""
    match = FILE_NAME.fullmatch(name)
    return chr(int(match[1] or match[2], 16)) if match else None


def encode_png(ink: Ink) -> bytes:
    """Unfiltered, which for flat ink on flat paper is twice as quick to write and to read."""
    import cv2

    flags = [cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    return cv2.imencode(".png", 255 - ink, flags)[1].tobytes()


def read_png(path: Path | io.BytesIO) -> Ink:
    """Read a glyph of the workspace. Users' own pictures go through `imaging` instead."""
    try:
        with Image.open(path) as image:
            if image.size != (SIZE, SIZE):
                raise OSError(f"it is {image.width} x {image.height} px, not {SIZE} x {SIZE}")
            return 255 - np.asarray(image.convert("L"))
    except OSError as error:
        raise GlyphforgeError(f"{path} is not a usable glyph: {error}. Delete it and run again.") from error
