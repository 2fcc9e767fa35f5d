"""Sheets of glyphs that a faltering generator drew, each labelled as sound or faulty."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from glyphforge import recipes
from glyphforge.errors import UsageError
from glyphforge.glyph import SIZE, Ink
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.report import listed


@dataclass(frozen=True)
class Sheet:
    picture: str  # beside the labels
    characters: str  # row by row, each once
    faulty: str
    unclear: str = ""  # these teach nothing


@dataclass(frozen=True)
class Labels:
    sheet: list[Sheet]


@dataclass(frozen=True)
class Slips:
    glyphs: Ink
    sources: Ink
    faulty: list[bool]


def cells_of(path: Path) -> Ink:
    with Image.open(path) as image:
        ink = 255 - np.asarray(image.convert("L"))
    return ink.reshape(-1, SIZE, ink.shape[1] // SIZE, SIZE).swapaxes(1, 2).reshape(-1, SIZE, SIZE)


def read_slips(labels: Path) -> Slips:
    glyphs, chars, faulty = [], [], []
    for sheet in recipes.checked(Labels, recipes.read_toml(labels), str(labels)).sheet:
        if strangers := set(sheet.faulty + sheet.unclear) - set(sheet.characters):
            raise UsageError(f"{labels} labels {listed(sorted(strangers))}, which {sheet.picture} does not show.")
        for char, glyph in zip(sheet.characters, cells_of(labels.parent / sheet.picture)):
            if char not in sheet.unclear:
                glyphs.append(glyph)
                chars.append(char)
                faulty.append(char in sheet.faulty)
    return Slips(np.stack(glyphs), Rasteriser(reference()).render(chars), faulty)
