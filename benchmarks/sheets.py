"""Sheets for finding stroke faults by eye. With smaller glyphs or more to a sheet, a lost dot is often overlooked."""

import numpy as np
from PIL import Image

from glyphforge.config import Settings
from glyphforge.stages.audit import source_rasteriser

GLYPH, SOURCE, ACROSS, DOWN = 340, 220, 2, 3


def save_sheets(chars, inks, stem):
    """Each glyph as the font will show it, beside its source glyph in grey."""
    source, each = source_rasteriser(Settings(), "sc"), ACROSS * DOWN
    for first in range(0, len(chars), each):
        sheet = Image.new("L", (ACROSS * (SOURCE + GLYPH), DOWN * GLYPH), 255)
        for index, (char, ink) in enumerate(zip(chars[first : first + each], inks[first : first + each])):
            x, y = index % ACROSS * (SOURCE + GLYPH), index // ACROSS * GLYPH
            grey = Image.fromarray(255 - source.render(char)[0] // 2).resize((SOURCE, SOURCE))
            sheet.paste(grey, (x, y + (GLYPH - SOURCE) // 2))
            large = np.asarray(Image.fromarray(ink).resize((GLYPH, GLYPH)))
            sheet.paste(Image.fromarray(255 - np.clip(4.0 * large - 382, 0, 255).astype(np.uint8)), (x + SOURCE, y))
        sheet.save(f"{stem}-{first // each + 1:03}.png")
