"""One picture that is to stand for a character of the font."""

import numpy as np

from glyphforge.glyph import SIZE, Ink
from glyphforge.imaging.crops import crop_ink
from glyphforge.imaging.cuts import Cut
from glyphforge.imaging.framing import Draft, Fit, framed
from glyphforge.imaging.intake import CROP_LONGEST
from glyphforge.imaging.loading import load_picture

RETOUCHED = 0.6  # of the ink of two pictures: when they share this much, one is a copy of the other


def read_replacement(data: bytes, char: str, current: Ink | None) -> Ink:
    """Cleaned and framed like a sample, unless it is the `current` glyph, retouched: then every pixel stays put."""
    image = load_picture(data)
    if current is not None and image.size == (SIZE, SIZE):
        ink = 255 - np.asarray(image.convert("L"))
        if (np.minimum(ink, current) > 127).sum() > RETOUCHED * (np.maximum(ink, current) > 127).sum():
            return ink
    ink, _ = crop_ink(np.asarray(image.reduce(-(-max(image.size) // CROP_LONGEST))))
    return framed(Draft.of(Cut(char, ink, "")), Fit())
