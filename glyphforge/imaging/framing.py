"""Bring cuts of any size into the frame: one scale where they share one, natural sizes where they have lost it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import SIZE, Ink, is_ideograph, is_proportional, origin_in_frame
from glyphforge.imaging.cuts import Cell, Cut
from glyphforge.imaging.natural import Box, natural_box
from glyphforge.imaging.strokes import edges_of, length_of

MARGIN = 2  # pixels of the frame that stay paper
EDGE = 3  # pixels around a cut's box that hold its soft edge
FEW = 5  # characters that say too little about a hand
SCATTER = 0.2  # of log size: one hand at one scale strays less than this from the natural sizes
BELIEVABLE = 0.5, 1.6  # times its natural size; a crop outside this was scanned at another resolution
LETTERS = 0.8, 1.15  # times their natural size, so that letters fit between the font's ascender and descender


@dataclass(frozen=True)
class Draft:
    """A measured cut, compressed while it waits for the others of its hand."""

    char: str
    origin: str
    box: Box  # in the cut's pixels
    cell: Cell | None
    packed: bytes
    unit: float  # what one pixel measures: in the original picture, or in 256ths of a cell
    labelled: str = ""  # the label that it came with, if it is filed under another form

    @classmethod
    def of(cls, cut: Cut, reduction: int = 1) -> "Draft":
        box = Box.of(cut.ink)
        left, top = int(box.left), int(box.top)
        padded = np.pad(cut.ink, EDGE)[top : top + int(box.height) + 2 * EDGE, left : left + int(box.width) + 2 * EDGE]
        unit = SIZE / cut.cell.side if cut.cell else reduction
        return cls(cut.char, cut.origin, box, cut.cell, zlib.compress(padded.tobytes(), 1), unit)

    @property
    def ink(self) -> Ink:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(int(self.box.height) + 2 * EDGE, -1)

    @property
    def size(self) -> float:
        return _extent(self.char, self.box) * self.unit

    @property
    def natural_size(self) -> float:
        return _extent(self.char, natural_box(self.char))


@dataclass(frozen=True)
class Fit:
    """How one hand's cuts go into the frame."""

    scale: float | None = None  # None gives each character its natural size
    one_scale: bool = False  # known, so that no size is doubted
    letters: float = 1.0  # a further factor for proportional characters
    drift: tuple[float, float] = (0.0, 0.0)  # how far off centre the hand writes in its cells
    sag: float = 0.0  # how far below the cells' baseline its letters stand


def fit_of(drafts: Sequence[Draft], earlier: float | None = None, one_scale: bool = False) -> Fit:
    """`earlier` is the scale of samples that these may belong with. `one_scale` is known for a page or for cells."""
    hanzi = [draft for draft in drafts if is_ideograph(draft.char)]
    letters = [draft for draft in drafts if is_proportional(draft.char) and draft.char.isalnum()]
    scale: float | None
    if not hanzi and drafts[0].cell:
        scale = earlier or 1.0
    else:
        sizes, naturals = _log_sizes(hanzi or letters or drafts)
        scale = _scale(sizes, naturals, earlier, one_scale)
    if scale is None or len(letters) < FEW:
        return Fit(scale, one_scale, drift=_drift(hanzi))
    ratio = scale * float(np.exp(np.median(np.subtract(*_log_sizes(letters)))))
    return Fit(scale, one_scale, float(np.clip(ratio, *LETTERS)) / ratio, _drift(hanzi), _sag(letters))


def framed(draft: Draft, fit: Fit) -> Ink:
    box, room = draft.box, SIZE - 2 * MARGIN
    zoom = min(_zoom(draft, fit), room / max(box.width, box.height))
    half = np.array([box.width, box.height]) * zoom / 2
    wanted = _centre_in_cell(draft, draft.cell, fit, zoom) if draft.cell else _natural_centre(draft.char, *half * 2)
    centre = np.clip(wanted, half + MARGIN, SIZE - MARGIN - half)
    ink = draft.ink
    size = max(1, round(ink.shape[1] * zoom)), max(1, round(ink.shape[0] * zoom))
    scaled = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    left, top = np.round(centre - np.array(size) / 2)
    shift = np.array([[1, 0, left], [0, 1, top]])
    return _crisp(np.asarray(cv2.warpAffine(scaled, shift, (SIZE, SIZE), flags=cv2.INTER_NEAREST)))


def _extent(char: str, box: Box) -> float:
    return box.height if is_proportional(char) and char.isalnum() else max(box.width, box.height)


