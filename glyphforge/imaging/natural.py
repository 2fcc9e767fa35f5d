"""How large each character usually is and where it sits, from the table that scripts/natural_sizes.py makes."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import SIZE, Ink
from glyphforge.resources import DATA

TABLE = DATA / "natural_sizes.npz"


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def of(cls, ink: Ink) -> "Box":
        """Around what is at least half ink; empty if nothing is."""
        columns, rows = np.flatnonzero(ink.max(0) > 127), np.flatnonzero(ink.max(1) > 127)
        if not len(rows):
            return cls(0, 0, 0, 0)
        return cls(int(columns[0]), int(rows[0]), int(columns[-1] - columns[0]) + 1, int(rows[-1] - rows[0]) + 1)

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2


USUAL = Box((SIZE - 208) / 2, (SIZE - 208) / 2, 208, 208)


def natural_box(char: str) -> Box:
    """The character's ink in the frame, in a regular brush hand."""
    boxes = _table()
    return Box(*boxes[:, ord(char)].tolist()) if ord(char) < boxes.shape[1] and boxes[2, ord(char)] else USUAL


@cache
def _table() -> NDArray[np.uint8]:
    with np.load(TABLE) as file:
        return file["boxes"]
