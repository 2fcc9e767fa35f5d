"""What the readers of crops, sheets and pages hand to `prepare`."""

from dataclasses import dataclass, field

from PIL import Image

from glyphforge.glyph import Ink


@dataclass(frozen=True)
class Cell:
    """The square, in a cut's own pixels, that becomes the frame. It may reach beyond the cut, and ink beyond it.

    `glyph.origin_in_frame` says where the baseline lies in it: 192/256 of the way down for proportional characters.
    `prepare` scales all cells of a hand by one factor, ideographs about the centre and the rest about the baseline.
    """

    left: float
    top: float
    side: float


@dataclass(frozen=True)
class Cut:
    """One written character. Cuts of one page share one pixel scale, so their relative sizes are real."""

    char: str
    ink: Ink  # of any size: 255 for ink and 0 for paper, soft-edged and cleaned
    origin: str  # for the user: "page.jpg, column 2, no. 5"
    cell: Cell | None = None  # set where position and size are to be kept


@dataclass(frozen=True)
class Skipped:
    origin: str
    reason: str  # a clause in lower case: "it is blank"


@dataclass(frozen=True)
class Reading:
    """What one page gave."""

    cuts: list[Cut] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    overlay: Image.Image | None = None  # RGB: the page with its cuts drawn on it
