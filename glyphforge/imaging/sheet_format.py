"""The printed template: where everything is, and what its code says.

Sheets outlive releases in people's drawers, so nothing here may change without a new VERSION, and every version keeps
the corner markers and the code where they are. Lengths are millimetres from the top left marker's corner. The printed
area fits A4 and Letter alike, so a reader need not know the paper or the printer's scale.
"""

import struct
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import SIZE, is_proportional, origin_in_frame

Points = NDArray[np.float64]  # rows of x, y

MAGIC, VERSION = b"GFT", 1
HEADER = struct.Struct(">3sBBH")  # magic, version, grid, page number; the characters follow in UTF-16
WIDTH, HEIGHT = 188.0, 260.0
GRID_TOP, GRID_HEIGHT = 34.0, 208.0
DOT = 1.3
X_HEIGHT = 0.37  # of a box


@dataclass(frozen=True)
class Square:
    left: float
    top: float
    side: float

    @property
    def corners(self) -> Points:
        """Clockwise from the top left."""
        return np.array([self.left, self.top]) + self.side * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])

    def grown(self, margin: float) -> "Square":
        return Square(self.left - margin, self.top - margin, self.side + 2 * margin)


MARKER_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKERS = {
    19: Square(0, 0, 10),
    23: Square(WIDTH - 10, 0, 10),
    31: Square(WIDTH - 10, HEIGHT - 10, 10),
    42: Square(0, HEIGHT - 10, 10),
}
CODE = Square(WIDTH - 48, 0, 33)


@dataclass(frozen=True)
class Grid:
    """Each cell is a strip that holds the label, then the box to write in. A dot marks each corner of each cell."""

    columns: int
    rows: int
    side: float
    label_side: float

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    @property
    def pitch(self) -> tuple[float, float]:
        return WIDTH / self.columns, GRID_HEIGHT / self.rows

    @property
    def strip(self) -> float:
        return self.pitch[1] - self.side

    def box(self, cell: int) -> Square:
        (row, column), (across, down) = divmod(cell, self.columns), self.pitch
        return Square((column + 0.5) * across - self.side / 2, GRID_TOP + row * down + self.strip, self.side)

    def label(self, cell: int) -> Square:
        box = self.box(cell)
        return Square(box.left + 1, box.top - (self.strip + self.label_side) / 2, self.label_side)

    @property
    def dots(self) -> Points:
        """Row by row."""
        rows, columns = np.mgrid[: self.rows + 1, : self.columns + 1]
        return np.stack([columns.ravel(), rows.ravel()], 1) * np.array(self.pitch) + (0, GRID_TOP + self.strip / 2)

    def dots_around(self, cell: int) -> list[int]:
        first = cell + cell // self.columns
        return [first, first + 1, first + self.columns + 1, first + self.columns + 2]

    def guides(self, cell: int, char: str) -> list[Points]:
        """The ends of each pale line: the box's sides and, for Latin, the baseline and the x-height."""
        box = self.box(cell)
        lines = [box.corners[[corner, corner - 1]] for corner in range(4)]
        if is_proportional(char):
            baseline = origin_in_frame(char)[1] / SIZE
            lines += [box.corners[:2] + np.array([0, box.side * down]) for down in (baseline, baseline - X_HEIGHT)]
        return lines


PEN, BRUSH = Grid(10, 10, 14.6, 4.2), Grid(4, 5, 34.0, 5.6)
GRIDS = PEN, BRUSH


@dataclass(frozen=True)
class Sheet:
    grid: Grid
    number: int
    characters: str

    def encode(self) -> bytes:
        return HEADER.pack(MAGIC, VERSION, GRIDS.index(self.grid), self.number) + self.characters.encode("utf-16-be")

    @classmethod
    def decode(cls, code: bytes) -> "Sheet | None":
        """None for a code that this release did not write."""
        try:
            magic, version, grid, number = HEADER.unpack_from(code)
            sheet = cls(GRIDS[grid], number, code[HEADER.size :].decode("utf-16-be"))
        except (struct.error, IndexError, UnicodeDecodeError):
            return None
        return sheet if (magic, version) == (MAGIC, VERSION) and 0 < len(sheet.characters) <= sheet.grid.cells else None