def _log_sizes(drafts: Sequence[Draft]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.log([draft.size for draft in drafts]), np.log([draft.natural_size for draft in drafts])


def _scale(
    sizes: NDArray[np.float64], naturals: NDArray[np.float64], earlier: float | None, one_scale: bool
) -> float | None:
    if len(sizes) >= FEW and not one_scale and _lost_their_sizes(sizes, naturals):
        return None
    # Four in five, as for `glyph.BODY`, so that a hand of very uneven sizes still fits.
    own = float(np.percentile(naturals, 80) - np.percentile(sizes, 80))
    if earlier and abs(own - np.log(earlier)) < 0.02 + 0.3 / np.sqrt(len(sizes)):
        return earlier
    if one_scale or len(sizes) >= FEW or (len(sizes) > 1 and not _lost_their_sizes(sizes, naturals)):
        return float(np.exp(own))
    return None


def _lost_their_sizes(sizes: NDArray[np.float64], naturals: NDArray[np.float64]) -> bool:
    """Crops that were each scaled: to fill a frame, so that all are alike, or anyhow, so that 口 is no smaller."""
    if _spread(sizes) < 0.006 or _spread(sizes - naturals) > SCATTER:
        return True
    varied = naturals - naturals.mean()
    if np.ptp(naturals) == 0:
        return False
    slope = float(varied @ sizes / (varied @ varied))
    doubt = float(np.std(sizes - slope * varied) / np.linalg.norm(varied))
    # Printed styles vary little in size, but what they do vary follows the natural sizes closely.
    follows = slope > 0.35 or (slope > 0.12 and np.corrcoef(sizes, naturals)[0, 1] > 0.4)
    return not follows and slope + 2 * doubt < 0.7


def _spread(values: NDArray[np.float64]) -> float:
    """A standard deviation that a few odd values do not move."""
    return 1.48 * float(np.median(np.abs(values - np.median(values))))


def _zoom(draft: Draft, fit: Fit) -> float:
    natural = draft.natural_size / draft.size * draft.unit
    if fit.scale is None:
        return natural
    zoom = fit.scale * draft.unit * (fit.letters if is_proportional(draft.char) else 1)
    is_odd = not BELIEVABLE[0] < zoom / natural < BELIEVABLE[1]
    return natural if is_odd and not fit.one_scale else zoom


def _in_cell(draft: Draft, cell: Cell) -> NDArray[np.float64]:
    return (np.array(draft.box.centre) - (cell.left, cell.top)) * draft.unit


def _drift(hanzi: Sequence[Draft]) -> tuple[float, float]:
    offsets = [_in_cell(draft, draft.cell) - SIZE / 2 for draft in hanzi if draft.cell]
    x, y = np.median(offsets, 0).tolist() if len(offsets) >= 2 * FEW else (0.0, 0.0)
    return x, y


def _sag(letters: Sequence[Draft]) -> float:
    offsets = [
        _in_cell(draft, draft.cell)[1] + draft.box.height * draft.unit / 2 - (natural.top + natural.height)
        for draft in letters
        if draft.cell and (natural := natural_box(draft.char)).top + natural.height < origin_in_frame(draft.char)[1] + 8
    ]
    return float(np.median(offsets)) if offsets else 0.0


def _centre_in_cell(draft: Draft, cell: Cell, fit: Fit, zoom: float) -> NDArray[np.float64]:
    place, scale = _in_cell(draft, cell), zoom / draft.unit
    if not is_proportional(draft.char):
        return SIZE / 2 + (place - SIZE / 2 - fit.drift) * scale
    # A letter's place across its cell means nothing: it gets its usual side bearing.
    baseline = origin_in_frame(draft.char)[1]
    left = natural_box(draft.char).left
    return np.array([left + draft.box.width * zoom / 2, baseline + (place[1] - fit.sag - baseline) * scale])


def _natural_centre(char: str, width: float, height: float) -> NDArray[np.float64]:
    natural = natural_box(char)
    if not is_proportional(char):
        return np.array(natural.centre)
    baseline = origin_in_frame(char)[1]
    is_on_baseline = natural.top + natural.height > baseline - 8
    y = baseline + (natural.centre[1] - baseline) * (height / natural.height if is_on_baseline else 1)
    return np.array([natural.left + width / 2, y])


def _crisp(ink: Ink) -> Ink:
    """Steepen blurred or enlarged edges to a font's, about the halfway level, so that no stroke changes its weight."""
    gain = cv2.countNonZero(cv2.inRange(ink, np.array(32), np.array(223))) / length_of(edges_of(ink > 127))
    if gain <= 1:
        return ink
    return np.asarray(cv2.LUT(ink, (127.5 + (np.arange(256) - 127.5) * gain).clip(0, 255).round().astype(np.uint8)))
