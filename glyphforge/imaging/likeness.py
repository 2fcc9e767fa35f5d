"""How much a piece of writing looks like a character: a cosine, near 0 for a stranger and above 0.4 for most hands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from glyphforge import charset, resources
from glyphforge.glyph import Ink
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.imaging.shapes import Vectors, describe, unit

TABLE = resources.DATA / "likeness.npz"  # from scripts/make_likeness.py
UNKNOWN = 0.35  # the likeness of anything to a character that the source font lacks


@dataclass(frozen=True)
class Table:
    rows: dict[str, int]
    looks: Vectors  # of the common hanzi, averaged over many hands
    mean: Vectors
    projection: Vectors


@cache
def table() -> Table:
    with np.load(TABLE) as file:
        looks, mean, projection = (file[name].astype(np.float32) for name in ("looks", "mean", "projection"))
        return Table({char: row for row, char in enumerate(file["characters"].tolist())}, unit(looks), mean, projection)


def looks_of(inks: Sequence[Ink]) -> Vectors:
    return unit((describe(inks) - table().mean) @ table().projection)


@cache
def usual_look(char: str) -> Vectors:
    """One row, or none if the source font lacks the character."""
    known = table()
    if char in known.rows:
        return known.looks[[known.rows[char]]]
    return looks_of(list(_rasteriser().render(char)) if char in reference().characters else [])


@cache
def expected_looks(char: str) -> Vectors:
    """A transcription in simplified characters may stand for traditional writing."""
    return np.concatenate([usual_look(form) for form in char + charset.traditional_forms(char)])


@cache
def _rasteriser() -> Rasteriser:
    return Rasteriser(reference())


def likeness(looks: Vectors, char: str) -> Vectors:
    expected = expected_looks(char)
    return (looks @ expected.T).max(-1, initial=-1 if len(expected) else UNKNOWN)


def likeness_to_all(looks: Vectors) -> Vectors:
    """A column for each common hanzi."""
    return looks @ table().looks.T
